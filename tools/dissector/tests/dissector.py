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
import zlib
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
# Flags of a BTH.
AR, RS = 0x80, 0x08
VA, KEY = 0x7F12345678F0, 0x5EC2E701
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


def built(opcode: int, flags: int, headers: bytes, payload: bytes = b"") -> bytes:
    """An IPv4 packet to QP 0x31a7c5 with PSN 9. The flags are the byte before the PSN."""
    pad = -len(payload) % 4
    bth = struct.pack(">BBHII", opcode, pad << 4, 0xFFFF, 0x31A7C5, flags << 24 | 9)
    packet = VECTORS["v4-ack"].packet[:BTH] + bth + headers + payload + bytes(pad)
    covered = bytearray(packet := resized(packet, len(packet) + 4)[:-4])
    for offset in 1, 8, 10, 11, 26, 27, 32:
        covered[offset] = 0xFF
    return packet + struct.pack("<I", zlib.crc32(b"\xff" * 8 + covered))


def response(opcode: int, address: int, key: int, length: int, payload: bytes = b"") -> bytes:
    return built(opcode, RS, struct.pack(">HHQII", 772, 5, address, key, length), payload)


def atomic(opcode: int, swap_add: int, compare: int) -> bytes:
    return built(opcode, 0, struct.pack(">HHQIQQI", 0, 772, VA, KEY, swap_add, compare, 0xABCDEF))


READ = built(0xCC, AR, struct.pack(">HHQIII", 0, 772, VA, KEY, 70000, 0xABCDEF))
DETH = struct.pack(">II", 0x80010000, 0x0B44E2)
# Each extension's packet, its summary without the QP, and some of its fields.
EXTENSIONS = {
    "read": (
        READ,
        "Read PSN=9 MSN=772 Len=70000 [AR]",
        {"reth.va": VA, "reth.rkey": KEY, "rcack.cack": 0xABCDEF, "bth.rs": 0},
    ),
    "compare-swap": (
        atomic(0xD3, 0xFEDCBA9876543210, 0),
        "Compare Swap PSN=9 MSN=772 Compare=0x0 Swap=0xfedcba9876543210",
        {"atomiceth.va": VA, "atomiceth.rkey": KEY, "rcack.cack": 0xABCDEF},
    ),
    "fetch-add": (
        atomic(0xD4, 0x100, 7),
        "Fetch Add PSN=9 MSN=772 Add=0x100",
        {"atomiceth.swap_add": 0x100, "atomiceth.compare": 7},
    ),
    "read-response-first": (
        response(0xCD, 0, 0, 515, bytes(256)),
        "Read Response First PSN=9 Request=772 Len=256",
        {"bth.rs": 1, "meth.msn": 5, "reth.dma_len": 515},
    ),
    "read-response-middle": (
        response(0xCE, 256, 0, 515, bytes(256)),
        "Read Response Middle PSN=9 Request=772 Len=256",
        {"reth.va": 256},
    ),
    "read-response-last": (
        response(0xCF, 512, 0, 515, b"end"),
        "Read Response Last PSN=9 Request=772 Len=3",
        {"bth.pad": 1, "length": 3},
    ),
    "read-response-only-empty": (
        response(0xD0, 0, 0, 0),
        "Read Response Only PSN=9 Request=772 Len=0",
        {"length": 0},
    ),
    "read-response-void": (
        response(0xCE, 256, 0x62, 515),
        "Read Response Middle PSN=9 Request=772 Void",
        {"void": 1},
    ),
    "atomic-response": (
        response(0xD2, 0x8000000000000001, 0, 8),
        "Atomic Response PSN=9 Request=772 Found=0x8000000000000001",
        {"result.found": 0x8000000000000001},
    ),
    "ud-send": (
        built(0x64, 0, DETH, b"hello"),
        "UD Send From=0x0b44e2 QKey=0x80010000 Len=5",
        {"deth.qkey": 0x80010000, "deth.sqp": 0x0B44E2},
    ),
    "ud-send-imm": (
        built(0x65, 0, DETH + struct.pack(">I", 7)),
        "UD Send Imm From=0x0b44e2 QKey=0x80010000 Len=0 Imm=0x00000007",
        {"immdt.imm": 7},
    ),
}


@cache
def dissected_extensions() -> dict[str, Fields]:
    return dict(zip(EXTENSIONS, dissect(case[0] for case in EXTENSIONS.values()), strict=True))


def check_extension(name: str) -> None:
    (_, summary, wanted), fields = EXTENSIONS[name], dissected_extensions()[name]
    assert fields["summary"].replace(" QP=0x31a7c5", "") == summary, fields["summary"]
    assert {key: number(fields[f"mrc.{key}"]) for key in wanted} == wanted, fields
    assert ("mrc.void" in fields) == ("void" in wanted)
    assert fields["mrc.icrc.status"] == GOOD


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


