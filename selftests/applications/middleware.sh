#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Debian's unmodified libfabric and UCX. Options select a transport, and none tunes it.

# shellcheck source=selftests/applications/lib.sh
. "${0%/*}/lib.sh"

FI_PINGPONG_PORT=47592
UCX_PERFTEST_PORT=13337
# Unless its input is a terminal, Debian 13's takes itself for one rank of an MPI job.
UCX_PERFTEST=(sh -c 'exec ucx_perftest "$@" </dev/ptmx' sh)

# pingpong OPTION...: five checked messages each way.
pingpong() {
	serve $FI_PINGPONG_PORT fi_pingpong -I 5 -c "$@"
	connect fi_pingpong -I 5 -c "$@" 10.0.0.2
	assert_match "$report" ' 5 +=5 '
}

test_libfabric_connected_endpoints() {
	over_rdma $((10 << 20)) pingpong -p verbs -e msg -S $((1 << 20))
}

test_libfabric_reliable_datagrams() {
	over_rdma $((10 << 20)) pingpong -p 'verbs;ofi_rxm' -e rdm -S $((1 << 20))
}

# A program that did not ask for RDMA may be given the device, and must still work.
test_libfabric_with_its_defaults() {
	pingpong -e rdm -S 64
}

# ucx TEST BYTES: twenty operations.
ucx() {
	serve $UCX_PERFTEST_PORT "${UCX_PERFTEST[@]}"
	connect "${UCX_PERFTEST[@]}" 10.0.0.2 -t "$1" -s "$2" -n 20 -w 1 -f
	assert_match "$report" $'\n''(Final:)? +20 '
}

ucx_on_verbs() {
	UCX_TLS=rc_verbs,ud_verbs over_rdma $((20 * $2)) ucx "$@"
}

test_ucx_tagged_messages() {
	ucx_on_verbs tag_bw 65536
}

test_ucx_put() {
	ucx_on_verbs ucp_put_bw 65536
}

test_ucx_get() {
	ucx_on_verbs ucp_get 65536
}

test_ucx_fetch_and_add() {
	ucx_on_verbs ucp_fadd 8
}

test_ucx_with_its_own_choice_of_transports() {
	ucx tag_bw 8
}

fabric pair || exit
ktap_main "$@"
