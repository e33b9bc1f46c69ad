# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Instructions at both ends together, in a guest whose clock advances 1 ns with each."""

from comparisons import DRIVERS, OURS, veth_pair
from harness import Case, Figure, Place, Sample, built, run
from hosts import FLAT

LARGE, SMALL = 65536, 64


def each_write(driver: str, lists: int, size: int) -> float:
    """Any time for which the guest idles counts against the driver too."""
    devices = [host.device(driver) for host in (FLAT.sender, FLAT.receiver)]
    with FLAT.running(driver):
        return float(run([built("bench/write-lists"), str(lists), str(size), *devices]))


def counted(name: str, title: str, mtu: int, size: int, limit: float) -> Case:
    unit, lists, divisor = ("a byte", 16, size) if size == LARGE else ("each", 200, 1)

    def measure() -> Sample:
        return {
            Figure(rival, unit, at_most=limit if rival == OURS else None): (
                each_write(driver, lists, size) / divisor
            )
            for rival, driver in DRIVERS.items()
        }

    return Case(name, f"Instructions, {title}", measure, veth_pair(mtu), (), 1, Place.COUNTING)


CASES = [
    counted("count-9000", "64 KiB writes, MTU 9000", 9000, LARGE, 1.6),
    counted("count-1500", "64 KiB writes, MTU 1500", 1500, LARGE, 2.4),
    counted("count-small", "64-byte writes in lists of 32", 9000, SMALL, 3500),
]
