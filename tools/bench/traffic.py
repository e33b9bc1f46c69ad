# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One run of perftest, iperf3 or mrcperf between two ends."""

import json
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from harness import BenchError, output_of
from hosts import Ends, Host

PERFTEST_PORT = 18515
MRCPERF_PORT = 18520
IPERF_PORT = 5201
# Of four seconds, perftest measures all but the first and the last.
PERFTEST_SECONDS = 4
MEASURED_SECONDS = 2
IPV4_GID = ":00:255:255:"
RESULT_ROW = re.compile(r"^ *\d+\s+\d+(?:\s+[\d.]+){3,}\s*$", re.MULTILINE)

# Called with the client once it has started.
Watcher = Callable[[subprocess.Popen[str]], None]


@dataclass(frozen=True)
class Test:
    """The same traffic in the words of perftest and of mrcperf."""

    unit: str
    perftest: str
    from_row: Callable[[list[float]], float]
    mrcperf: str
    from_result: Callable[[dict[str, Any]], float]


BANDWIDTH = Test(
    "Mb/s",
    f"ib_write_bw -s 65536 -D {PERFTEST_SECONDS}",
    lambda row: row[3] * 2**20 * 8 / 1e6,
    f"-s 64K -t {MEASURED_SECONDS}",
    lambda result: float(result["bits_per_second"]) / 1e6,
)
MESSAGE_RATE = Test(
    "msg/s",
    f"ib_write_bw -s 64 -D {PERFTEST_SECONDS}",
    lambda row: row[4] * 1e6,
    f"-s 64 -t {MEASURED_SECONDS}",
    lambda result: float(result["messages_per_second"]),
)
LATENCY = Test(
    "us",
    "ib_write_lat -s 8 -n 1000",
    lambda row: row[4],
    "-s 8 -n 1000 --latency",
    lambda result: float(result["latency_us"]["p50"]),
)


def _run(ends: Ends, server: str, port: int, client: str, watch: Watcher | None) -> str:
    with ends.start(server, port, client) as process:
        if watch:
            watch(process)
        return output_of(process)


def perftest(ends: Ends, driver: str, test: Test, watch: Watcher | None = None) -> float:
    server, client = (
        f"{test.perftest} -F -d {host.device(driver)}" for host in (ends.receiver, ends.sender)
    )
    with ends.running(driver):
        output = _run(ends, server, PERFTEST_PORT, f"{client} {ends.rendezvous}", watch)
    # In a flat fabric, only IPv4 has to cross the links.
    if not 0 < output.count(IPV4_GID) == output.count(" GID: "):
        raise BenchError(f"perftest did not choose IPv4: {output}")
    if not (row := RESULT_ROW.search(output)):
        raise BenchError(f"no result in: {output}")
    return test.from_row([float(field) for field in row[0].split()])


def mrcperf(ends: Ends, options: str) -> list[dict[str, Any]]:
    """The result for each size. The caller adds the devices."""
    server = f"mrcperf server --clients 1 -d {ends.receiver.device('mrc')}"
    client = f"mrcperf client --json -d {ends.sender.device('mrc')} {options} {ends.rendezvous}"
    report = json.loads(_run(ends, server, MRCPERF_PORT, client, None))
    if (report["local_address"], report["peer_address"]) != (
        ends.sender.address,
        ends.receiver.address,
    ):
        raise BenchError(f"mrcperf chose {report['local_address']} and {report['peer_address']}")
    return list(report["results"])


def tcp(
    ends: Ends, watch: Watcher | None = None, wrapper: str = "", seconds: int = MEASURED_SECONDS
) -> float:
    """Mb/s at the receiver, leaving out the first second as perftest does."""
    server = f"{wrapper} iperf3 --server --one-off --bind {ends.receiver.address}"
    client = (
        f"{wrapper} iperf3 --client {ends.receiver.address} --bind {ends.sender.address}"
        f" --omit 1 --time {seconds} --json"
    )
    report = json.loads(_run(ends, server, IPERF_PORT, client, watch))
    if "error" in report:
        raise BenchError(f"iperf3: {report['error']}")
    return float(report["end"]["sum_received"]["bits_per_second"]) / 1e6


def _mptcp_counts(host: Host) -> tuple[int, int]:
    """Connections accepted, and subflows that joined one."""
    lines = host.read("/proc/net/netstat").splitlines()
    names, values = (line.split() for line in lines if line.startswith("MPTcpExt:"))
    return int(values[names.index("MPCapableACKRX")]), int(values[names.index("MPJoinAckRx")])


def mptcp(ends: Ends) -> tuple[float, float]:
    """Mb/s, and the mean number of subflows in iperf3's connections."""
    connections_before, joins_before = _mptcp_counts(ends.receiver)
    mbps = tcp(ends, wrapper="mptcpize run")
    connections, joins = _mptcp_counts(ends.receiver)
    if connections == connections_before:
        raise BenchError("MPTCP fell back to TCP")
    return mbps, 1 + (joins - joins_before) / (connections - connections_before)
