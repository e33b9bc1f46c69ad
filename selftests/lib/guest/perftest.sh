# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# Stock perftest programs, with the server on h2 and the client on h1.

# shellcheck source=tools/lab/fabric.sh
. "$LAB/fabric.sh"

# is_listening [PID]: perftest's TCP port is open in that process's namespace.
is_listening() {
	grep -q ':4853 0*:0000 0A' "/proc/${1:-self}/net/tcp"{,6}
}

# Ends a background job, unless it has ended.
stop_job() {
	kill "$1" 2>/dev/null && wait "$1"
}

# exec_perftest HOST_NUMBER PROGRAM FAMILY OPTION...: replaces the shell.
# "ip netns exec" gives the program its namespace's sysfs, as a container has.
exec_perftest() {
	local gid=()

	# Left to itself, perftest picks IPv4.
	[[ $3 == 4 ]] || gid=(-x "$(fabric gid "h$1" "$3")")
	exec ip netns exec "h$1" "$2" -F -d "mrc$1" "${gid[@]}" "${@:4}"
}

# start_server PROGRAM FAMILY OPTION...
start_server() {
	exec_perftest 2 "$@" &
	server=$!
	defer stop_job $server
	wait_until is_listening $server
}

# exec_client PROGRAM FAMILY OPTION...
exec_client() {
	exec_perftest 1 "$@" 10.0.0.2
}

# perftest PROGRAM FAMILY OPTION...: runs both ends; the client's output is left in "report".
perftest() {
	start_server "$@"
	report=$(exec_client "$@")
	echo "$report"
	wait $server
}
