# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Stock perftest on Soft-MRC and on Soft-RoCE, with the same fabric and options."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import (
    RUN_LIMIT_SECONDS,
    TWO_LOSSY_PATHS,
    TWO_PATHS,
    BenchError,
    Case,
    Figure,
    background,
    fabric,
    output_of,
    run,
)

DRIVERS = {"Soft-MRC": "mrc", "Soft-RoCE": "rxe"}
PORT = 18515
LISTENING = re.compile(rf":{PORT:04X} 0+:0000 0A ")
RESULT_ROW = re.compile(r"^ *\d+\s+\d+(?:\s+[\d.]+){3,}\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Tool:
    command: str
    unit: str
    # Picks the figure from perftest's row of results.
    value: Callable[[list[float]], float]


# Of four seconds, perftest measures all but the first and the last.
BANDWIDTH = Tool("ib_write_bw -s 65536 -D 4", "Mb/s", lambda row: row[3] * 2**20 * 8 / 1e6)
MESSAGE_RATE = Tool("ib_write_bw -s 64 -D 4", "msg/s", lambda row: row[4] * 1e6)
LATENCY = Tool("ib_write_lat -s 8 -n 1000", "us", lambda row: row[4])


def is_listening() -> bool:
    return any(LISTENING.search(table.read_text()) for table in Path("/proc/net").glob("tcp*"))


def perftest(tool: Tool, driver: str) -> float:
    server_command, client_command = (
        [*tool.command.split(), "-F", "-d", f"{driver}{n}", "-x", fabric(f"gid h{n}").strip()]
        for n in (2, 1)
    )
    deadline = time.monotonic() + RUN_LIMIT_SECONDS
    with background(server_command) as server:
        while not is_listening() and server.poll() is None and time.monotonic() < deadline:
            time.sleep(0.1)
        if server.poll() is not None:
            output_of(server)
        output = run([*client_command, "127.0.0.1"])
        output_of(server)
    if not (row := RESULT_ROW.search(output)):
        raise BenchError(f"no result in: {output}")
    return tool.value([float(field) for field in row[0].split()])


def compare(
    name: str, title: str, tool: Tool, topology: str, *links: str, target: float | None = None
) -> Case:
    def measure() -> dict[str, float]:
        values = {}
        for label, driver in DRIVERS.items():
            # Soft-RoCE works only in the initial namespace, so both are put there.
            fabric(f"{topology} flat driver {driver}", *links)
            values[label] = perftest(tool, driver)
        return values

    ours, theirs = DRIVERS
    ratio = Figure("ratio", "x", at_least=target, ratio_of=(ours, theirs))
    return Case(name, title, (Figure(ours, tool.unit), Figure(theirs, tool.unit), ratio), measure)


def deep(links: tuple[str, ...]) -> list[str]:
    """Soft-RoCE has no congestion control, so give it queues that hold its whole window."""
    return [f"{link} limit 1mb" for link in links]


CASES = [
    compare("bw-9000", "64 KiB writes, one veth pair, MTU 9000", BANDWIDTH, "pair", target=1.5),
    compare("bw-1500", "64 KiB writes, one veth pair, MTU 1500", BANDWIDTH, "pair mtu 1500"),
    compare("rate", "64-byte writes, one veth pair", MESSAGE_RATE, "pair"),
    compare("latency", "8-byte write latency (median), one veth pair", LATENCY, "pair"),
    compare("bw-paths", "64 KiB writes, two paths of 50 Mb/s", BANDWIDTH, "up", *deep(TWO_PATHS)),
    compare("bw-loss", "The same with 1% loss", BANDWIDTH, "up", *deep(TWO_LOSSY_PATHS)),
]
