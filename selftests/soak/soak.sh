#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# soak.sh SECONDS [SEED]: verified traffic among four hosts while the fabric and
# the profiles change at random. One MRC connection lasts throughout; other MRC,
# RC and UD QPs come and go. After each period those rest, and the kernel's
# memory is measured.
set -euo pipefail
shopt -s inherit_errexit

# shellcheck source=selftests/lib/ktap.sh
. "${0%/*}/../lib/ktap.sh"
# shellcheck source=tools/lab/fabric.sh
. "$LAB/fabric.sh"
# shellcheck source=selftests/soak/disturb.sh
. "${0%/*}/disturb.sh"

PERIODS=10
# Packets in flight, qdiscs and the slabs' spare objects come and go by this much.
MEMORY_NOISE_KIB=8192
SIZES=(0 1 1000 4096 10001 64K 300K)

seconds=$1
seed=${2:-$SRANDOM}
out=$(mktemp -d)

# Programs run in the initial namespace, so that no fault touches their set-up.
# mrcperf_on HOST ROLE ARGUMENT...
mrcperf_on() {
	exec mrcperf "$2" --device "mrc$1" --gid-index "${gids[$1]}" --port $((18520 + port)) \
		--ev-profile $PROFILE --events --json --exp-retries 10 --wait 120 "${@:3}"
}

# pick_hosts: sets "from" and "to".
pick_hosts() {
	from=$((1 + RANDOM % HOSTS))
	to=$((1 + (from + RANDOM % (HOSTS - 1)) % HOSTS))
}

# Each flow prints the messages and bytes that it verified.

rc_flow() {
	pick_hosts
	"$BUILD/selftests/soak/rc_flow" "$from" "$to" "$RANDOM"
}

ud_flow() {
	pick_hosts
	"$BUILD/selftests/soak/ud_flow" "$from" "$to" "$RANDOM"
}

mrc_flow() {
	local qps=$((1 + RANDOM % 4)) count=$((1 + RANDOM % 40)) size=${SIZES[RANDOM % ${#SIZES[@]}]}

	pick_hosts
	(port=$to mrcperf_on "$from" client --verify --qps $qps --count $count --size "$size" \
		--depth $((1 + RANDOM % 8)) localhost) |
		jq -r --argjson sent $((qps * count)) '.results[0] |
			if .messages == $sent and .verified_messages == $sent
			then "\(.messages) \(.bytes)" else error("sent \($sent): \(.)") end'
}

# repeat FLOW SEED DEADLINE
repeat() {
	RANDOM=$2
	while ((SECONDS < $3)); do
		"$1" >>"$out/$1" || fail "$1 failed: $(tail -n 3 "$out/$1")"
	done
}

# What no process or cache accounts for, and is not free on some CPU's own list.
kernel_memory() {
	echo 3 >/proc/sys/vm/drop_caches
	echo 1 >/proc/sys/vm/stat_refresh
	awk '/^MemTotal:/ { used += $2 }
		/^(MemFree|Buffers|Cached|AnonPages|SReclaimable):/ { used -= $2 }
		/^ +count:/ { used -= 4 * $2 }
		END { print used }' /proc/meminfo /proc/zoneinfo
}

# run_period DEADLINE
run_period() {
	local flow jobs=() job

	for flow in rc_flow rc_flow ud_flow mrc_flow mrc_flow; do
		job=$RANDOM
		repeat $flow "$job" "$1" &
		jobs+=($!)
	done
	while ((SECONDS < $1)); do
		disturb
		changes=$((changes + 1))
		sleep 0.$((RANDOM % 10))
	done
	for job in "${jobs[@]}"; do
		wait "$job"
	done
	kill -0 "$lasting" || fail "the lasting connection ended: $(<"$out/lasting")"
}

# total NAME: fails if nothing was verified.
total() {
	awk -v name="$1" '{ messages += $1; bytes += $2 } END {
		printf "%s: %d runs, %d messages, %.0f bytes verified\n", name, NR, messages, bytes
		exit !bytes }' "$out/$1"
}

# counter NAME: over all ports.
counter() {
	awk '{ sum += $1 } END { printf "%.0f", sum }' /sys/class/infiniband/*/ports/*/hw_counters/"$1"
}

echo "Soaking for $seconds s with seed $seed"
RANDOM=$seed
build_fabric
gids=()
servers=()
for ((port = 1; port <= HOSTS; port++)); do
	gids[port]=$(fabric gid h$port 4)
	mrcperf_on $port server >/dev/null 2>"$out/server$port" &
	servers+=($!)
	wait_until grep -qs listening "$out/server$port"
done
trap 'cat "$out"/server*' ERR
port=2 mrcperf_on 1 client --verify --time $((seconds + 900)) --depth 2 localhost >"$out/lasting" &
lasting=$!

changes=0
start=$SECONDS
memory=()
for ((period = 1; period <= PERIODS; period++)); do
	run_period $((start + seconds * period / PERIODS))
	memory+=("$(kernel_memory)")
	echo "$((SECONDS - start)) s: $changes changes, kernel memory ${memory[-1]} KiB"
done

kill -TERM $lasting
wait $lasting || fail "the lasting connection failed: $(<"$out/lasting")"
jq -r '.results[0] | "\(.verified_messages) \(.verified_messages * .size)"' "$out/lasting" \
	>"$out/lasting_mrc_flow"
kill "${servers[@]}"
wait
total rc_flow
total ud_flow
total mrc_flow
total lasting_mrc_flow
for name in tx_data_packets tx_resends rx_duplicates rx_held rx_trimmed rx_rnr_naks rx_drop_bad_icrc; do
	echo "$name: $(counter $name)"
done
(($(counter tx_resends))) || fail "no fault touched the traffic"

# The first periods fill caches and load modules.
growth=$((memory[-1] - memory[2]))
echo "Kernel memory changed by $growth KiB since the third period"
((growth < MEMORY_NOISE_KIB)) || fail "that is a leak"
fabric down
wait_until rmmod rdma_mrc
echo "The soak passed"
