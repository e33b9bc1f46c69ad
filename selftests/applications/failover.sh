#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Stock programs verify their data on four paths that lose and reorder packets, while one dies.

# shellcheck source=selftests/applications/lib.sh
. "${0%/*}/lib.sh"

# Far more than connecting takes, and far less than a quarter of any run.
LIFETIME_KIB=128

# spine2 dies after so many bytes, which is mid-run however slow the guest is. It spares TCP,
# by which mpirun controls its ranks.
doom_spine() {
	defer fabric exec spine2 nft flush ruleset
	fabric exec spine2 nft -f - <<-END
		table ip doom {
			counter lost {}
			chain forward {
				type filter hook forward priority 0
				udp dport 4971 quota over $LIFETIME_KIB kbytes counter name lost drop
			}
		}
	END
}

# survives COMMAND...
survives() {
	local resends held

	resends=$(counter tx_resends) held=$(counter rx_held)
	doom_spine
	"$@"
	assert_match "$(fabric exec spine2 nft list counter ip doom lost)" 'packets [1-9]'
	assert_ge $(($(counter tx_resends) - resends)) 1
	assert_ge $(($(counter rx_held) - held)) 1
}

test_mpi_over_ucx() {
	survives run_allreduce ucx 2
}

test_mpi_over_libfabric() {
	survives run_allreduce libfabric 2
}

test_rping() {
	survives run_rping 10.0.0.2 30 60000
}

test_rstream() {
	survives run_rstream 10.0.0.2 30 65536
}

fabric up spines 4 || exit
for spine in spine{1..4}; do
	fabric link leaf1 "$spine" loss 1% reorder 10% || exit
done
ktap_main "$@"
