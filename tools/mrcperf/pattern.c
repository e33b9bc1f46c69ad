// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "pattern.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "util.h"

/* Odd, so that no word of a message repeats, and with no zero byte. */
#define WORD_STEP 0x9e3779b97f4a7c15ULL

/* Squaring makes it non-linear: one message is not another's pattern, shifted. */
static uint64_t first_word(const struct pattern *pattern)
{
	uint64_t word = (pattern->seed + ((uint64_t)pattern->qp_index << 48) + pattern->number);

	word *= WORD_STEP;
	word ^= word >> 32;
	word *= word | 1;
	return word ^ word >> 29;
}

void pattern_fill(const struct pattern *pattern, void *data, size_t size)
{
	uint64_t word = first_word(pattern);
	uint64_t *at = data;
	size_t words = size / sizeof(word);

#pragma GCC unroll 8
	for (size_t i = 0; i < words; i++, word += WORD_STEP)
		at[i] = htole64(word);
	word = htole64(word);
	memcpy(at + words, &word, size % sizeof(word));
}

int pattern_check(const struct pattern *pattern, const void *data, size_t size)
{
	const uint64_t first = first_word(pattern);
	uint64_t word = first, difference = 0;
	const uint64_t *at = data;
	const uint8_t *bytes = data;
	size_t words = size / sizeof(word);

#pragma GCC unroll 8
	for (size_t i = 0; i < words; i++, word += WORD_STEP)
		difference |= le64toh(at[i]) ^ word;

	/* Go byte by byte through the tail, or through everything to find the fault. */
	for (size_t i = difference ? 0 : words * sizeof(word); i < size; i++) {
		uint8_t expected = (first + i / sizeof(word) * WORD_STEP) >> (i % sizeof(word) * 8);

		if (bytes[i] != expected)
			return fail("verification failed: byte %zu of %zu in message %" PRIu64
				    " on QP %u is 0x%02x, not 0x%02x",
				    i, size, pattern->number, pattern->qp_index, bytes[i],
				    expected);
	}
	if (difference)
		return fail("verification failed: message %" PRIu64
			    " on QP %u was still arriving after its completion",
			    pattern->number, pattern->qp_index);
	return 0;
}
