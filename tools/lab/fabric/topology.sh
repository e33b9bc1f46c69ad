# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# Nodes, addresses and routes. Everything follows from the few numbers saved in
# FABRIC_STATE; a fabric with no leaves is the back-to-back pair. Each plane
# has its own leaves and spines, numbered on from those of the plane before.

FABRIC_STATE=/run/fabric
FABRIC_MAX_NODES=250

_fabric_load() {
	[[ -s $FABRIC_STATE ]] || _fabric_error 'there is none; try "fabric up"' || return
	read -r hosts leaves spines mtu driver flat planes <"$FABRIC_STATE"
}

# _fabric_series PREFIX FIRST LAST [STEP]: append names to REPLY.
_fabric_series() {
	local i

	for ((i = $2; i <= $3; i += ${4:-1})); do
		REPLY+="$1$i "
	done
}

_fabric_nodes() {
	REPLY=
	_fabric_series h 1 "$hosts"
	_fabric_series leaf 1 $((planes * leaves))
	_fabric_series spine 1 $((planes * spines))
}

# _fabric_plane NODE: a switch's plane, from 0.
_fabric_plane() {
	case $1 in
	leaf*) REPLY=$(((${1#leaf} - 1) / leaves)) ;;
	spine*) REPLY=$(((${1#spine} - 1) / spines)) ;;
	*) REPLY=0 ;;
	esac
}

_fabric_has_node() {
	_fabric_nodes
	[[ " $REPLY" == *" $1 "* && $1 != *" "* ]] || _fabric_error "no node named \"$1\""
}

_fabric_neighbours() {
	local plane

	_fabric_plane "$1"
	plane=$REPLY REPLY=
	case $1 in
	h*)
		if ((leaves)); then
			_fabric_series leaf $(((${1#h} - 1) % leaves + 1)) $((planes * leaves)) "$leaves"
		else
			REPLY="h$((3 - ${1#h})) "
		fi
		;;
	leaf*)
		_fabric_series h $((${1#leaf} - plane * leaves)) "$hosts" "$leaves"
		_fabric_series spine $((plane * spines + 1)) $(((plane + 1) * spines))
		;;
	spine*) _fabric_series leaf $((plane * leaves + 1)) $(((plane + 1) * leaves)) ;;
	esac
}

# In a flat fabric the hosts share the initial namespace, as Soft-RoCE needs.
_fabric_is_flat() {
	((flat)) && [[ $1 == h* ]]
}

_fabric_in() {
	if _fabric_is_flat "$1"; then
		"${@:2}"
	else
		nsenter "--net=/run/netns/$1" "${@:2}"
	fi
}

# _fabric_netdev NODE PEER: a switch's port is named after what it leads to.
_fabric_netdev() {
	case $1 in
	h*)
		_fabric_plane "${2-}"
		if ((!flat)); then
			REPLY=eth$REPLY
		elif ((REPLY)); then
			REPLY=$1p$REPLY
		else
			REPLY=$1
		fi
		;;
	*) REPLY=$2 ;;
	esac
}

# Sets the caller's ip4, ip6 and mac. All ports of a switch share them.
_fabric_addresses() {
	local number=${1##*[a-z]} tier

	case $1 in
	h*) tier=0 ip6=fd00::$number ;;
	leaf*) tier=1 ip6=fd00:1::$number ;;
	spine*) tier=2 ip6=fd00:2::$number ;;
	esac
	ip4=10.0.$tier.$number
	printf -v mac '02:00:00:00:%02x:%02x' "$tier" "$number"
}

# _fabric_route NODE DESTINATION_HOST|default NEXT_HOP...
_fabric_route() {
	local node=$1 to4=0.0.0.0/0 to6=::/0 via4='' via6='' table=main metric='' hop ip4 ip6 mac

	if [[ $2 != default ]]; then
		_fabric_addresses "$2"
		to4=$ip4 to6=$ip6
	fi
	! _fabric_is_flat "$node" || table=$((1000 + ${node#h}))
	# A host has a route through each plane, and prefers the first for all but MRC.
	_fabric_plane "$3"
	[[ $node != h* || $REPLY == 0 ]] || metric=" metric $((2000 + REPLY))"
	for hop in "${@:3}"; do
		_fabric_addresses "$hop"
		_fabric_netdev "$node" "$hop"
		if [[ $hop == h* ]]; then
			via4=" dev $REPLY" via6=" dev $REPLY"
		else
			via4+=" nexthop via $ip4 dev $REPLY onlink"
			via6+=" nexthop via fe80::${ip6##*:} dev $REPLY"
		fi
	done
	echo "route replace $to4 table $table$metric$via4"
	echo "route replace $to6 table $table$metric$via6"
}

# _fabric_port_commands NODE PEER: raise a port and restore what it forgets
# when down. Neighbours are static so that a lossy link costs only data.
_fabric_port_commands() {
	local node=$1 peer=$2 host ip4 ip6 mac

	_fabric_addresses "$peer"
	_fabric_netdev "$node" "$peer"
	[[ $peer == h* ]] || ip6=fe80::${ip6##*:}
	echo "link set $REPLY up"
	echo "neigh replace $ip4 lladdr $mac dev $REPLY"
	echo "neigh replace $ip6 lladdr $mac dev $REPLY"
	case $node-$peer in
	h*-h*) ((flat == 0)) || _fabric_route "$node" default "$peer" ;;
	h*-leaf*) _fabric_route "$node" default "$peer" ;;
	leaf*-h*) _fabric_route "$node" "$peer" "$peer" ;;
	spine*)
		for ((host = (${peer#leaf} - 1) % leaves + 1; host <= hosts; host += leaves)); do
			_fabric_route "$node" "h$host" "$peer"
		done
		;;
	esac
}

_fabric_forwarding() {
	local peer uplinks=()

	_fabric_neighbours "$1"
	for peer in $REPLY; do
		_fabric_port_commands "$1" "$peer"
		[[ $peer != spine* ]] || uplinks+=("$peer")
	done
	((${#uplinks[@]} == 0)) || _fabric_route "$1" default "${uplinks[@]}"
}

_fabric_host_commands() {
	local host=$1 prefix4=32 prefix6=128 peer ip4 ip6 mac

	((leaves || flat)) || prefix4=24 prefix6=64
	_fabric_addresses "$host"
	_fabric_neighbours "$host"
	for peer in $REPLY; do
		_fabric_netdev "$host" "$peer"
		echo "address add $ip4/$prefix4 dev $REPLY"
		echo "address add $ip6/$prefix6 dev $REPLY nodad"
		# Only for its own address: RDMA CM asks for the way back as if on this netdev.
		((flat == 0)) || echo "rule add pref 10 iif $REPLY to $ip4 lookup local"
	done
	((flat)) || return 0
	# Send to the wire what is addressed to another host of this namespace (IPv4 only).
	echo "rule add pref 15 from $ip4 to $ip4 lookup local"
	echo "rule add pref 20 from $ip4 lookup $((1000 + ${host#h}))"
}

_fabric_switch_commands() {
	local ip4 ip6 mac

	_fabric_addresses "$1"
	echo "address add $ip4/32 dev lo"
	echo "address add $ip6/128 dev lo"
}

_fabric_configure() {
	local node=$1 settings=() plane peer add=''

	if _fabric_is_flat "$node"; then
		_fabric_neighbours "$node"
		for peer in $REPLY; do
			_fabric_netdev "$node" "$peer"
			settings+=("net.ipv4.conf.$REPLY.accept_local=1")
			((planes == 1)) || settings+=("net.ipv4.conf.$REPLY.ignore_routes_with_linkdown=1")
			add+=" netdev $REPLY"
		done
	elif [[ $node == h* ]]; then
		# What systemd sets.
		settings=(net.ipv4.conf.all.rp_filter=2)
		for ((plane = 0; plane < planes; plane++)); do
			settings+=("net.ipv6.conf.eth$plane".{accept_dad=0,router_solicitations=0}
				"net.ipv6.conf.eth$plane.keep_addr_on_down=1")
			add+=" netdev eth$plane"
		done
		((planes == 1)) || settings+=(net.ipv{4,6}.conf.all.ignore_routes_with_linkdown=1)
	else
		# As on any Linux router, IPv6 hashes the flow label and no ports. IPv4
		# would hash only addresses, so it gets the usual setting for ECMP.
		settings+=(net.ipv4.fib_multipath_hash_policy=1
			net.ipv{4,6}.conf.all.{forwarding=1,ignore_routes_with_linkdown=1})
		# Without this setting, all switches share a key that is drawn at boot.
		[[ ! -e /proc/sys/net/ipv4/fib_multipath_hash_seed ]] ||
			settings+=("net.ipv4.fib_multipath_hash_seed=${node##*[a-z]}")
	fi
	{
		echo "link set lo up"
		if [[ $node == h* ]]; then
			_fabric_host_commands "$node"
		else
			_fabric_switch_commands "$node"
		fi
		_fabric_forwarding "$node"
	} >"$FABRIC_STATE.$node"

	if [[ $node != h* || $driver == none ]]; then
		add=:
	elif ((planes > 1)); then
		add="mrcctl dev add $driver${node#h}$add"
	else
		_fabric_netdev "$node"
		add="rdma link add $driver${node#h} type $driver netdev $REPLY"
	fi
	# shellcheck disable=SC2016 # for the inner shell
	_fabric_in "$node" busybox sh -ec '
		batch=$1 add=$2
		shift 2
		sysctl -qw "$@"
		/sbin/ip -batch "$batch"
		$add
	' - "$FABRIC_STATE.$node" "$add" "${settings[@]}"
}

# _fabric_veth_end NODE PEER
_fabric_veth_end() {
	local ip4 ip6 mac

	_fabric_addresses "$1"
	_fabric_netdev "$1" "$2"
	REPLY="name $REPLY address $mac mtu $mtu"
	_fabric_is_flat "$1" || REPLY+=" netns $1"
	# Switches must see packets as they would be on a wire.
	((leaves == 0)) || REPLY+=" gso_max_segs 1"
}

_fabric_wiring() {
	local node peer nodes near

	_fabric_nodes
	nodes=$REPLY
	for node in $nodes; do
		_fabric_is_flat "$node" || echo "netns add $node"
	done
	for node in $nodes; do
		_fabric_neighbours "$node"
		for peer in $REPLY; do
			[[ $node < $peer ]] || continue
			_fabric_veth_end "$node" "$peer"
			near=$REPLY
			_fabric_veth_end "$peer" "$node"
			echo "link add $near type veth peer $REPLY"
		done
	done
	((flat == 0)) || printf 'rule %s lookup local\n' 'add pref 30' 'del pref 0'
}

# _fabric_build COUNTS OPTION...: COUNTS is a pattern for the sizes one may set.
_fabric_build() {
	local counts=$1 node jobs=() job status=0

	shift
	mtu=9000 driver=mrc flat=0 planes=1
	while (($#)); do
		if [[ $1 == flat ]]; then
			flat=1
			shift
		elif [[ $1 =~ ^($counts)$ && ${2-} =~ ^(0|[1-9][0-9]{0,4})$ ]] ||
			[[ $1 == driver && ${2-} =~ ^(mrc|rxe|none)$ ]]; then
			printf -v "$1" %s "$2"
			shift 2
		else
			_fabric_error "bad option \"${*:1:2}\"; try \"fabric help\"" || return
		fi
	done
	[[ $driver != rxe ]] || flat=1
	((mtu >= 1280 && mtu <= 65535)) || _fabric_error "mtu must be 1280 to 65535" || return
	((hosts && hosts <= FABRIC_MAX_NODES && planes * leaves <= FABRIC_MAX_NODES &&
		planes * spines <= FABRIC_MAX_NODES)) ||
		_fabric_error "there may be 1 to $FABRIC_MAX_NODES nodes of a kind" || return
	((planes && planes <= 8)) && [[ $planes == 1 || $driver != rxe ]] ||
		_fabric_error "there may be 1 to 8 planes, and only 1 with rxe" || return
	[[ $counts == mtu ]] || ((leaves == 1 || (leaves && spines))) ||
		_fabric_error "hosts need a leaf, and several leaves need a spine" || return

	_fabric_down || return
	echo "$hosts $leaves $spines $mtu $driver $flat $planes" >"$FABRIC_STATE"
	_fabric_wiring | ip -batch - || return
	_fabric_nodes
	for node in $REPLY; do
		_fabric_configure "$node" &
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do
		wait "$job" || status=$?
	done
	return "$status"
}

_fabric_pair() {
	hosts=2 leaves=0 spines=0
	_fabric_build mtu "$@"
}

_fabric_up() {
	hosts=2 leaves=2 spines=2
	_fabric_build 'hosts|leaves|spines|planes|mtu' "$@"
}

_fabric_unwiring() {
	local node peer

	_fabric_nodes
	for node in $REPLY; do
		if _fabric_is_flat "$node"; then
			printf 'rule del pref %s\n' 15 20
			_fabric_neighbours "$node"
			for peer in $REPLY; do
				_fabric_netdev "$node" "$peer"
				echo "rule del pref 10"
				# A veth goes with its peer, and a test may have removed one.
				[[ $peer == h1 || ! -e /sys/class/net/$REPLY ]] || echo "link del $REPLY"
			done
		elif [[ -e /run/netns/$node ]]; then
			echo "netns del $node"
		fi
	done
	((flat == 0)) || printf 'rule %s lookup local\n' 'add pref 0' 'del pref 30'
}

_fabric_down() {
	local hosts leaves spines mtu driver flat planes host devices=''

	[[ -s $FABRIC_STATE ]] || return 0
	_fabric_load
	: >"$FABRIC_STATE"
	[[ ! -e $FABRIC_STATE.srv6 ]] || rm "$FABRIC_STATE.srv6"
	# A namespace dies in the background, and would hold its device's name.
	for ((host = 1; host <= hosts; host++)); do
		[[ ! -e /sys/class/infiniband/$driver$host ]] ||
			devices+="link delete $driver$host"$'\n'
	done
	[[ -z $devices ]] || rdma -b - <<<"$devices" || return
	_fabric_unwiring | ip -force -batch -
}
