// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/limits.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "backlog.h"

#define FEWEST_PACKETS	4
/* A queue that gets as short as this may run dry, and waste its path. */
#define SHORT_QUEUE_NS	(2 * NSEC_PER_MSEC)
#define SETTLE_RTTS	3
/* An epoch lasts for all three of these. */
#define EPOCH_RTTS	4
#define EPOCH_PACKETS	64
#define EPOCH_NS	(20 * NSEC_PER_MSEC)
#define HOLD_EPOCHS	32

void mrc_backlog_start_epoch(struct mrc_backlog *backlog, u64 time)
{
	backlog->epoch_start = time;
	backlog->epoch_bytes = 0;
	backlog->epoch_least_rtt = U32_MAX;
}

void mrc_backlog_init(struct mrc_backlog *backlog, u64 now)
{
	*backlog = (struct mrc_backlog){ .packets = MRC_BACKLOG_MOST, .hold = 1 };
	mrc_backlog_start_epoch(backlog, now);
}

/* A queue has marked or overflowed, so others are filling it, and it sets its own limit. */
void mrc_backlog_congested(struct mrc_backlog *backlog)
{
	backlog->packets = MRC_BACKLOG_MOST;
	backlog->halved = false;
	backlog->hold = 2;
}

static void mrc_backlog_double(struct mrc_backlog *backlog)
{
	backlog->packets = min(2 * backlog->packets, MRC_BACKLOG_MOST);
}

/* Each experiment starts with a doubling, so that it can move the allowance either way. */
static void mrc_backlog_experiment(struct mrc_backlog *backlog, u32 rate,
				   const struct mrc_backlog_sample *sample)
{
	/* One TCP flow behind a fair-queueing router gains a little less than this share. */
	u32 harmless = backlog->last_rate / max(backlog->packets / 2, 6);
	bool fell = backlog->halved && rate < backlog->last_rate - harmless;
	u32 least_delay = backlog->epoch_least_rtt - sample->base_rtt;

	if (!backlog->hold)
		backlog->doubled &= fell || !backlog->halved;
	backlog->halved = false;

	if (fell || least_delay < SHORT_QUEUE_NS) {
		backlog->hold = backlog->packets == MRC_BACKLOG_MOST ? 1 : HOLD_EPOCHS;
		mrc_backlog_double(backlog);
		if (fell && backlog->doubled && backlog->packets < MRC_BACKLOG_MOST)
			backlog->hold = 1;
	} else if (backlog->hold) {
		if (--backlog->hold)
			return;
		mrc_backlog_double(backlog);
		backlog->doubled = true;
	} else if (!sample->allowance_used) {
		return;
	} else if (backlog->packets > FEWEST_PACKETS && least_delay >= 2 * SHORT_QUEUE_NS) {
		backlog->packets /= 2;
		backlog->halved = true;
	} else {
		backlog->hold = backlog->packets == MRC_BACKLOG_MOST ? 1 : HOLD_EPOCHS;
	}
}

static bool mrc_backlog_end_epoch(struct mrc_backlog *backlog, u32 rate,
				  const struct mrc_backlog_sample *sample)
{
	bool collapsed = !backlog->halved && rate < backlog->usual_rate - backlog->usual_rate / 3;

	if (collapsed && backlog->epoch_least_rtt - backlog->epoch_least_rtt / 4 >
			 backlog->usual_rtt) {
		mrc_backlog_congested(backlog);
		backlog->usual_rate = 0;
		return true;
	}

	mrc_backlog_experiment(backlog, rate, sample);
	backlog->last_rate = rate;
	backlog->usual_rate -= backlog->usual_rate / 16;
	if (rate >= backlog->usual_rate) {
		backlog->usual_rate = rate;
		backlog->usual_rtt = sample->mean_rtt;
	}
	return false;
}

/* Returns true if the RTT has risen and the rate has fallen, as when the route is longer. */
bool mrc_backlog_update(struct mrc_backlog *backlog, const struct mrc_backlog_sample *sample)
{
	u64 elapsed = sample->now - backlog->epoch_start, rate, settling;
	u8 before = backlog->packets;
	bool slowed;

	if (sample->now <= backlog->epoch_start)
		return false;
	backlog->epoch_bytes += min(sample->bytes, U32_MAX - backlog->epoch_bytes);
	backlog->epoch_least_rtt = min(backlog->epoch_least_rtt, sample->rtt);
	if (elapsed < max_t(u64, EPOCH_NS, (u64)EPOCH_RTTS * sample->mean_rtt) ||
	    backlog->epoch_bytes < EPOCH_PACKETS * sample->packet_size)
		return false;

	rate = div64_u64((u64)backlog->epoch_bytes * NSEC_PER_MSEC, elapsed);
	slowed = mrc_backlog_end_epoch(backlog, rate, sample);
	settling = backlog->packets != before ? (u64)SETTLE_RTTS * sample->mean_rtt : 0;
	mrc_backlog_start_epoch(backlog, sample->now + settling);
	return slowed;
}
