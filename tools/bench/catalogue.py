# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Every benchmark case, in the order in which those of one place run."""

import collective
import comparisons
import instructions
import multipath
import native
import ordinary
import packing
import scale
import storage
from harness import Case

SUBJECTS = (
    native,
    comparisons,
    instructions,
    packing,
    collective,
    scale,
    multipath,
    ordinary,
    storage,
)
CASES: list[Case] = [case for subject in SUBJECTS for case in subject.CASES]
