# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Reads the guest kernel's console: its complaints, and the marks init leaves."""

import re
import sys

KERN_ERR = 3
LINE = re.compile(r"(?:<(\d+)>)?(.*)")
MARK = re.compile(r"\] lab: (?:start|exit (\d+))$")
# A test that breaks something on purpose names the errors that follow, until the next such line.
EXPECT = re.compile(r"\] lab: expect errors:(.*)")
FAULT = re.compile(
    r"WARNING:|\bBUG\b|Oops|Call Trace:|Kernel panic|UBSAN:|\bleak|blocked for more than"
    r"|detected stall|waiting for \S+ to become free|Out of memory"
)
# What any out-of-tree module, a busy host or the end of a run makes the kernel say.
HARMLESS = re.compile(r"taints kernel|hrtimer: interrupt took|Long readout|reboot: Power down")


class Console:
    KERNEL_PARAMETERS = "loglevel=5 console_msg_format=syslog printk.devkmsg=on oops=panic"

    def __init__(self, label: str = "kernel") -> None:
        self.label = label
        self.started = False
        self.status: int | None = None
        self.boot_log: list[str] = []
        self.faults: list[str] = []
        self._expected = ""
        self._partial = b""

    def feed(self, data: bytes) -> None:
        *lines, self._partial = (self._partial + data).split(b"\n")
        for line in lines:
            self._read_line(line.decode(errors="replace").rstrip())

    def _read_line(self, line: str) -> None:
        parts = LINE.match(line)
        assert parts
        priority, text = parts.groups()
        if mark := MARK.search(text):
            self.started = True
            self.status = int(mark[1]) if mark[1] else None
            return
        if expect := EXPECT.search(text):
            self._expected = expect[1].strip()
            return
        if HARMLESS.search(text):
            return
        # Probing QEMU's bare machine logs errors that are no fault of ours.
        is_error = self.started and priority is not None and int(priority) % 8 <= KERN_ERR
        is_expected = self._expected and re.search(self._expected, text)
        if (is_error and not is_expected) or FAULT.search(text):
            self.faults.append(text)
        if self.started:
            print(f"{self.label}: {text}\r", file=sys.stderr, flush=True)
        else:
            self.boot_log.append(text)
