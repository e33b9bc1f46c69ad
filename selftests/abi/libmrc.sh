#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# libmrc as a user meets it: version macros, symbols, manual pages and files.

cd "$(dirname "$0")/../.." || exit
# shellcheck source=selftests/lib/ktap.sh
. selftests/lib/ktap.sh

build=${BUILD:-build}
library=$build/lib/libmrc.so.1
pages=rdma-core-provider/man

api_functions() {
	sed -n 's/^FUNCTION(\([a-z_]*\),.*/\1/p' "$build/selftests/abi/checked-rows.h" | sort
}

# compile CODE FLAGS...: CODE follows mrc.h.
compile() {
	printf '#include <mrc.h>\n%s\n' "$1" |
		LC_ALL=C "${CC:-cc}" -xc -fsyntax-only -Wall -Wextra -Werror \
			-Irdma-core-provider/include "${@:2}" -
}

test_latest_version_becomes_the_current_one() {
	compile '
#if MRC_API_VER_LATEST != 0xffffffff
#error
#endif
#if MRC_API_VER_USED != MRC_API_VER(1, 0, 1) || MRC_VENDOR_API_VER_USED != MRC_API_VER(1, 0, 0)
#error
#endif' -DMRC_API_VER_USED=MRC_API_VER_LATEST -DMRC_VENDOR_API_VER_USED=MRC_API_VER_LATEST
}

test_version_1_0_0_hides_the_extended_query() {
	local use='void *query = mrc_query_device_ex;'

	compile "$use" '-DMRC_API_VER_USED=MRC_API_VER(1,0,1)'
	compile 'void *query = mrc_query_device;' '-DMRC_API_VER_USED=MRC_API_VER(1,0,0)'
	assert_fails undeclared compile "$use" '-DMRC_API_VER_USED=MRC_API_VER(1,0,0)'
}

test_unsupported_versions_are_errors() {
	assert_fails 'not a supported' compile '' '-DMRC_API_VER_USED=MRC_API_VER(1,0,2)'
	assert_fails 'not a supported' compile '' -DMRC_API_VER_USED=-2
	assert_fails 'not a supported' compile '' '-DMRC_VENDOR_API_VER_USED=MRC_API_VER(1,0,1)'
}

test_oldest_versions_only_warn() {
	local macro

	for macro in MRC_API_VER_USED MRC_VENDOR_API_VER_USED; do
		assert_match "$(compile '' -Wno-error "-D$macro=0" 2>&1)" "warning: .*$macro is the oldest"
		compile '' -Wno-error "-D$macro=0"
	done
}

# Programs define mrc_ names of their own, which anything more could clash with.
test_exports_the_api_with_versions_and_nothing_else() {
	assert_eq "$(nm -D --defined-only "$library" |
		awk '$2 != "A" { if (!sub(/@@MRC_[0-9.]+$/, "", $3)) $3 = $3 " (no version)"; print $3 }' |
		sort)" "$(api_functions)"
}

test_calls_no_public_verbs_function() {
	assert_eq "$(nm -Du "$library" | sed -n 's/.*@IBVERBS_\([A-Z]*\).*/\1/p' | sort -u)" PRIVATE
}

test_stays_loaded_under_its_soname() {
	assert_match "$(readelf -d "$library")" 'soname: \[libmrc\.so\.1\].*NODELETE'
}

test_every_call_has_a_manual_page_with_its_errors() {
	local name text

	for name in $(api_functions); do
		text=$(soelim -I "$pages" <(sed 's|^\.so man3/|.so |' "$pages/$name.3"))
		assert_match "$text" "\.SH SYNOPSIS.*$name\(.*\.SH ERRORS"
		grep -q "fB$name.fP(3)" "$pages/mrc.7"
	done
}

test_manual_pages_format_cleanly() {
	local page

	for page in "$pages"/*; do
		grep -q '^\.so ' "$page" || assert_eq "$(groff -t -man -ww -z "$page" 2>&1)" ''
	done
}

# check_install PREFIX
check_install() {
	local root provider libdir name

	root=$(realpath "$(mktemp -d)")
	defer rm -rf "$root"
	make -s install-libmrc BUILD="$build" DESTDIR="$root" PREFIX="$1"

	assert_eq "$(<"$root/etc/libibverbs.d/mrc.driver")" 'driver mrc'
	libdir=$root$(pkg-config --variable=libdir "$(find "$root$1" -name libmrc.pc)")
	# The path that the installed libibverbs opens, with %s for the driver.
	provider=$(strings "$("${CC:-cc}" -print-file-name=libibverbs.so)" | grep '^/.*/lib%s-rdmav')
	for name in "$root${provider/\%s/mrc}" "$libdir"/lib{mrc,_mrc,nv_mrc}.so; do
		assert_eq "$(realpath -e "$name")" "$libdir/libmrc.so.1"
	done
	ls "$root$1"/{include/mrc{,_api_ver}.h,share/man/{man7/mrc.7,man3/mrc_post_send.3}}

	make -s uninstall-libmrc BUILD="$build" DESTDIR="$root" PREFIX="$1"
	assert_eq "$(find "$root" ! -type d)" ''
}

test_installs_under_usr() {
	check_install /usr
}

test_installs_under_usr_local() {
	check_install /usr/local
}

ktap_main "$@"
