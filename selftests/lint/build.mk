# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

NATIVE_TESTS += selftests/lint/layers.sh
