#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# verbs-depends.sh DIR: print the versions of libibverbs1 that load the provider
# staged in DIR. Its package does not name its private ABI, and shlibs give no
# upper bound, so an upgrade would otherwise make the devices vanish.
set -euo pipefail

provider=("$1"/usr/lib/*/libibverbs/libmrc-rdmav*.so)
case ${provider[0]} in
*-rdmav34.so) first=39 last=56 ;;
*-rdmav57.so) first=57 last=58 ;;
*-rdmav59.so) first=59 last=63 ;;
*)
	# Of another ABI, only the release at hand is known to have it.
	version=$(dpkg-query -W -f '${source:Upstream-Version}' libibverbs-dev)
	first=${version%%.*} last=${version%%.*}
	;;
esac
echo "verbs:Depends=libibverbs1 (>= $first), libibverbs1 (<< $((last + 1))~)"
