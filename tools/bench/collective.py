# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Open MPI over Soft-MRC and over TCP, taking turns on the same links."""

import re
from functools import partial
from statistics import median

from comparisons import deep
from harness import (
    SHAPED_ROUNDS,
    TWO_LOSSY_PATHS,
    BenchError,
    Case,
    Figure,
    Ratio,
    Sample,
    built,
    counters,
    fabric,
    run,
)
from hosts import NAMESPACES

SUMS = 10
SUM_BYTES = 2**20
SUM_TIME = re.compile(r"^round \d+: ([\d.]+) ms$", re.MULTILINE)


def allreduce_ms(transport: str) -> float:
    output = run(["mpi-job", transport, built("lab/allreduce"), str(SUMS)])
    times = [float(text) for text in SUM_TIME.findall(output)]
    if len(times) != SUMS:
        raise BenchError(f"no result in: {output}")
    return median(times)


def over_rdma(transport: str) -> float:
    with NAMESPACES.running("mrc"):
        milliseconds = allreduce_ms(transport)
        if counters(NAMESPACES.receiver.device("mrc"))["rx_data_bytes"] < SUMS * SUM_BYTES:
            raise BenchError(f"MPI over {transport} did not use the device")
    return milliseconds


def allreduce() -> Sample:
    return {
        Figure("UCX", "ms"): over_rdma("ucx"),
        Figure("libfabric", "ms"): over_rdma("libfabric"),
        Figure("TCP", "ms"): allreduce_ms("tcp"),
    }


CASES = [
    Case(
        "allreduce-loss",
        "MPI allreduce of 1 MiB, two paths with 1% loss",
        allreduce,
        partial(fabric, "up driver none", *deep(TWO_LOSSY_PATHS)),
        tuple(
            Ratio(Figure(f"{name} speed-up", "x", at_least=1.5), "TCP", name)
            for name in ("UCX", "libfabric")
        ),
        SHAPED_ROUNDS,
    ),
]
