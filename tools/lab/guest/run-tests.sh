# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# run-tests.sh SECONDS [PROGRAM CASES]...: the guest's half of tools/lab/run-tests.
# CASES has a line for each of the program's arguments.

# shellcheck source=tools/lab/fabric.sh
. "$LAB/fabric.sh"

# Holds every process that a test starts, however it detaches.
group=/sys/fs/cgroup/test

is_empty() {
	[[ $(<"$group/cgroup.events") == *"populated 0"* ]]
}

clean_up() {
	local path

	echo 1 >"$group/cgroup.kill"
	for _ in {1..300}; do
		is_empty && break
		sleep 0.1
	done
	is_empty || { echo "# a process cannot be killed" && return 1; }

	# The test may have taken any part of its fabric apart already.
	fabric down 2>/dev/null
	for path in /sys/class/infiniband/*; do
		[[ ! -e $path ]] || rdma link delete "${path##*/}" || [[ ! -e $path ]] || return
	done
	# It holds UDP 4791 for as long as it is loaded.
	[[ ! -d /sys/module/rdma_rxe ]] || rmmod rdma_rxe || return
	for path in /sys/class/net/*/ifindex; do
		path=${path%/*}
		# Fallback tunnel devices ignore this; a veth may go with its peer.
		[[ $path == */lo ]] || ip link delete "${path##*/}" 2>/dev/null
	done
	! compgen -G '/run/netns/*' >/dev/null || ip -all netns delete
}

seconds=$1
shift
mkdir "$group" || exit
while (($#)); do
	(
		echo "$BASHPID" >"$group/cgroup.procs"
		mapfile -t cases < <(printf %s "$2")
		exec timeout -k 5 "$seconds" "$1" "${cases[@]}"
	)
	status=$?
	clean_up || status=1
	echo '<4>lab: expect errors:' >/dev/kmsg
	printf '\nlab-test-end %d\n' "$status"
	shift 2
done
