# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # it shares variables with topology.sh
#
# Switches that let the sender choose the path, by SRv6 uSIDs or by a field of
# the flow label. Other traffic is routed as before.

FABRIC_LOCATOR=fcbb:0

# _fabric_usid NODE [TIER]: the address that begins with the node's uSID.
_fabric_usid() {
	local -A tiers=([leaf]=1 [spine]=2 [h]=3)

	printf -v REPLY '%s:%x%02x::' "$FABRIC_LOCATOR" "${2:-${tiers[${1%%[0-9]*}]}}" "${1##*[a-z]}"
}

# _fabric_next_hop NODE PEER: the end of an IPv6 route to a neighbour.
_fabric_next_hop() {
	local ip4 ip6 mac

	_fabric_addresses "$2"
	[[ $2 == h* ]] || ip6=fe80::${ip6##*:}
	_fabric_netdev "$1" "$2"
	REPLY="via $ip6 dev $REPLY"
	[[ $2 != h* ]] || REPLY+=" onlink"
}

_fabric_srv6_commands() {
	local node=$1 peer usid hop

	_fabric_neighbours "$node"
	for peer in $REPLY; do
		_fabric_usid "$peer"
		usid=$REPLY
		_fabric_next_hop "$node" "$peer"
		hop=$REPLY
		echo "route replace $usid/48 $hop"
		[[ $peer == leaf* ]] || continue
		_fabric_usid "$peer" 0xd
		echo "route replace $REPLY/48 $hop"
	done

	_fabric_usid "$node"
	if [[ $node == h* ]]; then
		echo "address replace $REPLY/128 dev lo"
		return
	fi
	# These routes need a netdev, and must not die with a link that is cut.
	[[ -e $FABRIC_STATE.srv6 ]] || echo "link add usid up type dummy"
	echo "route replace $REPLY/48 encap seg6local action End" \
		"flavors next-csid lblen 32 nflen 16 dev usid"
	[[ $node == leaf* ]] || return 0
	_fabric_usid "$node" 0xd
	echo "route replace $REPLY/48 encap seg6local action End.DT6 table main dev usid"
}

_fabric_srv6() {
	local node

	((leaves && !flat)) || _fabric_error "srv6 needs switches, and cannot be flat" || return
	[[ ! -e $FABRIC_STATE.srv6 ]] || return 0
	_fabric_nodes
	for node in $REPLY; do
		_fabric_srv6_commands "$node" | _fabric_in "$node" ip -6 -batch - || return
	done
	: >"$FABRIC_STATE.srv6"
}

_fabric_structured() {
	local leaf peer uplink routes rules

	for ((leaf = 1; leaf <= planes * leaves; leaf++)); do
		uplink=0 routes='' rules=''
		_fabric_neighbours "leaf$leaf"
		for peer in $REPLY; do
			[[ $peer == spine* ]] || continue
			_fabric_next_hop "leaf$leaf" "$peer"
			routes+="route replace default table $((++uplink + 500)) $REPLY"$'\n'
			routes+="rule add pref 200 fwmark $uplink lookup $((uplink + 500))"$'\n'
			rules+="ip6 flowlabel & 0xff00 == $((uplink << 8)) meta mark set $uplink;"
		done
		# The leaf's own hosts come first.
		routes+='rule add pref 100 lookup main suppress_prefixlength 0'
		_fabric_in "leaf$leaf" ip -6 -batch - <<<"$routes" &&
			_fabric_in "leaf$leaf" nft "table ip6 structured { chain uplink {
				type filter hook prerouting priority mangle; $rules }; }" || return
	done
}
