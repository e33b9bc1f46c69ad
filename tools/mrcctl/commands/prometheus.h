/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Prometheus's text format. It wants a metric's samples together, so they are gathered first. */
#ifndef MRCCTL_PROMETHEUS_H
#define MRCCTL_PROMETHEUS_H

#include "output.h"

/* Starts as all zero. */
struct exposition {
	struct family **families;
	size_t count;
};

/*
 * Returns @outer, which may be NULL, followed by a label for each of @keys that @row has.
 * The keys end with NULL. The caller frees the result.
 */
char *format_labels(const char *outer, json_object *row, const char *const *keys);

/* A metric whose name ends in _total is a counter, and one in _seconds is given in ns. */
void add_sample(struct exposition *exposition, const char *name, const char *help,
		const char *labels, uint64_t value);

void print_exposition(const struct exposition *exposition);
void free_exposition(struct exposition *exposition);

#endif
