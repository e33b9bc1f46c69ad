# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# For the tests of mrcctl in the guest.

# shellcheck source=selftests/mrcperf/lib.sh
. selftests/mrcperf/lib.sh

# holds FILTER: yields only true values of the JSON on standard input, and at least one.
holds() {
	local json

	json=$(cat)
	jq -es "[.[] | ($1)] | length > 0 and all" <<<"$json" >/dev/null ||
		fail "not true: $1 of $json"
}

# exits STATUS COMMAND...
exits() {
	local status=0

	"${@:2}" || status=$?
	assert_eq "$status" "$1"
}

# start_job NAME COMMAND...: until "stop NAME", or the end of the test.
start_job() {
	"${@:2}" >"$out/$1.err" 2>&1 &
	pids[$1]=$!
	defer stop "$1"
}

# listens_on TCP_PORT [SS_OPTION...]
listens_on() {
	[[ $(ss "${@:2}" -Htln "sport = :$1") ]]
}

# add_dummies NETDEV...: until the test ends. Their devices go with them.
add_dummies() {
	local name

	defer remove_dummies
	for name; do
		ip link add "$name" group 7 mtu 9000 up type dummy
	done
}

no_devices() {
	! compgen -G '/sys/class/infiniband/*' >/dev/null
}

remove_dummies() {
	ip link del group 7
	wait_until no_devices
}

# hold_udp_port PORT: as a tunnel that has nothing to do with MRC might.
hold_udp_port() {
	ip link add tunnel group 7 up type vxlan id 1 dstport "$1"
}
