# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the whole guest spends: CPU time, interrupts and kernel memory."""

import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from harness import BenchError, wait_for
from hosts import Host

TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
# More than any tool's set-up sends.
TRAFFIC_BYTES = 2**18
# Within the seconds that perftest and iperf3 measure.
WARM_UP_SECONDS = 1
SAMPLE_SECONDS = 1.5


@dataclass(frozen=True)
class Load:
    """Each is for one second."""

    kernel_seconds: float
    busy_seconds: float
    interrupts: float


def _totals() -> tuple[float, float, float, int]:
    lines = Path("/proc/stat").read_text().splitlines()
    rows = {name: values for name, *values in map(str.split, lines)}
    _, _, system, idle, iowait, irq, softirq, *_ = (int(n) / TICKS_PER_SECOND for n in rows["cpu"])
    return time.monotonic(), system + irq + softirq, idle + iowait, int(rows["intr"][0])


def load_over(seconds: float) -> Load:
    before = _totals()
    time.sleep(seconds)
    elapsed, kernel, idle, interrupts = (b - a for a, b in zip(before, _totals(), strict=True))
    # Idle time is clocked, so this also sees work too short for a tick to sample.
    busy = (os.cpu_count() or 1) - idle / elapsed
    return Load(kernel / elapsed, busy, interrupts / elapsed)


def received_bytes(host: Host) -> int:
    return int(host.read(f"/sys/class/net/{host.netdev}/statistics/rx_bytes"))


class KernelTime:
    """Samples a run that is about to start. User time is left out, as perftest spins."""

    def __init__(self, receiver: Host) -> None:
        self._receiver = receiver
        self._threshold = received_bytes(receiver) + TRAFFIC_BYTES
        self._cpus = 0.0

    def watch(self, client: subprocess.Popen[str]) -> None:
        wait_for(
            "traffic crossed the link",
            lambda: received_bytes(self._receiver) > self._threshold,
            client,
        )
        time.sleep(WARM_UP_SECONDS)
        self._cpus = load_over(SAMPLE_SECONDS).kernel_seconds

    def ns_per_byte(self, mbps: float) -> float:
        if not mbps:
            raise BenchError("no message completed")
        return self._cpus * 1e9 / (mbps * 1e6 / 8)


def kernel_bytes() -> int:
    """All memory in use but that of processes and files, whichever allocator gave it."""
    lines = Path("/proc/meminfo").read_text().splitlines()
    kib = {name.rstrip(":"): int(value) for name, value, *_ in map(str.split, lines)}
    others = ("MemFree", "Buffers", "Cached", "AnonPages")
    # MemFree leaves out the free pages that each CPU keeps at hand.
    at_hand = re.findall(r"^ +count: +(\d+)$", Path("/proc/zoneinfo").read_text(), re.MULTILINE)
    used = 1024 * (kib["MemTotal"] - sum(kib[name] for name in others))
    return used - PAGE_BYTES * sum(map(int, at_hand))


def ring_bytes(pid: int) -> int:
    """What a process has mapped from RDMA devices."""
    maps = Path(f"/proc/{pid}/maps").read_text()
    spans = re.findall(r"^(\w+)-(\w+) .* /dev/infiniband/uverbs\d+$", maps, re.MULTILINE)
    return sum(int(end, 16) - int(start, 16) for start, end in spans)
