# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# Runs mrcperf as an ordinary user. The server is on h1.

# shellcheck source=selftests/lib/ktap.sh
. "${BASH_SOURCE[0]%/*}/../lib/ktap.sh"
# shellcheck source=tools/lab/fabric.sh
. "$LAB/fabric.sh"

SERVER=10.0.0.1

# spawn HOST NAME ARGUMENT...: in the background, with output in $out/NAME.{out,err}.
# The array "wrapper" is a command to run it under.
spawn() {
	# Emptied now, or a wait could match what the last of this name printed.
	: >"$out/$2.out" 2>"$out/$2.err"
	nsenter "--net=/run/netns/$1" as-user "${wrapper[@]}" mrcperf "${@:3}" \
		>"$out/$2.out" 2>"$out/$2.err" &
	pids[$2]=$!
	defer stop "$2"
}

stop() {
	[[ ${pids[$1]-} ]] || return 0
	# A server for one client ends by itself once that client has been stopped.
	kill -KILL "${pids[$1]}" 2>/dev/null || :
	wait "${pids[$1]}" || :
	unset "pids[$1]"
	echo "$1: $(<"$out/$1.err")"
}

# expect_exit NAME STATUS [REGEX]: the regex is for its standard error.
expect_exit() {
	local status=0 errors

	wait "${pids[$1]}" || status=$?
	unset "pids[$1]"
	errors=$(<"$out/$1.err")
	((status == $2)) || fail "$1 exited with $status, not $2: $errors"
	assert_match "$errors" "${3-}"
}

# has_printed FILE REGEX
has_printed() {
	[[ $(<"$out/$1") =~ $2 ]]
}

start_server() {
	spawn h1 server server "$@"
	wait_until has_printed server.err listening
}

start_client() {
	spawn h2 client client "$@" "$SERVER"
}

# Starts a client that runs until it is stopped.
start_long_client() {
	start_client --events --time 1000 --interval 0.1 --depth 4 "$@"
	wait_until has_printed client.out ' [1-9][0-9]* msg/s'
}

# run_client ARGUMENT...: one that succeeds, against a server of its own.
run_client() {
	start_server --clients 1 --events --json
	start_client "$@"
	expect_exit client 0
	expect_exit server 0
}

# expect_json NAME FILTER: the filter yields only true values, and at least one.
expect_json() {
	jq -es "[.[] | ($2)] | length > 0 and all" "$out/$1.out" >/dev/null ||
		fail "not true: $2 of $(<"$out/$1.out")"
}

# run_tests FABRIC_ARGUMENTS TEST_FILTER...
run_tests() {
	declare -gA pids=()
	declare -ga wrapper=()
	out=$(mktemp -d)
	trap 'fabric down; rm -r "$out"' EXIT
	ulimit -l $((256 * 1024))
	# shellcheck disable=SC2086 # several words
	fabric $1 || exit
	ktap_main "${@:2}"
}
