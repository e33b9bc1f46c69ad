#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# mk/lint-layers.py, on a small tree with these layers:
#
#	main.c, device.[ch]
#	high/
#	low/

# shellcheck source=selftests/lib/ktap.sh
. "${0%/*}/../lib/ktap.sh"

LINT=$(realpath "${0%/*}/../../mk/lint-layers.py")

make_tree() {
	local top

	top=$(mktemp -d)
	defer rm -r "$top"
	cd "$top" || exit
	mkdir -p src/high src/low/inner
	touch outside.h src/{main.c,device.h,high/high.h,low/low.h,low/inner/inner.c}
}

# include FILE NAME
include() {
	echo "#include $2" >>"src/$1"
}

# lint ROOT [LOWER_LAYER...]
lint() {
	"$LINT" "$1" 'main.c,device.[ch]' high low "${@:2}"
}

test_includes_may_go_down_or_stay_in_a_layer() {
	make_tree
	include main.c '"device.h"'
	include device.h '"high/high.h"'
	include high/high.h '"../low/low.h"'
	include low/inner/inner.c '"../low.h"'
	include low/low.h '"../../outside.h"'
	include low/low.h '"generated.h"'
	include low/low.h '<high/high.h>'
	lint src
}

test_upward_include_fails_however_it_is_written() {
	local name

	make_tree
	for name in high/high.h ../../high/high.h low/../high/high.h; do
		printf '\n # include "%s"\n' "$name" >src/low/inner/inner.c
		assert_fails "^src/low/inner/inner.c:2: includes src/high/high.h, but layer 'high'" lint src
	done
}

test_file_beside_the_includer_is_found_before_the_root() {
	make_tree
	include low/low.h '"device.h"'
	assert_fails '^src/low/low.h:1: includes src/device.h' lint src
	touch src/low/device.h
	lint src
}

test_list_of_layers_must_match_the_tree() {
	make_tree
	assert_fails "no C file matches 'gone'" lint src gone
	assert_fails 'src/low/inner/inner.c: is in two layers' lint src low/inner
	touch src/new.c
	assert_fails 'src/new.c: is in no layer' lint src
}

ktap_main "$@"
