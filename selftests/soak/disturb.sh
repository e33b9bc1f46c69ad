# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# The soak's fabric, and the random things that happen to it. Only one fault at
# a time blocks a path outright, so every two hosts stay connected.

HOSTS=4
PROFILE=1
EVS=16
IMPAIRMENTS=(
	'' ''
	'loss 3%'
	'duplicate 5% reorder 10%'
	'corrupt 2%'
	'delay 3ms jitter 2ms'
	'rate 20mbit limit 64kb'
	'rate 20mbit limit 64kb ecn 16kb 48kb trim'
)

# What ends the present outage, and the first source port of each host's EVs.
remedy=()
first_port=()

# give_evs HOST add|set
give_evs() {
	local i evs=()

	first_port[$1]=$((50000 + RANDOM % 10000))
	for ((i = 0; i < EVS; i++)); do
		evs+=(ev $((first_port[$1] + i)) port $((1 + i % 2)))
	done
	mrcctl ev-profile "$2" "mrc$1" $PROFILE format udp "${evs[@]}"
}

build_fabric() {
	local host

	fabric up hosts $HOSTS spines 2 planes 2
	for ((host = 1; host <= HOSTS; host++)); do
		give_evs $host add
	done
}

# These use the host, and the leaf and spine of one plane, that disturb() picked.

impair_link() {
	# shellcheck disable=SC2086 # several words
	fabric link "$leaf" "$spine" ${IMPAIRMENTS[RANDOM % ${#IMPAIRMENTS[@]}]}
}

move_outage() {
	"${remedy[@]}"
	remedy=(fabric repair "$leaf" "$spine")
	case $((RANDOM % 5)) in
	0) fabric fail "$leaf" "$spine" ;;
	1) fabric fail "$spine" "$leaf" oneway ;;
	2) fabric cut "$leaf" "$spine" ;;
	3)
		remedy=(mrcctl port set "mrc$host/$((plane + 1))" up)
		mrcctl port set "mrc$host/$((plane + 1))" down
		;;
	4) remedy=() ;;
	esac
}

replace_evs() {
	give_evs "$host" set
}

deny_an_ev_briefly() {
	local ev=$((first_port[host] + RANDOM % EVS))

	mrcctl ev deny "mrc$host" $ev profile $PROFILE
	sleep 0.3
	mrcctl ev allow "mrc$host" $ev profile $PROFILE
}

retune_congestion_control() {
	mrcctl cc-profile set "mrc$host" 0 max-cwnd $((16384 << RANDOM % 7)) \
		target-delay $((1 + RANDOM % 20))ms
}

add_and_delete_a_profile() {
	mrcctl ev-profile add "mrc$host" $((PROFILE + 1)) count $((2 << RANDOM % 10))
	mrcctl ev-profile del "mrc$host" $((PROFILE + 1))
}

disturb() {
	local host=$((1 + RANDOM % HOSTS)) plane=$((RANDOM % 2))
	local leaf=leaf$((1 + 2 * plane + RANDOM % 2)) spine=spine$((1 + 2 * plane + RANDOM % 2))
	local actions=(impair_link impair_link move_outage move_outage replace_evs
		deny_an_ev_briefly retune_congestion_control add_and_delete_a_profile)

	"${actions[RANDOM % ${#actions[@]}]}"
}
