# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=dash
#
# The second half of init, on the final root: run the job, report its status
# and power off.

# shellcheck source=/dev/null
. /run/job
export LAB BUILD TERM HOME=/root LANG=C PYTHONDONTWRITEBYTECODE=1
export PATH="$LAB/bin:/usr/sbin:/usr/bin:/sbin:/bin:$BUILD/bin"
cd "$WORKDIR" || exit

if [ "$PAIR_NUMBER" ]; then
	/sbin/modprobe virtio_net || exit
	/sbin/ip -batch - <<-END || exit
		link set eth0 mtu 9000 up
		address add 10.0.0.$PAIR_NUMBER/24 dev eth0
		address add fd00::$PAIR_NUMBER/64 dev eth0 nodad
	END
	[ "$PAIR_NUMBER" = 2 ] || until "$LAB/bin/on-peer" true 2>/dev/null; do sleep 0.2; done
fi

# env keeps busybox from running its own applet of the command's name.
echo '<4>lab: start' >/dev/kmsg
if [ "$TERMINAL" ]; then
	exec <>/dev/hvc0
	# shellcheck disable=SC2086 # several words
	stty $TERMINAL
	/usr/bin/setsid -cw /usr/bin/env "$@" >&0 2>&0
	status=$?
else
	# The port can be opened only once, which would break /dev/stdout.
	mkfifo -m 666 /run/output
	cat /run/output >"$(echo /dev/vport*p1)" &
	relay=$!
	/usr/bin/env "$@" </dev/null >/run/output 2>&1
	status=$?
	# Something left running may hold the pipe open for ever.
	(sleep 2 && kill "$relay") &
	wait "$relay"
fi
echo "<4>lab: exit $status" >/dev/kmsg
[ -z "$WRITABLE" ] || sync
poweroff -f
