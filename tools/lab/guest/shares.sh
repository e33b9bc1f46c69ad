# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# The demos' chart of the traffic on each path.

declare -A sent_before

# Prints each path's share of the bytes that leaf1 sent since the last call.
print_shares() {
	local to bytes share total=1 shares=() bar='##########'

	while read -r _ to _ bytes; do
		[[ $to == spine* ]] || continue
		shares+=($((bytes - ${sent_before[$to]:-0})))
		total=$((total + shares[-1]))
		sent_before[$to]=$bytes
	done < <(fabric counters leaf1)
	for share in "${shares[@]}"; do
		share=$(((100 * share + total / 2) / total))
		printf '  %3d%% %-9s' "$share" "${bar::(share + 2) / 5}"
	done
	echo
}
