#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# What mrcmem needs of its host, and what it says when that is missing.

# shellcheck source=selftests/lib/ktap.sh
. selftests/lib/ktap.sh

# Later options replace these.
mrcmem=(mrcmem --device m --peer 10.9.0.2 --size 1M)

# The links are dummies, so nothing that is sent to a peer goes anywhere.
add_device() {
	defer ip link delete group 7
	ip -batch - <<-EOF
		link add d0 group 7 up type dummy
		link add d1 group 7 up type dummy
		address add 10.9.0.1/24 dev d0
		address add 10.7.0.1/24 dev d1
	EOF
	mrcctl dev add m netdev d0
	wait_until grep -qs 0a09:0001 /sys/class/infiniband/m/ports/1/gids/{0..3}
}

# refuses MESSAGE COMMAND...: leaves what it said in $output.
refuses() {
	local status=0

	output=$(timeout 60 "${@:2}" 2>&1) || status=$?
	assert_match "$output" "^mrcmem: $1"
	assert_eq "$status" 1
}

# Each refusal says what to run, and running that must lead to the next.
meet_the_preconditions() {
	local cause remedy

	for cause in 'the device drops .* iCRC' 'congestion control' 'QPs would give up paths'; do
		refuses "$cause" "${mrcmem[@]}"
		IFS="'" read -r _ remedy _ <<<"$output"
		$remedy
	done
}

test_what_is_missing_is_named() {
	add_device
	meet_the_preconditions
	refuses 'CAP_NET_RAW is needed' setpriv --bounding-set -net_raw "${mrcmem[@]}"
	refuses "libibverbs has no device named 'x'" "${mrcmem[@]}" --device x
	refuses 'cannot reach 10.8.0.2: Network is unreachable' "${mrcmem[@]}" --peer 10.8.0.2
	refuses 'the route to 10.7.0.2 starts at 10.7.0.1, which is not an address of m' \
		"${mrcmem[@]}" --peer 10.7.0.2
	refuses 'this host has no memory on NUMA node 9' "${mrcmem[@]}" --node 9
	refuses '--size is more than the' "${mrcmem[@]}" --size 1T
	ulimit -l 64
	refuses "cannot register 1048576 bytes: .*'ulimit -l'" \
		setpriv --bounding-set -ipc_lock "${mrcmem[@]}"
}

test_it_serves_until_the_device_goes() {
	local reports server line status=0

	add_device
	mrcctl dev set m check-icrc off
	mrcctl cc-profile set m 0 algorithm none
	mrcctl ev-profile set m 0 count 1
	ip route add 10.9.0.2 dev d0 mtu 700
	exec {reports}< <(exec "${mrcmem[@]}" --node 0 --size 3M --port 2000 2>&1)
	server=$!

	read -r -t 60 -u "$reports" line
	jq -en "$line"' | .event == "started" and .size == 3145728 and .mtu == 512'
	# The debug kernel has no NUMA.
	if [[ -d /sys/devices/system/node ]]; then
		assert_match "$(<"/proc/$server/numa_maps")" ' bind:0 anon=768 '
	fi
	refuses 'cannot take orders on UDP port 2000: Address already in use' \
		"${mrcmem[@]}" --port 2000

	mrcctl dev del m
	read -r -t 60 -u "$reports" line
	assert_eq "$line" 'mrcmem: m has been removed'
	wait "$server" || status=$?
	assert_eq "$status" 1
}

ktap_main "$@"
