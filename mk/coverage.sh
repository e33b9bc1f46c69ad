#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# coverage.sh DIR: print the module's line coverage from the counts that the
# debug kernel left in DIR, and put annotated sources beside them.
set -euo pipefail

cd "$1"
[[ -d counts ]] || { echo 'soft-mrc: no counts; run "make test-debug"' >&2 && exit 1; }
module=$(realpath ..)/module/$(<counts/kernel)/drivers/infiniband/sw/mrc
# Inline functions of the kernel's own headers are counted too, and left out here.
find counts -name '*.gcda' -exec gcov --preserve-paths --source-prefix "$module" {} + 2>gcov.log |
	awk -F "[':% ]+" '
		function add(part) { run[part] += $3 * $5 / 100; lines[part] += $5 }
		/^File/ { file = $2 ~ /^(\/|(\.\/)?(arch|include)\/)/ ? "" : $2 }
		/^Lines/ && file {
			add("total")
			if (sub("/.*", "/", file))
				add(file)
			file = ""
		}
		END {
			for (part in lines)
				printf "%-12s %5.1f%% of %d lines\n", part, 100 * run[part] / lines[part], lines[part]
		}' | sort -k 4n
rm -f ./{arch,include}#*.gcov
