// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void prefix_failure(const char *format, ...)
{
	char context[REASON_SIZE], reason[REASON_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(context, sizeof(context), format, args);
	va_end(args);
	snprintf(reason, sizeof(reason), "%s", failure());
	set_failure("%s: %s", context, reason);
}

void *must(void *allocation)
{
	if (!allocation) {
		fputs("mrcctl: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return allocation;
}

/* The capacity is never stored: it is the count, rounded up to a power of two. */
void *make_room(void *items, size_t count, size_t size)
{
	if (powerof2(count))
		items = must(reallocarray(items, count ? 2 * count : 1, size));
	memset((char *)items + count * size, 0, size);
	return items;
}
