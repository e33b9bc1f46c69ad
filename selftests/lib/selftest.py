# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A test harness for Python that prints KTAP. A test fails by raising an exception."""

import sys
import traceback
from collections.abc import Callable, Mapping

Test = Callable[[], None]


def by_name(*tests: Test) -> dict[str, Test]:
    return {test.__name__: test for test in tests}


def main(tests: Mapping[str, Test]) -> int:
    """Run the tests whose names contain any argument, or all, and return the exit status."""
    names = [name for name in tests if any(text in name for text in sys.argv[1:] or [""])]
    status = 0
    print(f"KTAP version 1\n1..{len(names)}")
    for number, name in enumerate(names, 1):
        try:
            tests[name]()
            print(f"ok {number} {name}", flush=True)
        except Exception:
            print(*(f"# {line}" for line in traceback.format_exc().splitlines()), sep="\n")
            print(f"not ok {number} {name}", flush=True)
            status = 1
    return status
