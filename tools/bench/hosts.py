# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The two ends of a comparison, and the networks that join them."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import background, output_of, run, wait_for


@dataclass(frozen=True)
class Host:
    number: int
    netdev: str
    # Runs a command there, if that is not here.
    prefix: str = ""

    @property
    def address(self) -> str:
        return f"10.0.0.{self.number}"

    def command(self, text: str) -> list[str]:
        return f"{self.prefix} {text}".split()

    def read(self, path: str) -> str:
        return run(self.command(f"cat {path}")) if self.prefix else Path(path).read_text()

    def device(self, driver: str) -> str:
        return f"{driver}{self.number}"

    @contextmanager
    def running(self, driver: str) -> Iterator[None]:
        """A device lasts for one turn, since Soft-MRC's netfilter hook would slow its rivals."""
        name = self.device(driver)
        run(self.command(f"rdma link add {name} type {driver} netdev {self.netdev}"))
        try:
            yield
        finally:
            run(self.command(f"rdma link delete {name}"))

    def listens_on(self, port: int) -> bool:
        entry = re.compile(rf":{port:04X} 0+:0000 0A ")
        return any(entry.search(self.read(f"/proc/net/{table}")) for table in ("tcp", "tcp6"))


@dataclass(frozen=True)
class Ends:
    sender: Host
    receiver: Host
    # The receiver's address for swapping QP parameters.
    rendezvous: str = "10.0.0.2"

    @contextmanager
    def start(self, server: str, port: int, client: str) -> Iterator[subprocess.Popen[str]]:
        """Yield the client of a server that serves once."""
        with background(self.receiver.command(server)) as serving:
            wait_for("it listened", lambda: self.receiver.listens_on(port), serving)
            with background(self.sender.command(client)) as process:
                yield process
            output_of(serving)

    @contextmanager
    def running(self, driver: str) -> Iterator[None]:
        with self.sender.running(driver), self.receiver.running(driver):
            yield


# Soft-RoCE works only in the initial namespace, so every rival is put there.
FLAT = Ends(Host(1, "h1"), Host(2, "h2"), rendezvous="127.0.0.1")
NAMESPACES = Ends(
    Host(1, "eth0", "nsenter --net=/run/netns/h1"), Host(2, "eth0", "nsenter --net=/run/netns/h2")
)
GUESTS = Ends(Host(1, "eth0"), Host(2, "eth0", "on-peer"))
