# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

# The second boots its own pair of guests.
NATIVE_TESTS += selftests/manual/pages.py selftests/manual/quick_start.sh
