/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Waiting for a receiver that is not ready, for the other parts of the requester. */
#ifndef MRC_TRANSPORT_RNR_H
#define MRC_TRANSPORT_RNR_H

#include "requester.h"

void mrc_rnr_start_wait(struct mrc_requester *requester, const struct mrc_packet *nak, u64 now);
void mrc_rnr_end_wait(struct mrc_requester *requester);

#endif /* MRC_TRANSPORT_RNR_H */
