/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The devices' counters, as sysfs shows them. */
#ifndef COUNTERS_H
#define COUNTERS_H

#include "lab.h"

/* Starts counting on both hosts. A test that fails from now on prints what moved. */
void counters_start(void);

uint64_t counted(const struct host *host, const char *name);

/* A packet may be counted just after its effects show, so this waits for the count. */
#define ASSERT_COUNTED(host, name, count) \
	do { \
		WAIT_UNTIL((int64_t)counted(host, name) >= (int64_t)(count)); \
		ASSERT_EQ(counted(host, name), count); \
	} while (0)

/* The sum of the counters whose names start with @prefix. */
uint64_t counted_all(const struct host *host, const char *prefix);

#endif /* COUNTERS_H */
