# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""QEMU's command line, and the choice between KVM and emulation."""

import os
import re
import socket
import subprocess
import threading
from pathlib import Path

QEMU = "qemu-system-x86_64"
KVM = ["-accel", "kvm", "-cpu", "host"]
EMULATED_CPU = ["-cpu", "qemu64,+rdrand,+ssse3,+sse4.1,+sse4.2,+pclmulqdq"]
COUNTING = ["-accel", "tcg,thread=single", "-icount", "shift=0,sleep=off", *EMULATED_CPU]
PROBE_SECONDS = 10


def escape(path: Path) -> str:
    return str(path).replace(",", ",,")


def boot(kernel: Path, accel: list[str], parameters: str) -> list[str]:
    """A machine with no network card that exits when its kernel panics."""
    base = "console=ttyS0 panic=-1 mitigations=off tsc=reliable no_timer_check cryptomgr.notests"
    machine = ["-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-nic", "none"]
    return [QEMU, *machine, *accel, "-kernel", str(kernel), "-append", f"{base} {parameters}"]


def share(tag: str, path: Path, *, writable: bool) -> list[str]:
    options = f"local,path={escape(path)},mount_tag={tag},security_model=none,multidevs=remap"
    return ["-virtfs", options if writable else f"{options},readonly=on"]


def network_card(number: int, link: socket.socket | Path) -> list[str]:
    """A virtio-net card whose cable is a Unix socket: one that listens, or the path to it."""
    if isinstance(link, Path):
        end = f"server=off,addr.type=unix,addr.path={escape(link)}"
    else:
        end = f"server=on,addr.type=fd,addr.str={link.fileno()}"
    card = f"virtio-net-pci,netdev=link,mac=02:00:00:00:00:{number:02x},romfile="
    return ["-netdev", f"stream,id=link,{end}", "-device", card]


def looped_cards(scratch: Path) -> list[str]:
    """Two virtio-net cards that are cabled to each other, for tests that need a PCI NIC."""
    ends = [escape(scratch / f"card{number}") for number in range(2)]
    options = []
    for number, (local, remote) in enumerate((ends, ends[::-1])):
        cable = f"local.type=unix,local.path={local},remote.type=unix,remote.path={remote}"
        options += ["-netdev", f"dgram,id=loop{number},{cable}"]
        options += ["-device", f"virtio-net-pci,netdev=loop{number},romfile="]
    return options


def _emulation() -> list[str]:
    version = re.search(r"version (\d+)", subprocess.check_output([QEMU, "-version"], text=True))
    # With several threads, QEMU 7 can miss the kernel patching its own text.
    threads = "multi" if version and int(version[1]) >= 10 else "single"
    return ["-accel", f"tcg,thread={threads}", *EMULATED_CPU]


def _kvm_boots(kernel: Path) -> bool:
    """Some nested hypervisors offer /dev/kvm but cannot run a guest on it."""
    with subprocess.Popen(
        [*boot(kernel, KVM, "quiet"), "-m", "512", "-serial", "stdio"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as guest:
        assert guest.stdout
        timer = threading.Timer(PROBE_SECONDS, guest.kill)
        timer.start()
        try:
            for line in guest.stdout:
                if b"KVM internal error" in line:
                    return False
                # With no root file system, this is as far as a kernel gets.
                if b"Unable to mount root" in line:
                    return True
            return False
        finally:
            timer.cancel()
            guest.kill()


def _kvm_works(kernel: Path) -> bool:
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False
    boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    # Beside the kernel, which every checkout shares.
    record = kernel.resolve().with_name("kvm-probe")
    known = record.read_text().split() if record.exists() else []
    if known[:1] != [boot_id]:
        known = [boot_id, "works" if _kvm_boots(kernel) else "fails"]
        record.write_text(" ".join(known))
    return known[1:] == ["works"]


def accelerator(kernel: Path) -> list[str]:
    return KVM if _kvm_works(kernel) else _emulation()
