# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""fio on an NVMe namespace in memory, over Soft-MRC, Soft-RoCE and TCP in turn."""

import json
import math
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from comparisons import DRIVERS, OURS, THEIRS, deep, in_turn, veth_pair
from harness import (
    RUN_LIMIT_SECONDS,
    TWO_LOSSY_PATHS,
    BenchError,
    Case,
    Figure,
    Place,
    Ratio,
    Sample,
    background,
    fabric,
    output_of,
    run,
    wait_for,
)
from hosts import FLAT
from multipath import OUTAGE_SECONDS

RIVALS = OURS, THEIRS, "TCP"
NVMET = Path("/sys/kernel/config/nvmet")
BACKING_FILE = Path("/run/bench-disk")
DISK_BYTES = 32 << 20
JOB_MS = 1500
DEPTH = 32
REPORT = Path("/run/bench-fio.json")
# Each turn connects anew and runs several jobs, so more would take long.
ROUNDS = 3


class Job(NamedTuple):
    name: str
    options: str
    sequential: bool


JOBS = (
    Job("4K read", "--rw=randread --bs=4k", sequential=False),
    Job("4K write", "--rw=randwrite --bs=4k", sequential=False),
    Job("128K read", "--rw=read --bs=128k", sequential=True),
    Job("128K write", "--rw=write --bs=128k", sequential=True),
)


def configure(stack: ExitStack, directory: Path, **settings: str) -> None:
    directory.mkdir()
    stack.callback(directory.rmdir)
    for name, value in settings.items():
        (directory / name).write_text(value)


def export(stack: ExitStack, transport: str) -> None:
    run(f"modprobe -a configfs nvmet-{transport} nvme-{transport}".split())
    if not NVMET.exists():
        run(f"mount -t configfs none {NVMET.parent}".split())
    # Written once, so that no job pays for allocating its pages.
    if not BACKING_FILE.exists():
        BACKING_FILE.write_bytes(bytes(DISK_BYTES))
    subsystem, port = NVMET / "subsystems/bench", NVMET / "ports/1"
    configure(stack, subsystem, attr_allow_any_host="1")
    configure(
        stack,
        subsystem / "namespaces/1",
        buffered_io="1",
        device_path=str(BACKING_FILE),
        enable="1",
    )
    configure(
        stack,
        port,
        addr_trtype=transport,
        addr_adrfam="ipv4",
        addr_traddr=FLAT.receiver.address,
        addr_trsvcid="4420",
    )
    link = port / "subsystems/bench"
    link.symlink_to(subsystem)
    stack.callback(link.unlink)


def await_disk() -> Path:
    deadline = time.monotonic() + RUN_LIMIT_SECONDS
    while not (disks := list(Path("/dev").glob("nvme*n1"))):
        if time.monotonic() > deadline:
            raise BenchError("the NVMe namespace did not appear")
        time.sleep(0.1)
    return disks[0]


@contextmanager
def fio_over(rival: str) -> Iterator[list[str]]:
    """Connect, and yield the start of a command for fio."""
    transport = "rdma" if rival in DRIVERS else "tcp"
    with ExitStack() as stack:
        if rival in DRIVERS:
            stack.enter_context(FLAT.running(DRIVERS[rival]))
        export(stack, transport)
        ends = f"--host-traddr {FLAT.sender.address} --traddr {FLAT.receiver.address}"
        # If the connection breaks, I/O fails instead of waiting for a new one.
        run(f"nvme connect -t {transport} {ends} -s 4420 -n bench --ctrl-loss-tmo 0".split())
        stack.callback(run, ["nvme", "disconnect", "-n", "bench"])
        options = "--allow_file_create=0 --direct=1 --ioengine=libaio --thread --time_based"
        options += f" --output-format=json --output={REPORT}"
        REPORT.unlink(missing_ok=True)
        yield f"fio --filename={await_disk()} {options}".split()


def finish(fio: subprocess.Popen[str], may_break: bool) -> bool:
    """Return whether the connection lasted."""
    try:
        output_of(fio)
    except BenchError as error:
        if not may_break or "Input/output error" not in str(error):
            raise
        return False
    return True


