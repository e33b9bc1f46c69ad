/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Reads and atomics, which MRC lacks. Their responses are a second stream in each
 * direction, with its own PSNs, SACKs, resends and congestion control:
 *
 *         initiator                         target
 *         requester ----- requests -----> responder
 *             ^                               | posts a response
 *             | answers a request             v
 *   response receiver <--- responses --- response sender
 *
 * The response sender is one more requester, and the response receiver one more
 * responder. The host drives them like the first two, gives them the packets that
 * have @response_stream set, and makes their settings with the functions below.
 */
#ifndef MRC_TRANSPORT_RD_ATOMIC_H
#define MRC_TRANSPORT_RD_ATOMIC_H

#include "responder.h"

#define MRC_MAX_RD_ATOMIC	128

void mrc_response_sender_configure(struct mrc_requester_config *config,
				   struct mrc_message *messages, u32 max_dest_rd_atomic);
void mrc_response_receiver_configure(struct mrc_responder_config *config,
				     struct mrc_requester *initiator);
void mrc_response_make_void(struct mrc_packet *response);
enum mrc_qp_cause mrc_response_sender_failure(const struct mrc_requester *sender);

/* For the other parts of the responder. */
enum mrc_qp_cause mrc_rd_atomic_execute(struct mrc_responder *responder,
					const struct mrc_packet *request);
bool mrc_rd_atomic_expects_response(struct mrc_responder *receiver);
enum mrc_qp_cause mrc_rd_atomic_match_response(struct mrc_responder *receiver,
					       const struct mrc_packet *response);
void mrc_rd_atomic_answered(struct mrc_responder *receiver);

#endif /* MRC_TRANSPORT_RD_ATOMIC_H */
