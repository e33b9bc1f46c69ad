// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/build_bug.h>
#include <linux/math64.h>
#include <linux/time64.h>

#include "burst.h"

/* A window must span this many bursts, or paths of unequal rates could not be balanced. */
#define BURSTS_PER_WINDOW	16
/* However large the shared window is, a member's own must span this many bursts. */
#define LEAST_BURSTS_PER_WINDOW	4
/* On a congested network an even spread matters more than the CPUs' work, for some windows. */
#define WARY_BURSTS_PER_WINDOW	64
#define WARY_WINDOWS		4
/* As for TCP's segmentation offload, a burst holds no more than the flow sends in this time. */
#define BURST_NS		NSEC_PER_MSEC
/* On a long path it holds less, or the queue that it makes would pass for congestion. */
#define PACED_DIVISOR		16
/* The peak of the bytes in flight falls by this share with each SACK. */
#define FLIGHT_DECAY		8
/* Packets sent before each question to the peer. A connection with few has nothing to gain. */
#define ASK_SPACING		256

/* Each packet counts an IP and a UDP header, so this many bytes fit in one datagram. */
static_assert(MRC_CC_BURST_WINDOW / BURSTS_PER_WINDOW <= 0x10000, "a burst is too long");

/* Members that take turns each send little, so what counts is what they do together. */
static void mrc_burst_join_crowd(struct mrc_requester *requester, u32 *window, u32 *flight)
{
	struct mrc_burst *burst = &requester->burst;
	struct mrc_crowd crowd;

	if (!mrc_share_is_host_limited(requester, &crowd))
		return;
	/* In a small window, a long burst might wait for room that no reply is due to free. */
	if (*window >= MRC_LARGE_WINDOW)
		*window = clamp(crowd.window, *window,
				*window * (BURSTS_PER_WINDOW / LEAST_BURSTS_PER_WINDOW));
	*flight = max(*flight, crowd.in_flight);
	if (burst->may_ask && crowd.takes_bursts)
		burst->peer_takes = true;
	else if (burst->may_ask && burst->since_asking && !requester->probe_sent_at)
		burst->since_asking = ASK_SPACING;
}

/* Sets the length of the next bursts. A @mode of off suits a host that cannot send any now. */
void mrc_burst_plan(struct mrc_requester *requester, enum mrc_bursts mode)
{
	struct mrc_burst *burst = &requester->burst;
	/* The mean would count the CPUs' own backlog, and so deny bursts to a slow host. */
	u64 rtt = requester->rtt.least;
	u32 window = requester->cc.window, flight = burst->flight;
	unsigned int share;

	burst->left = 0;
	burst->budget = 0;
	burst->may_ask = requester->config.rc && !burst->peer_answered;
	mrc_burst_join_crowd(requester, &window, &flight);
	if (!rtt || !(mode == MRC_BURSTS_ALWAYS || (mode == MRC_BURSTS_AUTO && burst->peer_takes)))
		return;

	share = burst->wary_for ? WARY_BURSTS_PER_WINDOW : BURSTS_PER_WINDOW;
	if (requester->cc.pacing_rtt)
		rtt = (u64)PACED_DIVISOR * requester->cc.pacing_rtt;
	burst->budget = min_t(u64, div64_u64((u64)flight * BURST_NS, rtt),
			      min(window / share, MRC_CC_BURST_WINDOW / BURSTS_PER_WINDOW));
}

/* A packet of @size is about to be sent on @ev, outside any burst. */
void mrc_burst_start(struct mrc_requester *requester, u16 ev, u16 size)
{
	struct mrc_burst *burst = &requester->burst;
	u32 most = min_t(u32, requester->psn_window / BURSTS_PER_WINDOW, MRC_MAX_BURST);

	burst->ev = ev;
	burst->size = size;
	burst->left = burst->budget < 2U * size ? 1 : min(burst->budget / size, most);
	burst->wary_for -= min_t(u32, burst->wary_for, burst->left);
	burst->since_asking += burst->may_ask * burst->left;
}

/* One burst can draw several SACKs, and the last of them finds almost nothing in flight. */
void mrc_burst_note_sack(struct mrc_requester *requester)
{
	struct mrc_burst *burst = &requester->burst;

	burst->flight = max(burst->flight - burst->flight / FLIGHT_DECAY,
			    requester->board.in_flight);
}

/* A packet has been lost or marked. */
void mrc_burst_note_congestion(struct mrc_requester *requester)
{
	const struct mrc_cc *cc = &requester->cc;

	requester->burst.wary_for = WARY_WINDOWS * (cc->window / cc->packet_size);
}

/* Whether to send a probe now, just to ask. Any probe asks while the answer is unknown. */
bool mrc_burst_should_ask(struct mrc_requester *requester)
{
	struct mrc_burst *burst = &requester->burst;

	if (burst->since_asking < ASK_SPACING || !burst->may_ask ||
	    requester->sending == requester->posted)
		return false;
	burst->since_asking = 0;
	return true;
}

/* Whether data is waiting, and for a round trip nothing but the host's CPUs has held it back. */
bool mrc_burst_is_host_limited(const struct mrc_requester *requester)
{
	return requester->burst.budget && requester->sending != requester->posted &&
	       !mrc_seq_within(requester->burst.held_back_at, requester->board.cack - 1,
			       requester->board.newest);
}
