# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Every benchmark case, in the order in which those of one place run."""

import collective
import comparisons
import multipath
import native
import scale

CASES = native.CASES + comparisons.CASES + collective.CASES + scale.CASES + multipath.CASES
