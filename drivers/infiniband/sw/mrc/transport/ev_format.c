// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Expands and generates EVs. This runs only when a profile changes, so it can work bit by bit. */
#include <linux/bits.h>
#include <linux/limits.h>
#include <linux/minmax.h>

#include "ev_format.h"

#define FIELD_BITS	32
#define EV_BITS		(8 * MRC_EV_BYTES)

static u32 mrc_ev_all_ones(unsigned int width)
{
	return BIT_ULL(width) - 1;
}

static unsigned int mrc_ev_varying_bits(const struct mrc_ev_field *field)
{
	unsigned int bits = 0;
	u32 mask;

	for (mask = field->mask; mask; mask &= mask - 1)
		bits++;
	return bits;
}

static bool mrc_ev_get_bit(const struct mrc_ev_value *value, unsigned int position)
{
	return position < EV_BITS && (value->bytes[position / 8] & 0x80 >> position % 8);
}

/* Puts the low bits of @bits just before position @end, in up to @width places. */
static void mrc_ev_put_bits(struct mrc_ev_value *value, unsigned int end, unsigned int width,
			    u32 bits)
{
	for (; width && bits; width--, bits >>= 1)
		if (--end < EV_BITS && (bits & 1))
			value->bytes[end / 8] |= 0x80 >> end % 8;
}

unsigned int mrc_ev_format_width(const struct mrc_ev_format *format)
{
	unsigned int i, width = 0;

	for (i = 0; i < format->count; i++)
		width += format->widths[i];
	return width;
}

/* Returns what is wrong with @field, or NULL. The functions below need valid fields. */
const char *mrc_ev_field_error(const struct mrc_ev_field *field)
{
	if (field->width > FIELD_BITS)
		return "a field is at most 32 bits wide";
	if ((field->init | field->mask) & ~mrc_ev_all_ones(field->width))
		return "init and mask must lie within the field's width";
	if (field->max > mrc_ev_all_ones(mrc_ev_varying_bits(field)))
		return "max needs more bits than the mask has";
	if (field->min > field->max)
		return "min is above max";
	return NULL;
}

bool mrc_ev_fields_fit(const struct mrc_ev_fields *fields, const struct mrc_ev_format *format)
{
	unsigned int i, width = 0;

	for (i = 0; i < fields->count; i++)
		width += fields->field[i].width;
	return fields->count <= format->count && width <= mrc_ev_format_width(format);
}

/* @fields must fit @format. Without any, the compact value is the wire value. */
void mrc_ev_expand(struct mrc_ev_value *wire, const struct mrc_ev_value *compact,
		   const struct mrc_ev_fields *fields, const struct mrc_ev_format *format)
{
	unsigned int i, taken = 0, end = 0;

	*wire = fields->count ? (struct mrc_ev_value){} : *compact;
	for (i = 0; i < fields->count; i++) {
		const struct mrc_ev_field *field = &fields->field[i];
		u32 bit, bits = field->init & ~field->mask;

		for (bit = BIT(FIELD_BITS - 1); bit; bit >>= 1)
			if ((field->mask & bit) && mrc_ev_get_bit(compact, taken++))
				bits |= bit;
		end += format->widths[i];
		mrc_ev_put_bits(wire, end, format->widths[i], bits);
	}
}

/*
 * Gives every combination once before any repeats. Counting in plain mixed radix
 * would leave the later fields constant when there are fewer EVs than
 * combinations, so each digit is shifted by the sum of those before it.
 */
void mrc_ev_generate(struct mrc_ev_value *compact, const struct mrc_ev_fields *fields, u32 number)
{
	unsigned int i, end = 0;
	u32 sum = 0;

	*compact = (struct mrc_ev_value){};
	for (i = 0; i < fields->count; i++) {
		const struct mrc_ev_field *field = &fields->field[i];
		unsigned int width = mrc_ev_varying_bits(field);
		u32 span = (field->max ?: mrc_ev_all_ones(width)) - field->min;
		u32 choices = min_t(u32, span, U32_MAX - 1) + 1;

		sum += number % choices;
		number /= choices;
		end += width;
		mrc_ev_put_bits(compact, end, width, field->min + sum % choices);
	}
}
