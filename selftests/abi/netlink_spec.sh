#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Holds mrc_netlink.h to the family's YNL spec: the same names, with the same values.

cd "$(dirname "$0")/../.." || exit
# shellcheck source=selftests/lib/ktap.sh
. selftests/lib/ktap.sh

spec=Documentation/netlink/specs/mrc.yaml
header=kernel-include/uapi/rdma/mrc_netlink.h

# Prints "NAME VALUE" for every name in the header on standard input, as the compiler sees it.
header_constants() {
	local text program

	text=$(cat)
	program=$(mktemp)
	{
		echo "$text"
		cat <<-'EOF'
			#include <stdio.h>
			#define SHOW(name) printf(_Generic(name, char *: "%s %s\n", default: "%s %d\n"), #name, name);
			int main(void) {
		EOF
		"${CC:-cc}" -fpreprocessed -dD -E - <<<"$text" | grep -ow 'MRC_[A-Z0-9_]*' | sort -u |
			sed 's/.*/SHOW(&)/'
		echo '}'
	} | "${CC:-cc}" -xc -o "$program" -
	"$program"
	rm "$program"
}

# compare SPEC_EDIT [HEADER_EDIT]: the edits are sed scripts.
compare() {
	local wanted found

	wanted=$(sed "$1" "$spec" | selftests/abi/netlink_spec.py | sort) &&
		found=$(sed "${2:-}" "$header" | header_constants | sort) &&
		diff <(echo "$wanted") <(echo "$found")
}

test_header_and_spec_agree() {
	compare ''
}

test_a_change_to_either_is_noticed() {
	assert_fails MRC_MAX_BATCH compare 's/max-batch, value: /&1/'
	assert_fails MRC_A_PORT_IFNAME compare '' '/MRC_A_PORT_IFNAME,/d'
	assert_fails MRC_EV_OP_EXTRA compare '' 's/MRC_EV_OP_SET_STATUS,/& MRC_EV_OP_EXTRA,/'
	assert_fails 'no such attribute: ifname' compare 's/name: ifname/name: other/'
}

ktap_main "$@"
