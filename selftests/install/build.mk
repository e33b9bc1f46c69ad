# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

NATIVE_TESTS += selftests/install/install.sh selftests/install/dry_run.sh
