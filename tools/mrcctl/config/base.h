/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory and failures. A function that fails says why with fail(), and returns -1. */
#ifndef MRCCTL_BASE_H
#define MRCCTL_BASE_H

#include <stdbool.h>

#include "mrcperf/util.h"

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif
#define BIT(number) (1U << (number))

void prefix_failure(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Puts a context and a colon before the latest failure, and yields -1. */
#define blame(...) (prefix_failure(__VA_ARGS__), -1)
/* Line 0 stands for anything that did not come from a file. */
#define blame_line(line) ((line) ? blame("line %u", line) : -1)

/* These end the program if memory runs out. */
void *must(void *allocation) __attribute__((returns_nonnull));
void *make_room(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Adds a zeroed element to an array that only this macro has grown, and yields its address. */
#define append(items, count) \
	((items) = make_room(items, count, sizeof(*(items))), &(items)[(count)++])

#define for_each(item, items, count) \
	for (__typeof__((items)[0]) *(item) = (items); (count) && (item) < (items) + (count); \
	     (item)++)

#endif
