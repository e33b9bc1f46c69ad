# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# Stock programs, with the server on h2 and the client on h1. Each sees only its own host's
# device, so it needs no option that it would not need on a real machine.

# shellcheck source=selftests/lib/ktap.sh
. "${0%/*}/../lib/ktap.sh"
# shellcheck source=tools/lab/fabric.sh
. "$LAB/fabric.sh"

RUN_SECONDS=$((120 * ${KTAP_SLOWDOWN:-1}))

# counter NAME: the sum for both hosts.
counter() {
	local path=ports/1/hw_counters/$1

	echo $(($(<"/sys/class/infiniband/mrc1/$path") + $(<"/sys/class/infiniband/mrc2/$path")))
}

# over_rdma BYTES COMMAND...: the devices receive at least so much payload while it runs.
over_rdma() {
	local before

	before=$(counter rx_data_bytes)
	"${@:2}"
	assert_ge $(($(counter rx_data_bytes) - before)) "$1"
}

# is_listening cm|TCP_PORT
is_listening() {
	if [[ $1 == cm ]]; then
		[[ $(fabric exec h2 rdma resource show cm_id link mrc2) == *LISTEN* ]]
	else
		[[ $(fabric exec h2 ss -Hltn "sport = $1") ]]
	fi
}

stop_server() {
	kill "$server" 2>/dev/null && wait "$server"
}

# serve cm|TCP_PORT COMMAND...: returns once the server listens there.
serve() {
	timeout -k 5 $RUN_SECONDS on-host h2 "${@:2}" &
	server=$!
	defer stop_server
	wait_until is_listening "$1"
}

# capture COMMAND...: it must succeed. Its output is left in "report".
capture() {
	report=$(timeout -k 5 $RUN_SECONDS "$@" 2>&1) || fail "status $? from $*: $report"
	echo "$report"
}

# connect COMMAND...: both the client and the server must succeed.
connect() {
	capture on-host h1 "$@"
	wait "$server"
}

# run_rping ADDRESS COUNT BYTES: the server reads each ping and writes it back.
run_rping() {
	local options=(-a "$1" -C "$2" -S "$3" -V)

	serve cm rping -s "${options[@]}"
	over_rdma $((2 * $2 * $3)) connect rping -c "${options[@]}"
	# It can exit with 0 after either.
	[[ ! $report =~ mismatch|error ]] || fail "rping failed"
}

# run_rstream ADDRESS COUNT BYTES: so many verified transfers each way.
run_rstream() {
	local options=(-C "$2" -S "$3" -I 1 -T v)

	serve cm rstream -b "$1" "${options[@]}"
	over_rdma $((2 * $2 * $3)) connect rstream -s "$1" "${options[@]}"
	# It prints this row only after a run with no error.
	assert_match "$report" $'\n''custom +[0-9]'
}

# run_allreduce ucx|libfabric ROUNDS: each rank needs all of the other's 1 MiB.
run_allreduce() {
	over_rdma $((2 * $2 << 20)) capture mpi-job "$1" "$BUILD/lab/allreduce" "$2"
	assert_match "$report" "2 ranks verified $2 sums"
}
