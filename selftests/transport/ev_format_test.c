// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* EV expansion against known answers, and the generation of compact values. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ev_format.h"
#include "ktap.h"

#define EXPANSION_ROWS 24

enum {
	NAME,
	MODE,
	WIDTHS,
	FIELDS,
	COMPACT,
	WIRE,
	COLUMNS
};

static char *rows[EXPANSION_ROWS][COLUMNS];
static unsigned int row_count;

static struct mrc_ev_value parse_value(const char *hex)
{
	struct mrc_ev_value value = {};

	for (size_t i = 0; hex[2 * i]; i++)
		value.bytes[i] = strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	return value;
}

/* Reads a number and the separator after it. */
static u32 take_number(char **text)
{
	u32 number = strtoul(*text, text, 0);

	*text += **text != '\0';
	return number;
}

static void expands(const void *argument)
{
	char *const *row = argument;
	struct mrc_ev_value compact = parse_value(row[COMPACT]), want = parse_value(row[WIRE]), got;
	struct mrc_ev_format format = {};
	struct mrc_ev_fields fields = {};

	for (char *text = row[WIDTHS]; *text;)
		format.widths[format.count++] = take_number(&text);
	for (char *text = row[FIELDS]; *text;) {
		struct mrc_ev_field *field = &fields.field[fields.count++];

		field->width = take_number(&text);
		field->init = take_number(&text);
		field->min = take_number(&text);
		field->max = take_number(&text);
		field->mask = take_number(&text);
		ASSERT(!mrc_ev_field_error(field));
	}

	ASSERT(mrc_ev_fields_fit(&fields, &format));
	mrc_ev_expand(&got, &compact, &fields, &format);
	ASSERT_BYTES(&got, &want, sizeof(want));
}

KTAP_TEST(every_row_was_read)
{
	ASSERT_EQ(row_count, EXPANSION_ROWS);
}

KTAP_TEST(a_field_wider_than_the_formats_keeps_its_low_bits)
{
	const struct mrc_ev_fields fields = { 1, { { .width = 12, .init = 0xabc } } };
	const struct mrc_ev_format format = { 2, { 8, 8 } };
	struct mrc_ev_value wire, want = parse_value("bc00");

	mrc_ev_expand(&wire, &(struct mrc_ev_value){}, &fields, &format);
	ASSERT_BYTES(&wire, &want, sizeof(want));
}

KTAP_TEST(fields_past_their_limits_are_faulted)
{
	const struct mrc_ev_field bad[] = {
		{ .width = 33 },
		{ .width = 4, .init = 0x10 },
		{ .width = 4, .mask = 0x10 },
		{ .width = 8, .mask = 0x81, .max = 4 },
		{ .width = 8, .mask = 0xff, .min = 2, .max = 1 },
	};
	const struct mrc_ev_fields two = { 2, { { .width = 8 }, { .width = 9 } } };

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ASSERT(mrc_ev_field_error(&bad[i]));
	ASSERT(!mrc_ev_fields_fit(&two, &(struct mrc_ev_format){ 1, { 32 } }));
	ASSERT(!mrc_ev_fields_fit(&two, &(struct mrc_ev_format){ 2, { 8, 8 } }));
}

/* Compact values of two nibbles, 2..4 and 0..15, with a fixed field between. */
static const struct mrc_ev_fields nibbles = {
	3, { { 8, 0, 2, 4, 0x0f }, { 8, 7, 0, 0, 0 }, { 8, 0, 0, 0, 0xf0 } }
};

static unsigned int generated(u32 number)
{
	struct mrc_ev_value compact;

	mrc_ev_generate(&compact, &nibbles, number);
	return compact.bytes[0];
}

KTAP_TEST(generation_gives_every_combination_before_it_repeats)
{
	bool seen[256] = {};

	for (u32 i = 0; i < 3 * 16; i++) {
		ASSERT_GE(generated(i), 0x20);
		ASSERT_LE(generated(i), 0x4f);
		ASSERT(!seen[generated(i)]);
		seen[generated(i)] = true;
		ASSERT_EQ(generated(i + 3 * 16), generated(i));
	}
}

KTAP_TEST(even_a_few_generated_evs_differ_in_every_field)
{
	ASSERT_NE(generated(0) >> 4, generated(1) >> 4);
	ASSERT_NE(generated(0) & 15, generated(1) & 15);
}

int main(int argc, char **argv)
{
	static char table[8192];
	FILE *file = fopen(EV_EXPANSIONS, "r");
	char *rest = table;

	if (!file || !fread(table, 1, sizeof(table) - 1, file)) {
		perror(EV_EXPANSIONS);
		return 1;
	}
	fclose(file);

	strsep(&rest, "\n");
	for (; rest && *rest; row_count++) {
		if (row_count == EXPANSION_ROWS)
			return 1;
		for (int column = 0; column < COLUMNS; column++)
			rows[row_count][column] = strsep(&rest, "\t\n");
		ktap_add(expands, rows[row_count], "expands: %s", rows[row_count][NAME]);
	}
	return ktap_main(argc, argv);
}
