// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "field.h"

#include <string.h>

static uint32_t mask_for(uint32_t max)
{
	return max ? low_bits(MAX_FIELD_WIDTH - __builtin_clz(max)) : 0;
}

static uint32_t max_for(uint32_t mask)
{
	return low_bits(__builtin_popcount(mask));
}

int complete_field(struct field *field, uint32_t given)
{
	if (!(given & FIELD_MASK) && given & FIELD_MAX)
		field->mask = mask_for(field->max);
	else if (!(given & FIELD_MASK))
		field->mask = given == FIELD_INIT ? 0 : low_bits(field->width);
	if (!(given & FIELD_MAX))
		field->max = max_for(field->mask);

	if (field->max > max_for(field->mask))
		return fail("max %u needs more bits than mask %#x has", field->max, field->mask);
	if (field->min > field->max)
		return fail("min %u is above max %u", field->min, field->max);
	return 0;
}

/*
 * The kernel does not record which parts were derived, so a part counts as
 * derived if it has the value that it would get by default.
 */
int merge_field(struct field *field, uint32_t given, const struct field *old)
{
	bool mask_was_derived = old->mask == mask_for(old->max);
	bool max_was_derived = !old->max || old->max == max_for(old->mask);

	/* The old range would overwrite these bits, so a constant is meant. */
	if (given == FIELD_INIT && field->init & old->mask && (field->init ^ old->init) & old->mask)
		return complete_field(field, given);

	if (!(given & FIELD_INIT))
		field->init = old->init;
	if (!(given & FIELD_MIN))
		field->min = old->min;
	/* A constant has no range to keep. */
	if (!old->mask)
		return complete_field(field, given | FIELD_INIT);

	/* With a mask, max 0 would stand for the mask's whole range. */
	if (!(given & FIELD_MASK) && !(given & FIELD_MAX && (mask_was_derived || !field->max))) {
		field->mask = old->mask;
		given |= FIELD_MASK;
	}
	if (!(given & FIELD_MAX)) {
		/* Of "max 7 mask 7" either may be the derived one, so a max that fits stays. */
		bool stays = field->mask == old->mask ||
			     (mask_was_derived && old->max <= max_for(field->mask));

		field->max = old->max ?: max_for(old->mask);
		if (stays || !max_was_derived)
			given |= FIELD_MAX;
	}
	return complete_field(field, given);
}

uint64_t field_choices(const struct field *field)
{
	return (field->max ?: max_for(field->mask)) - field->min + 1ULL;
}

bool translate_compact(uint8_t *raw, const struct field *from, const struct field *to, size_t count)
{
	uint8_t result[MRC_EV_SIZE] = {};
	unsigned int read = 0, written = 0;

	for (size_t i = 0; i < count; i++) {
		for (uint32_t bit = BIT(MAX_FIELD_WIDTH - 1); bit; bit >>= 1) {
			bool set = from[i].init & bit;

			if (read == 8 * MRC_EV_SIZE && from[i].mask & bit)
				return false;
			if (from[i].mask & bit) {
				set = raw[read / 8] & 0x80 >> read % 8;
				read++;
			}
			if (to[i].mask & bit && written < 8 * MRC_EV_SIZE) {
				result[written / 8] |= set << (7 - written % 8);
				written++;
			} else if (set != !!(to[i].init & bit)) {
				return false;
			}
		}
	}
	memcpy(raw, result, sizeof(result));
	return true;
}
