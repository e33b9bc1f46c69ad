# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

VM_TESTS += selftests/pyverbs/pyverbs_suite.py
