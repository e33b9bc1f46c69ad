// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "ktap.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT_S 120

struct test {
	struct test *next;
	char *name;
	void (*run)(const void *arg);
	const void *arg;
};

static struct test *tests;
static struct test **tests_end = &tests;
static void (*failure_hook)(void);

void ktap_add(void (*run)(const void *arg), const void *arg, const char *format, ...)
{
	struct test *test = calloc(1, sizeof(*test));
	va_list args;

	va_start(args, format);
	if (!test || vasprintf(&test->name, format, args) < 0)
		err(EXIT_FAILURE, "cannot register a test");
	va_end(args);
	test->run = run;
	test->arg = arg;
	*tests_end = test;
	tests_end = &test->next;
}

int ktap_slowdown(void)
{
	const char *slowdown = getenv("KTAP_SLOWDOWN");

	return slowdown ? (int)strtol(slowdown, NULL, 10) : 1;
}

void ktap_nap(void)
{
	/* On a slow kernel, waking so often would itself take a whole CPU. */
	usleep(ktap_slowdown() > 1 ? 5000 : 200);
}

void ktap_set_timeout(unsigned int seconds)
{
	alarm(seconds * ktap_slowdown());
}

void ktap_on_failure(void (*hook)(void))
{
	failure_hook = hook;
}

void ktap_note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	printf("# ");
	vprintf(format, args);
	printf("\n");
	va_end(args);
}

void ktap_fail(const char *file, int line, const char *format, ...)
{
	void (*hook)(void) = failure_hook;
	int error = errno;
	va_list args;

	va_start(args, format);
	printf("# %s:%d: ", file, line);
	vprintf(format, args);
	printf("\n");
	va_end(args);
	if (error)
		ktap_note("last errno: %s", strerror(error));

	/* The hook may fail an assertion of its own. */
	failure_hook = NULL;
	if (hook)
		hook();
	/* Not exit(): a leak report from a test cut short would only mislead. */
	_exit(EXIT_FAILURE);
}

void ktap_assert_bytes(const char *file, int line, const char *what, const void *got,
		       const void *want, size_t length)
{
	const uint8_t *got_bytes = got, *want_bytes = want;
	size_t i = 0;

	if (!length || memcmp(got, want, length) == 0)
		return;
	while (i < length - 1 && got_bytes[i] == want_bytes[i])
		i++;
	ktap_fail(file, line, "byte %zu of the %zu at %s is 0x%02x, expected 0x%02x", i, length,
		  what, got_bytes[i], want_bytes[i]);
}

void ktap_assert_string(const char *file, int line, const char *what, const char *got,
			const char *want)
{
	if (!got || strcmp(got, want) != 0)
		ktap_fail(file, line, "%s is \"%s\", expected \"%s\"", what, got ? got : "(null)",
			  want);
}

static bool passes(const struct test *test)
{
	pid_t child = fork();
	int status;

	if (child < 0)
		err(EXIT_FAILURE, "fork");
	if (!child) {
		ktap_set_timeout(DEFAULT_TIMEOUT_S);
		errno = 0;
		test->run(test->arg);
		exit(EXIT_SUCCESS);
	}
	if (waitpid(child, &status, 0) < 0)
		err(EXIT_FAILURE, "waitpid");
	if (WIFSIGNALED(status))
		ktap_note("%s: %s", test->name,
			  WTERMSIG(status) == SIGALRM ? "timed out" : strsignal(WTERMSIG(status)));
	return status == 0;
}

static bool is_selected(const struct test *test, char **filters)
{
	if (!*filters)
		return true;
	for (; *filters; filters++)
		if (strstr(test->name, *filters))
			return true;
	return false;
}

int ktap_main(int argc, char **argv)
{
	unsigned int planned = 0, number = 0, failed = 0;
	const struct test *test;

	if (argc == 2 && strcmp(argv[1], "-l") == 0) {
		for (test = tests; test; test = test->next)
			puts(test->name);
		return EXIT_SUCCESS;
	}

	for (test = tests; test; test = test->next)
		planned += is_selected(test, argv + 1);
	if (!planned)
		errx(EXIT_FAILURE, "no test matches; -l lists them");

	/* A child must not inherit half a buffer. */
	if (fflush(stdout) || setvbuf(stdout, NULL, _IOLBF, 0))
		err(EXIT_FAILURE, "standard output");
	printf("KTAP version 1\n1..%u\n", planned);
	for (test = tests; test; test = test->next) {
		bool ok;

		if (!is_selected(test, argv + 1))
			continue;
		ok = passes(test);
		failed += !ok;
		printf("%s %u %s\n", ok ? "ok" : "not ok", ++number, test->name);
	}
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
