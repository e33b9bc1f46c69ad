#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The device as an administrator meets it, through stock tools.

# shellcheck source=selftests/lib/ktap.sh
. "${0%/*}/../lib/ktap.sh"
# shellcheck source=selftests/lib/guest/perftest.sh
. "${0%/*}/../lib/guest/perftest.sh"

devices=/sys/class/infiniband

# holds FILE TEXT
holds() {
	[[ $(<"$1") == "$2" ]]
}

# has_gid DEVICE GID
has_gid() {
	grep -qx "$2" "$devices/$1/ports/1/gids/"*
}

not() {
	! "$@"
}

# A namespace "spare" with a netdev "port" and its peer, both up.
add_spare_namespace() {
	ip netns add spare
	defer ip netns del spare
	ip -n spare -batch - <<-END
		link add port type veth peer name far
		link set port up
		link set far up
	END
}

in_spare() {
	nsenter --net=/run/netns/spare "$@"
}

# add_spare_device NAME
add_spare_device() {
	in_spare rdma link add "$1" type mrc netdev port
	defer rdma link delete "$1"
}

test_link_add_loads_the_module() {
	fabric down
	rmmod rdma_mrc
	fabric pair
	assert_eq "$(</sys/module/rdma_mrc/initstate)" live
	assert_match "$(fabric exec h1 rdma link show mrc1/1)" \
		'state ACTIVE physical_state LINK_UP netdev eth0'
}

test_provider_binds_under_any_name() {
	local name

	add_spare_namespace
	for name in rxe0 mlx5_0 'a.b-c'; do
		in_spare rdma link add "$name" type mrc netdev port
		assert_match "$(in_spare env -i ibv_devinfo -v -d "$name")" 'max_qp_wr:[[:space:]]+16384'
		rdma link delete "$name"
	done
}

test_bad_link_requests_are_refused() {
	add_spare_namespace
	assert_fails 'File exists' fabric exec h1 rdma link add second type mrc netdev eth0
	assert_fails 'Too many open files|File exists' in_spare rdma link add mrc1 type mrc netdev port
	in_spare ip link add link port name tagged type vlan id 7
	assert_fails 'a VLAN; use its parent' in_spare mrcctl dev add vlan netdev tagged
	assert_fails 'not permitted' in_spare as-user rdma link add mine type mrc netdev port
	assert_eq "$(ls $devices)" $'mrc1\nmrc2'
	add_spare_device fine
}

test_sysfs_has_what_nccl_reads() {
	local port=$devices/mrc1/ports/1 family

	for family in 4 6; do
		assert_eq "$(<"$port/gid_attrs/types/$(fabric gid h1 $family)")" 'RoCE v2'
	done
	assert_eq "$(<$port/link_layer)" Ethernet
	# That of a veth.
	assert_match "$(<$port/rate)" '^10 Gb/sec'
	[[ -L $devices/mrc1/device && -d $devices/mrc1/device ]] || fail "no device link"
}

test_unknown_speed_does_not_fill_the_log() {
	ip link add speedless up type dummy
	defer ip link delete speedless
	rdma link add speedless type mrc netdev speedless
	assert_match "$(<$devices/speedless/ports/1/rate)" '^2.5 Gb/sec'
	assert_eq "$(dmesg | grep 'speedless.*speed is unknown')" ''
}

has_rate() {
	[[ $(<"$devices/$1/ports/1/rate") == "$2 Gb/sec"* ]]
}

# New kernels announce that a dummy is up while they hold its lock, as for many real NICs.
test_speed_is_read_when_the_netdev_comes_up() {
	ip link add locked type dummy
	defer ip link delete locked
	ip link add late type veth peer name late-peer
	defer ip link delete late
	rdma link add locked type mrc netdev locked
	rdma link add late type mrc netdev late
	has_rate late 2.5
	printf 'link set %s up\n' locked late late-peer | ip -batch -
	wait_until has_rate late 10
	rdma link add early type mrc netdev late-peer
	has_rate early 10
}

test_stock_rdma_shows_counters_and_qps() {
	local counters

	counters=$(rdma statistic show link mrc1/1)
	assert_match "$counters" 'tx_data_packets 0 .*rx_drop_bad_icrc 0 '
	start_server ib_write_bw 4 -D 100
	exec_client ib_write_bw 4 -D 100 &
	defer stop_job $!
	wait_until has_qp_in_rts
	assert_match "$(rdma resource show qp link mrc1/1)" \
		'lqpn [0-9]+ rqpn [0-9]+ type RC state RTS .*comm ib_write_bw'
}

has_qp_in_rts() {
	[[ $(rdma resource show qp link mrc1/1) == *'type RC state RTS'* ]]
}

test_port_follows_the_carrier() {
	local port=$devices/follower/ports/1

	add_spare_namespace
	add_spare_device follower
	wait_until holds $port/state '4: ACTIVE'
	ip -n spare link set far down
	wait_until holds $port/state '1: DOWN'
	assert_eq "$(<$port/phys_state)" '2: Polling'
	ip -n spare link set port down
	assert_eq "$(<$port/phys_state)" '3: Disabled'
	ip -n spare -batch - <<<$'link set far up\nlink set port up'
	wait_until holds $port/state '4: ACTIVE'
}

