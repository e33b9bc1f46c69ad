/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Cuts messages into packets, for the other parts of the requester. */
#ifndef MRC_TRANSPORT_MESSAGE_H
#define MRC_TRANSPORT_MESSAGE_H

#include "requester.h"

static inline bool mrc_message_takes_receive(const struct mrc_message *message)
{
	return message->kind == MRC_SEND || message->has_immediate;
}

void mrc_message_build_packet(const struct mrc_requester *requester, u32 number, u32 seq,
			      struct mrc_transmission *out);

#endif /* MRC_TRANSPORT_MESSAGE_H */
