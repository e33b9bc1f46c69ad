# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The transport built for this machine's CPU: simulated fabrics, and its own cost."""

import json
import subprocess
from functools import partial
from typing import Any

from harness import BenchError, Case, Figure, Place, Sample, built

WINDOWS = (128, 256, 512, 1024, 2048, 4096)
ORDERS = ("", ", reordered")
# How much the slowest window may cost over the smallest and still be flat.
FLAT = 1.25
MISSED_A_LIMIT = 3


def mrcsim(*command: str) -> list[dict[str, Any]]:
    arguments = [built("bin/mrcsim"), "--json", *command]
    process = subprocess.run(arguments, capture_output=True, text=True)
    if process.returncode not in (0, MISSED_A_LIMIT):
        raise BenchError(f"mrcsim: {process.stderr.strip()}")
    return list(json.loads(process.stdout))


def simulate(*options: str) -> Sample:
    return {
        Figure(row["case"], row["unit"], row.get("at_least"), row.get("at_most")): row["value"]
        for row in mrcsim(*options, "bench")
    }


def time_transport() -> Sample:
    rows = mrcsim("speed")
    ns = {row["case"]: row["value"] for row in rows}
    growth = max(
        ns[f"window of {window}{order}"] / ns[f"window of {WINDOWS[0]}{order}"]
        for window in WINDOWS[1:]
        for order in ORDERS
    )
    sample = {Figure(row["case"], "ns", under=row["at_most"]): row["value"] for row in rows}
    return sample | {Figure("worst over smallest window", "x", at_most=FLAT): growth}


# One round each: a simulation depends only on its seed, and the timing has rounds of its own.
CASES = [
    Case("simulator", "Fabrics on a virtual clock", simulate, rounds=1, place=Place.HOST),
    Case(
        "simulator-bursts",
        "The same with every QP sending bursts",
        partial(simulate, "--bursts"),
        rounds=1,
        place=Place.HOST,
    ),
    Case(
        "transport",
        "CPU time for a packet at both ends, native, no payload",
        time_transport,
        rounds=1,
        place=Place.HOST,
    ),
]
