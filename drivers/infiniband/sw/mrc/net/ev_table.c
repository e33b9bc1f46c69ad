// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hash.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "ev_table.h"

#define FLOW_LABEL_BITS	20

static void mrc_ev_table_steer_srv6(const u8 *value, u16 ev, struct mrc_envelope *envelope)
{
	const size_t size = sizeof(struct mrc_address);

	/* Switches consume the outer address, so the inner headers tag the EV. */
	envelope->source_port = MRC_FIRST_DYNAMIC_PORT + ev;
	envelope->flow_label = ev + 1;
	memcpy(&envelope->outer_destination, value, size);
	/* If the path fits the first container, the SRH repeats that, only for tracing. */
	memcpy(&envelope->segment, memchr_inv(value + size, 0, size) ? value + size : value, size);
	envelope->segments_left = !!memcmp(value, &envelope->segment, size);
}

/* Sets the fields by which the fabric picks a path. */
void mrc_ev_table_steer(const struct mrc_ev_table *table, u16 ev, struct mrc_envelope *envelope)
{
	const u8 *value = table->evs[ev].value.bytes;

	envelope->encapsulation = table->encapsulation;
	switch (table->mode) {
	case MRC_FORMAT_MODE_UDP:
		envelope->source_port = get_unaligned_be16(value);
		/*
		 * IPv6 routers may hash the label and not the port. It is scrambled so
		 * that the two do not cancel out in a hash that takes both.
		 */
		envelope->flow_label = hash_32(envelope->source_port, FLOW_LABEL_BITS) ?: 1;
		break;
	case MRC_FORMAT_MODE_STEV:
		mrc_envelope_set_entropy(envelope, get_unaligned_be32(value));
		break;
	case MRC_FORMAT_MODE_SRV6:
		mrc_ev_table_steer_srv6(value, ev, envelope);
		break;
	}
}
