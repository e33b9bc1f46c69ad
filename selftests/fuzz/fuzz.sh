#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Runs each libFuzzer target for a fixed number of inputs from a fixed seed. With
# FUZZ_SECONDS it runs that long instead, and adds to a corpus that is kept.

here=$(dirname "$0")
# shellcheck source=selftests/lib/ktap.sh
. "$here/../lib/ktap.sh"

out=${BUILD:?}/selftests/fuzz

# Sets the caller's seeds to a new directory.
make_seeds() {
	seeds=$(mktemp -d)
	defer rm -rf "$seeds"
}

# fuzz TARGET RUNS [OPTION | DIRECTORY_OF_SEEDS]...
fuzz() {
	local corpus=$out/corpus/$1 length=("-max_total_time=${FUZZ_SECONDS-}") status=0

	if [[ -z ${FUZZ_SECONDS-} ]]; then
		corpus=$(mktemp -d)
		defer rm -rf "$corpus"
		length=(-seed=1 "-runs=$2" -reload=0)
	fi
	mkdir -p "$corpus"
	"$out/$1" "${length[@]}" -timeout=60 "-artifact_prefix=$out/$1-" "$corpus" "${@:3}" \
		>"$out/$1.log" 2>&1 || status=$?
	grep -Ev '^#[0-9]+\s' "$out/$1.log" | tail -n 100
	assert_eq "$status" 0
}

test_wire() {
	local seeds name packet

	make_seeds
	while IFS=$'\t' read -r name _ packet; do
		basenc --base16 -d <<<"${packet^^}" >"$seeds/$name"
	done < <(tail -q -n +2 "$here"/../transport/{wire,extension}-vectors.tsv)
	fuzz wire 200000 "$seeds"
}

test_requester() {
	fuzz requester 10000 -max_len=1024 -len_control=0
}

test_responder() {
	fuzz responder 10000 -max_len=1024 -len_control=0
}

test_ev_format() {
	fuzz ev_format 50000 -max_len=512 -len_control=0
}

test_mrcctl_file() {
	local seeds

	make_seeds
	cp "$here"/../../tools/mrcctl/tests/*.conf "$seeds"
	fuzz mrcctl_file 20000 "$seeds"
}

ktap_main "$@"
