# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a benchmark case is, and the means to run one in the lab's guest."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

RUN_LIMIT_SECONDS = 90
# Two ECMP paths of 50 Mb/s.
TWO_PATHS = ("link leaf1 spine1 rate 50mbit", "link leaf1 spine2 rate 50mbit")
TWO_LOSSY_PATHS = tuple(f"{link} loss 1%" for link in TWO_PATHS)


class BenchError(Exception):
    """A case could not be measured."""


@dataclass(frozen=True)
class Figure:
    name: str
    unit: str
    at_least: float | None = None
    under: float | None = None
    # The names of two earlier figures, if this is the ratio of their medians.
    ratio_of: tuple[str, str] | None = None


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    figures: tuple[Figure, ...]
    # One round: a value for each figure that is not a ratio.
    measure: Callable[[], dict[str, float]]


@contextmanager
def background(command: list[str]) -> Iterator[subprocess.Popen[str]]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def output_of(process: subprocess.Popen[str]) -> str:
    try:
        output, errors = process.communicate(timeout=RUN_LIMIT_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise BenchError(str(error)) from error
    if process.returncode:
        raise BenchError(f"{process.args!r}: {(errors or output).strip()}")
    return output


def run(command: list[str]) -> str:
    with background(command) as process:
        return output_of(process)


def fabric(*commands: str) -> str:
    return "".join(run(["fabric", *command.split()]) for command in commands)


def counter(device: str, name: str) -> int:
    return int(Path(f"/sys/class/infiniband/{device}/ports/1/hw_counters/{name}").read_text())
