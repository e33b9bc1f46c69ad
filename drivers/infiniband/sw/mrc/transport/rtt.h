/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Round-trip times over all the paths of a connection, in ns. Paths differ, so
 * besides the mean and its deviation this tracks the recent maximum.
 */
#ifndef MRC_TRANSPORT_RTT_H
#define MRC_TRANSPORT_RTT_H

#include <linux/minmax.h>
#include <linux/types.h>

/* The wait until there is a sample. */
#define MRC_RTT_UNKNOWN		1000000
/* Upper bound of every wait, in case a stall or a replayed packet has inflated the estimates. */
#define MRC_RTT_MAX_WAIT	2000000000ULL
/*
 * The peak decays once an epoch. An epoch lasts MRC_RTT_EPOCH_TRIPS times the
 * peak, or times the mean once it has seen MRC_RTT_EPOCH_DELAYS delays.
 */
#define MRC_RTT_EPOCH_DELAYS	256
#define MRC_RTT_EPOCH_TRIPS	4
/* mrc_rtt_raise() caps a sample at this many times the mean, or at this many ns if that is more. */
#define MRC_RTT_MAX_RAISE	8
#define MRC_RTT_MIN_RAISE	1000

struct mrc_rtt {
	u64 mean;
	u64 deviation;
	u64 sampled_at;	/* when a Write or a probe last fed @mean */
	u64 least;		/* the minimum, including NACKs' round trips */
	u64 peak;
	u64 epoch_peak;
	u64 epoch_start;
	u32 epoch_delays;
};

/* Records that a packet was acknowledged @delay after it was sent. */
static inline void mrc_rtt_note_delay(struct mrc_rtt *rtt, u64 delay, u64 now)
{
	u64 trip = ++rtt->epoch_delays >= MRC_RTT_EPOCH_DELAYS ? rtt->mean : rtt->peak;

	rtt->epoch_peak = max(rtt->epoch_peak, delay);
	rtt->peak = max(rtt->peak, delay);
	if (now - rtt->epoch_start <= MRC_RTT_EPOCH_TRIPS * trip)
		return;

	rtt->peak -= (rtt->peak - rtt->epoch_peak) / 4;
	rtt->epoch_peak = 0;
	rtt->epoch_start = now;
	rtt->epoch_delays = 0;
}

static inline void mrc_rtt_note_least(struct mrc_rtt *rtt, u64 sample)
{
	if (!rtt->least || sample < rtt->least)
		rtt->least = sample;
}

static inline void mrc_rtt_sample(struct mrc_rtt *rtt, u64 sample, u64 now)
{
	rtt->sampled_at = now;
	mrc_rtt_note_least(rtt, sample);
	if (rtt->mean) {
		u64 error = max(sample, rtt->mean) - min(sample, rtt->mean);

		rtt->deviation = (3 * rtt->deviation + error) / 4;
		rtt->mean = (7 * rtt->mean + sample) / 8;
	} else {
		rtt->mean = sample;
		rtt->deviation = sample / 2;
	}
	mrc_rtt_note_delay(rtt, sample, now);
}

/* Uses @sample only to raise the mean, and caps it, since it may be one stalled reply. */
static inline void mrc_rtt_raise(struct mrc_rtt *rtt, u64 sample, u64 now)
{
	u64 most = max_t(u64, MRC_RTT_MAX_RAISE * rtt->mean, MRC_RTT_MIN_RAISE);

	if (sample > rtt->mean)
		mrc_rtt_sample(rtt, rtt->mean ? min(sample, most) : sample, now);
}

/* The wait before the first sample. NACKs may have shown that the default is too short. */
static inline u64 mrc_rtt_first_wait(const struct mrc_rtt *rtt)
{
	return clamp_t(u64, 2 * rtt->least, MRC_RTT_UNKNOWN, MRC_RTT_MAX_WAIT);
}

/* How long to wait for a reply before suspecting a loss. */
static inline u64 mrc_rtt_reply_wait(const struct mrc_rtt *rtt)
{
	if (!rtt->mean)
		return mrc_rtt_first_wait(rtt);
	return min(rtt->mean + max(rtt->mean, 4 * rtt->deviation), MRC_RTT_MAX_WAIT);
}

/* How old a packet must be before the arrival of a later one shows that it is lost. */
static inline u64 mrc_rtt_reorder_wait(const struct mrc_rtt *rtt)
{
	if (!rtt->mean)
		return mrc_rtt_first_wait(rtt);
	return min(max(rtt->peak + rtt->peak / 4, rtt->mean + 4 * rtt->deviation),
		   MRC_RTT_MAX_WAIT);
}

#endif /* MRC_TRANSPORT_RTT_H */
