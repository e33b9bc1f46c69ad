/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A format cuts an EV's wire value into fields. A profile's own fields then say
 * which bits of each vary, so that an EV can be written as just those bits: its
 * compact value. Both values are bit strings that start at the top of byte 0.
 */
#ifndef MRC_TRANSPORT_EV_FORMAT_H
#define MRC_TRANSPORT_EV_FORMAT_H

#include <linux/types.h>

#define MRC_EV_BYTES	32
#define MRC_EV_FIELDS	32

struct mrc_ev_value {
	u8 bytes[MRC_EV_BYTES];
};

struct mrc_ev_format {
	u8 count;
	u8 widths[MRC_EV_FIELDS];
};

struct mrc_ev_field {
	u32 width;
	u32 init;
	/* What is generated for the bits of @mask; both 0 means every value. */
	u32 min;
	u32 max;
	u32 mask;
};

struct mrc_ev_fields {
	u32 count;
	struct mrc_ev_field field[MRC_EV_FIELDS];
};

unsigned int mrc_ev_format_width(const struct mrc_ev_format *format);
const char *mrc_ev_field_error(const struct mrc_ev_field *field);
bool mrc_ev_fields_fit(const struct mrc_ev_fields *fields, const struct mrc_ev_format *format);
void mrc_ev_expand(struct mrc_ev_value *wire, const struct mrc_ev_value *compact,
		   const struct mrc_ev_fields *fields, const struct mrc_ev_format *format);
void mrc_ev_generate(struct mrc_ev_value *compact, const struct mrc_ev_fields *fields, u32 number);

#endif /* MRC_TRANSPORT_EV_FORMAT_H */
