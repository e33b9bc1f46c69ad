# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# What happens to packets on a link. Each direction is, in order: netem at the
# sender; the port's queue (port.bpf.c) if it has a rate; and, while it has
# failed, a filter that drops everything at the receiver.

FABRIC_DEFAULT_LIMIT=$((128 * 1024))
FABRIC_ETHERNET_HEADER=14
FABRIC_DSCP_TRIMMED=47
FABRIC_DSCP_TRIMMED_LASTHOP=45

_fabric_has_link() {
	_fabric_has_node "${1-}" && _fabric_has_node "${2-}" || return
	_fabric_neighbours "$1"
	[[ " $REPLY" == *" $2 "* ]] || _fabric_error "no link joins $1 and $2"
}

# _fabric_each_way FUNCTION A B [oneway] ARGUMENT...
_fabric_each_way() {
	_fabric_has_link "${@:2:2}" || return
	if [[ ${4-} == oneway ]]; then
		"$1" "$2" "$3" "${@:5}"
	else
		"$1" "$2" "$3" "${@:4}" && "$1" "$3" "$2" "${@:4}"
	fi
}

# _fabric_quantity TEXT SUFFIX STEP: 50mbit and the like, as a plain number.
_fabric_quantity() {
	local -A scale=([-]=1 [k]=$3 [m]=$(($3 ** 2)) [g]=$(($3 ** 3)))

	[[ ${1,,} =~ ^([1-9][0-9]{0,8})([kmg]?)$2$ ]] ||
		_fabric_error "\"$1\" is not an amount such as 64k$2" || return
	REPLY=$((BASH_REMATCH[1] * ${scale[${BASH_REMATCH[2]:--}]}))
}

# Sets the variables of _fabric_shape from its options.
_fabric_link_options() {
	local percent='^(100|[0-9]{1,2}(\.[0-9]+)?)%$' time='^[0-9]+(\.[0-9]+)?[mu]?s$'

	while (($#)); do
		case $1 in
		loss | duplicate | corrupt | reorder)
			[[ ${2-} =~ $percent ]] || _fabric_error "$1 needs a percentage" || return
			netem+=" $1 $2"
			;;
		delay | jitter)
			[[ ${2-} =~ $time ]] || _fabric_error "$1 needs a time such as 2ms" || return
			printf -v "$1" %s "$2"
			;;
		rate) _fabric_quantity "${2-}" bit 1000 && rate=$REPLY || return ;;
		limit) _fabric_quantity "${2-}" b 1024 && limit=$REPLY || return ;;
		ecn)
			_fabric_quantity "${2-}" b 1024 && ecn_min=$REPLY &&
				_fabric_quantity "${3-}" b 1024 && ecn_max=$REPLY || return
			shift
			;;
		trim)
			trim=$FABRIC_DSCP_TRIMMED
			shift
			continue
			;;
		*) _fabric_error "bad option \"$1\"; try \"fabric help\"" || return ;;
		esac
		shift 2
	done
	((rate || !(limit || ecn_max || trim))) ||
		_fabric_error "limit, ecn and trim need a rate" || return
	((ecn_min <= ecn_max)) || _fabric_error "ecn needs the lower threshold first" || return
	# netem reorders by letting some packets skip the delay.
	[[ $netem != *reorder* || $delay ]] || delay=1ms
	[[ -z $delay$jitter ]] || netem+=" delay ${delay:-$jitter} $jitter"
}

