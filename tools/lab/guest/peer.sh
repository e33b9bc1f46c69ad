# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# The job of a pair's second guest: run what on-peer sends. A request is a
# quoted command and a NUL; the reply is its output, a NUL and its status.

[[ ${1-} == serve ]] || exec /run/busybox nc -ll -p 4970 -e /bin/bash "$0" serve

IFS= read -rd '' request || exit
# Job control gives the command a process group, to end if on-peer goes away.
set -m
bash -c "$request" </dev/null 2>&1 &
command=$!
{ read -r || kill -KILL -- "-$command"; } &>/dev/null &
watcher=$!
set +m
wait "$command" 2>/dev/null
status=$?
kill "$watcher" 2>/dev/null
printf '\0%d\n' "$status"
