// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "histogram.h"

#include "util.h"

void histogram_add(struct histogram *histogram, uint64_t value)
{
	unsigned int shift = MAX(63 - __builtin_clzll(value | 1) - HISTOGRAM_BITS, 0);

	histogram->buckets[(shift << HISTOGRAM_BITS) + (value >> shift)]++;
	histogram->min = histogram->count++ ? MIN(histogram->min, value) : value;
	histogram->max = MAX(histogram->max, value);
	histogram->sum += value;
}

static uint64_t bucket_middle(unsigned int bucket)
{
	unsigned int shift = MAX(bucket >> HISTOGRAM_BITS, 1) - 1;

	return ((uint64_t)(bucket - (shift << HISTOGRAM_BITS)) << shift) + (1ULL << shift) / 2;
}

uint64_t histogram_quantile(const struct histogram *histogram, unsigned int per_mille)
{
	uint64_t rank = howmany(histogram->count * per_mille, 1000);
	unsigned int bucket = 0;

	if (rank == histogram->count)
		return histogram->max;
	if (!rank)
		return histogram->min;
	for (uint64_t seen = histogram->buckets[0]; seen < rank;)
		seen += histogram->buckets[++bucket];
	return MIN(MAX(bucket_middle(bucket), histogram->min), histogram->max);
}
