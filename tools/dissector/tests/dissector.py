#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What tshark makes of the wire vectors, whole and damaged."""

import csv
import os
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from xml.etree import ElementTree

TOP = Path(__file__).resolve().parents[3]
sys.path.append(str(TOP / "selftests/lib"))

import selftest  # noqa: E402

LINKTYPE_RAW = 101
NOBODY = 65534
BAD, GOOD, UNVERIFIED = "0", "1", "2"
# Offsets in an IPv4 vector.
IP_LENGTH, UDP_PORT, UDP_LENGTH, BTH = 2, 22, 24, 28
# What the table lists of the headers that Wireshark itself dissects.
ENVELOPE = {"src", "dst", "sport", "tos", "label", "outer_dst", "segment", "segments_left"}
DERIVED = {"trigger_psn", "bitmap_psn", "status", "bad"}

# Field names to values; an expert message or a header has an empty one.
Fields = dict[str, str]


@dataclass
class Vector:
    listed: dict[str, str]
    packet: bytes


with open(TOP / "selftests/transport/wire-vectors.tsv") as table:
    VECTORS = {
        row["name"]: Vector(
            dict(field.split("=") for field in row["fields"].split()), bytes.fromhex(row["packet"])
        )
        for row in csv.DictReader(table, delimiter="\t")
    }


def tshark(captures: Iterable[tuple[bytes, int]], *options: str) -> list[Fields]:
    """Dissect packets, each given with the length it had on the wire."""
    pcap = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, LINKTYPE_RAW)
    records = [struct.pack("<IIII", 0, 0, len(data), size) + data for data, size in captures]
    # A home of its own keeps out the user's preferences and any installed copy of the
    # dissector. For root, tshark would ignore these variables.
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o755)
        os.chmod(shutil.copy(TOP / "tools/dissector/mrc.lua", home), 0o644)
        pdml = subprocess.run(
            ["tshark", "-nr-", "-Tpdml", *options],
            input=pcap + b"".join(records),
            capture_output=True,
            env={"PATH": os.environ["PATH"], "HOME": home, "WIRESHARK_PLUGIN_DIR": home},
            user=None if os.geteuid() else NOBODY,
            group=None if os.geteuid() else NOBODY,
        )
    assert pdml.returncode == 0 and b"Lua" not in pdml.stderr, pdml.stderr.decode()

    packets = []
    for packet in ElementTree.fromstring(pdml.stdout):
        fields = {item.get("name", ""): item.get("show", "") for item in packet.iter()}
        assert "_ws.lua.error" not in fields, fields
        for item in packet.iterfind("proto[@name='mrc']"):
            fields["summary"] = item.get("showname", "").partition(", ")[2]
        packets.append(fields)
    assert len(packets) == len(records)
    return packets


def dissect(packets: Iterable[bytes], *options: str) -> list[Fields]:
    return tshark(((packet, len(packet)) for packet in packets), *options)


@cache
def dissected() -> dict[str, Fields]:
    return dict(zip(VECTORS, dissect(v.packet for v in VECTORS.values()), strict=True))


def number(text: str) -> int:
    return int({"True": "1", "False": "0"}.get(text, text), 0)


def patched(packet: bytes, offset: int, new: bytes) -> bytes:
    return packet[:offset] + new + packet[offset + len(new) :]


def resized(packet: bytes, size: int) -> bytes:
    """An IPv4 vector cut or padded to size, with lengths to match."""
    packet = patched(packet.ljust(size, b"\0")[:size], IP_LENGTH, struct.pack(">H", size))
    return patched(packet, UDP_LENGTH, struct.pack(">H", size - 20))


def check_vector(name: str) -> None:
    """Every listed field is shown with its value, and every other is at its default."""
    listed, fields = dict(VECTORS[name].listed), dissected()[name]
    payload = bytes.fromhex(listed.pop("payload", ""))
    assert bytes.fromhex(fields.get("mrc.payload", "").replace(":", "")) == payload
    assert fields.get("mrc.original_length") == (
        str(number(listed.pop("udp_len"))) if "udp_len" in listed else None
    )
    if "pr" in listed:
        listed["probe_id"] = listed.pop("ack_offset")

    shown = {
        key.split(".")[2]: number(value)
        for key, value in fields.items()
        if key.startswith("mrc.") and key.count(".") == 2 and key.split(".")[2] not in DERIVED
    }
    wanted = dict.fromkeys(shown, 0) | {"pkey": 0xFFFF, "pad": -len(payload) % 4}
    wanted |= {key: number(value) for key, value in listed.items() if key not in ENVELOPE}
    assert shown == wanted, f"{shown} != {wanted}"

    trimmed = name.endswith("trimmed-write")
    assert ("mrc.trimmed" in fields) == trimmed
    assert fields.get("mrc.icrc.status") == (None if trimmed else GOOD)
    assert "mrc.malformed" not in fields


def summaries_say_what_matters() -> None:
    wanted = {
        "v4-write-first": "Write First QP=0x31a7c5 PSN=16777214 MSN=772 Len=256",
        "v4-write-only-imm-resent": "Write Only Imm QP=0x31a7c5 PSN=16777214 MSN=772 Len=5"
        " Imm=0x00000007 [AR] [RTX]",
        "v4-ack": "ACK QP=0x0b44e2 PSN=3 MSN=772",
        "v4-nak-access": "ACK QP=0x0b44e2 PSN=4 MSN=772 NAK: Remote access error",
        "v4-sack": "SACK QP=0x0b44e2 CACK=16777213 Trigger=67 OOO=11 (Skip once)",
        "v4-sack-of-duplicate": "SACK QP=0x0b44e2 CACK=256 Trigger=247 OOO=0 [RTX]",
        "v4-sack-probe-reply": "SACK QP=0x0b44e2 CACK=256 Probe=48879 OOO=0",
        "v4-nack-trimmed": "NACK QP=0x0b44e2 PSN=291 TRIMMED [RTX]",
        "v4-reliability-probe": "Probe QP=0x31a7c5 Probe=48879",
        "v4-ev-probe-reply": "Endpoint Response QP=0x000002 Id=17185 EV probe",
        "v4-port-status": "Endpoint Request QP=0x000002 Id=17186 Port status update Ports=0x16",
        "v6-trimmed-write": "Write Middle QP=0x31a7c5 PSN=16777214 MSN=772 [Trimmed from 304]",
    }
    for name, summary in wanted.items():
        assert dissected()[name]["summary"] == summary, dissected()[name]["summary"]
    assert dissected()["v4-sack"]["mrc.seth.bitmap_psn"] == "3"


