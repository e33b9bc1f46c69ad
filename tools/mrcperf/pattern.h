/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The contents of verified messages: different for each run, QP, message and offset. */
#ifndef MRCPERF_PATTERN_H
#define MRCPERF_PATTERN_H

#include <stddef.h>
#include <stdint.h>

struct pattern {
	uint64_t seed;
	uint32_t qp_index;
	uint64_t number;
};

/* @data is aligned to 8 bytes. */
void pattern_fill(const struct pattern *pattern, void *data, size_t size);
int pattern_check(const struct pattern *pattern, const void *data, size_t size);

#endif