def sends_name_the_key_that_they_invalidate() -> None:
    for write_opcode, opcode, title in (0xC8, 0xD6, "Last"), (0xCA, 0xD7, "Only"):
        name = next(name for name in VECTORS if VECTORS[name].packet[BTH] == write_opcode)
        packet = patched(VECTORS[name].packet, BTH, bytes([opcode]))
        (send,), write = dissect([packet], "-omrc.check_icrc:FALSE"), dissected()[name]
        key = f" Invalidate={write['mrc.reth.rkey']}"
        summary = write["summary"].replace(f"Write {title}", f"Send {title} Inv")
        assert key in send["summary"], send["summary"]
        assert send["summary"].replace(key, "") == summary, send["summary"]
        assert send["mrc.length"] == write["mrc.length"]


def rnr_naks_give_their_wait() -> None:
    waits = {0x20: "655.36", 0x21: "0.01", 0x2C: "0.64", 0x35: "15.36", 0x3F: "491.52"}
    naks = [patched(VECTORS["v4-ack"].packet, BTH + 12, bytes([syndrome])) for syndrome in waits]
    for wait, fields in zip(waits.values(), dissect(naks, "-omrc.check_icrc:FALSE"), strict=True):
        wanted = f"ACK QP=0x0b44e2 PSN=3 MSN=772 NAK: Receiver not ready, wait {wait} ms"
        assert fields["summary"] == wanted, fields["summary"]


def probes_and_replies_name_their_stream() -> None:
    names = "v4-ack", "v4-nak-access", "v4-sack", "v4-nack-no-buffer", "v4-reliability-probe"
    plain = [VECTORS[name].packet for name in names]
    marked = [patched(packet, BTH + 8, bytes([packet[BTH + 8] | RS])) for packet in plain]
    for name, fields in zip(names, dissect(marked, "-omrc.check_icrc:FALSE"), strict=True):
        assert number(fields["mrc.bth.rs"]) and " [RS]" in fields["summary"], fields["summary"]
        assert fields["summary"].replace(" [RS]", "") == dissected()[name]["summary"]


def reads_atomics_and_responses_can_be_trimmed() -> None:
    wanted = {
        "read": "Read QP=0x31a7c5 PSN=9 MSN=772 [AR] [Trimmed from 48]",
        "compare-swap": "Compare Swap QP=0x31a7c5 PSN=9 MSN=772 [Trimmed from 60]",
        "read-response-first": "Read Response First QP=0x31a7c5 PSN=9 Request=772"
        " [Trimmed from 300]",
    }
    size = BTH + 20
    cut = [patched(EXTENSIONS[n][0][:size], IP_LENGTH, struct.pack(">H", size)) for n in wanted]
    assert [fields["summary"] for fields in dissect(cut)] == list(wanted.values())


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
        (resized(READ, len(READ) + 4), "impossible length"),
        (response(0xD0, 0, 0x62, 4, b"void"), "impossible length"),
        (response(0xD2, 0, 0, 8, bytes(8)), "impossible length"),
        (patched(response(0xD0, 0, 0, 0), BTH + 8, b"\0"), "not on the response stream"),
    ]
    wholes = [VECTORS[n].packet for n in ("v4-sack", "v4-nack-no-buffer", "v4-ev-probe-reply")]
    wholes += [EXTENSIONS[n][0] for n in ("read", "fetch-add", "atomic-response", "ud-send-imm")]
    for whole in empty, *wholes:
        cases += [(resized(whole, size), "too short") for size in range(BTH + 1, len(whole))]
    for (_, fault), fields in zip(cases, dissect(packet for packet, _ in cases), strict=True):
        assert "mrc.malformed" in fields and f"[Malformed: {fault}]" in fields["summary"], fields


def a_short_snapshot_is_neither_trimmed_nor_malformed() -> None:
    wholes = [VECTORS[name].packet for name in ("v4-write-only-imm-resent", "v4-nack-trimmed")]
    wholes += [EXTENSIONS[n][0] for n in ("compare-swap", "read-response-last", "ud-send")]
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
        sends_name_the_key_that_they_invalidate,
        rnr_naks_give_their_wait,
        probes_and_replies_name_their_stream,
        reads_atomics_and_responses_can_be_trimmed,
        icrc_covers_only_what_is_invariant,
        malformed_packets_are_named,
        a_short_snapshot_is_neither_trimmed_nor_malformed,
        preferences_take_effect,
    )
    vectors = {name: partial(check_vector, name) for name in VECTORS}
    extensions = {name: partial(check_extension, name) for name in EXTENSIONS}
    sys.exit(selftest.main(vectors | extensions | tests))