def run_jobs(rival: str, jobs: tuple[Job, ...], may_break: bool) -> tuple[Sample, bool]:
    """Their rates on one connection, and whether it lasted."""
    with fio_over(rival) as command:
        for job in jobs:
            command += [f"--name={job.name}", "--stonewall", f"--runtime={JOB_MS}ms"]
            command += [f"--iodepth={DEPTH}", *job.options.split()]
        with background(command) as fio:
            lasted = finish(fio, may_break)
    # Any error messages come first.
    report = json.loads("{" + REPORT.read_text().partition("{")[2])
    sample = {}
    for job, result in zip(jobs, report["jobs"], strict=True):
        done = result["read" if "read" in job.name else "write"]
        unit, value = (
            ("Mb/s", done["bw_bytes"] * 8e-6) if job.sequential else ("IOPS", done["iops"])
        )
        sample[Figure(f"{rival} {job.name}", unit)] = value
    return sample, lasted


def rates(rival: str) -> Sample:
    return run_jobs(rival, JOBS, may_break=False)[0]


def rates_until_it_breaks() -> Sample:
    """Under loss Soft-RoCE may lose its connection, so each job gets a new one."""
    turns = [run_jobs(THEIRS, (job,), may_break=True) for job in JOBS]
    sample = {figure: value for figures, _ in turns for figure, value in figures.items()}
    return sample | {Figure("jobs that failed", ""): sum(not lasted for _, lasted in turns)}


def bytes_to_spines() -> dict[str, int]:
    rows = (line.split() for line in fabric("counters leaf1").splitlines())
    return {to: int(size) for _, to, _, size in rows if to.startswith("spine")}


def stall(rival: str) -> Sample:
    """The longest time between completions, when the path that carries most dies for a while."""
    log = Path("/run/bench-stall_clat.log")
    # On one CPU it uses one queue, so a rival has one connection that the path can take down.
    job = "--name=stall --rw=write --bs=128k --iodepth=4 --cpus_allowed=0 --per_job_logs=0"
    job += f" --runtime={3 * OUTAGE_SECONDS} --write_lat_log=/run/bench-stall"
    log.unlink(missing_ok=True)
    with fio_over(rival) as command:
        before = bytes_to_spines()
        sent = Path(f"/sys/class/net/{FLAT.sender.netdev}/statistics/tx_bytes")
        under_way = int(sent.read_text()) + (512 << 10)
        with background(command + job.split()) as fio:
            wait_for("it wrote", lambda: int(sent.read_text()) > under_way, fio)
            after = bytes_to_spines()
            spine = max(after, key=lambda spine: after[spine] - before[spine])
            fabric(f"fail leaf1 {spine}")
            missed = fio.poll() is not None
            time.sleep(OUTAGE_SECONDS)
            fabric(f"repair leaf1 {spine}")
            lasted = finish(fio, may_break=rival == THEIRS)
    figure = Figure(rival, "ms", under=200 if rival == OURS else None)
    if not lasted:
        return {figure: math.inf}
    if missed:
        raise BenchError("fio ended before the path died")
    times = [int(line.split(",")[0]) for line in log.read_text().splitlines()]
    longest = max(later - earlier for earlier, later in pairwise(times))
    return {figure: longest}


def each_of(rivals: tuple[str, ...], turn: Callable[[str], Sample]) -> Callable[[], Sample]:
    return in_turn(*(partial(turn, rival) for rival in rivals))


def lossy(name: str, title: str, measure: Callable[[], Sample], place: Place) -> Case:
    paths = partial(fabric, "up flat driver none", *deep(TWO_LOSSY_PATHS))
    return Case(name, title, measure, paths, (), 1 if place is Place.RIVAL else ROUNDS, place)


RATIOS = tuple(
    Ratio(
        Figure(f"{job.name} ratio", "x", 2 if job.sequential else None),
        f"{OURS} {job.name}",
        f"{THEIRS} {job.name}",
    )
    for job in JOBS
)
LOSS = "fio, two paths with 1% loss"
STALL = f"fio's longest stall, when one of those paths dies for {OUTAGE_SECONDS} s"


def one_cable(name: str, mtu: int) -> Case:
    title = f"fio, one veth pair, MTU {mtu}"
    return Case(name, title, each_of(RIVALS, rates), veth_pair(mtu), RATIOS, ROUNDS)


CASES = [
    one_cable("nvme", 9000),
    one_cable("nvme-1500", 1500),
    lossy("nvme-loss", LOSS, each_of((OURS, "TCP"), rates), Place.GUEST),
    lossy("nvme-stall", STALL, each_of((OURS, "TCP"), stall), Place.GUEST),
    lossy("nvme-loss-rxe", LOSS, rates_until_it_breaks, Place.RIVAL),
    lossy("nvme-stall-rxe", STALL, partial(stall, THEIRS), Place.RIVAL),
]
