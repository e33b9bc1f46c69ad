#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""rdma-core's own tests, as Debian ships them, on one device. A test that skips has failed."""

import gzip
import importlib
import re
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterator
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "lib"))

import selftest  # noqa: E402

SOURCE = Path("/usr/share/doc/rdma-core/tests")
SUBJECTS = "addr atomic cq cq_events cqex device fork mr pd qp qpex relaxed_ordering"
# The tests of what the device refuses.
UNSUPPORTED = re.compile(
    r"_(xrc|uc|mw|dm|dmabuf|rereg|atomic_write|flush)(_|$)|_raw_qp(?!_ex_with_illegal_caps)"
)


def unpack(package: Path) -> None:
    """The package's own __init__.py is left out, since it imports every vendor's tests."""
    package.mkdir()
    for file in SOURCE.glob("[a-z]*.py*"):
        text = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        (package / file.name.removesuffix(".gz")).write_bytes(text)
    sys.path[:0] = [str(package.parent), str(package)]


def choose_device() -> None:
    """The tests take their options from sys.argv."""
    subprocess.check_call(["fabric", "pair", "flat"])
    gid = subprocess.check_output(["fabric", "gid", "h1"], text=True).strip()
    arguments, sys.argv = sys.argv, [sys.argv[0], "--dev", "mrc1", "--gid", gid]
    importlib.import_module("args_parser").parser.parse_args()
    sys.argv = arguments


def cases_in(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from cases_in(member)
        else:
            yield member


def run(case: unittest.TestCase) -> None:
    result = unittest.TestResult()
    unittest.TestSuite([case]).run(result)
    problems = [text for _, text in result.errors + result.failures + result.skipped]
    assert result.testsRun == 1 and not problems, "\n".join(problems)


def supported_tests() -> dict[str, selftest.Test]:
    tests: dict[str, selftest.Test] = {}
    for subject in SUBJECTS.split():
        module = importlib.import_module(f"tests.test_{subject}")
        cases = cases_in(unittest.defaultTestLoader.loadTestsFromModule(module))
        chosen = [case for case in cases if not UNSUPPORTED.search(case.id())]
        assert chosen, f"no tests in {module}"
        tests |= {case.id().removeprefix("tests.test_"): partial(run, case) for case in chosen}
    return tests


def main() -> int:
    with tempfile.TemporaryDirectory() as directory:
        unpack(Path(directory, "tests"))
        choose_device()
        return selftest.main(supported_tests())


if __name__ == "__main__":
    sys.exit(main())
