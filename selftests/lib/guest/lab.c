// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "lab.h"

#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SET_LINK "fabric link h1 h2"

const struct host h1 = {
	"h1", "mrc1", "10.0.0.1", "fd00::1", "fe80::ff:fe00:1", { 2, 0, 0, 0, 0, 1 },
};

const struct host h2 = {
	"h2", "mrc2", "10.0.0.2", "fd00::2", "fe80::ff:fe00:2", { 2, 0, 0, 0, 0, 2 },
};

void lab_prepare(void)
{
	static bool prepared;

	if (!prepared && access(UNDO_SCRIPT, F_OK) == 0) {
		run(NULL, ". " UNDO_SCRIPT " || " RESTORE_FABRIC);
		ASSERT_EQ(unlink(UNDO_SCRIPT), 0);
	}
	prepared = true;
}

void lab_undo_with(const char *command)
{
	FILE *script;

	lab_prepare();
	script = fopen(UNDO_SCRIPT, "w");
	ASSERT(script);
	ASSERT_GE(fputs(command, script), 0);
	ASSERT_EQ(fclose(script), 0);
}

void lab_impair_link(const char *settings)
{
	/* New settings replace the old, so there is no need to clear those first. */
	if (access(UNDO_SCRIPT, F_OK) == 0 && strcmp(read_line(UNDO_SCRIPT), SET_LINK) == 0)
		ASSERT_EQ(unlink(UNDO_SCRIPT), 0);
	lab_undo_with(SET_LINK);
	run(NULL, SET_LINK " %s", settings);
}

void lab_stall_queue(const char *netdev, const char *qdisc)
{
	run(&h1,
	    "tc qdisc replace dev %s root handle 7: tbf rate 10kbit burst 1200 limit 1m &&"
	    " tc qdisc replace dev %s parent 7:1 handle 8: %s",
	    netdev, netdev, qdisc);
}

void lab_release_queue(const char *netdev)
{
	run(&h1, "tc qdisc change dev %s handle 7: root tbf rate 1gbit burst 1m limit 1m", netdev);
}

void lab_drop(const struct host *host, const char *match)
{
	char undo[64];

	snprintf(undo, sizeof(undo), "ip netns exec %s nft flush ruleset", host->name);
	lab_undo_with(undo);
	run(host,
	    "nft 'table netdev lossy { chain in { type filter hook ingress device eth0 priority -500;"
	    " udp dport 4971 %s drop; }; }'",
	    match);
}

void lab_stop_dropping(const struct host *host)
{
	run(host, "nft flush ruleset");
	ASSERT_EQ(unlink(UNDO_SCRIPT), 0);
}

void lab_enter(const struct host *host)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "/run/netns/%s", host->name);
	fd = open(path, O_RDONLY);
	ASSERT_GE(fd, 0);
	ASSERT_EQ(setns(fd, CLONE_NEWNET), 0);
	close(fd);
}

void run(const struct host *host, const char *format, ...)
{
	char *command;
	va_list args;
	pid_t child;
	int status;

	va_start(args, format);
	ASSERT_GE(vasprintf(&command, format, args), 0);
	va_end(args);

	child = fork();
	ASSERT_GE(child, 0);
	if (!child) {
		if (host)
			lab_enter(host);
		execl("/bin/sh", "sh", "-c", command, NULL);
		FAIL("cannot start a shell");
	}
	ASSERT_EQ(waitpid(child, &status, 0), child);
	if (status)
		FAIL("wait status %#x from: %s", status, command);
	free(command);
}

const char *read_line(const char *format, ...)
{
	static char line[256];
	char path[PATH_MAX];
	ssize_t length;
	va_list args;
	int fd;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);

	fd = open(path, O_RDONLY);
	length = fd < 0 ? -1 : read(fd, line, sizeof(line) - 1);
	if (length < 0)
		FAIL("cannot read %s", path);
	close(fd);
	line[length] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return line;
}

bool linux_is_before(int major, int minor)
{
	char release[32];

	snprintf(release, sizeof(release), "%d.%d", major, minor);
	return strverscmp(read_line("/proc/sys/kernel/osrelease"), release) < 0;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

uint64_t now_ms(void)
{
	return now_ns() / NS_PER_MS;
}

void (*while_waiting)(void) = ktap_nap;

bool keep_waiting(uint64_t deadline)
{
	/* In this order, a stall is always followed by one more look. */
	bool in_time = now_ms() < deadline;

	while_waiting();
	return in_time;
}

size_t read_size(const char *path, const char *label)
{
	FILE *file = fopen(path, "r");
	char line[256];

	ASSERT(file);
	do
		ASSERT(fgets(line, sizeof(line), file));
	while (strncmp(line, label, strlen(label)) != 0);
	fclose(file);
	return strtoul(line + strlen(label), NULL, 10) * KIB;
}

size_t pinned_bytes(void)
{
	return read_size("/proc/self/status", "VmPin:");
}

void drop_privileges(uid_t user, size_t memlock)
{
	const struct rlimit limit = { memlock, memlock };

	lab_prepare();
	ASSERT_EQ(setrlimit(RLIMIT_MEMLOCK, &limit), 0);
	ASSERT_EQ(setgroups(0, NULL), 0);
	ASSERT_EQ(setgid(user), 0);
	ASSERT_EQ(setuid(user), 0);
}

void expect_clean_exit(pid_t child)
{
	int status;

	ASSERT_GT(child, 0);
	ASSERT_EQ(waitpid(child, &status, 0), child);
	ASSERT_EQ(status, 0);
}
