#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# coverage.sh DIR NATIVE: print the module's line coverage from the counts that
# the debug kernel left in DIR, alone and with those of the native objects under
# NATIVE. Annotated sources and a list of the lines that nothing ran go in DIR.
set -euo pipefail

source=drivers/infiniband/sw/mrc
out=$(realpath "$1")

# annotate PLACE COUNTS: from the directory in which the objects were compiled.
annotate() {
	find "$2" -name '*.gcda' -exec gcov --stdout {} + >"$out/$1.gcov" 2>"$out/$1.log"
}

annotate native "$2"
cd "$out"
annotate guest counts

# The lines are those of the module's own build; the kernel's headers are left out.
awk -F : -v source="$source/" '
	function add(part) {
		lines[part]++
		by_guest[part] += line in guest
		by_either[part] += line in guest || line in native
	}
	$3 == "Source" && $2 + 0 == 0 {
		at = index($4, source)
		file = at ? substr($4, at + length(source)) : ""
		sub("^(\\./|[a-z]+/\\.\\./)+", "", file)
	}
	file && $1 ~ /^ *([0-9]+\*?|#####)$/ {
		line = file ":" $2 + 0
		if (FILENAME == "native.gcov") {
			if ($1 + 0)
				native[line]
			next
		}
		text[line] = $0
		sub("^[^:]*:[^:]*:[ \t]*", "", text[line])
		if ($1 + 0)
			guest[line]
	}
	END {
		for (line in text) {
			part = line
			add(sub("/.*", "/", part) ? part : "the-rest")
			add("total")
			if (!(line in guest || line in native))
				print line ": " text[line] | "sort -t : -k 1,1 -k 2n >missed"
		}
		printf "%-12s %6s %8s %12s\n", "part", "lines", "guest", "with native"
		fflush()
		for (part in lines)
			printf "%-12s %6d %7.1f%% %11.1f%%\n", part, lines[part],
				100 * by_guest[part] / lines[part],
				100 * by_either[part] / lines[part] | "sort -k 2n"
	}' native.gcov guest.gcov
