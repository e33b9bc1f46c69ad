#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# install-packages.sh GROUP...: install what packages.txt lists and is missing.
set -euo pipefail
shopt -s inherit_errexit

here=$(dirname "$0")
# shellcheck source=mk/apt.sh
. "$here/apt.sh"

QEMU=qemu-system-x86

missing_packages() {
	local group wanted

	wanted=$(for group; do
		sed -n "s/^$group //p" "$here/packages.txt"
	done | tr ' ' '\n' | sort -u)
	# shellcheck disable=SC2016 # dpkg-query expands them
	comm -23 <(echo "$wanted") <(dpkg-query -W -f '${db:Status-Status} ${Package}\n' |
		sed -n 's/^installed //p' | sort -u)
}

as_root() {
	if ((EUID)); then
		sudo env DEBIAN_FRONTEND=noninteractive "$@"
	else
		DEBIAN_FRONTEND=noninteractive "$@"
	fi
}

# A machine that has just booted may still be installing its own updates.
INSTALL=(install -y --no-install-recommends -o DPkg::Lock::Timeout=600)

install_packages() {
	as_root apt-get -qq "${INSTALL[@]}" --no-upgrade "$@" >/dev/null
}

# Debian 12's QEMU 7.2 can emulate reliably on one thread only.
install_backported_qemu() {
	local state sources status=0

	state=$(mktemp -d)
	sources=$(release_sources bookworm && apt_source deb bookworm-backports) &&
		private_apt "$state" "$sources" &&
		as_root "${APT[@]}" "${INSTALL[@]}" -t bookworm-backports "$QEMU" >/dev/null ||
		status=$?
	as_root rm -rf "$state"
	return "$status"
}

# Elsewhere than on Debian, providing the tools is left to the user.
if ! grep -qx ID=debian /etc/os-release; then
	exit 0
fi
mapfile -t missing < <(missing_packages "$@")
((${#missing[@]})) || exit 0

echo "Installing missing Debian packages: ${missing[*]}"
as_root apt-get -qq update || echo "Going on with the package lists at hand."
if [[ $(debian_codename) != bookworm || " ${missing[*]} " != *" $QEMU "* ]]; then
	install_packages "${missing[@]}"
	exit
fi

# QEMU comes last, or it would bring newer libraries than the -dev packages want.
mapfile -t missing < <(printf '%s\n' "${missing[@]}" | grep -vx "$QEMU")
install_packages "${missing[@]}"
echo "Taking QEMU from bookworm-backports."
if ! install_backported_qemu; then
	echo "That failed; using Debian 12's slower QEMU."
	install_packages "$QEMU"
fi
