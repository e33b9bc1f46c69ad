#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the manual points to is there: pages, headings and tests."""

import re
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path.append(str(TOP / "selftests/lib"))

import selftest  # noqa: E402

README = TOP / "README.md"
MANUAL = sorted(TOP.glob("Documentation/*.md"))


def links(page: Path) -> list[tuple[Path, str]]:
    found = re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text())
    return [(page.parent / path if path else page, anchor) for path, anchor in found]


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_lead_somewhere() -> None:
    for page in README, *MANUAL:
        for target, anchor in links(page):
            assert target.exists(), f"{page.name} links to {target}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to #{anchor}"


def readme_lists_every_page() -> None:
    assert MANUAL
    assert not (missing := set(MANUAL) - {target for target, _ in links(README)}), missing


def conformance_names_real_tests() -> None:
    tests = re.findall(r"`(\w+):(\w+)`", (TOP / "Documentation/conformance.md").read_text())
    sources = [path for path in TOP.glob("selftests/**/*") if path.suffix in (".c", ".sh")]
    assert tests
    for program, case in tests:
        own = [path for path in sources if program in path.relative_to(TOP).with_suffix("").parts]
        definition = re.compile(rf"(KTAP_TEST\(|KTAP_TABLE\(|ktap_add\(|test_){case}")
        assert any(definition.search(path.read_text()) for path in own), f"no {program}:{case}"


if __name__ == "__main__":
    sys.exit(
        selftest.main(
            selftest.by_name(
                links_lead_somewhere, readme_lists_every_page, conformance_names_real_tests
            )
        )
    )