def sends_have_the_headers_of_writes() -> None:
    names = [name for name in VECTORS if name.startswith("v4-") and "write" in name]
    writes = [VECTORS[name].packet for name in names]
    assert {write[BTH] for write in writes} == set(range(0xC6, 0xCC))
    sends = [patched(write, BTH, bytes([write[BTH] - 6])) for write in writes]
    for name, send in zip(names, dissect(sends, "-omrc.check_icrc:FALSE"), strict=True):
        write = dissected()[name]
        assert send["summary"] == write["summary"].replace("Write", "Send"), send["summary"]
        for key in write.keys() - {"mrc.bth.opcode", "mrc.icrc.status"}:
            assert not key.startswith("mrc.") or send[key] == write[key], (name, key)


def rnr_naks_give_their_wait() -> None:
    waits = {0x20: "655.36", 0x21: "0.01", 0x2C: "0.64", 0x35: "15.36", 0x3F: "491.52"}
    naks = [patched(VECTORS["v4-ack"].packet, BTH + 12, bytes([syndrome])) for syndrome in waits]
    for wait, fields in zip(waits.values(), dissect(naks, "-omrc.check_icrc:FALSE"), strict=True):
        wanted = f"ACK QP=0x0b44e2 PSN=3 MSN=772 NAK: Receiver not ready, wait {wait} ms"
        assert fields["summary"] == wanted, fields["summary"]


def icrc_covers_only_what_is_invariant() -> None:
    # For each vector, offsets that the CRC leaves out and offsets that it covers.
    offsets = {
        "v4-write-last-padded": ([1, 8, 10, 27, 32], [5, 12, 21, 39, 60, 63, 64]),
        "v6-write-last-padded": ([1, 3, 7, 47, 52], [8, 39, 41, 80, 87]),
        "srv6-srh-write": ([1, 7, 30, 50, 65, 71], [72, 105, 144]),
    }
    cases = [
        (name, offset, status)
        for name, groups in offsets.items()
        for status, group in zip((GOOD, BAD), groups, strict=True)
        for offset in group
    ]
    packets = [
        patched(VECTORS[n].packet, i, bytes([VECTORS[n].packet[i] ^ 1])) for n, i, _ in cases
    ]
    for (name, offset, status), fields in zip(cases, dissect(packets), strict=True):
        assert fields["mrc.icrc.status"] == status, (name, offset)
        assert ("mrc.icrc.bad" in fields) == (status == BAD)


def malformed_packets_are_named() -> None:
    ack, empty = VECTORS["v4-ack"].packet, VECTORS["v4-write-only-empty"].packet
    cases = [
        (patched(ack, BTH, b"\x04"), "unknown opcode"),
        (patched(ack, BTH + 1, b"\x01"), "unknown version"),
        (patched(ack, UDP_LENGTH, b"\x10\x00"), "UDP length too large"),
        (resized(ack, len(ack) + 4), "impossible length"),
        (resized(empty, len(empty) + 1), "impossible length"),
        (patched(empty, BTH + 1, b"\x10"), "impossible length"),
    ]
    for name in "v4-write-only-empty", "v4-sack", "v4-nack-no-buffer", "v4-ev-probe-reply":
        whole = VECTORS[name].packet
        cases += [(resized(whole, size), "too short") for size in range(BTH + 1, len(whole))]
    for (_, fault), fields in zip(cases, dissect(packet for packet, _ in cases), strict=True):
        assert "mrc.malformed" in fields and f"[Malformed: {fault}]" in fields["summary"], fields


def a_short_snapshot_is_neither_trimmed_nor_malformed() -> None:
    wholes = [VECTORS[name].packet for name in ("v4-write-only-imm-resent", "v4-nack-trimmed")]
    cuts = [(whole[:size], len(whole)) for whole in wholes for size in range(BTH + 1, len(whole))]
    for (data, _), fields in zip(cuts, tshark(cuts), strict=True):
        assert "mrc.malformed" not in fields and "mrc.trimmed" not in fields, fields
        if len(data) >= BTH + 12:
            assert fields["mrc.icrc.status"] == UNVERIFIED


def preferences_take_effect() -> None:
    usual = VECTORS["v4-ack"].packet
    moved = patched(usual, UDP_PORT, struct.pack(">H", 5001))
    old, new = dissect([usual, moved], "-omrc.ports:5000-5002", "-omrc.check_icrc:FALSE")
    assert "mrc" not in old
    assert new["mrc.icrc.status"] == UNVERIFIED


if __name__ == "__main__":
    tests = selftest.by_name(
        summaries_say_what_matters,
        sends_have_the_headers_of_writes,
        rnr_naks_give_their_wait,
        icrc_covers_only_what_is_invariant,
        malformed_packets_are_named,
        a_short_snapshot_is_neither_trimmed_nor_malformed,
        preferences_take_effect,
    )
    sys.exit(selftest.main({name: partial(check_vector, name) for name in VECTORS} | tests))
