# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Judges one test program by its KTAP output and exit status."""

import re
from dataclasses import dataclass, field

PLAN = re.compile(r"1\.\.(\d+)\b")
RESULT = re.compile(r"(not )?ok (\d+)\b ?(.*)")
# A skipped or excused test has shown nothing, so it does not pass.
DIRECTIVE = re.compile(r"#\s*(SKIP|TODO|XFAIL|TIMEOUT|ERROR)", re.IGNORECASE)
TIMED_OUT = 124


@dataclass
class Failure:
    name: str
    output: list[str]


@dataclass
class Verdict:
    passed: int = 0
    failures: list[Failure] = field(default_factory=list)


def _fault(planned: list[int], numbers: list[int], status: int | None) -> str | None:
    """What is wrong with the program as a whole, other than its status."""
    if status is None:
        return "did not finish"
    if status == TIMED_OUT:
        return "timed out"
    if len(planned) != 1 or not planned[0]:
        return f"printed no single plan of tests (exit status {status})"
    if len(numbers) != planned[0]:
        return f"reported {len(numbers)} of {planned[0]} tests (exit status {status})"
    if numbers != list(range(1, len(numbers) + 1)):
        return "numbered its tests wrongly"
    return None


def judge(lines: list[str], status: int | None, asked: list[str]) -> Verdict:
    """Each text in asked must be part of some test's name.

    Indented subtests count as output of the test whose result follows them.
    """
    verdict = Verdict()
    planned: list[int] = []
    numbers: list[int] = []
    output: list[str] = []
    for line in lines:
        if plan := PLAN.match(line):
            planned.append(int(plan[1]))
        elif result := RESULT.match(line):
            numbers.append(int(result[2]))
            asked = [text for text in asked if text not in result[3]]
            if result[1] or DIRECTIVE.search(result[3]):
                verdict.failures.append(Failure(result[3], output))
            else:
                verdict.passed += 1
            output = []
        elif not line.startswith("KTAP version"):
            output.append(line)

    if fault := _fault(planned, numbers, status):
        verdict.failures.append(Failure(fault, output))
    elif status and not verdict.failures:
        verdict.failures.append(Failure(f"exit status {status}", output))
    elif asked:
        verdict.failures.append(Failure(f"has no case {', '.join(asked)}", []))
    return verdict
