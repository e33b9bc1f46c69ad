/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Copies from regions into packets. They can be put off until the QP's lock has been dropped. */
#ifndef MRC_MEM_COPIES_H
#define MRC_MEM_COPIES_H

#include "mr.h"
#include "net/transmit.h"

#define MRC_MAX_COPIES	16

/* A position in the payloads of a struct mrc_room. */
struct mrc_sink {
	u8 *next;
	u16 left;		/* in this packet */
	u16 length;		/* of each payload */
	u16 gap;		/* between two payloads */
};

struct mrc_copies {
	unsigned int count;
	bool failed;
	struct {
		struct mrc_span from;
		struct mrc_sink to;
		u32 length;
	} list[MRC_MAX_COPIES];
};

static inline struct mrc_sink mrc_sink_of(struct mrc_room room, u16 payload_length)
{
	return (struct mrc_sink){
		room.payload, payload_length, payload_length, room.stride - payload_length
	};
}

bool mrc_copies_add(struct mrc_copies *copies, struct mrc_span from, struct mrc_sink *to,
		    u32 length);
bool mrc_copies_run(struct mrc_copies *copies);

#endif /* MRC_MEM_COPIES_H */
