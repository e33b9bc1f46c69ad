#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Each finding of "mrcctl doctor", provoked for real.

# shellcheck source=tools/mrcctl/tests/lib.sh
. tools/mrcctl/tests/lib.sh

provider=$(compgen -G '/usr/lib/*/libibverbs/libmrc-rdmav*.so')

# finds RESULT CHECK REGEX: an ordinary user is told of this and of nothing else, with a fix.
finds() {
	exits "$([[ $1 == fault ]] && echo 3 || echo 0)" as-user mrcctl -j doctor |
		holds "map(select(.result != \"ok\")) | length == 1, (.[] | .result == \"$1\",
			.check == \"$2\", (.message + \"; \" + .fix | test(\"$3\")), (.fix | length > 0))"
}

# hidden FILE COMMAND...
hidden() (
	mv "$1" /tmp/hidden
	trap 'mv -f /tmp/hidden "$file"' EXIT
	file=$1
	"${@:2}"
)

healthy() {
	add_dummies d0 d1
	ip address add 10.9.0.1/24 dev d0
	mrcctl dev add m netdev d0 netdev d1
	# The guest has no udev to do this.
	mrcctl doctor
	chmod 666 /dev/infiniband/uverbs*
}

test_nothing_installed() {
	local library

	[[ ! -e /sys/module/rdma_mrc ]] || rmmod rdma_mrc
	finds fault module 'installed but not loaded; modprobe rdma_mrc'
	[[ ! -e /sys/module/rdma_mrc ]]

	library=$(realpath "${provider%/*}.so.1")
	mount --bind /dev/null "$library"
	defer umount "$library"
	mount -t tmpfs empty /lib/modules
	defer umount /lib/modules
	exits 3 as-user mrcctl -j doctor | holds 'map(select(.result == "fault") | .message) |
		(.[0] | test("not installed for Linux")), (.[1] | test("libibverbs does not load"))'
	assert_fails 'rdma_mrc cannot be loaded' mrcctl dev add m netdev lo
}

test_no_device_and_a_port_clash() {
	modprobe rdma_mrc
	finds fault device 'no MRC device; mrcctl dev add'
	add_dummies d0
	hold_udp_port 4971
	assert_fails $'fault +udp-port +something else has UDP port 4971\n +fix: stop' as-user mrcctl doctor
}

# stand_in FILE NAME COMMAND...: with FILE as the provider, under that name.
stand_in() {
	ln -s "$1" "$2"
	"${@:3}"
	rm "$2"
}

test_healthy_host_and_provider_faults() {
	healthy
	as-user mrcctl -j doctor m | holds '.[].result == "ok", map(.check) == ["module", "provider",
		"access", "abi", "memlock", "port", "gid", "mtu", "profile", "udp-port"]'
	assert_fails 'no MRC device n' mrcctl doctor n

	hidden /etc/libibverbs.d/mrc.driver finds fault provider 'mrc.driver: No such file'
	hidden "$provider" finds fault provider 'there is no libmrc-rdmav'
	hidden "$provider" stand_in ../libmrc.so.1 "${provider%v*}v1.so" \
		finds fault abi 'private ABI [0-9]+, but the provider is .*rdmav1.so'
	hidden "$provider" stand_in /etc/passwd "$provider" finds fault provider 'does not load'
	# A provider that loads, but has no match for the device.
	hidden "$provider" stand_in "${provider/libmrc/librxe}" "$provider" \
		finds fault abi 'does not accept the module.s ABI 2'
	chmod 600 /dev/infiniband/uverbs*
	finds fault access 'Permission denied; chmod 666'
}

test_device_faults() {
	healthy
	(ulimit -l 64 && finds warning memlock '64 KiB.*limits.conf')

	# The limits are the driver's own, as its active MTU shows.
	ip link set d1 mtu 4188
	assert_match "$(mrcctl doctor && ibv_devinfo -d m -i 2)" 'ok +mtu.*active_mtu:\s+4096'
	ip link set d1 mtu 4187
	assert_match "$(ibv_devinfo -d m -i 2)" 'active_mtu:\s+2048'
	finds warning mtu 'd1, 4187, .* 2048 bytes.*ip link set d1 mtu'
	ip link set d1 mtu 347
	finds fault mtu 'too small'

	ip link set d1 mtu 9000 down
	finds warning port 'port 2 has no carrier; ip link set d1 up'
	mrcctl port set m/1 down
	assert_fails 'fault +port +m: port 1 is disabled.*mrcctl port set m/1 up' mrcctl doctor
	mrcctl port set m/1 up
	ip link set d1 up

	mrcctl dev set m udp-port 4791
	finds warning udp-port 'RoCE'
	mrcctl dev set m udp-port 4971

	mrcctl cc-profile del m 0
	finds fault profile 'mrcctl cc-profile add m 0 state online'
	mrcctl cc-profile add m 0 state online
	mrcctl ev-profile set m 0 format udp ev 1 port 1
	mrcctl ev deny m 1
	finds fault profile 'every EV .* is denied'
	mrcctl ev allow m 1

	ip address flush dev d0 scope global
	wait_until eval '! mrcctl doctor'
	finds fault gid 'no GID that can be routed; ip address add'
}

ulimit -l $((256 * 1024))
ktap_main "$@"
