// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Programs each row of ev-expansion.tsv through the API, and asks what the driver would send. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "family.h"

#define TABLE "selftests/transport/ev-expansion.tsv"

static void read_hex(const char *text, uint8_t *bytes)
{
	ASSERT_LE(strlen(text), 2 * MRC_EV_SIZE);
	for (; *text; text += 2)
		ASSERT_EQ(sscanf(text, "%2hhx", bytes++), 1);
}

static void make_format_from(const char *mode, char *list)
{
	uint8_t widths[MRC_MAX_FIELDS + 1] = {};

	for (int i = 0; list; i++)
		widths[i] = strtoul(strsep(&list, ","), NULL, 10);
	if (strcmp(mode, "UDP") == 0)
		make_format(MRC_CTL_EV_FMT_MODE_UDP, widths);
	else if (strcmp(mode, "STEV") == 0)
		make_format(MRC_CTL_EV_FMT_MODE_STEV, widths);
	else
		make_format(MRC_CTL_EV_FMT_MODE_SRV6, widths);
}

static void set_fields_from(char *list)
{
	struct mrc_ctl_ev_field fields[MRC_MAX_FIELDS], *field;

	for (field = fields; list; field++)
		ASSERT_EQ(sscanf(strsep(&list, ","), "%u:%x:%x:%x:%x", &field->width,
				 &field->init_val, &field->min_val, &field->max_val, &field->mask),
			  5);
	SUCCEEDS(set_fields(PROFILE, fields, field - fields));
}

static void expands(const void *row)
{
	char mode[16], widths[128], fields[1024], in[128], out[128];
	mrc_ctl_ev_t wanted = {}, got;
	struct mrc_ctl_ev ev = { .port = 1 };

	ASSERT_EQ(sscanf(row, "%*s %15s %127s %1023s %127s %127s", mode, widths, fields, in, out),
		  5);
	read_hex(in, ev.val);
	read_hex(out, wanted);

	family_start();
	make_format_from(mode, widths);
	SUCCEEDS(create_explicit(PROFILE, 1));
	set_fields_from(fields);
	SUCCEEDS(replace_ev(PROFILE, MRC_CTL_EV_UNPOPULATED, ev));
	SUCCEEDS(move(EV_KIND, PROFILE, ONLINE));

	begin(MRC_CMD_EV_GET);
	put_u64(MRC_A_EV_PROFILE, PROFILE);
	mrc_nl_put(&request, MRC_A_EV_VALUE, ev.val, sizeof(ev.val));
	put_u8(MRC_A_EV_PORT, ev.port);
	ASSERT_GT(mrc_nl_bytes(get(), MRC_A_EV_WIRE_VALUE, got, sizeof(got)), 0);
	ASSERT_BYTES(got, wanted, sizeof(got));
}

__attribute__((constructor)) static void register_rows(void)
{
	FILE *table = fopen(TABLE, "r");
	char *row;

	/* The first line names the columns. */
	if (!table || fscanf(table, "%*[^\n]") < 0)
		err(EXIT_FAILURE, TABLE);
	while (fscanf(table, " %m[^\n]", &row) == 1)
		ktap_add(expands, row, "expands: %.*s", (int)strcspn(row, "\t"), row);
	fclose(table);
}
