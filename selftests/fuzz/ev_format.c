// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The input chooses a format and a profile's fields. What is expanded must read back. */
#include <linux/minmax.h>

#include "ev_format.h"
#include "fuzz.h"

#define EV_BITS (8 * MRC_EV_BYTES)

/* The low 32 bits of the @width that end before position @end. */
static u32 read_bits(const struct mrc_ev_value *value, unsigned int end, unsigned int width)
{
	u32 bits = 0;

	for (unsigned int i = end - min(width, 32U); i < end; i++)
		bits = bits << 1 | (value->bytes[i / 8] >> (7 - i % 8) & 1);
	return bits;
}

static unsigned int count_ones(const struct mrc_ev_value *value)
{
	unsigned int ones = 0;

	for (unsigned int i = 0; i < MRC_EV_BYTES; i++)
		ones += __builtin_popcount(value->bytes[i]);
	return ones;
}

/* Spreads the low bits of @bits over the ones of @mask. */
static u32 deposit(u32 bits, u32 mask)
{
	u32 result = 0;

	for (; mask; mask &= mask - 1, bits >>= 1)
		result |= bits & 1 ? mask & -mask : 0;
	return result;
}

static void check_expansion(const struct mrc_ev_value *compact, const struct mrc_ev_fields *fields,
			    const struct mrc_ev_format *format)
{
	unsigned int taken = 0, end = 0, ones = 0;
	struct mrc_ev_value wire;

	mrc_ev_expand(&wire, compact, fields, format);
	if (!fields->count) {
		CHECK(!memcmp(&wire, compact, sizeof(wire)));
		return;
	}
	if (mrc_ev_format_width(format) > EV_BITS)
		return;
	for (unsigned int i = 0; i < fields->count; i++) {
		const struct mrc_ev_field *field = &fields->field[i];
		unsigned int varying = __builtin_popcount(field->mask), width = format->widths[i];
		u32 wanted;

		taken += varying;
		end += width;
		wanted = deposit(read_bits(compact, taken, varying), field->mask);
		wanted = (wanted | (field->init & ~field->mask)) & (BIT_ULL(min(width, 32U)) - 1);
		CHECK(read_bits(&wire, end, width) == wanted);
		ones += __builtin_popcount(wanted);
	}
	CHECK(count_ones(&wire) == ones);
}

/* Values keep to their ranges, and none repeats before every combination has come. */
static void check_generation(const struct mrc_ev_fields *fields, u32 number, u32 other_number)
{
	struct mrc_ev_value compact, other;
	unsigned int taken = 0;
	u64 combinations = 1;

	mrc_ev_generate(&compact, fields, number);
	mrc_ev_generate(&other, fields, other_number);
	for (unsigned int i = 0; i < fields->count; i++) {
		const struct mrc_ev_field *field = &fields->field[i];
		unsigned int varying = __builtin_popcount(field->mask);
		u64 most = field->max ?: BIT_ULL(varying) - 1;
		u32 value;

		taken += varying;
		if (taken > EV_BITS)
			return;
		value = read_bits(&compact, taken, varying);
		CHECK(value >= field->min && value <= most);
		combinations = min(combinations * (most - field->min + 1), (u64)U32_MAX);
	}
	CHECK(!memcmp(&compact, &other, sizeof(other)) ==
	      (number % combinations == other_number % combinations));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	struct mrc_ev_format format = { .count = take_range(&input, 0, MRC_EV_FIELDS) };
	unsigned int tries = take_range(&input, 0, MRC_EV_FIELDS);
	u32 number = take_scaled(&input, 24), other_number = take_scaled(&input, 24);
	struct mrc_ev_fields fields = {};
	struct mrc_ev_value compact;

	for (unsigned int i = 0; i < format.count; i++)
		format.widths[i] = take_scaled(&input, 8);
	for (; tries; tries--) {
		struct mrc_ev_field *field = &fields.field[fields.count];

		field->width = take_range(&input, 0, 33);
		field->mask = take_scaled(&input, 32);
		field->init = take_scaled(&input, 32);
		field->max = take_scaled(&input, 32);
		field->min = take_scaled(&input, 32);
		fields.count += !mrc_ev_field_error(field);
	}
	for (unsigned int i = 0; i < MRC_EV_BYTES; i++)
		compact.bytes[i] = ~take(&input, 1);

	check_generation(&fields, number, other_number);
	if (mrc_ev_fields_fit(&fields, &format))
		check_expansion(&compact, &fields, &format);
	return 0;
}
