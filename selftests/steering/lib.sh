# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# For tests that steer verified IPv6 traffic from h2 to h1, and watch where it goes.

# shellcheck source=selftests/mrcperf/lib.sh
. "${BASH_SOURCE[0]%/*}/../mrcperf/lib.sh"

SERVER=fd00::1

# counter DEVICE/PORT NAME
counter() {
	local value

	read -r value <"/sys/class/infiniband/${1%/*}/ports/${1#*/}/hw_counters/$2"
	echo "$value"
}

# has_reached DEVICE/PORT NAME VALUE
has_reached() {
	(($(counter "$1" "$2") >= $3))
}

# await_more DEVICE/PORT NAME [STEP]
await_more() {
	wait_until has_reached "$1" "$2" $(($(counter "$1" "$2") + ${3:-200}))
}

# start_traffic [EV_PROFILE]: both hosts have one of that number.
start_traffic() {
	start_server --clients 1 --events --json --ev-profile "${1:-0}"
	start_long_client --verify --size 16K --ev-profile "${1:-0}"
}

# shrink_mtu HOST NETDEV BYTES: until the test ends.
shrink_mtu() {
	defer ip -n "$1" link set "$2" mtu 9000
	ip -n "$1" link set "$2" mtu "$3"
}

# Every byte must have been right, and no completion failed.
finish_traffic() {
	kill -INT "${pids[client]}"
	expect_exit server 0
	expect_exit client 0
	expect_json server '.ok, .verified_messages > 0'
}

# spines_with_data LEAF PORT: those that the leaf sends Writes to while 400 leave
# that port of mrc2. Control packets are too small to make a link's share.
spines_with_data() {
	local -A before
	local to bytes used=()

	while read -r _ to _ bytes; do
		before[$to]=$bytes
	done < <(fabric counters "$1")
	await_more "mrc2/$2" tx_data_packets 400
	while read -r _ to _ bytes; do
		[[ $to != spine* ]] || ((bytes - before[$to] < 4096)) || used+=("$to")
	done < <(fabric counters "$1")
	echo "${used[*]}"
}

# capture NODE NETDEV FILTER: one matching packet that comes in, in full.
capture() {
	fabric exec "$1" timeout 30 tcpdump -Q in -c 1 -nnv -i "$2" "$3" 2>/dev/null
}

# json_is WANT FILTER MRCCTL_ARGUMENT...
json_is() {
	[[ $(mrcctl -j "${@:3}" | jq -c "$2") == "$1" ]]
}
