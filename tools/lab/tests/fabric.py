#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The fabric does to plain UDP what other tests rely on it to do."""

import ctypes
import socket
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[3] / "selftests/lib"))

import selftest  # noqa: E402

CLONE_NEWNET = 0x40000000
SO_RCVBUFFORCE = 33
ETH_P_ALL = 3
PORT = 4971
LAST_PORT = 4972
PAYLOAD = bytes(range(250)) * 4
NO_TRIM, TRIMMABLE, TRIMMED_LASTHOP, CONTROL, TRIMMED = 24, 26, 45, 46, 47
ECT0, CE = 2, 3
ADDRESSES = {4: "10.0.0.2", 6: "fd00::2"}
# A packet takes 84 ms, far longer than sending a whole burst.
SLOW = "rate 100kbit limit 8kb"


@dataclass
class Packet:
    dscp: int
    ecn: int
    ip_payload_length: int
    source_port: int
    port: int
    udp_length: int
    payload: bytes


def fabric(command: str) -> str:
    return subprocess.check_output(["fabric", *command.split()], text=True)


def socket_in(node: str, family: int, kind: int, protocol: int = 0) -> socket.socket:
    with open(f"/run/netns/{node}") as namespace:
        assert ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET) == 0
    return socket.socket(family, kind, protocol)


def parse(frame: bytes) -> Packet | None:
    ip = frame[14:]
    if ip[0] == 0x45 and ip[9] == socket.IPPROTO_UDP:
        tclass, length, udp = ip[1], int.from_bytes(ip[2:4]) - 20, ip[20:]
    elif ip[0] >> 4 == 6 and ip[6] == socket.IPPROTO_UDP:
        tclass, length, udp = int.from_bytes(ip[:2]) >> 4 & 0xFF, int.from_bytes(ip[4:6]), ip[40:]
    else:
        return None
    source_port, port, udp_length = struct.unpack_from("!HHH", udp)
    return Packet(tclass >> 2, tclass & 3, length, source_port, port, udp_length, udp[8:])


def send(version: int, classes: list[int]) -> list[Packet]:
    """Send a packet of each traffic class, each its own flow. Returns what reaches h2."""
    family = socket.AF_INET if version == 4 else socket.AF_INET6
    option = (socket.IPPROTO_IP, socket.IP_TOS)
    if version == 6:
        option = (socket.IPPROTO_IPV6, socket.IPV6_TCLASS)
    tap = socket_in("h2", socket.AF_PACKET, socket.SOCK_RAW, socket.htons(ETH_P_ALL))
    tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 24)
    senders = [socket_in("h1", family, socket.SOCK_DGRAM) for _ in classes]
    for number, (sender, tclass) in enumerate(zip(senders, classes, strict=True)):
        sender.bind(("", 10000 + number))
        sender.setsockopt(*option, tclass)
    for sender in senders:
        sender.sendto(PAYLOAD, (ADDRESSES[version], PORT))

    # Only a later packet can show that nothing more is on its way.
    packets = []
    tap.settimeout(0.15)
    with tap:
        for _ in range(400):
            try:
                while (packet := parse(tap.recv(9000))) is None or packet.port != LAST_PORT:
                    packets += [packet] if packet and packet.port == PORT else []
                break
            except TimeoutError:
                with socket_in("h1", family, socket.SOCK_DGRAM) as closer:
                    closer.sendto(b"", (ADDRESSES[version], LAST_PORT))
        else:
            raise TimeoutError("the fabric delivers nothing")
    for sender in senders:
        sender.close()
    return packets


def spine_packets() -> list[int]:
    rows = [line.split() for line in fabric("counters leaf1").splitlines()]
    return [int(row[2]) for row in rows if row[1].startswith("spine")]


def flows_spread_over_every_spine() -> None:
    for version in ADDRESSES:
        before = spine_packets()
        assert len(send(version, [0] * 100)) == 100
        shares = [new - old for old, new in zip(before, spine_packets(), strict=True)]
        assert len(shares) == 2 and min(shares) >= 20, shares


