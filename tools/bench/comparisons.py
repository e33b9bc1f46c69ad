# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Soft-MRC, Soft-RoCE and TCP taking turns on the same links, with stock tools."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from harness import (
    SHAPED_ROUNDS,
    TWO_LOSSY_PATHS,
    TWO_PATHS,
    BenchError,
    Case,
    Figure,
    Place,
    Ratio,
    Sample,
    fabric,
    run,
)
from hosts import FLAT, GUESTS, NAMESPACES, Ends
from traffic import BANDWIDTH, LATENCY, MESSAGE_RATE, Test, Watcher, mptcp, mrcperf, perftest, tcp
from usage import KernelTime

OURS, THEIRS = "Soft-MRC", "Soft-RoCE"
DRIVERS = {OURS: "mrc", THEIRS: "rxe"}
# So many miss one of two ECMP paths once in 128 runs.
SUBFLOWS = 8
FIRST_SUBFLOW_PORT = 5300
SLEEPING_MESSAGES = 10_000
VERIFIED_SIZES = "1,1000,4097,64K,1M"


def in_turn(*turns: Callable[[], Sample]) -> Callable[[], Sample]:
    return lambda: {figure: value for turn in turns for figure, value in turn().items()}


def ratio(at_least: float | None = None, at_most: float | None = None) -> Ratio:
    return Ratio(Figure("ratio", "x", at_least, at_most), OURS, THEIRS)


def rdma(ends: Ends, test: Test) -> Sample:
    return {Figure(name, test.unit): perftest(ends, DRIVERS[name], test) for name in DRIVERS}


def driver_qps(test: Test) -> Sample:
    with FLAT.running("mrc"):
        (result,) = mrcperf(FLAT, test.mrcperf)
    return {Figure("mrcperf", test.unit): test.from_result(result)}


def one_stream(ends: Ends) -> Sample:
    return {Figure("TCP", "Mb/s"): tcp(ends)}


def subflows(ends: Ends) -> Sample:
    mbps, count = mptcp(ends)
    return {Figure("MPTCP", "Mb/s"): mbps, Figure("MPTCP subflows", ""): count}


def costed(name: str, stream: Callable[[Watcher], float]) -> Sample:
    kernel = KernelTime(FLAT.receiver)
    mbps = stream(kernel.watch)
    return {Figure(name, "Mb/s"): mbps, Figure(f"{name} CPU", "ns/B"): kernel.ns_per_byte(mbps)}


def veth_pair(mtu: int = 9000) -> Callable[[], object]:
    return partial(fabric, f"pair flat driver none mtu {mtu}")


def over_tcp(at_least: float | None = None) -> Ratio:
    return Ratio(Figure("ratio to TCP", "x", at_least), OURS, "TCP")


def bandwidth(mtu: int, targets: tuple[Ratio, ...], *others: Callable[[], Sample]) -> Case:
    measure = in_turn(
        *(
            partial(costed, name, partial(perftest, FLAT, DRIVERS[name], BANDWIDTH))
            for name in DRIVERS
        ),
        partial(costed, "TCP", partial(tcp, FLAT)),
        *others,
    )
    ratios = *targets, Ratio(Figure("CPU ratio", "x"), f"{OURS} CPU", f"{THEIRS} CPU")
    title = f"64 KiB writes, one veth pair, MTU {mtu}"
    return Case(f"bw-{mtu}", title, measure, veth_pair(mtu), ratios)


def segmented(mtu: int) -> Case:
    """The stack cuts every burst into packets, and GRO joins them again, as on a plain NIC."""

    def prepare() -> None:
        veth_pair(mtu)()
        for host in FLAT.sender, FLAT.receiver:
            run(host.command(f"ethtool -K {host.netdev} tso off tx-udp-segmentation off gro on"))

    title = f"64 KiB writes, software segmentation and GRO, MTU {mtu}"
    measure = in_turn(partial(rdma, FLAT, BANDWIDTH), partial(one_stream, FLAT))
    return Case(f"gro-{mtu}", title, measure, prepare, (ratio(), over_tcp()))


def small_writes(name: str, title: str, test: Test, target: Ratio) -> Case:
    measure = in_turn(partial(rdma, FLAT, test), partial(driver_qps, test))
    return Case(name, title, measure, veth_pair(), (target,))


def deep(links: tuple[str, ...]) -> list[str]:
    """Soft-RoCE has no congestion control, so give it queues that hold its whole window."""
    return [f"{link} limit 1mb" for link in links]


def shaped_rdma(name: str, title: str, links: tuple[str, ...]) -> Case:
    prepare = partial(fabric, "up flat driver none", *deep(links))
    return Case(name, title, partial(rdma, FLAT, BANDWIDTH), prepare, (ratio(),), SHAPED_ROUNDS)


def operation_bandwidth(operation: str) -> Sample:
    command = BANDWIDTH.perftest.replace("write", operation.lower())
    test = replace(BANDWIDTH, perftest=command)
    return costed(operation, partial(perftest, FLAT, "mrc", test))


