# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# What "make demo" runs: one verified QP over four paths, one of which dies.
set -euo pipefail

# shellcheck source=tools/lab/fabric.sh
. "$LAB/fabric.sh"
# shellcheck source=tools/lab/guest/shares.sh
. "$LAB/guest/shares.sh"

PATHS=4
PATH_MBPS=20
RUN_SECONDS=16
VICTIM=spine2

# Reads mrcperf's output, and breaks a path halfway through.
narrate() {
	local line seconds shown=0 failed=''
	local interval='^ *([0-9]+)\.[0-9]+ s +([0-9]+\.[0-9])[0-9]* Mb/s'

	while IFS= read -r line; do
		if [[ ! $line =~ $interval ]]; then
			printf '\n%s' "$line"
			continue
		fi
		seconds=${BASH_REMATCH[1]}
		# The last interval is the sliver in which the run ended.
		((seconds <= RUN_SECONDS && seconds != shown)) || continue
		if ((shown == 0)); then
			printf '\n\n   s    Mb/s'
			printf '  spine%-9d' $(seq $PATHS)
			echo
		fi
		shown=$seconds
		printf '%4d %7s' "$seconds" "${BASH_REMATCH[2]}"
		print_shares
		if [[ -z $failed ]] && ((seconds >= RUN_SECONDS / 2)); then
			fabric fail leaf1 $VICTIM
			failed=yes
			echo "---- the link to $VICTIM now drops everything, and tells nobody ----"
		fi
	done
	echo
}

echo "Building h1 - leaf1 - spine1..$PATHS - leaf2 - h2: $PATHS paths of $PATH_MBPS Mb/s"
fabric up spines $PATHS
for ((spine = 1; spine <= PATHS; spine++)); do
	fabric link leaf1 "spine$spine" oneway rate ${PATH_MBPS}mbit limit 64kb ecn 8kb 32kb
done

fabric exec h2 mrcperf server --clients 1 --events >/run/server.log 2>&1 &
server=$!
fabric exec h1 stdbuf -oL mrcperf client --retry --verify --events --depth 16 \
	--time $RUN_SECONDS --interval 1 10.0.0.2 | narrate
wait $server || { cat /run/server.log && exit 1; }
printf '\nh2 reports %s\n' "$(tail -n 1 /run/server.log)"
