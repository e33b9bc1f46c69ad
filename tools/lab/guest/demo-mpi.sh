# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# What "make demo-mpi" runs: Open MPI on four hosts, while one of four spines dies.
set -euo pipefail

# shellcheck source=tools/lab/fabric.sh
. "$LAB/fabric.sh"
# shellcheck source=tools/lab/guest/shares.sh
. "$LAB/guest/shares.sh"

PATHS=4
PATH_MBPS=10
ROUNDS=16
VICTIM=spine2

# mpirun controls its ranks over TCP, which cannot leave a dead path. A cluster has a
# management network for that; here the leaves send TCP through spine1.
protect_tcp() {
	fabric exec "$1" ip -batch - <<-END
		route add default via 10.0.2.1 dev spine1 onlink table 100
		rule add pref 100 lookup main suppress_prefixlength 0 ipproto tcp
		rule add pref 101 lookup 100 ipproto tcp
	END
}

# Reads allreduce's output, and kills a spine halfway through.
narrate() {
	local line round

	while IFS= read -r line; do
		if [[ ! $line =~ ^round\ ([0-9]+):\ ([0-9]+) ]]; then
			printf '\n%s\n' "$line"
			continue
		fi
		round=${BASH_REMATCH[1]}
		if ((round == 1)); then
			printf '\nround     ms'
			printf '  spine%-9d' $(seq $PATHS)
			echo
		fi
		printf '%5d %6d' "$round" "${BASH_REMATCH[2]}"
		print_shares
		if ((round == ROUNDS / 2)); then
			fabric fail leaf1 $VICTIM
			fabric fail leaf2 $VICTIM
			echo "---- $VICTIM now drops everything, and tells nobody ----"
		fi
	done
}

echo "Building h1, h3 - leaf1 - spine1..$PATHS - leaf2 - h2, h4: $PATHS paths of $PATH_MBPS Mb/s"
fabric up hosts 4 spines $PATHS
for ((spine = 1; spine <= PATHS; spine++)); do
	fabric link leaf1 "spine$spine" rate ${PATH_MBPS}mbit limit 64kb ecn 8kb 32kb
done
protect_tcp leaf1
protect_tcp leaf2

echo "Starting Open MPI over UCX: each round is an allreduce of 1 MiB, with every element checked"
mpi-job ucx "$BUILD/lab/allreduce" $ROUNDS | narrate
