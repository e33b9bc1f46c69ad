# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# A test harness for bash that prints KTAP. Source it, define functions named
# test_*, and end with: ktap_main "$@"
#
# Tests run in the order of their definition, each in a subshell under
# "set -e", so any failing command fails the test. Their output is shown only
# if they fail. Arguments select the tests whose names contain one of them.

fail() {
	local frame=0

	echo "$*" >&2
	while caller $((frame++)) >&2; do :; done
	exit 1
}

# assert_eq GOT WANT
assert_eq() {
	[[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# assert_ge GOT LEAST
assert_ge() {
	[[ $1 =~ ^-?[0-9]+$ && $1 -ge $2 ]] || fail "got '$1', expected at least $2"
}

# assert_match TEXT REGEX
assert_match() {
	[[ $1 =~ $2 ]] || fail "no match for '$2' in: $1"
}

# assert_fails REGEX COMMAND...: the command fails, and its output matches.
assert_fails() {
	local output

	if output=$("${@:2}" 2>&1); then
		fail "'${*:2}' succeeded: $output"
	fi
	assert_match "$output" "$1"
}

# wait_until COMMAND...: retries for KTAP_WAIT seconds, by default 30.
wait_until() {
	local deadline=$((SECONDS + ${KTAP_WAIT:-30} * ${KTAP_SLOWDOWN:-1}))

	until "$@"; do
		((SECONDS < deadline)) || fail "timed out waiting for: $*"
		sleep "${KTAP_SLOWDOWN:-1}e-1"
	done
}

# defer COMMAND...: runs when the test ends, however it ends; last in, first out.
defer() {
	ktap_deferred="${*@Q}; $ktap_deferred"
}

ktap_list_tests() (
	local name line defined_in
	local -a by_line

	shopt -s extdebug
	for name in $(compgen -A function test_); do
		read -r _ line defined_in < <(declare -F "$name")
		# Tests from a sourced file come first, and may share a line number.
		[[ $defined_in != "$0" ]] || line=$((line + 1000000))
		by_line[line]+=" ${name#test_}"
	done
	echo "${by_line[*]}"
)

ktap_run_test() (
	ktap_deferred=
	set -eE -o pipefail
	shopt -s inherit_errexit
	trap 'echo "${BASH_SOURCE[0]}:$LINENO: status $? from: $BASH_COMMAND" >&2' ERR
	trap 'set +e; trap - ERR; eval "$ktap_deferred"' EXIT
	"test_$1"
)

ktap_comment() {
	local line

	while IFS= read -r line || [[ $line ]]; do
		echo "# $line"
	done <"$1"
}

ktap_main() {
	local name filter log number=0 result=0
	local -a names=()

	for name in $(ktap_list_tests); do
		for filter in "${@:-}"; do
			if [[ $name == *"$filter"* ]]; then
				names+=("$name")
				break
			fi
		done
	done
	((${#names[@]})) || fail "no test matches"

	log=$(mktemp) || exit
	printf 'KTAP version 1\n1..%d\n' "${#names[@]}"
	set +e
	# The runner's time limit ends the test too, and its output says where it hung.
	trap 'ktap_comment "$log"; exit 143' TERM
	for name in "${names[@]}"; do
		# As a condition, the test would run with "set -e" ignored.
		ktap_run_test "$name" >"$log" 2>&1
		case $? in
		0)
			echo "ok $((++number)) $name"
			;;
		*)
			ktap_comment "$log"
			echo "not ok $((++number)) $name"
			result=1
			;;
		esac
	done
	rm -f "$log"
	return "$result"
}
