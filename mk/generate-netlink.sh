#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# generate-netlink.sh KERNEL OUT: run the YNL generator of the kernel tree KERNEL on
# our netlink spec, and write the three results to their places in the tree OUT.
set -euo pipefail

spec=Documentation/netlink/specs/mrc.yaml
uapi=$2/kernel-include/uapi/rdma
module=$2/drivers/infiniband/sw/mrc/netlink

# The generator wants the spec in a kernel tree: beside its schema, below a MAINTAINERS file.
tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
cp -r "$1/Documentation" "$tree"
cp --parents "$spec" "$tree"
touch "$tree/MAINTAINERS"

# Debian's Python, which has the packages that make installed.
generate=(/usr/bin/python3 -B "$1/tools/net/ynl/ynl-gen-c.py" --cmp-out --spec "$tree/$spec")
mkdir -p "$uapi" "$module"
"${generate[@]}" --mode uapi --header -o "$uapi/mrc_netlink.h"
"${generate[@]}" --mode kernel --header -o "$module/netlink_gen.h"
"${generate[@]}" --mode kernel --source -o "$module/netlink_gen.c"
