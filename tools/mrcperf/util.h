/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Failure reasons, the clock and arithmetic. */
#ifndef MRCPERF_UTIL_H
#define MRCPERF_UTIL_H

#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL
#define NO_DEADLINE UINT64_MAX
#define REASON_SIZE 512

void set_failure(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *failure(void);

/* Records why the calling thread failed, and yields -1. */
#define fail(...) (set_failure(__VA_ARGS__), -1)

uint64_t now_ns(void);

/* The timeout that makes poll() return at @deadline. */
int poll_timeout(uint64_t deadline);

#endif
