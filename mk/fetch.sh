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

# dependency PACKAGE PATTERN: the first dependency of PACKAGE that matches.
dependency() {
	apt-cache "${APT[@]:2}" depends "$1" | sed -n "s/^ *|\?Depends: \($2\)$/\1/p" | sed -n 1p
}

fetch_kernel() {
	local meta=linux-headers-amd64 sources headers kver deb common

	echo "Fetching Debian's Linux $KERNEL_SERIES for the lab (unpacked, not installed)"
	[[ $(debian_codename) != bookworm ]] || meta=linux-headers-$KERNEL_SERIES-amd64
	sources=$(release_sources)
	private_apt "$PWD/apt" "$sources"
	headers=$(dependency "$meta" "linux-headers-$KERNEL_SERIES\..*")
	[[ $headers ]] || die "apt offers no Linux $KERNEL_SERIES through $meta"
	kver=${headers#linux-headers-}
	common=$(dependency "$headers" 'linux-headers-.*-common')
	"${APT[@]}" download "linux-image-$kver" "$headers" "$common" \
		"$(dependency "$headers" 'linux-kbuild-.*')"

	cd out
	mkdir -p usr/lib
	ln -s usr/lib lib
	for deb in ../*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink
	done
	ln -s "boot/vmlinuz-$kver" vmlinuz
	ln -s "usr/src/$headers" build
	# The packaged Makefile names the common headers by their installed path.
	sed -i "s|/usr/src/|$SOFT_MRC_CACHE/kernel/usr/src/|" build/Makefile
	PATH=$PATH:/usr/sbin:/sbin depmod -b . "$kver"
	echo "$kver" >version
}

fetch_kernel_source() {
	local source=linux-source-$KERNEL_SERIES sources

	echo "Fetching $source"
	sources=$(release_sources)
	private_apt "$PWD/apt" "$sources"
	"${APT[@]}" download "$source"
	dpkg-deb --fsys-tarfile ./*.deb | tar -xO "./usr/src/$source.tar.xz" >out/source.tar.xz
	dpkg-deb --field ./*.deb Version | sed 's/-.*//' >out/version
}

fetch_checkpatch() {
	xz -dcT0 "$SOFT_MRC_CACHE/kernel-source/source.tar.xz" | tar -x -C out --strip-components=2 \
		"linux-source-$KERNEL_SERIES"/scripts/{checkpatch.pl,spelling.txt,const_structs.checkpatch}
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

fetch_ruff() {
	command -v micromamba >/dev/null ||
		die "Debian has no ruff: put ruff on PATH, or micromamba to fetch it from conda-forge"
	echo "Fetching ruff from conda-forge"
	micromamba create -qy -r "$PWD/mamba" -p "$PWD/env" --override-channels -c conda-forge \
		"ruff=$RUFF_VERSION" >/dev/null
	cp env/bin/ruff out
}

item=${1:?usage: fetch.sh kernel|kernel-source|checkpatch|rdma-core|ruff}
mkdir -p "${SOFT_MRC_CACHE:?}"
exec {lock}>"$SOFT_MRC_CACHE/$item.lock"
flock "$lock"
[[ ! -d $SOFT_MRC_CACHE/$item ]] || exit 0

scratch=$(mktemp -d "$SOFT_MRC_CACHE/$item.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/out"
cd "$scratch"
"fetch_${item//-/_}"
mv "$scratch/out" "$SOFT_MRC_CACHE/$item"
