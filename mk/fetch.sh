#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# fetch.sh ITEM: download ITEM into $SOFT_MRC_CACHE/ITEM unless it is there.
# Nothing is installed, and an item appears whole or not at all.
set -euo pipefail
shopt -s inherit_errexit

# shellcheck source=mk/apt.sh
. "$(dirname "$0")/apt.sh"

KERNEL_SERIES=6.12
RDMA_CORE_TARBALL=rdma-core_56.1.orig.tar.gz
RDMA_CORE_SHA256=63ce7f2baa7242c2dbc76375dac957c420187dd27f8c5e148efc07971ee522a8
RUFF_VERSION=0.16

# Each fetch_ function runs in a scratch directory and fills ./out.

# dependencies PACKAGE PATTERN: the dependencies of PACKAGE that match.
dependencies() {
	apt-cache "${APT[@]:2}" depends "$1" | sed -En "s/^ *\|?Depends: ($2)$/\1/p"
}

# unpack_kernel KVER PACKAGE...: download the packages and lay them out.
unpack_kernel() {
	local kver=$1 deb

	"${APT[@]}" download "${@:2}"
	cd out
	mkdir -p usr/lib
	ln -s usr/lib lib
	for deb in ../*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink
	done
	ln -s "usr/src/linux-headers-$kver" build
	# The packaged Makefile names the common headers by their installed path.
	sed -i "s|/usr/src/|$SOFT_MRC_CACHE/$item/usr/src/|" build/Makefile
	echo "$kver" >version
}

# fetch_linux NAME: a kernel for the lab, or with "arm64" only headers.
fetch_linux() {
	local meta=linux-headers-amd64 options=() release sources headers kver packages

	release=$(debian_codename)
	case $1 in
	6.1)
		sources=$(release_sources bookworm)
		;;
	"$KERNEL_SERIES" | arm64)
		[[ $release != bookworm ]] || meta=linux-headers-$KERNEL_SERIES-amd64
		[[ $1 != arm64 ]] || options=(-o 'APT::Architectures=amd64,arm64')
		sources=$(release_sources "$release")
		;;
	backports)
		[[ $release != bookworm ]] ||
			die "that kernel needs Debian 13's compiler; \"make trial\" can provide it"
		sources=$(apt_source deb "$release-backports")
		;;
	*)
		die "LINUX is 6.1, $KERNEL_SERIES or backports, not $1"
		;;
	esac
	# Or apt would prefer a kernel that is installed here.
	private_apt "$PWD/apt" "$sources" -o Dir::State::status=/dev/null "${options[@]}"
	headers=$(dependencies "$meta" 'linux-headers-[0-9].*')
	[[ $headers ]] || die "apt offers no kernel through $meta"
	kver=${headers#linux-headers-}
	mapfile -t packages < <(dependencies "$headers" 'linux-(headers|kbuild)-.*')

	[[ $1 != arm64 ]] || kver=${kver%amd64}arm64
	echo "Fetching Debian's Linux $kver (unpacked, not installed)"
	if [[ $1 == arm64 ]]; then
		unpack_kernel "$kver" "linux-headers-$kver:arm64" "${packages[@]}"
		return
	fi
	# Newer images come in parts.
	mapfile -t -O ${#packages[@]} packages < <(
		dependencies "linux-image-$kver" 'linux-(base|binary|modules)-.*')
	unpack_kernel "$kver" "$headers" "linux-image-$kver" "${packages[@]}"
	ln -s "$(find . -maxdepth 5 -type f -name 'vmlinuz*' -print -quit)" vmlinuz
	PATH=$PATH:/usr/sbin:/sbin depmod -b . "$kver"
}

fetch_kernel_source() {
	local source=linux-source-$KERNEL_SERIES sources

	echo "Fetching $source"
	sources=$(release_sources "$(debian_codename)")
	private_apt "$PWD/apt" "$sources"
	"${APT[@]}" download "$source"
	dpkg-deb --fsys-tarfile ./*.deb | tar -xO "./usr/src/$source.tar.xz" >out/source.tar.xz
	dpkg-deb --field ./*.deb Version | sed 's/-.*//' >out/version
}

# checkpatch, and the netlink generator with its schema.
fetch_kernel_scripts() {
	local top=linux-source-$KERNEL_SERIES

	xz -dcT0 "$SOFT_MRC_CACHE/kernel-source/source.tar.xz" | tar -x -C out --strip-components=1 \
		"$top"/scripts/{checkpatch.pl,spelling.txt,const_structs.checkpatch} \
		"$top"/tools/net/ynl/{ynl-gen-c.py,lib} "$top/Documentation/netlink/genetlink-legacy.yaml"
}

fetch_rdma_core() {
	local sources

	echo "Fetching $RDMA_CORE_TARBALL for its private headers"
	sources=$(apt_source deb-src trixie)
	private_apt "$PWD/apt" "$sources"
	"${APT[@]}" source --tar-only rdma-core
	echo "$RDMA_CORE_SHA256  $RDMA_CORE_TARBALL" | sha256sum --check --quiet ||
		die "not the expected tarball; name a source tree with RDMA_CORE=DIR"
	mv "$RDMA_CORE_TARBALL" out/source.tar.gz
}

# Debian testing's source, and conda-forge's build of it. That cannot be moved, so it goes beside.
fetch_rdma_core_newest() {
	local sources tarball version

	command -v micromamba >/dev/null || die "this needs micromamba, to fetch from conda-forge"
	sources=$(apt_source deb-src forky)
	private_apt "$PWD/apt" "$sources"
	"${APT[@]}" source --tar-only rdma-core
	tarball=(rdma-core_*.orig.tar.gz)
	version=${tarball[0]#*_} version=${version%.orig*}
	echo "Fetching rdma-core $version"
	mkdir out/source
	tar -xf "${tarball[0]}" -C out/source --strip-components=1
	rm -rf "$SOFT_MRC_CACHE/$item.env"
	micromamba create -qy -r "$PWD/mamba" -p "$SOFT_MRC_CACHE/$item.env" --override-channels \
		-c conda-forge "rdma-core=$version" >/dev/null
}

fetch_ruff() {
	command -v micromamba >/dev/null ||
		die "Debian has no ruff: put ruff on PATH, or micromamba to fetch it from conda-forge"
	echo "Fetching ruff from conda-forge"
	micromamba create -qy -r "$PWD/mamba" -p "$PWD/env" --override-channels -c conda-forge \
		"ruff=$RUFF_VERSION" >/dev/null
	cp env/bin/ruff out
}

item=${1:?usage: fetch.sh linux-NAME|kernel-source|kernel-scripts|rdma-core[-newest]|ruff}
mkdir -p "${SOFT_MRC_CACHE:?}"
exec {lock}>"$SOFT_MRC_CACHE/$item.lock"
flock "$lock"
[[ ! -d $SOFT_MRC_CACHE/$item ]] || exit 0

scratch=$(mktemp -d "$SOFT_MRC_CACHE/$item.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/out"
cd "$scratch"
case $item in
linux-*) fetch_linux "${item#linux-}" ;;
*) "fetch_${item//-/_}" ;;
esac
mv "$scratch/out" "$SOFT_MRC_CACHE/$item"
