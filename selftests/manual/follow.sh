# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# Runs the commands of the manual's $PAGE from the first of two guests. In its "sh"
# blocks, each line ends with a comment that names the host, or the first line is
# "# As root on HOST" and the rest is one script.

# shellcheck source=selftests/lib/ktap.sh
. selftests/lib/ktap.sh

# enter_pair MIB ARGUMENT...: outside the lab, starts this script again in the first guest.
enter_pair() {
	[[ -e /run/job ]] || exec tools/lab/vm --pair --memory "$1" "$0" "${@:2}"
}

# run_on 1|2 COMMAND: as the ordinary user, with that user's PATH, unless it says sudo.
run_on() {
	local command=(as-user env PATH=/usr/local/bin:/usr/bin:/bin bash -c "$2")

	[[ $2 != 'sudo '* ]] || command=(bash -c "${2#sudo }")
	[[ $1 == 1 ]] || command=(on-peer "${command[@]}")
	echo "10.0.0.$1\$ $2"
	"${command[@]}" </dev/null
}

# peer_listens PROGRAM
peer_listens() {
	[[ $(on-peer ss -Hltnp) == *"\"$1\""* ]]
}

# follow HEADING: run that section. A command for the second host alone is a
# server, which must end when the next command has.
follow() {
	local line next lines command server=''

	# shellcheck disable=SC2016 # Markdown's backquotes
	lines=$(sed -n "/^## $1\$/,/^## /p" "$PAGE" | sed -n '/^```sh$/,/^```$/{/^```sh/!p}')
	while IFS= read -r line; do
		read -r command <<<"${line%%#*}"
		case $line in
		'```') ;;
		'# As root on 10.0.0.'[12])
			command='sudo set -e'
			while IFS= read -r next && [[ $next != '```' ]]; do
				command+=$'\n'$next
			done
			run_on "${line: -1}" "$command"
			;;
		*'# on both')
			run_on 1 "$command"
			run_on 2 "$command"
			;;
		*'# on 10.0.0.2')
			run_on 2 "$command" &
			server=$!
			wait_until peer_listens "${command%% *}"
			;;
		*'# on 10.0.0.1')
			run_on 1 "$command"
			[[ -z $server ]] || wait "$server"
			server=''
			;;
		*)
			fail "$PAGE, \"$1\": no host is named in: $line"
			;;
		esac
	done <<<"$lines"
}

# follow_for REGEX HEADING: the same, and its output must match.
follow_for() {
	local output

	output=$(mktemp)
	defer rm "$output"
	follow "$2" | tee "$output"
	assert_match "$(<"$output")" "$1"
}

# sections_with_commands: the first word of each heading.
sections_with_commands() {
	awk '/^## / { title = $2 } /^```sh$/ { print title }' "$PAGE" | uniq | xargs
}
