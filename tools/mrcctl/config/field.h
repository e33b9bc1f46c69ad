/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The fields of an EV profile: their defaults, and what "set" keeps of them. */
#ifndef MRCCTL_FIELD_H
#define MRCCTL_FIELD_H

#include "ev.h"

#define MAX_FIELD_WIDTH 32

/* The parts of a field that a command or a file names. */
enum field_part {
	FIELD_INIT = BIT(0),
	FIELD_MIN = BIT(1),
	FIELD_MAX = BIT(2),
	FIELD_MASK = BIT(3),
};

struct field {
	uint32_t width, init, min, max, mask;
};

static inline uint32_t low_bits(unsigned int count)
{
	return (1ULL << count) - 1;
}

/* Derives the mask and the maximum unless they are among the @given parts, and checks the range. */
int complete_field(struct field *field, uint32_t given);
/* Takes the parts that are not @given from @old, or derives them again if they were derived. */
int merge_field(struct field *field, uint32_t given, const struct field *old);
/* How many values a generated profile draws from it. */
uint64_t field_choices(const struct field *field);

/*
 * Rewrites the compact value @raw of the fields @from so that it expands to the
 * same with the fields @to. Returns false if they cannot express it.
 */
bool translate_compact(uint8_t *raw, const struct field *from, const struct field *to,
		       size_t count);

#endif
