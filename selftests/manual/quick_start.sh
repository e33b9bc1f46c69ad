#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The quick start, on the lab's two guests.

# shellcheck source=selftests/manual/quick_start_cases.sh
. selftests/manual/quick_start_cases.sh

enter_pair 1024 "$@"
ktap_main "$@"
