# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Hosts and networks that nobody has tuned: crowds, neighbours, long paths and small MTUs."""

import subprocess
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from comparisons import DRIVERS, ratio, veth_pair
from harness import SHAPED_ROUNDS, Case, Figure, Sample, built, counters, fabric, run
from hosts import FLAT, NAMESPACES
from multipath import INTERVAL_SECONDS, result_of, senders
from traffic import BANDWIDTH, Watcher, perftest, tcp

REGIONS = 3000
ONE_SWITCH = "up leaves 1 spines 0"


def shaped(name: str, title: str, measure: Callable[[], Sample]) -> Case:
    return Case(name, title, measure, rounds=SHAPED_ROUNDS)


def write_mbps(options: str, watch: Watcher | None = None) -> float:
    return perftest(FLAT, "mrc", replace(BANDWIDTH, perftest=f"ib_write_bw {options}"), watch)


def many_qps() -> Sample:
    fabric(f"{ONE_SWITCH} flat driver none", "link leaf1 h2 oneway rate 50mbit")
    sent: dict[str, int] = {}

    def watch(client: subprocess.Popen[str]) -> None:
        client.wait()
        sent.update(counters(FLAT.sender.device("mrc")))

    mbps = write_mbps("-q 256 -s 16384 -t 8 -n 8 -N", watch)
    return {
        Figure("goodput", "Mb/s", at_least=42): mbps,
        Figure("resends", "%", under=15): 100 * sent["tx_resends"] / sent["tx_data_packets"],
    }


def long_path() -> Sample:
    fabric(
        "pair flat driver none mtu 1500",
        "link h1 h2 oneway rate 100mbit limit 2mb",
        "link h2 h1 oneway delay 150ms",
    )
    return {Figure("goodput", "Mb/s", at_least=80): write_mbps("-s 65536 -D 18 -f 6")}


def beside_tcp(qdisc: str, tcp_mbps: float | None) -> Sample:
    fabric(f"{ONE_SWITCH} mtu 1500", "link leaf1 h1 oneway delay 2ms")
    add = "exec leaf1 tc qdisc add dev h2"
    fabric(f"{add} root handle 7: tbf rate 10mbit burst 4k limit 1m", f"{add} parent 7:1 {qdisc}")
    with senders(1, 9) as (client,):
        time.sleep(1)
        neighbour = tcp(NAMESPACES, seconds=6)
        ours = result_of(client)["bits_per_second"] / 1e6
    return {Figure("TCP", "Mb/s", at_least=tcp_mbps): neighbour, Figure("Soft-MRC", "Mb/s"): ours}


def mbps_after(change: str, first: int, last: int) -> float:
    """Makes the change after a second of traffic. Gives the rate from first to last s after it."""
    with senders(1, last + 2) as (client,):
        assert client.stderr
        for _ in range(round(1 / INTERVAL_SECONDS)):
            client.stderr.readline()
        changed = time.time()
        fabric(change)
        result = result_of(client)
    start = changed - result["start_unix_seconds"]
    part = [i for i in result["intervals"] if first <= i["start_seconds"] - start < last]
    return float(sum(i["bytes"] for i in part) * 8 / sum(i["seconds"] for i in part) / 1e6)


def longer_route() -> Sample:
    fabric(
        f"{ONE_SWITCH} mtu 1500",
        "link leaf1 h2 oneway rate 20mbit limit 512kb",
        "link leaf1 h1 oneway delay 5ms",
    )
    change = "exec leaf1 tc qdisc change dev h1 root handle 1: netem limit 100000 delay 100ms"
    return {Figure("6 to 9 s later", "Mb/s", at_least=15): mbps_after(change, 6, 9)}


def small_mtu() -> Sample:
    fabric("up spines 4", *(f"link leaf1 spine{n} oneway rate 10mbit delay 2ms" for n in "1234"))
    change = "exec leaf2 ip link set spine2 mtu 1500"
    return {Figure("3 to 5 s later", "Mb/s", at_least=25): mbps_after(change, 3, 5)}


def exit_time() -> Sample:
    def milliseconds(driver: str) -> float:
        with FLAT.sender.running(driver):
            start = time.monotonic()
            run([built("bench/many-regions"), FLAT.sender.device(driver), str(REGIONS)])
            return (time.monotonic() - start) * 1e3

    # As on a host with isolated CPUs, no grace period is expedited.
    setting = Path("/sys/kernel/rcu_normal")
    setting.write_text("1")
    try:
        return {Figure(name, "ms"): milliseconds(driver) for name, driver in DRIVERS.items()}
    finally:
        setting.write_text("0")


CASES = [
    shaped("many-qps", "256 QPs through 50 Mb/s", many_qps),
    shaped("tcp-fair-queue", "Beside TCP on 10 Mb/s, fq_codel", partial(beside_tcp, "fq_codel", 1)),
    shaped(
        "tcp-drop-tail",
        "Beside TCP on 10 Mb/s, drop-tail",
        partial(beside_tcp, "pfifo limit 100", None),
    ),
    shaped("longer-route", "On 20 Mb/s, the RTT grows from 5 to 100 ms", longer_route),
    shaped("long-path", "100 Mb/s with an RTT of 150 ms", long_path),
    shaped("small-mtu", "One of four paths of 10 Mb/s drops to MTU 1500", small_mtu),
    Case(
        "exit-time",
        f"A process registers {REGIONS} regions and exits",
        exit_time,
        veth_pair(),
        (ratio(at_most=2),),
    ),
]
