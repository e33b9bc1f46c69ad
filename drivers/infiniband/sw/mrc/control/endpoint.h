/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Endpoint operations: EV probes and port status, which need no QP. */
#ifndef MRC_CONTROL_ENDPOINT_H
#define MRC_CONTROL_ENDPOINT_H

#include "control.h"
#include "net/peer.h"
#include "net/receive.h"

/* The id of requests whose response nobody waits for. */
#define MRC_UNAWAITED_REQUEST	0

bool mrc_endpoint_rate_allows(atomic64_t *spent, unsigned int packets);
void mrc_endpoint_transmit(struct mrc_nic *nic, const struct mrc_peer *peer,
			   enum mrc_format_mode mode, const struct mrc_wire_ev *ev,
			   const struct mrc_packet *packet, enum mrc_padding padding);
void mrc_endpoint_receive(struct mrc_control *control, struct mrc_incoming *in);

#endif /* MRC_CONTROL_ENDPOINT_H */
