#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The quick start, on the lab's two guests.

exec tools/lab/vm --pair --memory 1024 bash -c \
	'. selftests/manual/follow.sh && ktap_main "$@"' quick_start "$@"
