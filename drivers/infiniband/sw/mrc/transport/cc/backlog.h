/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * How many packets self-tuning NSCC keeps standing in queues that neither mark nor drop.
 *
 * Each costs the neighbours latency, and is a whole flow to a fair-queueing router. But
 * a flow needs many to keep several paths busy, or to hold its own against TCP in a
 * drop-tail queue. So the allowance is halved only while every packet meets a queue and
 * the halving costs little rate, and is doubled when either stops being so.
 */
#ifndef MRC_TRANSPORT_CC_BACKLOG_H
#define MRC_TRANSPORT_CC_BACKLOG_H

#include <linux/types.h>

#define MRC_BACKLOG_MOST	64

struct mrc_backlog {
	/* The rate is measured over an epoch, which starts once a change has had time to show. */
	u64 epoch_start;
	u32 epoch_bytes;
	u32 epoch_least_rtt;

	/* Rates are in bytes/ms. */
	u32 last_rate;
	u32 usual_rate;		/* of the best recent epoch */
	u32 usual_rtt;		/* and its RTT */

	u8 packets;		/* the allowance */
	u8 hold;		/* epochs until the next experiment */
	bool halved;		/* this epoch tries half of the last one's allowance */
	bool doubled;		/* the allowance was doubled; no halving has been harmless yet */
};

struct mrc_backlog_sample {
	u64 now;
	u32 bytes;		/* newly acknowledged */
	u32 rtt;
	u32 mean_rtt;
	u32 base_rtt;
	u32 packet_size;
	bool allowance_used;	/* most of it, at least */
};

void mrc_backlog_init(struct mrc_backlog *backlog, u64 now);
void mrc_backlog_start_epoch(struct mrc_backlog *backlog, u64 time);
void mrc_backlog_congested(struct mrc_backlog *backlog);
bool mrc_backlog_update(struct mrc_backlog *backlog, const struct mrc_backlog_sample *sample);

#endif /* MRC_TRANSPORT_CC_BACKLOG_H */
