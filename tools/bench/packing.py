# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the packed receives of mrcdv.h save on small Sends."""

from comparisons import veth_pair
from harness import Case, Figure, Place, Ratio, Sample, built, run
from hosts import FLAT

LISTS = 200


def measure() -> Sample:
    devices = [host.device("mrc") for host in (FLAT.sender, FLAT.receiver)]
    sample = {}
    with FLAT.running("mrc"):
        for mode in "plain", "packed":
            output = run([built("bench/small-sends"), mode, str(LISTS), *devices])
            instructions, receives, buffer = map(float, output.split())
            sample[Figure(f"{mode}: instructions", "each")] = instructions
            sample[Figure(f"{mode}: receives", "in 1000")] = 1000 * receives
            sample[Figure(f"{mode}: buffer", "bytes each")] = buffer
    return sample


RATIOS = tuple(
    Ratio(Figure(f"ratio: {what}", "x"), f"packed: {what}", f"plain: {what}")
    for what in ("instructions", "buffer")
)
TITLE = "64-byte Sends to a receiver that takes up to 4 KiB"
CASES = [Case("packing", TITLE, measure, veth_pair(), RATIOS, 1, Place.COUNTING)]
