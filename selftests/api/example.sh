#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# examples/hello.c, run by an ordinary user against the installed library.

# shellcheck source=selftests/lib/ktap.sh
. "$(dirname "$0")/../lib/ktap.sh"
# shellcheck source=tools/lab/fabric.sh
. "$LAB/fabric.sh"

# hello_on HOST_NUMBER FAMILY MESSAGE
hello_on() {
	fabric exec "h$1" as-user timeout 60 hello "mrc$1" "$(fabric gid "h$1" "$2")" "$3"
}

# greet FAMILY: each host's output is the other's input.
greet() {
	local dir

	dir=$(mktemp -d)
	defer rm -rf "$dir"
	defer cat "$dir/h1" "$dir/h2"
	mkfifo "$dir/pipe"
	# shellcheck disable=SC2094 # it is a FIFO
	hello_on 1 "$1" 'from the first' <"$dir/pipe" 2>"$dir/h1" |
		hello_on 2 "$1" 'and from the second' >"$dir/pipe" 2>"$dir/h2"
	assert_eq "$(<"$dir/h1")" 'received: and from the second'
	assert_eq "$(<"$dir/h2")" 'received: from the first'
}

test_messages_cross_over_ipv4() {
	greet 4
}

test_messages_cross_over_ipv6() {
	greet 6
}

test_mistakes_are_explained() {
	assert_fails usage hello
	assert_fails 'no RDMA device is named absent' hello absent 0 text
	assert_fails 'expected the line' hello_on 1 4 text <<<nonsense
}

fabric pair || exit
trap 'fabric down' EXIT
ktap_main "$@"
