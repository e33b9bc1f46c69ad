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
	{
		sed -n 's/^FUNCTION(\([a-z_]*\),.*/\1/p' "$build/selftests/abi/checked-rows.h"
		sed -n 's/^int \(mrcdv_[a-z_]*\)(.*/\1/p' rdma-core-provider/include/mrcdv.h
	} | sort
}

# compile CODE FLAGS...: CODE follows $header, by default mrc_ctl.h, which includes the others.
compile() {
	printf '#include <%s>\n%s\n' "${header:-mrc_ctl.h}" "$1" |
		LC_ALL=C "${CC:-cc}" -xc -fsyntax-only -Wall -Wextra -Werror \
			-Irdma-core-provider/include "${@:2}" -
}

test_each_header_stands_alone() {
	local header

	for header in mrc{,_ctl}{,_api_ver}.h mrcdv.h; do
		compile 'int unused;' -std=c99 -pedantic
	done
}

test_latest_version_becomes_the_current_one() {
	local api

	for api in MRC MRC_CTL; do
		compile "
#if ${api}_API_VER_LATEST != 0xffffffff
#error
#endif
#if ${api}_API_VER_USED != ${api}_API_VER(1, 0, 1) || ${api}_VENDOR_API_VER_USED != ${api}_API_VER(1, 0, 0)
#error
#endif" "-D$api"{,_VENDOR}"_API_VER_USED=${api}_API_VER_LATEST"
	done
}

test_version_1_0_0_hides_the_extended_queries() {
	local api query

	for api in MRC MRC_CTL; do
		query="void *query = ${api,,}_query_device"
		compile "${query}_ex;" "-D${api}_API_VER_USED=${api}_API_VER(1,0,1)"
		compile "$query;" "-D${api}_API_VER_USED=${api}_API_VER(1,0,0)"
		assert_fails undeclared compile "${query}_ex;" "-D${api}_API_VER_USED=${api}_API_VER(1,0,0)"
	done
}

test_version_1_0_0_has_the_shorter_event() {
	compile '_Static_assert(sizeof(struct mrc_ctl_ev_event) == 48, "");' \
		'-DMRC_CTL_API_VER_USED=MRC_CTL_API_VER(1,0,0)'
}

test_unsupported_versions_are_errors() {
	local api setting

	for api in MRC MRC_CTL; do
		for setting in API_VER_USED={0x1000002,-2} VENDOR_API_VER_USED=0x1000001; do
			assert_fails 'not a supported' compile '' "-D${api}_$setting"
		done
	done
}

test_oldest_versions_only_warn() {
	local macro

	for macro in MRC{,_CTL}{,_VENDOR}_API_VER_USED; do
		assert_match "$(compile '' -Wno-error "-D$macro=0" 2>&1)" "warning: .*$macro is the oldest"
		compile '' -Wno-error "-D$macro=0"
	done
}

# Programs define mrc_ names of their own, which anything more could clash with.
test_exports_the_api_with_versions_and_nothing_else() {
	assert_eq "$(nm -D --defined-only "$library" |
		awk '$2 != "A" { if (!sub(/@@MRC(DV)?_[0-9.]+$/, "", $3)) $3 = $3 " (no version)"; print $3 }' |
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
		grep -q "fB$name.fP(3)" "$pages"/mrc{,_ctl,dv}.7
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
	ls "$root$1"/{include/{mrc{,_ctl}{,_api_ver},mrcdv}.h,share/man/{man7/mrc.7,man3/mrc_post_send.3}}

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