def failure_is_silent_and_one_way() -> None:
    fabric("fail spine1 leaf1 oneway")
    assert len(send(4, [0] * 100)) == 100
    fabric("fail leaf1 spine1 oneway")
    assert 20 <= len(send(4, [0] * 100)) <= 80
    fabric("repair leaf1 spine1")
    assert len(send(4, [0] * 100)) == 100


def a_cut_link_comes_back() -> None:
    fabric("cut leaf2 spine1")
    assert 20 <= len(send(6, [0] * 100)) <= 80
    fabric("repair leaf2 spine1")
    for version in ADDRESSES:
        assert len(send(version, [0] * 100)) == 100


def links_lose_duplicate_corrupt_and_reorder() -> None:
    fabric("link leaf2 h2 oneway loss 20% duplicate 20% corrupt 20% reorder 20% delay 20ms")
    packets = send(4, [0] * 300)
    ports = [packet.source_port for packet in packets]
    assert 150 < len(set(ports)) < 290
    assert len(set(ports)) < len(ports)
    assert ports != sorted(ports)
    assert any(packet.payload != PAYLOAD for packet in packets)
    fabric("link leaf2 h2 oneway")


def a_full_queue_marks_and_drops() -> None:
    fabric(f"link leaf2 h2 oneway {SLOW} ecn 2kb 4kb")
    for version in ADDRESSES:
        packets = send(version, [TRIMMABLE << 2 | ECT0] * 40 + [CONTROL << 2])
        data = [packet for packet in packets if packet.dscp == TRIMMABLE]
        assert 7 <= len(data) < 40 and len(packets) == len(data) + 1, packets
        assert data[0].ecn == ECT0 and CE in [packet.ecn for packet in data]
        assert packets[-1].dscp == TRIMMABLE, "control did not overtake the queue"
    fabric("link leaf2 h2 oneway")


def a_full_queue_trims() -> None:
    # What h1's port trims must then pass the IP checks of three routers.
    for link, dscp in ("h1 leaf1", TRIMMED), ("leaf2 h2", TRIMMED_LASTHOP):
        fabric(f"link {link} oneway {SLOW} trim")
        for version in ADDRESSES:
            packets = send(version, [TRIMMABLE << 2 | ECT0] * 30 + [NO_TRIM << 2] * 10)
            trimmed = [packet for packet in packets if packet.dscp == dscp]
            whole = [packet for packet in packets if packet.dscp == TRIMMABLE]
            assert trimmed and len(trimmed) + len(whole) == 30, packets
            assert sum(packet.dscp == NO_TRIM for packet in packets) < 10
            for packet in trimmed:
                assert (packet.ip_payload_length, packet.udp_length) == (44, 1008), packet
                assert (packet.ecn, packet.payload) == (ECT0, PAYLOAD[:36]), packet
        fabric(f"link {link} oneway")


def mistakes_are_refused() -> None:
    for command, message in [
        ("up hosts 251", "1 to 250"),
        ("up spines 0", "need a spine"),
        ("link h1 h2", "no link joins"),
        ("link h1 leaf1 loss 5", "needs a percentage"),
        ("link h1 leaf1 trim", "need a rate"),
        ("counters h3", "no node named"),
    ]:
        result = subprocess.run(["fabric", *command.split()], capture_output=True, text=True)
        assert result.returncode == 2 and message in result.stderr, result
    assert len(send(4, [0])) == 1


TESTS = [
    flows_spread_over_every_spine,
    failure_is_silent_and_one_way,
    a_cut_link_comes_back,
    links_lose_duplicate_corrupt_and_reorder,
    a_full_queue_marks_and_drops,
    a_full_queue_trims,
    mistakes_are_refused,
]


if __name__ == "__main__":
    fabric("up driver none")
    sys.exit(selftest.main(selftest.by_name(*TESTS)))
