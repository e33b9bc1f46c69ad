#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Debian's unmodified programs that connect through RDMA CM, rsockets among them.

# shellcheck source=selftests/applications/lib.sh
. "${0%/*}/lib.sh"

test_rping_ipv4() {
	run_rping 10.0.0.2 10 10000
}

test_rping_ipv6() {
	run_rping fd00::2 10 10000
}

test_rping_is_rejected_without_a_listener() {
	assert_fails RDMA_CM_EVENT_REJECTED on-host h1 rping -c -a 10.0.0.2 -C 1
}

test_ucmatose() {
	serve cm ucmatose -b 10.0.0.2 -c 4 -C 10 -S 1000
	over_rdma $((2 * 4 * 10 * 1000)) connect ucmatose -s 10.0.0.2 -c 4 -C 10 -S 1000
}

test_udaddy() {
	serve cm udaddy -b 10.0.0.2 -C 10 -S 1000
	over_rdma $((2 * 10 * 1000)) connect udaddy -s 10.0.0.2 -C 10 -S 1000
}

test_ib_write_bw() {
	local options=(-R -F -s 65536 -n 20)

	serve cm ib_write_bw "${options[@]}"
	over_rdma $((20 * 65536)) connect ib_write_bw "${options[@]}" 10.0.0.2
}

test_rstream() {
	run_rstream 10.0.0.2 50 4096
}

test_iperf_over_rsockets() {
	local preload=(/usr/lib/*/rsocket/librspreload.so)

	serve cm env "LD_PRELOAD=${preload[0]}" iperf -s -B 10.0.0.2 -P 1
	over_rdma $((4 << 20)) connect env "LD_PRELOAD=${preload[0]}" iperf -c 10.0.0.2 -n 4M
}

fabric pair || exit
ktap_main "$@"
