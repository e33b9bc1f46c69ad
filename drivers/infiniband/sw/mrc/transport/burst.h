/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A burst is consecutive new packets on one EV, of one size but for a shorter last one.
 * The host sends it down its stack as one buffer. That departs from MRC, which takes a
 * fresh EV for each packet, so it is for peers that have said that they take bursts.
 *
 * A host that sends bursts calls mrc_burst_plan() before it asks for packets. It must
 * then take every transmission until @burst.left is 0, and pass in no reply meanwhile.
 */
#ifndef MRC_TRANSPORT_BURST_H
#define MRC_TRANSPORT_BURST_H

#include "requester.h"
#include "responder.h"

/* A window this large is kept moving by the SACKs that the responder's byte threshold triggers. */
#define MRC_LARGE_WINDOW	(3 * MRC_DEFAULT_SACK_THRESHOLD)

void mrc_burst_plan(struct mrc_requester *requester, enum mrc_bursts mode);

/* For the other parts of the requester. */
void mrc_burst_start(struct mrc_requester *requester, u16 ev, u16 size);
void mrc_burst_note_sack(struct mrc_requester *requester);
void mrc_burst_note_congestion(struct mrc_requester *requester);
bool mrc_burst_should_ask(struct mrc_requester *requester);
bool mrc_burst_is_host_limited(const struct mrc_requester *requester);

#endif /* MRC_TRANSPORT_BURST_H */
