/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Endpoints with UD QPs. A datagram with the id N is sent from slot N of the source,
 * and is expected in slot N of the target.
 */
#ifndef DATAGRAM_H
#define DATAGRAM_H

#include "traffic.h"

#define GRH_SIZE 40
#define DATAGRAM_SLOT 4200UL

/* Opens the sender and the receiver, in RTS and with QKEY. */
void open_datagram_pair(void);
struct ibv_ah *peer_ah(const struct endpoint *endpoint);

/* A signalled Send to the peer's QP. */
void make_datagram(struct request *request, const struct endpoint *from, struct ibv_ah *ah,
		   uint64_t id, uint32_t length);
void post_datagram(struct endpoint *from, struct ibv_ah *ah, uint64_t id, uint32_t length);
/* Posts a receive for a whole slot. */
void post_slot(struct endpoint *endpoint, uint64_t id);
/* Adds the peer's bytes to the model, and the GRH as it came. @flags is 0 or IBV_WC_WITH_IMM. */
struct ibv_wc expect_datagram(struct endpoint *endpoint, uint64_t id, uint32_t length,
			      unsigned int flags);
/* It uses slot 0. */
void assert_datagram_arrives(struct endpoint *from, struct ibv_ah *ah);

#endif /* DATAGRAM_H */
