# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""mrcperf, one QP a sender and default settings, on shaped, lossy and failing paths."""

import json
import math
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from harness import (
    SHAPED_ROUNDS,
    TWO_LOSSY_PATHS,
    TWO_PATHS,
    Case,
    Figure,
    Sample,
    background,
    counters,
    fabric,
    output_of,
    run,
)

SECONDS = 6
INTERVAL_SECONDS = 0.25
FULL_MBPS = 90
OUTAGE_SECONDS = 2
INCAST_SENDERS = 8
INCAST_MBPS = 100
ECN = "ecn 16kb 64kb"

Result = dict[str, Any]


@contextmanager
def senders(count: int, seconds: int) -> Iterator[list[subprocess.Popen[str]]]:
    """Start traffic from the first hosts to the one after them."""

    def mrcperf(host: int, arguments: str) -> list[str]:
        return f"nsenter --net=/run/netns/h{host} mrcperf {arguments} --events".split()

    client = f"client 10.0.0.{count + 1} --retry --json -t {seconds} -i {INTERVAL_SECONDS}"
    with ExitStack() as stack:
        server = stack.enter_context(background(mrcperf(count + 1, f"server --clients {count}")))
        yield [stack.enter_context(background(mrcperf(n + 1, client))) for n in range(count)]
        output_of(server)


def result_of(client: subprocess.Popen[str]) -> Result:
    result: Result = json.loads(output_of(client))["results"][0]
    return result


def steady(name: str, title: str, links: tuple[str, ...], mbps: int, needless: int | None) -> Case:
    def packets() -> tuple[int, int, int]:
        sender, receiver = counters("mrc1"), counters("mrc2")
        return sender["tx_data_packets"], sender["tx_resends"], receiver["rx_duplicates"]

    def measure() -> Sample:
        before = packets()
        with senders(1, SECONDS) as (client,):
            result = result_of(client)
        sent, resends, duplicates = (b - a for a, b in zip(before, packets(), strict=True))
        return {
            Figure("goodput", "Mb/s", at_least=mbps): result["bits_per_second"] / 1e6,
            Figure("resends", "%"): 100 * resends / sent,
            Figure("needless resends", "%", under=needless): 100 * duplicates / sent,
        }

    return Case(name, title, measure, lambda: fabric("up", *links), rounds=SHAPED_ROUNDS)


def recovery_seconds(result: Result, repaired_unix: float) -> float:
    """From the repair to the end of the first two intervals at the full rate."""
    repaired = repaired_unix - result["start_unix_seconds"]
    for first, second in pairwise(result["intervals"][:-1]):
        seconds = first["seconds"] + second["seconds"]
        mbps = (first["bytes"] + second["bytes"]) * 8 / seconds / 1e6
        if first["start_seconds"] >= repaired and mbps >= FULL_MBPS:
            return float(first["start_seconds"] + seconds - repaired)
    return math.inf


def outage(name: str, title: str, link: str) -> Case:
    def measure() -> Sample:
        with senders(1, SECONDS + 2 * OUTAGE_SECONDS) as (client,):
            assert client.stderr
            # Each interval prints a line, so this waits for a second of traffic.
            for _ in range(round(1 / INTERVAL_SECONDS)):
                client.stderr.readline()
            fabric(f"fail {link} oneway")
            time.sleep(OUTAGE_SECONDS)
            # Taken first, so that the command's own time counts against us.
            repaired = time.time()
            fabric(f"repair {link}")
            result = result_of(client)
        return {
            Figure("longest pause", "ms", under=200): result["longest_pause_seconds"] * 1e3,
            Figure(f"back to {FULL_MBPS} Mb/s", "s", under=2): recovery_seconds(result, repaired),
        }

    return Case(name, title, measure, lambda: fabric("up", *TWO_PATHS), rounds=SHAPED_ROUNDS)


def incast(name: str, queue: str, settings: str) -> Case:
    def prepare() -> None:
        receiver = INCAST_SENDERS + 1
        fabric(
            f"up hosts {receiver} leaves 1 spines 0",
            f"link leaf1 h{receiver} oneway rate {INCAST_MBPS}mbit {settings}",
        )

    def measure() -> Sample:
        with senders(INCAST_SENDERS, 2 * SECONDS) as clients:
            rates = [result_of(client)["bits_per_second"] / 1e6 for client in clients]
        fairness = sum(rates) ** 2 / (len(rates) * sum(rate**2 for rate in rates))
        return {
            Figure("of the bottleneck", "%", at_least=90): 100 * sum(rates) / INCAST_MBPS,
            Figure("Jain fairness", "", at_least=0.95): fairness,
        }

    title = f"{INCAST_SENDERS} senders to one port of {INCAST_MBPS} Mb/s, {queue}"
    return Case(name, title, measure, prepare, rounds=SHAPED_ROUNDS)


SKEWED = (TWO_PATHS[0], f"{TWO_PATHS[1]} delay 5ms")
UNEQUAL = (f"link leaf1 spine1 rate 75mbit {ECN}", f"link leaf1 spine2 rate 25mbit {ECN}")


def in_bursts(case: Case) -> Case:
    def prepare() -> None:
        case.prepare()
        for host in Path("/run/netns").glob("h*"):
            run(f"nsenter --net={host} mrcctl dev set mrc{host.name[1:]} bursts always".split())

    name, title = f"{case.name}-bursts", f"{case.title}, in bursts"
    return replace(case, name=name, title=title, prepare=prepare)


CASES = [
    steady("clean", "Two paths of 50 Mb/s", TWO_PATHS, FULL_MBPS, None),
    steady("loss", "Two paths, 1% loss each way", TWO_LOSSY_PATHS, 85, None),
    steady("skew", "Two paths, one 5 ms longer each way", SKEWED, 85, 1),
    steady("unequal", "Paths of 75 and 25 Mb/s, with ECN", UNEQUAL, 80, None),
    outage("fail-forward", "One of two paths silently drops all data", "leaf1 spine1"),
    outage("fail-reverse", "One of two paths silently drops all replies", "spine1 leaf1"),
    incast("incast-drop", "drop-tail", ""),
    incast("incast-ecn", "ECN", ECN),
    incast("incast-trim", "ECN and trimming", f"{ECN} trim"),
]
CASES += [in_bursts(case) for case in CASES]
