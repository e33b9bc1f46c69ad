/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What makes a request acceptable, for the other parts of the responder. */
#ifndef MRC_TRANSPORT_REQUEST_H
#define MRC_TRANSPORT_REQUEST_H

#include "responder.h"

bool mrc_request_fills_packet(const struct mrc_packet *request,
			      const struct mrc_responder_config *config);
bool mrc_request_is_valid(const struct mrc_packet *request,
			  const struct mrc_responder_config *config);
bool mrc_request_begin(struct mrc_responder *responder, const struct mrc_packet *request);

#endif /* MRC_TRANSPORT_REQUEST_H */
