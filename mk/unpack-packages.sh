#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# unpack-packages.sh PROGRAM...: put these programs, from the packages that packages.txt
# lists as "unpack", in $SOFT_MRC_CACHE/programs. Nothing is installed, and nothing runs.
set -euo pipefail
shopt -s inherit_errexit

here=$(realpath "$(dirname "$0")")
# shellcheck source=mk/apt.sh
. "$here/apt.sh"

programs=${SOFT_MRC_CACHE:?}/programs
mkdir -p "$programs"
# Elsewhere than on Debian, putting them on PATH is left to the user.
grep -qx ID=debian /etc/os-release || exit 0

exec {lock}>"$programs.lock"
flock "$lock"
missing=()
for program; do
	[[ -x $programs/$program ]] || missing+=("$program")
done
((${#missing[@]})) || exit 0

release=$(debian_codename)
mapfile -t packages < <(sed -En "s/^unpack(-$release)? //p" "$here/packages.txt" | tr ' ' '\n')
scratch=$(mktemp -d "$programs.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

echo "Fetching ${packages[*]} (unpacked, not installed)"
sources=$(release_sources "$release")
private_apt "$PWD/apt" "$sources"
"${APT[@]}" download "${packages[@]}"
for deb in ./*.deb; do
	dpkg-deb --extract "$deb" root
done
mv -t "$programs" "${missing[@]/#/root/usr/bin/}"