_fabric_shape() {
	local from=$1 to=$2 netem='' delay='' jitter='' rate=0 limit=0 ecn_min=0 ecn_max=0 trim=0
	local dev frame parent=root port=$BUILD/lab/port

	_fabric_link_options "${@:3}" || return
	_fabric_netdev "$from" "$to"
	dev=$REPLY
	[[ $from != h* || ! $(_fabric_in "$from" ip -o link show "$dev") =~ mtu\ ([0-9]+) ]] ||
		frame=$((BASH_REMATCH[1] + FABRIC_ETHERNET_HEADER))
	[[ $trim == 0 || $to != h* ]] || trim=$FABRIC_DSCP_TRIMMED_LASTHOP
	{
		# Only what exists can be deleted.
		echo "qdisc replace dev $dev root handle 9: pfifo"
		echo "qdisc del dev $dev root"
		echo "qdisc replace dev $dev clsact"
		echo "filter del dev $dev egress"
		[[ $netem != *corrupt* ]] ||
			echo "filter add dev $dev egress bpf da obj \"$BUILD/lab/linearize.bpf.o\" sec tc"
		# A host sends bursts, and tbf cuts whatever is longer than its bucket into packets.
		if [[ $from == h* && $netem$rate != 0 ]]; then
			echo "qdisc add dev $dev root handle 3: tbf rate 100gbit burst $frame limit 1gb"
			parent='parent 3:1'
		fi
		if [[ $netem ]]; then
			echo "qdisc add dev $dev $parent handle 1: netem limit 100000$netem"
			parent='parent 1:1'
		fi
		if ((rate)); then
			echo "qdisc add dev $dev $parent handle 2: prio bands 2 priomap" 0{,,,}{,,,}
			echo "qdisc add dev $dev parent 2:1 fq limit 100000 flow_limit 100000"
		fi
	} | _fabric_in "$from" tc -batch - || return
	((rate == 0)) || _fabric_in "$from" "$port" "$port.bpf.o" "$dev" "$rate" \
		$((limit ? limit : FABRIC_DEFAULT_LIMIT)) "$ecn_min" "$ecn_max" "$trim"
}

_fabric_link() {
	_fabric_each_way _fabric_shape "$@"
}

# _fabric_receive FROM TO drop|pass
_fabric_receive() {
	(($# == 3)) || _fabric_error "bad option \"$3\"; try \"fabric help\"" || return
	_fabric_netdev "$2" "$1"
	{
		echo "qdisc replace dev $REPLY clsact"
		echo "filter del dev $REPLY ingress"
		[[ $3 == pass ]] || echo "filter add dev $REPLY ingress matchall action drop"
	} | _fabric_in "$2" tc -batch -
}

_fabric_fail() {
	_fabric_has_link "$@" && _fabric_each_way _fabric_receive "$@" drop
}

# A link is cut at the end further from the hosts. The near end sees only the
# carrier go, as when a cable is pulled, and keeps its routes.
_fabric_cut() {
	_fabric_has_link "$@" || return
	[[ $1 > $2 ]] || set -- "$2" "$1"
	_fabric_netdev "$1" "$2"
	_fabric_in "$1" ip link set "$REPLY" down
}

_fabric_repair() {
	_fabric_has_link "$@" || return
	[[ $1 > $2 ]] || set -- "$2" "$1"
	_fabric_each_way _fabric_receive "$1" "$2" pass &&
		_fabric_port_commands "$1" "$2" | _fabric_in "$1" ip -batch - || return
	[[ ! -e $FABRIC_STATE.srv6 ]] || _fabric_srv6_commands "$1" | _fabric_in "$1" ip -6 -batch -
}

_fabric_counters() {
	local node peer table fields

	_fabric_nodes
	# shellcheck disable=SC2086 # a list of names
	(($#)) || set -- $REPLY
	for node; do
		_fabric_has_node "$node" || return
		table=$(_fabric_in "$node" busybox cat /proc/net/dev) || return
		_fabric_neighbours "$node"
		for peer in $REPLY; do
			_fabric_netdev "$node" "$peer"
			[[ $table =~ [[:space:]]$REPLY:([ 0-9]+) ]] || continue
			read -ra fields <<<"${BASH_REMATCH[1]}"
			echo "$node $peer ${fields[9]} ${fields[8]}"
		done
	done
}
