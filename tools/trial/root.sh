# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# Debian 13 roots with an ordinary user, "lab", who may use sudo.

# shellcheck source=mk/apt.sh
. mk/apt.sh

# enter ROOT COMMAND...: as root. Mounts and processes end with the command, and
# no package's script can load a module into this machine's kernel.
enter() {
	# shellcheck disable=SC2016 # the inner shell expands them
	unshare --mount --pid --fork --kill-child sh -ec '
		mount --bind "$0" "$0"
		mount -t proc proc "$0/proc"
		mount --rbind /dev "$0/dev"
		exec setpriv --bounding-set -sys_module chroot "$0" "$@"' "$1" \
		env -i PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive "${@:2}" </dev/null
}

# as_user ROOT SCRIPT: in a login shell.
as_user() {
	echo "\$ $2"
	enter "$1" runuser -l lab -c "$2"
}

remove_root() {
	rm -rf --one-file-system "$1"
}

create_root() {
	local root=$1

	remove_root "$root"
	debootstrap --variant=minbase --include=sudo trixie "$root" "$(mirror_of "$(debian_codename)")"
	cp /etc/hosts "$root/etc"
	{
		apt-config dump Acquire::http::Proxy
		echo 'APT::Get::Assume-Yes "true";'
	} >"$root/etc/apt/apt.conf.d/trial"
	echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/trial"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
	printf '%s\n' 'Defaults !fqdn' 'lab ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/lab"
	enter "$root" useradd --create-home --shell /bin/bash lab
	enter "$root" apt-get update
}
