/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A distribution in fixed space. Percentiles are within 0.4% of the true sample. */
#ifndef MRCPERF_HISTOGRAM_H
#define MRCPERF_HISTOGRAM_H

#include <stdint.h>

/* Each power of two is cut into 2^HISTOGRAM_BITS buckets. */
#define HISTOGRAM_BITS 7

struct histogram {
	uint64_t count;
	uint64_t sum;
	uint64_t min;
	uint64_t max;
	uint64_t buckets[(64 - HISTOGRAM_BITS + 1) << HISTOGRAM_BITS];
};

void histogram_add(struct histogram *histogram, uint64_t value);

/* The least value that @per_mille thousandths of the samples do not exceed. */
uint64_t histogram_quantile(const struct histogram *histogram, unsigned int per_mille);

#endif
