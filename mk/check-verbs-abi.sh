#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# check-verbs-abi.sh RDMA_CORE: libibverbs loads only providers built for its
# own private ABI and is silent about others, so refuse a mismatch up front.
set -euo pipefail

tree=$1
library=$(pkg-config --variable=libdir libibverbs || :)/libibverbs.so

# The library's version ends with rdma-core's.
release() {
	pkg-config --modversion libibverbs | cut -d. -f3-
}

if [[ ! -f $tree/libibverbs/driver.h ]]; then
	echo "soft-mrc: $tree is not an rdma-core source tree" >&2
	exit 1
fi
if [[ ! -f $library ]]; then
	echo "soft-mrc: libibverbs.so not found; install libibverbs-dev" >&2
	exit 1
fi

ours=$(sed -n 's/^set(IBVERBS_PABI_VERSION "\([0-9]*\)")/\1/p' "$tree/CMakeLists.txt")
installed=$(readelf -V "$library" | sed -n 's/.*Name: IBVERBS_PRIVATE_//p')
if [[ $ours != "$installed" ]]; then
	echo "soft-mrc: the installed libibverbs has private ABI $installed, but $tree has $ours." >&2
	echo "Name the source tree of rdma-core $(release) with RDMA_CORE=DIR;" \
		"Documentation/install.md says how to get it." >&2
	exit 1
fi
