# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Run a case's rounds, print each median beside its target, and give the same as JSON."""

import math
import time
from dataclasses import asdict
from statistics import median
from typing import Any, NamedTuple

from harness import BenchError, Case, Figure

NAME_WIDTH = 24
UNIT_WIDTH = 5


class Row(NamedTuple):
    figure: Figure
    value: float
    samples: list[float]


def text_of(value: float) -> str:
    if math.isinf(value):
        return "never"
    if value == round(value) or abs(value) >= 1000:
        return f"{value:.0f}"
    return f"{value:.{3 if abs(value) < 10 else 1}f}"


def judge(figure: Figure, value: float) -> tuple[str, bool | None]:
    """The target in words, and whether it is met."""
    if figure.at_least is not None:
        return f"at least {figure.at_least:g}", value >= figure.at_least
    if figure.at_most is not None:
        return f"at most {figure.at_most:g}", value <= figure.at_most
    if figure.under is not None:
        return f"under {figure.under:g}", value < figure.under
    return "", None


def print_rows(rows: list[Row]) -> None:
    name_width = max(NAME_WIDTH, *(len(row.figure.name) for row in rows))
    unit_width = max(UNIT_WIDTH, *(len(row.figure.unit) for row in rows))
    spreads = [
        f"({text_of(min(row.samples))} to {text_of(max(row.samples))})" if row.samples[1:] else ""
        for row in rows
    ]
    spread_width = max(map(len, spreads))
    for (figure, value, _), spread in zip(rows, spreads, strict=True):
        target, met = judge(figure, value)
        verdict = f"target {target}: {'met' if met else 'MISSED'}" if target else ""
        line = f"  {figure.name:{name_width}}{text_of(value):>9} {figure.unit:{unit_width}}"
        print(f"{line} {spread:{spread_width}} {verdict}".rstrip(), flush=True)


def json_of(row: Row) -> dict[str, Any]:
    """Null stands for "never"."""
    return asdict(row.figure) | {
        "value": row.value if math.isfinite(row.value) else None,
        "samples": [sample if math.isfinite(sample) else None for sample in row.samples],
        "met": judge(row.figure, row.value)[1],
    }


def measure_rows(case: Case, rounds: int) -> list[Row]:
    case.prepare()
    measured = [case.measure() for _ in range(rounds)]
    rows = []
    for figure in measured[0]:
        samples = [sample[figure] for sample in measured]
        rows.append(Row(figure, median(samples), samples))
    medians = {row.figure.name: row.value for row in rows}
    for ratio in case.ratios:
        if not medians[ratio.denominator]:
            raise BenchError(f"{ratio.denominator} measured zero")
        rows.append(Row(ratio.figure, medians[ratio.numerator] / medians[ratio.denominator], []))
    return rows


def new_record(case: Case, rounds: int) -> dict[str, Any]:
    return {
        "name": case.name,
        "title": case.title,
        "place": case.place.value,
        "rounds": rounds,
        "seconds": None,
        "error": None,
        "figures": [],
    }


def run_case(case: Case, rounds: int) -> dict[str, Any]:
    """With rounds of 0, the case decides."""
    rounds = rounds or case.rounds
    record = new_record(case, rounds)
    print(f"{case.name}: {case.title} ({rounds} round{'s' * (rounds > 1)})", flush=True)
    started = time.monotonic()
    try:
        rows = measure_rows(case, rounds)
    except BenchError as error:
        print(f"  FAILED: {error}", flush=True)
        record["error"] = str(error)
    else:
        print_rows(rows)
        record["figures"] = [json_of(row) for row in rows]
    return record | {"seconds": round(time.monotonic() - started)}
