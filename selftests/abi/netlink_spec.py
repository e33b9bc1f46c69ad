#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Check the references in a YNL spec, and print "NAME VALUE" for each C constant it defines."""

import sys
from collections.abc import Iterator
from typing import Any

import yaml

Node = dict[str, Any]


def definitions(spec: Node) -> Iterator[tuple[str, int]]:
    for definition in spec["definitions"]:
        if definition["type"] == "const":
            yield definition["name"], definition["value"]
            continue
        for index, entry in enumerate(definition["entries"], definition.get("value-start", 0)):
            name = entry if isinstance(entry, str) else entry["name"]
            value = 1 << index if definition["type"] == "flags" else index
            yield f"{definition['name']}-{name}", value


def numbered(prefix: str, members: list[Node]) -> Iterator[tuple[str, int]]:
    value = 0
    for member in members:
        value = member.get("value", value + 1)
        yield f"{prefix}-{member['name']}", value
    yield f"{prefix}-max", value


def constants(spec: Node) -> Iterator[tuple[str, int | str]]:
    yield "family-name", spec["name"]
    yield "family-version", spec.get("version", 1)
    yield from definitions(spec)
    for attribute_set in spec["attribute-sets"]:
        yield from numbered(f"a-{attribute_set['name']}", attribute_set["attributes"])
    yield from numbered("cmd", spec["operations"]["list"])
    for group in spec["mcast-groups"]["list"]:
        yield f"mcgrp-{group['name']}", group["name"]


def by_name(nodes: list[Node]) -> dict[str, Node]:
    return {node["name"]: node for node in nodes}


def dangling(node: Node, key: str, targets: dict[str, Node]) -> Iterator[str]:
    if key in node and node[key] not in targets:
        yield f"{node['name']}: no such {key}: {node[key]}"


def broken_references(spec: Node) -> Iterator[str]:
    sets = by_name(spec["attribute-sets"])
    operations = by_name(spec["operations"]["list"])
    for attribute in (each for owner in sets.values() for each in owner["attributes"]):
        yield from dangling(attribute, "enum", by_name(spec["definitions"]))
        yield from dangling(attribute, "nested-attributes", sets)
    for name, operation in operations.items():
        yield from dangling(operation, "notify", operations)
        yield from dangling(operation, "mcgrp", by_name(spec["mcast-groups"]["list"]))
        messages = [each for kind in ("do", "dump") for each in operation.get(kind, {}).values()]
        for message in [*messages, operation.get("event", {})]:
            for attribute in message.get("attributes", []):
                if attribute not in by_name(sets[operation["attribute-set"]]["attributes"]):
                    yield f"{name}: no such attribute: {attribute}"


def main() -> None:
    spec = yaml.safe_load(sys.stdin)
    if faults := "\n".join(broken_references(spec)):
        sys.exit(faults)
    for name, value in constants(spec):
        print(f"{spec['name']}-{name}".upper().replace("-", "_"), value)


if __name__ == "__main__":
    main()
