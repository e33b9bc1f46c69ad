#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The ways in which programs written for MRC NICs find the library.

# shellcheck source=selftests/lib/ktap.sh
. "${0%/*}/../lib/ktap.sh"
# shellcheck source=tools/lab/fabric.sh
. "$LAB/fabric.sh"

callers=$BUILD/selftests/api

test_linked_with_lmrc() {
	as-user "$callers/linked-libmrc"
}

test_linked_with_lnv_mrc() {
	as-user "$callers/linked-libnv_mrc"
}

# This loads a second copy of the library, beside the installed provider.
test_linked_by_path_to_lib_mrc_with_rpath() {
	as-user "$callers/linked-lib_mrc"
}

test_shim_opens_each_installed_name() {
	local name

	for name in libmrc.so lib_mrc.so libnv_mrc.so; do
		VMRC_LIBMRC_SO=$name as-user "$callers/shim"
	done
}

test_shim_opens_its_own_copy() {
	VMRC_LIBMRC_SO=$BUILD/lib/libmrc.so as-user "$callers/shim"
}

trap 'fabric down' EXIT
fabric pair || exit
ktap_main "$@"
