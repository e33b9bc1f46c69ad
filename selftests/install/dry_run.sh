#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# "make -n" and "make help" install, fetch and write nothing, even on a machine
# that has no package and an empty cache.

cd "${0%/*}/../.." || exit
# shellcheck source=selftests/lib/ktap.sh
. selftests/lib/ktap.sh

# Only the outermost make installs packages.
unset MAKEFLAGS MAKELEVEL

# Puts first on PATH a dpkg that knows no package, and installers that only leave a record.
pretend_bare_machine() {
	local tool

	scratch=$(mktemp -d)
	defer rm -r "$scratch"
	mkdir "$scratch/bin" "$scratch/out"
	ln -s /bin/true "$scratch/bin/dpkg-query"
	for tool in apt-get apt-cache debootstrap micromamba sudo; do
		printf '#!/bin/sh\ntouch %s\nexit 1\n' "$scratch/out/ran-$tool" >"$scratch/bin/$tool"
		chmod +x "$scratch/bin/$tool"
	done
	PATH=$scratch/bin:$PATH
}

bare_make() {
	make BUILD="$scratch/out/build" CACHE="$scratch/out/cache" DESTDIR="$scratch/out/root" "$@"
}

# assert_harmless ARGUMENT...: make succeeds, and leaves no trace.
assert_harmless() {
	bare_make "$@" >"$scratch/log" 2>&1 || fail "make $*: $(tail -n 3 "$scratch/log")"
	assert_eq "make $*: $(ls "$scratch/out")" "make $*: "
}

test_a_real_run_would_be_noticed() {
	pretend_bare_machine
	assert_fails '' bare_make userspace
	assert_match "$(ls "$scratch/out")" ran-
}

test_help_does_nothing() {
	pretend_bare_machine
	assert_harmless help
	assert_harmless help LINUX=6.1
}

test_a_dry_run_of_each_goal_does_nothing() {
	local goal goals

	pretend_bare_machine
	goals=$(bare_make --print-data-base help 2>/dev/null | sed -n 's/^\.PHONY://p')
	assert_match "$goals" ' test-debug'
	for goal in $goals; do
		assert_harmless -n "$goal"
	done
}

test_other_ways_to_ask_do_nothing() {
	pretend_bare_machine
	assert_harmless -j2 --dry-run
	assert_harmless -kn test LINUX=6.1
	assert_fails '' bare_make --question test
	assert_eq "$(ls "$scratch/out")" ''
}

ktap_main "$@"