def sleeping_bandwidth(operation: str) -> Sample:
    """Both ends sleep on their CQs, and leave the CPUs to the driver. That needs a count."""
    command = f"ib_{operation.lower()}_bw -s 65536 --events -n {SLEEPING_MESSAGES} --noPeak"
    mbps = perftest(FLAT, "mrc", replace(BANDWIDTH, perftest=command))
    return {Figure(f"{operation}, sleeping", "Mb/s"): mbps}


def beside_writes(operation: str) -> list[Case]:
    name, title = operation.lower(), f"64 KiB {operation}s"
    measure = in_turn(*(partial(operation_bandwidth, each) for each in (operation, "Write")))
    ratios = (Ratio(Figure("ratio", "x", at_least=0.9), operation, "Write"),)
    sleeping = Ratio(Figure("ratio, sleeping", "x"), f"{operation}, sleeping", "Write")
    lossy = partial(fabric, "up flat driver none", *deep(TWO_LOSSY_PATHS))
    return [
        Case(
            f"{name}-9000",
            f"{title}, one veth pair",
            in_turn(measure, partial(sleeping_bandwidth, operation)),
            veth_pair(),
            (*ratios, sleeping),
        ),
        Case(
            f"{name}-loss",
            f"{title}, two paths with 1% loss",
            measure,
            lossy,
            ratios,
            SHAPED_ROUNDS,
        ),
    ]


def shaped_tcp(name: str, title: str, links: tuple[str, ...]) -> Case:
    """MPTCP's settings belong to a namespace, so here each host needs its own."""

    def prepare() -> None:
        fabric("up driver none", *deep(links))
        sender, receiver = NAMESPACES.sender, NAMESPACES.receiver
        limits = f"subflows {SUBFLOWS} add_addr_accepted {SUBFLOWS}"
        for host in sender, receiver:
            run(host.command(f"ip mptcp limits set {limits}"))
        # With one address at each end, only further ports can reach the other path.
        for port in range(FIRST_SUBFLOW_PORT, FIRST_SUBFLOW_PORT + SUBFLOWS - 1):
            run(receiver.command(f"ip mptcp endpoint add {receiver.address} port {port} signal"))

    measure = in_turn(partial(one_stream, NAMESPACES), partial(subflows, NAMESPACES))
    return Case(name, title, measure, prepare, rounds=SHAPED_ROUNDS)


def verify_across_guests() -> Sample:
    path = "/sys/class/infiniband/{}/ports/1/hw_counters/rx_drop_{}"
    with GUESTS.running("mrc"):
        results = mrcperf(GUESTS, f"--verify --size {VERIFIED_SIZES} --time 1")
        # A resend would hide these from mrcperf.
        damaged = sum(
            int(host.read(path.format(host.device("mrc"), reason)))
            for host in (GUESTS.sender, GUESTS.receiver)
            for reason in ("bad_icrc", "truncated")
        )
    if damaged:
        raise BenchError(f"{damaged} packets were dropped as damaged on a perfect link")
    return {
        Figure("messages checked", ""): sum(r["verified_messages"] for r in results),
        Figure("data checked", "MB"): sum(r["verified_messages"] * r["size"] for r in results)
        / 1e6,
    }


CASES = [
    bandwidth(
        9000,
        (ratio(5), over_tcp(0.9), Ratio(Figure("mrcperf ratio", "x", 3), "mrcperf", THEIRS)),
        partial(driver_qps, BANDWIDTH),
    ),
    bandwidth(1500, (ratio(10), over_tcp(0.65))),
    segmented(9000),
    segmented(1500),
    small_writes("rate", "64-byte writes, one veth pair", MESSAGE_RATE, ratio(at_least=5)),
    small_writes("latency", "8-byte write latency, one veth pair", LATENCY, ratio(at_most=0.4)),
    shaped_rdma("bw-paths", "64 KiB writes, two paths of 50 Mb/s", TWO_PATHS),
    shaped_tcp("tcp-paths", "A stream, two paths of 50 Mb/s", TWO_PATHS),
    shaped_rdma("bw-loss", "64 KiB writes, two paths with 1% loss", TWO_LOSSY_PATHS),
    shaped_tcp("tcp-loss", "A stream, two paths with 1% loss", TWO_LOSSY_PATHS),
    *beside_writes("Send"),
    *beside_writes("Read"),
    Case(
        "virtio-bw",
        "64 KiB writes, two guests joined by virtio-net",
        in_turn(partial(rdma, GUESTS, BANDWIDTH), partial(one_stream, GUESTS)),
        ratios=(ratio(at_least=2), over_tcp()),
        place=Place.PAIR,
    ),
    Case(
        "virtio-verify",
        "Every byte checked, two guests joined by virtio-net",
        verify_across_guests,
        rounds=1,
        place=Place.PAIR,
    ),
]
