#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Usage: lint-layers.py ROOT LAYER...

Fails if a C file under ROOT has an #include "..." of a file in a higher layer.

Layers are given from the top down. Each is a comma-separated list of folders
and files, relative to ROOT, which may have shell wildcards. Members of one
layer may include each other. Every C file must be in exactly one layer.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')


def c_files(path: Path) -> list[Path]:
    found = path.rglob("*") if path.is_dir() else [path]
    return sorted(file.resolve() for file in found if file.suffix in (".c", ".h"))


def includes(root: Path, file: Path) -> Iterator[tuple[int, Path]]:
    """Yields line numbers and files, searching as the compiler does."""
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if match := INCLUDE.match(line):
            for folder in (file.parent, root):
                if (folder / match[1]).is_file():
                    yield number, (folder / match[1]).resolve()
                    break


def check(root: Path, layers: list[str]) -> Iterator[str]:
    def name(file: Path) -> Path:
        return root / file.relative_to(root.resolve())

    depth: dict[Path, int] = {}
    for index, layer in enumerate(layers):
        for pattern in layer.split(","):
            files = [file for path in root.glob(pattern) for file in c_files(path)]
            if not files:
                yield f"{root}: no C file matches '{pattern}'"
            for file in files:
                if depth.setdefault(file, index) != index:
                    yield f"{name(file)}: is in two layers"

    for file in c_files(root):
        if file not in depth:
            yield f"{name(file)}: is in no layer"
            continue
        for number, included in includes(root, file):
            if included in depth and depth[included] < depth[file]:
                yield (
                    f"{name(file)}:{number}: includes {name(included)}, but layer "
                    f"'{layers[depth[included]]}' is above '{layers[depth[file]]}'"
                )


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    if errors := list(check(Path(sys.argv[1]), sys.argv[2:])):
        sys.exit("\n".join(errors))


if __name__ == "__main__":
    main()
