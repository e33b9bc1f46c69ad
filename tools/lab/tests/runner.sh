#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The test runner and the VM must not mistake a failure for a pass.

lab=$(dirname "$0")/..
# shellcheck source=selftests/lib/ktap.sh
. "$lab/../../selftests/lib/ktap.sh"

# verdict SCRIPT: the runner's last line and exit status for such a program.
verdict() {
	local dir status=0

	dir=$(mktemp -d)
	printf '#!/bin/sh\n%s\n' "$1" >"$dir/program"
	chmod +x "$dir/program"
	"$lab/run-tests" --timeout "${2:-60}" --log /dev/null --native "$dir/program" >"$dir/out" ||
		status=$?
	echo "$(tail -n 1 "$dir/out"); $status"
	rm -r "$dir"
}

test_results_are_counted() {
	assert_eq "$(verdict 'echo 1..2; echo ok 1 a; echo ok 2 b')" "2 passed, 0 failed; 0"
	assert_eq "$(verdict 'echo 1..2; echo ok 1 a; echo not ok 2 b')" "1 passed, 1 failed; 1"
}

test_a_broken_program_fails() {
	local script

	for script in 'echo ok 1' 'echo 1..2; echo ok 1' 'echo 1..1; echo ok 2' \
		'echo 1..1; echo ok 1; exit 1' 'echo 1..1; echo ok 1; kill -KILL $$' \
		'echo 1..2; echo ok 1; echo "ok 2 b # SKIP"'; do
		assert_eq "$script: $(verdict "$script")" "$script: 1 passed, 1 failed; 1"
	done
	assert_eq "$(verdict 'echo 1..0')" "0 passed, 1 failed; 1"
	assert_eq "$(verdict 'echo 1..1; sleep 600; echo ok 1' 1)" "0 passed, 1 failed; 1"
}

test_sourced_cases_run_first_and_hide_none() {
	local dir

	dir=$(mktemp -d)
	defer rm -r "$dir"
	printf '%s\n' 'test_y() { :; }' 'test_z() { :; }' >"$dir/cases"
	printf '%s\n' 'test_a() { :; }' '. selftests/lib/ktap.sh' ". $dir/cases" ktap_main >"$dir/main"
	assert_eq "$(bash "$dir/main" | sed -n 's/^ok . //p' | xargs)" 'y z a'
}

test_an_unknown_name_is_refused() {
	assert_fails "no test named b; there are: native/a" \
		"$lab/run-tests" --log /dev/null --native a --only b
}

# pick NAME...: what the runner says of a program with the cases "one", "two" and "three".
pick() {
	local dir

	dir=$(mktemp -d)
	printf '%s\n' '#!/bin/bash' '. selftests/lib/ktap.sh' 'test_one() { :; }' \
		'test_two() { :; }' 'test_three() { :; }' 'ktap_main "$@"' >"$dir/a"
	chmod +x "$dir/a"
	"$lab/run-tests" --log /dev/null --native "$dir/a" --only "$@" || :
	rm -r "$dir"
}

test_cases_of_one_program_share_a_run() {
	assert_match "$(pick a:one a:two)" '^ok +native/a +2 passed'
	assert_match "$(pick a:one a)" $'\n3 passed, 0 failed$'
}

test_a_case_that_is_not_there_fails() {
	assert_match "$(pick a:one a:four)" $'has no case four\n1 passed, 1 failed$'
}

# faults LINE: how many faults the console finds in it once the job has started.
faults() {
	PYTHONPATH=$lab python3 -B -c 'import sys, console
log = console.Console()
log.feed(f"<12>[ 1.0] lab: start\n{sys.argv[1]}\n".encode())
print(len(log.faults))' "$1" 2>/dev/null
}

test_kernel_complaints_are_faults() {
	local line

	for line in '<4>[ 2.0] WARNING: CPU: 0 PID: 1 at x.c:1' '<3>[ 2.0] any error' \
		'<4>[ 2.0] Oops: 0000 [#1]' '<4>[ 2.0] ref_tracker: leaked reference.'; do
		assert_eq "$line: $(faults "$line")" "$line: 1"
	done
	assert_eq "$(faults '<4>[ 2.0] rdma_mrc: loading out-of-tree module taints kernel.')" 0
}

ktap_main "$@"
