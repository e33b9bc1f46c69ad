// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "util.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

static __thread char reason[REASON_SIZE];

void set_failure(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	/* It may quote the user or the peer, and is bound for a terminal or for JSON. */
	for (char *at = reason; *at; at++)
		if (!isprint((unsigned char)*at))
			*at = '?';
}

const char *failure(void)
{
	return reason;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

int poll_timeout(uint64_t deadline)
{
	uint64_t now = now_ns();

	if (deadline == NO_DEADLINE)
		return -1;
	if (deadline <= now)
		return 0;
	return (int)MIN(howmany(deadline - now, NS_PER_MS), INT_MAX);
}
