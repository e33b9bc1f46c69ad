# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# Bash completion for mrcctl. It reads the grammar from the program's help.

# Offers the lines of its input that begin with the word being typed.
_mrcctl_offer() {
	local word

	while IFS= read -r word; do
		if [[ $word && $word == "$current"* ]]; then
			# A name is another user's text, and must not become shell syntax.
			[[ $word == *[^[:alnum:]_.,/-]* ]] && printf -v word %q "$word"
			COMPREPLY+=("$word")
		fi
	done
}

# _mrcctl_devices names|ports
_mrcctl_devices() {
	local path port

	for path in /sys/class/infiniband/*; do
		[[ -r $path/node_desc && $(<"$path/node_desc") == Soft-MRC ]] || continue
		[[ $1 == ports ]] || printf '%s\n' "${path##*/}"
		for port in "$path"/ports/*; do
			[[ $1 == names ]] || printf '%s\n' "${path##*/}/${port##*/}"
		done
	done
}

# _mrcctl_arguments GRAMMAR COUNT: COUNT arguments come before the current one.
_mrcctl_arguments() {
	local grammar=$1 count=$2 first=${1%%[[:space:]]*} needed=0
	local choices="[[:space:]]$previous \\{([^}]*)\\}"
	local -a words

	read -r -a words <<<"$grammar"
	while [[ ${words[needed]} == [A-Z]* && ${words[needed]} != SETTING* ]]; do
		needed=$((needed + 1))
	done

	if ((count == 0)); then
		echo help
		case $first in
		*FILE*) compgen -f -- "$current" ;;
		*/PORT*) _mrcctl_devices ports ;;
		*) [[ $grammar == "DEV netdev"* ]] || _mrcctl_devices names ;;
		esac
	elif [[ $previous == netdev ]]; then
		sed -n 's/^ *\([^ :]*\):.*/\1/p' /proc/net/dev
	elif [[ $previous == dev ]]; then
		_mrcctl_devices names
	elif [[ $previous != *[^a-z-]* && $grammar =~ $choices ]]; then
		printf '%s\n' "${BASH_REMATCH[1]//|/$'\n'}" | grep -v '^[A-Z]'
	elif ((count >= needed)) && [[ $grammar != *[[:space:][]"$previous "[A-Z]* ]]; then
		# The keywords: lower-case words, less the values that follow one.
		sed -E '/^An /d; s/([a-z]) \{[^}]*\}/\1/g' <<<"$grammar" |
			grep -oE '\b[a-z][a-z-]*\b' | sort -u
	fi
}

_mrcctl_candidates() {
	local program=$1 usage
	local -a words=()

	shift
	while [[ $1 == -* ]]; do shift; done
	words=("$@")
	if ((${#words[@]} == 0)); then
		if [[ $current == -* ]]; then
			"$program" help | grep -oE -- '--[a-z]+'
		else
			"$program" help | sed -nE 's/^  ([a-z-]+)  .*/\1/p'
			echo help
		fi
		return
	fi

	usage=$("$program" "${words[0]}" help) || return 0
	if [[ $usage != "Usage: mrcctl ${words[0]} show"* ]]; then
		_mrcctl_arguments "${usage#"Usage: mrcctl ${words[0]} "}" $((${#words[@]} - 1))
	elif ((${#words[@]} == 1)); then
		sed -nE 's/^.{6} mrcctl [a-z-]+ ([a-z]+).*/\1/p' <<<"$usage"
		echo help
	elif usage=$("$program" "${words[@]:0:2}" help); then
		_mrcctl_arguments "${usage#Usage: mrcctl * * }" $((${#words[@]} - 2))
	fi
}

_mrcctl() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}

	COMPREPLY=()
	_mrcctl_offer < <(_mrcctl_candidates "${COMP_WORDS[@]:0:COMP_CWORD}" 2>/dev/null)
}

complete -F _mrcctl mrcctl
