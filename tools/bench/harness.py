# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a benchmark case is, and the means to run one."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

RUN_LIMIT_SECONDS = 120
# Shaped links set the pace themselves, so their figures vary little.
SHAPED_ROUNDS = 3
# Two ECMP paths of 50 Mb/s.
TWO_PATHS = ("link leaf1 spine1 rate 50mbit", "link leaf1 spine2 rate 50mbit")
TWO_LOSSY_PATHS = tuple(f"{link} loss 1%" for link in TWO_PATHS)


class BenchError(Exception):
    """A case could not be measured."""


class Place(Enum):
    """Where a case runs."""

    HOST = "host"
    GUEST = "guest"
    PAIR = "pair"
    COUNTING = "counting"
    # A boot without Soft-MRC, for cases in which Soft-RoCE makes the kernel complain.
    RIVAL = "rival"


@dataclass(frozen=True)
class Figure:
    name: str
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    under: float | None = None


# What one round measured.
Sample = dict[Figure, float]


@dataclass(frozen=True)
class Ratio:
    """A figure that is the median of one over the median of another, given by name."""

    figure: Figure
    numerator: str
    denominator: str


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    measure: Callable[[], Sample]
    # Runs once, before the first round.
    prepare: Callable[[], object] = lambda: None
    ratios: tuple[Ratio, ...] = ()
    rounds: int = 5
    place: Place = Place.GUEST


@contextmanager
def background(command: list[str]) -> Iterator[subprocess.Popen[str]]:
    pipe = subprocess.PIPE
    # Output is read only at the end, and perftest prints four lines for each QP.
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, pipesize=2**20
    ) as process:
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
        raise BenchError(f"{process.args!r}: {(output + errors).strip()}")
    return output


def run(command: list[str]) -> str:
    with background(command) as process:
        return output_of(process)


def wait_for(what: str, ready: Callable[[], object], process: subprocess.Popen[str]) -> None:
    """Wait for something that the process brings about."""
    deadline = time.monotonic() + RUN_LIMIT_SECONDS
    while not ready():
        if process.poll() is not None:
            raise BenchError(f"{process.args!r} ended before {what}: {output_of(process)}")
        if time.monotonic() > deadline:
            raise BenchError(f"{process.args!r}: timed out before {what}")
        time.sleep(0.1)


def fabric(*commands: str) -> str:
    return "".join(run(["fabric", *command.split()]) for command in commands)


def built(path: str) -> str:
    return f"{os.environ['BUILD']}/{path}"


def counters(device: str) -> dict[str, int]:
    directory = Path(f"/sys/class/infiniband/{device}/ports/1/hw_counters")
    return {file.name: int(file.read_text()) for file in directory.iterdir()}
