# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# Networks of namespaces, for use in the guest; see Documentation/lab.md. Source
# this for the fabric function, which is quicker than the command of that name.
#
# Starting a process is slow under emulation, so helpers answer in REPLY rather
# than through a subshell, and each node is set up by one batch.

# shellcheck source=tools/lab/fabric/topology.sh
. "${BASH_SOURCE[0]%/*}/fabric/topology.sh"
# shellcheck source=tools/lab/fabric/links.sh
. "${BASH_SOURCE[0]%/*}/fabric/links.sh"
# shellcheck source=tools/lab/fabric/steering.sh
. "${BASH_SOURCE[0]%/*}/fabric/steering.sh"

_fabric_help() {
	cat <<-END
		fabric pair [mtu BYTES] [driver mrc|rxe|none] [flat]
		fabric up [hosts N] [leaves N] [spines N] [planes N] [mtu BYTES]
		          [driver mrc|rxe|none] [flat]
		fabric down
		fabric link A B [oneway] [loss P%] [duplicate P%] [corrupt P%] [reorder P%]
		            [delay TIME] [jitter TIME] [rate RATE [limit SIZE] [ecn MIN MAX] [trim]]
		fabric fail A B [oneway]    drop everything silently
		fabric cut A B              take the link down
		fabric repair A B           undo fail and cut
		fabric srv6                 make every switch a uSID router
		fabric structured           make leaves read their uplink from the flow label
		fabric counters [NODE...]   print FROM TO PACKETS BYTES for each link
		fabric gid HOST [4|6]       print the GID index of the host's address
		fabric exec NODE COMMAND...
	END
}

_fabric_error() {
	echo "fabric: $*" >&2
	return 2
}

_fabric_exec() {
	_fabric_has_node "${1-}" && _fabric_in "$@"
}

_fabric_gid() {
	local host=${1-} family=${2:-4} wanted gid index ports

	[[ $host == h* && $family == [46] ]] || _fabric_error "usage: fabric gid HOST [4|6]" || return
	_fabric_has_node "$host" || return
	if ((family == 4)); then
		printf -v wanted '0000:0000:0000:0000:0000:ffff:0a00:%04x' "${host#h}"
	else
		printf -v wanted 'fd00:0000:0000:0000:0000:0000:0000:%04d' "${host#h}"
	fi
	# shellcheck disable=SC2154 # from _fabric_load
	ports=/sys/class/infiniband/$driver${host#h}/ports
	# The core fills the table from a work queue.
	for _ in {1..100}; do
		for ((index = 0; ; index++)); do
			read -r gid 2>/dev/null <"$ports/1/gids/$index" || break
			[[ $gid != "$wanted" ]] || { echo "$index" && return; }
		done
		((index)) || break
		sleep 0.1
	done
	_fabric_error "$host has no GID for its IPv$family address"
}

fabric() {
	# The topology, which every helper sees.
	# shellcheck disable=SC2034
	local hosts leaves spines mtu driver flat planes
	local command=${1:-help} REPLY IFS=$' \t\n'

	shift $(($# > 0))
	case $command in
	help | pair | up | down)
		"_fabric_$command" "$@"
		;;
	link | fail | cut | repair | srv6 | structured | counters | gid | exec)
		_fabric_load && "_fabric_$command" "$@"
		;;
	*)
		_fabric_error "unknown command $command; try \"fabric help\""
		;;
	esac
}
