// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "inject.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_STACK_DEPTH 32

struct range {
	unsigned long start;
	unsigned long end;
};

static struct range required = { 0, ULONG_MAX }, rejected;

static void set(const char *injector, const char *name, unsigned long value)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "/sys/kernel/debug/%s/%s", injector, name);
	fd = open(path, O_WRONLY);
	if (fd < 0 || dprintf(fd, "%lu", value) < 0)
		FAIL("cannot write %s", path);
	close(fd);
}

/* Sets everything, since the test before may have left anything. */
static void configure(unsigned int percent)
{
	static const char *const injectors[] = { "failslab", "fail_page_alloc", "fail_usercopy" };

	for (size_t i = 0; i < ARRAY_SIZE(injectors); i++) {
		set(injectors[i], "probability", 0);
		set(injectors[i], "verbose", 0);
		set(injectors[i], "times", INT_MAX);
		set(injectors[i], "stacktrace-depth", MAX_STACK_DEPTH);
		set(injectors[i], "require-start", required.start);
		set(injectors[i], "require-end", required.end);
		set(injectors[i], "reject-start", rejected.start);
		set(injectors[i], "reject-end", rejected.end);
	}
	set("failslab", "ignore-gfp-wait", 0);
	set("fail_page_alloc", "ignore-gfp-wait", 0);
	set("fail_page_alloc", "ignore-gfp-highmem", 0);
	set("fail_page_alloc", "min-order", 0);
	set("failslab", "probability", percent);
}

/* The list has a module's symbols in no order, and no sizes. */
static struct range find_code(const char *text)
{
	struct range range = { ULONG_MAX, ULONG_MAX };
	FILE *symbols = fopen("/proc/kallsyms", "r");
	unsigned long *addresses = NULL, last = 0;
	size_t count = 0;
	char line[1024];

	ASSERT(symbols);
	while (fgets(line, sizeof(line), symbols)) {
		char *rest;
		unsigned long address = strtoul(line, &rest, 16);

		if (rest[1] != 't' && rest[1] != 'T')
			continue;
		if (count % 4096 == 0)
			addresses = reallocarray(addresses, count + 4096, sizeof(*addresses));
		ASSERT(addresses);
		addresses[count++] = address;
		if (strstr(rest, text)) {
			range.start = address < range.start ? address : range.start;
			last = address > last ? address : last;
		}
	}
	fclose(symbols);
	if (!last)
		FAIL("the kernel has no symbol with \"%s\"", text);
	while (count--)
		if (addresses[count] > last && addresses[count] < range.end)
			range.end = addresses[count];
	free(addresses);
	return range;
}

static struct range find_function(const char *name)
{
	char text[128];

	snprintf(text, sizeof(text), " %s\t[", name);
	return find_code(text);
}

void inject_only_in_module(void)
{
	required = find_code("\t[rdma_mrc]");
}

void inject_only_in(const char *function)
{
	required = find_function(function);
}

void inject_never_in(const char *function)
{
	rejected = find_function(function);
}

/* Returns whether the attempt got as far as the failure. */
static bool attempt_with_failure(int countdown, unsigned int nth, int (*attempt)(void), int *error)
{
	char text[16];
	bool reached;

	snprintf(text, sizeof(text), "%u", nth);
	ASSERT_GT(write(countdown, text, strlen(text)), 0);
	*error = attempt();
	/* What is left of the countdown may hit these two. */
	reached = pread(countdown, text, sizeof(text), 0) > 0 && text[0] == '0';
	ASSERT(write(countdown, "0", 1) == 1 || errno == EFAULT);
	return reached;
}

static bool is_shortage(int error)
{
	/* The last two are how the kernel's sockets say it. */
	return error == ENOMEM || error == EFAULT || error == ENOBUFS || error == ENFILE;
}

void fail_each_allocation(int (*attempt)(void), void (*finish)(void))
{
	int countdown = open("/proc/thread-self/fail-nth", O_RDWR), error;
	unsigned int nth = 1, refusals = 0;

	ASSERT_GE(countdown, 0);
	configure(0);
	/* A failure in a page fault is retried, with a complaint. So leave none to take. */
	SUCCEEDS(attempt());
	finish();
	SUCCEEDS(mlockall(MCL_CURRENT));

	for (; attempt_with_failure(countdown, nth, attempt, &error); nth++) {
		if (error && !is_shortage(error))
			FAIL("failure %u gave \"%s\"", nth, strerror(error));
		if (error) {
			refusals++;
			error = attempt();
		}
		if (error)
			FAIL("after failure %u the next try gave \"%s\"", nth, strerror(error));
		finish();
	}
	SUCCEEDS(error);
	finish();
	close(countdown);
	ktap_note("%u failures injected, %u refusals", nth - 1, refusals);
	ASSERT_GT(refusals, 0);
}

void fail_at_random(unsigned int percent)
{
	if (percent)
		lab_undo_with("echo 0 >/sys/kernel/debug/failslab/probability");
	configure(percent);
}