# A packet has at most 92 bytes around its payload: IPv6, UDP, 40 of MRC and the iCRC.
test_port_follows_the_mtu() {
	local pair

	add_spare_namespace
	add_spare_device follower
	for pair in 1500:1024 4187:2048 4188:4096 576:256; do
		ip -n spare link set port mtu "${pair%:*}"
		assert_match "$(ibv_devinfo -d follower)" "active_mtu:[[:space:]]+${pair#*:} "
	done
}

test_port_follows_the_addresses() {
	local gid4=0000:0000:0000:0000:0000:ffff:c000:0201 gid6=2001:0db8:0000:0000:0000:0000:0000:0001

	add_spare_namespace
	ip -n spare address add 192.0.2.1/24 dev port
	add_spare_device follower
	wait_until has_gid follower $gid4
	ip -n spare address add 2001:db8::1/64 dev port nodad
	wait_until has_gid follower $gid6
	ip -n spare address flush dev port scope global
	wait_until not has_gid follower $gid4
	wait_until not has_gid follower $gid6
}

test_udp_port_in_use_is_reported() {
	local address

	add_spare_namespace
	for address in 192.0.2.1 2001:db8::1; do
		ip -n spare link add squatter up type vxlan id 1 local $address dstport 4971
		assert_fails 'Address already in use' in_spare rdma link add late type mrc netdev port
		ip -n spare link del squatter
	done

	# The device in turn holds the port for just as long as it exists.
	in_spare rdma link add early type mrc netdev port
	ip -n spare link add squatter type vxlan id 1 dstport 4971
	assert_fails 'Address already in use' ip -n spare link set squatter up
	rdma link delete early
	wait_until ip -n spare link set squatter up
}

test_device_goes_when_its_netdev_changes_namespace() {
	add_spare_namespace
	in_spare rdma link add mover type mrc netdev port
	ip -n spare link set port netns h1
	wait_until test ! -e $devices/mover
}

test_coexists_with_soft_roce() {
	ip -batch - <<-END
		link add roce up type veth peer name both
		link set both up
		address add 192.0.2.1/24 dev roce
		address add 192.0.2.2/24 dev both
	END
	defer ip link del roce
	rdma -b - <<-END
		link add rxe0 type rxe netdev roce
		link add beside type mrc netdev both
	END
	write_to_self rxe0
	write_to_self beside
}

# The NIC's own provider is linked into perftest, and claims what has its PCI id.
test_works_on_a_pci_nic_of_another_vendor() {
	local card host=0

	fabric down
	defer fabric pair
	modprobe virtio_net
	defer modprobe -r virtio_net
	echo pci:v000015B3d0000101Dsv000015B3sd00000016bc02sc00i00 >/run/modalias
	for card in /sys/bus/virtio/drivers/virtio_net/virtio*; do
		mount --bind /run/modalias "$card/modalias"
		defer umount "$card/modalias"
		card=$(ls "$card/net") host=$((host + 1))
		ip -batch - <<<"address add 192.0.2.$host/24 dev $card"$'\n'"link set $card up"
		rdma link add nic$host type mrc netdev "$card"
		# udev renames an RDMA device whose parent is on the PCI bus.
		assert_eq "$(realpath $devices/nic$host/device)" /sys/devices/rdma_mrc
	done
	write_to_self nic1
}

# From Linux 6.14 the core tells only one RDMA device of a netdev's events.
test_other_device_on_the_netdev_still_hears_of_its_port() {
	local watcher

	ip link add shared up type dummy
	defer ip link del shared
	rdma link add hardware type rxe netdev shared
	rdma link add ours type mrc netdev shared
	stdbuf -oL ibv_asyncwatch -d hardware >/run/events &
	watcher=$!
	defer stop_job $watcher
	wait_until grep -q 'async event FD' /run/events
	ip link set shared down
	wait_until grep -q IBV_EVENT_PORT_ERR /run/events
	assert_eq "$(<$devices/ours/ports/1/state)" '1: DOWN'
}

# write_to_self DEVICE, in the initial namespace.
write_to_self() {
	local server

	ib_write_bw -F -d "$1" -n 20 &
	server=$!
	defer stop_job $server
	wait_until is_listening
	ib_write_bw -F -d "$1" -n 20 192.0.2.1
	wait $server
}

# The mode can change only while no other namespace exists.
set_netns_mode() {
	fabric down
	wait_until rdma system set netns "$1"
}

test_exclusive_namespaces_isolate_devices() {
	local host

	defer set_netns_mode shared
	set_netns_mode exclusive
	fabric pair driver none
	for host in 1 2; do
		fabric exec h$host rdma link add mrc$host type mrc netdev eth0
		assert_match "$(fabric exec h$host rdma dev show)" "^[0-9]+: mrc$host: [^"$'\n'"]*$"
	done
	assert_eq "$(rdma dev show)" ''

	perftest ib_write_bw 4 -n 20
}

fabric pair || exit
ktap_main "$@"
