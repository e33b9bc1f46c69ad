// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * An RC responder that has no receive for the packet after cack sends an RNR NAK
 * ("receiver not ready"), and goes on holding the packets behind it. The requester
 * sends nothing and runs no other timer for as long as the NAK asks. Then it sends
 * that one packet again, and the rest follow once cack has moved.
 */
#include "rnr.h"

#define RNR_UNIT_NS	10000ULL

/* InfiniBand's scale: 1, 2, 3, 4, 6, 8, 12 units and so on, with 0 as the longest. */
static u64 mrc_rnr_timer_ns(u8 timer)
{
	unsigned int code = timer ?: MRC_MAX_RNR_TIMER + 1;
	u64 wait = RNR_UNIT_NS << (code / 2);

	return code > 1 && code % 2 ? wait + wait / 2 : wait;
}

/* The NAK must be for the packet after cack, and all before it must be acknowledged. */
void mrc_rnr_start_wait(struct mrc_requester *requester, const struct mrc_packet *nak, u64 now)
{
	struct mrc_scoreboard *board = &requester->board;
	/* Probes and other duplicates draw NAKs too, which may be older than the last retry. */
	bool is_attempt = !requester->rnr_retries || nak->resend;
	u8 limit = requester->config.retry.rnr;
	u32 seq = board->cack + 1;

	if (requester->rnr_until)
		return;
	/* An earlier Read must get its response, and not this message's error. */
	if (mrc_requester_completed(requester) != requester->done)
		is_attempt = false;
	if (is_attempt && limit != MRC_RNR_RETRY_FOREVER && requester->rnr_retries++ >= limit) {
		requester->error = MRC_QP_CAUSE_RNR_RETRIES_EXCEEDED;
		requester->failed_message = requester->done;
		return;
	}

	/* The packet has left the network, so neither its path nor the window is to blame. */
	if (mrc_scoreboard_slot(board, seq)->state < MRC_SLOT_LOST)
		mrc_scoreboard_move(board, seq, MRC_SLOT_LOST);
	requester->peer_full = true;
	requester->rnr_until = now + mrc_rnr_timer_ns(nak->ack.syndrome & MRC_MAX_RNR_TIMER);
}

/* Sends the packet again even if it was SACKed: a held one needs a duplicate to be retried. */
void mrc_rnr_end_wait(struct mrc_requester *requester)
{
	requester->rnr_until = 0;
	requester->duplicate_wanted = true;
	/*
	 * A packet that was overtaken just before the wait may be held, with no SACK
	 * since to say so. Infer no loss until the retry has drawn one.
	 */
	requester->delivered_sent_at = 0;
}
