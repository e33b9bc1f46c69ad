#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# "make install" into a staging directory, as a packager runs it. The guest's
# tests show that what it stages works.

cd "${0%/*}/../.." || exit
# shellcheck source=selftests/lib/ktap.sh
. selftests/lib/ktap.sh

PATH=$PATH:/usr/sbin:/sbin
build=${BUILD:-build}

test_stages_the_module_provider_and_driver_file() {
	local stage kernel kver settings module provider

	# The lab's kernel and its own headers, so that the module is not built again.
	kernel=$(dirname "$(readlink "$build/lab/vmlinuz")")
	kver=$(<"$kernel/version")
	stage=$(mktemp -d)
	defer rm -rf "$stage"
	settings=(BUILD="$build" DESTDIR="$stage" PREFIX=/usr KVER="$kver" KDIR="$kernel/build")
	make -s install "${settings[@]}"

	module=$stage/lib/modules/$kver/updates/rdma_mrc.ko
	assert_eq "$(modinfo -F vermagic "$module" | cut -d' ' -f1)" "$kver"
	assert_match "$(modinfo -F alias "$module")" rdma-link-mrc
	provider=("$stage"/usr/lib/*/libibverbs/libmrc-rdmav*.so)
	assert_match "$(readelf -d "${provider[@]}")" 'soname: \[libmrc.so.1\]'
	assert_eq "$(<"$stage/etc/libibverbs.d/mrc.driver")" 'driver mrc'
	# Nothing may depend on where it was staged.
	assert_eq "$(grep -rlF "$stage" "$stage"; find "$stage" -lname '/*')" ''

	make -s uninstall "${settings[@]}"
	assert_eq "$(find "$stage" ! -type d)" ''
}

ktap_main "$@"
