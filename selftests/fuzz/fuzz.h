/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What every libFuzzer target needs: checks, and a way to spend its input on choices. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert(), it cannot be compiled out. */
#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

static inline _Noreturn void check_failed(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
	abort();
}

/* Reads as zeros once it is used up. */
struct input {
	const uint8_t *data;
	size_t left;
};

static inline uint64_t take(struct input *input, unsigned int bytes)
{
	uint64_t value = 0;

	for (; bytes && input->left; bytes--, input->left--)
		value = value << 8 | *input->data++;
	return value;
}

static inline unsigned int take_range(struct input *input, unsigned int least, unsigned int most)
{
	return least + take(input, most - least > UINT8_MAX ? 2 : 1) % (most - least + 1);
}

static inline _Bool take_bool(struct input *input)
{
	return take(input, 1) & 1;
}

/* Of any magnitude below 2^@bits, with small ones as likely as large. */
static inline uint64_t take_scaled(struct input *input, unsigned int bits)
{
	unsigned int width = take_range(input, 0, bits);

	return take(input, (width + 7) / 8) & ((1ULL << width) - 1);
}

/* A 24-bit counter that is likely to be near @mark, on either side. */
static inline uint32_t take_near(struct input *input, uint32_t mark)
{
	uint32_t distance = take_scaled(input, 24);

	return (take_bool(input) ? mark - distance : mark + distance) & 0xffffff;
}

/* A copy with nothing readable after it. The caller frees it. */
static inline void *exact_copy(const void *data, size_t size)
{
	void *copy = malloc(size);

	CHECK(copy);
	return memcpy(copy, data, size);
}

#endif /* FUZZ_H */
