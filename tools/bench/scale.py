# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Many QPs on one veth pair: all of them busy, or all idle."""

import subprocess
import time
from dataclasses import replace
from functools import partial
from select import select
from statistics import mean

from harness import (
    BenchError,
    Case,
    Figure,
    Ratio,
    Sample,
    background,
    built,
    counters,
    fabric,
    output_of,
    wait_for,
)
from hosts import FLAT
from traffic import BANDWIDTH, mrcperf, perftest
from usage import kernel_bytes, load_over, ring_bytes

BUSY_QPS = 1024
# Each QP completes only a few messages a second, so these runs are longer.
BUSY_SECONDS = 8
# mrcperf's one thread sends as it posts, so on a slow host it takes seconds to reach the last QP.
SHARING_SECONDS = 8
IDLE_QPS = 10_000
# For timers to run out, and for what was freed to reach the allocator.
SETTLE_SECONDS = 2
IDLE_SECONDS = 4

ONE, MANY = "1 QP", f"{BUSY_QPS} QPs"


def placed_mbps(qps: int) -> float:
    """At the receiver: with many QPs, perftest counts completions long after they came."""
    samples = []

    def placed() -> int:
        return counters(FLAT.receiver.device("mrc"))["rx_data_bytes"]

    def watch(client: subprocess.Popen[str]) -> None:
        wait_for("data arrived", placed, client)
        for seconds in BUSY_SECONDS / 4, BUSY_SECONDS / 2:
            time.sleep(seconds)
            samples.append((placed(), time.monotonic()))

    command = f"ib_write_bw -s 65536 -q {qps} -D {BUSY_SECONDS}"
    perftest(FLAT, "mrc", replace(BANDWIDTH, perftest=command), watch)
    (first, start), (last, end) = samples
    return (last - first) * 8 / (end - start) / 1e6


def busy() -> Sample:
    return {Figure(ONE, "Mb/s"): placed_mbps(1), Figure(MANY, "Mb/s"): placed_mbps(BUSY_QPS)}


def sharing() -> Sample:
    """perftest does not tell its QPs apart."""
    with FLAT.running("mrc"):
        (result,) = mrcperf(FLAT, f"-s 64K -q {BUSY_QPS} -t {SHARING_SECONDS}")
    messages = result["qp_messages"]
    return {
        Figure("mrcperf", "Mb/s"): BANDWIDTH.from_result(result),
        Figure("messages a QP, mean", ""): mean(messages),
        Figure("messages a QP, least", ""): min(messages),
        Figure("messages a QP, most", ""): max(messages),
        Figure("starved QPs", "", at_most=0): messages.count(0),
    }


def idle() -> Sample:
    devices = [host.device("mrc") for host in (FLAT.sender, FLAT.receiver)]

    def traffic() -> list[dict[str, int]]:
        return [counters(device) for device in devices]

    with FLAT.running("mrc"):
        time.sleep(SETTLE_SECONDS)
        load_before, memory_before = load_over(IDLE_SECONDS), kernel_bytes()
        with background([built("bench/idle-qps"), str(IDLE_QPS // 2), *devices]) as holder:
            wait_for("its QPs were ready", lambda: select([holder.stdout], [], [], 0)[0], holder)
            time.sleep(SETTLE_SECONDS)
            traffic_before = traffic()
            load, memory = load_over(IDLE_SECONDS), kernel_bytes()
            moved = sum(
                after[name] != before[name]
                for before, after in zip(traffic_before, traffic(), strict=True)
                for name in before
            )
            rings = ring_bytes(holder.pid)
            if output_of(holder) != "ready\n":
                raise BenchError("idle-qps did not connect its QPs")
    kib_each = (memory - memory_before - rings) / IDLE_QPS / 1024
    return {
        Figure("CPU without them", "%"): 100 * load_before.busy_seconds,
        # Two ticks of /proc/stat's clock make half a percent.
        Figure("CPU added", "%", under=1): 100 * (load.busy_seconds - load_before.busy_seconds),
        Figure("interrupts without them", "/s"): load_before.interrupts,
        Figure("interrupts with them", "/s"): load.interrupts,
        Figure("port counters that moved", "", at_most=0): moved,
        Figure("kernel memory a QP", "KiB", under=40): kib_each,
        Figure("rings a QP", "KiB"): rings / IDLE_QPS / 1024,
    }


PAIR = partial(fabric, "pair flat driver none")
KEPT = Ratio(Figure("ratio", "x", at_least=0.8), MANY, ONE)

CASES = [
    Case("qps-idle", f"{IDLE_QPS:,} idle QPs", idle, PAIR, rounds=1),
    Case("qps-busy", f"64 KiB writes on {BUSY_QPS} QPs, one veth pair", busy, PAIR, (KEPT,)),
    Case("qps-share", f"How {BUSY_QPS} busy QPs share one veth pair", sharing, PAIR),
]
