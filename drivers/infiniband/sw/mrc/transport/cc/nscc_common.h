/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The state and the steps that published and self-tuning NSCC share. */
#ifndef MRC_TRANSPORT_CC_NSCC_COMMON_H
#define MRC_TRANSPORT_CC_NSCC_COMMON_H

#include <linux/build_bug.h>
#include <linux/limits.h>
#include <linux/minmax.h>

#include "congestion.h"
#include "nscc.h"

#define MRC_NSCC_NAME	"uet-1.0-nscc"

/* Comes first in the private state of both algorithms. */
struct mrc_nscc {
	struct mrc_nscc_params effective;	/* the settings, with every 0 filled in */
	u32 gain;		/* of the proportional increase: UET's alpha times the target */
	u32 base;		/* the minimum RTT; 0 until known */
	u32 saved_window;	/* from before the responder's penalty */
	u64 scaled_delay;	/* the average queueing delay << MRC_NSCC_SHIFT */
	u64 increase;		/* pending growth in bytes, multiplied by the window */
	u64 received;		/* bytes acknowledged since @increase was last applied */
	u64 fast_bytes;		/* consecutive bytes acknowledged with almost no delay */
	u64 adjusted_at;
	u64 decreased_at;

	/* Quick adapt. */
	u64 qa_end;		/* of the current period; 0 before the first */
	u64 achieved;		/* bytes acknowledged in this period */
	u64 ignored;		/* bytes acknowledged or lost since it last fired */
	u32 to_ignore;		/* bytes that were in flight then */
	bool qa_triggered;

	bool fast_mode;
	bool fabric_trims;	/* a trimmed packet has been seen */
};

static_assert(sizeof(struct mrc_nscc_params) <= MRC_CC_SETTINGS_SIZE, "settings do not fit");
static_assert(sizeof(struct mrc_nscc) <= MRC_CC_PRIV_SIZE, "state does not fit");

extern const struct mrc_cc_ops mrc_cc_nscc_published;

static inline struct mrc_nscc *mrc_nscc_state(const struct mrc_cc *cc)
{
	return mrc_cc_priv(cc);
}

static inline u64 mrc_nscc_delay(const struct mrc_nscc *nscc)
{
	return nscc->scaled_delay >> MRC_NSCC_SHIFT;
}

static inline u32 mrc_nscc_saturate(u64 value)
{
	return min_t(u64, value, U32_MAX);
}

static inline u32 mrc_nscc_scale(u64 bytes, u32 ratio)
{
	return mrc_nscc_saturate(bytes * ratio >> MRC_NSCC_SHIFT);
}

static inline void mrc_nscc_set_window(struct mrc_cc *cc, s64 window)
{
	cc->window = clamp_t(s64, window, cc->packet_size, mrc_nscc_state(cc)->effective.max_cwnd);
}

static inline void mrc_nscc_leave_fast_mode(struct mrc_nscc *nscc)
{
	nscc->fast_mode = false;
	nscc->fast_bytes = 0;
}

static inline void mrc_nscc_fair_increase(struct mrc_nscc *nscc, u32 bytes)
{
	nscc->increase += (u64)bytes * nscc->effective.fi;
}

static inline bool mrc_nscc_qa_period_over(const struct mrc_nscc *nscc, u64 now)
{
	return !nscc->effective.disable_qa && now >= nscc->qa_end;
}

static inline bool mrc_nscc_is_penalised(const struct mrc_cc *cc, const struct mrc_cc_sack *sack)
{
	return sack->penalty && !mrc_nscc_state(cc)->effective.disable_flow_control;
}

u32 mrc_nscc_link_window(const struct mrc_cc *cc, u32 rtt);
void mrc_nscc_apply_settings(struct mrc_cc *cc);

u64 mrc_nscc_ewma(u64 average, u64 sample, u32 weight);
void mrc_nscc_average_delay(struct mrc_nscc *nscc, u32 delay, u32 weight);
u32 mrc_nscc_count_acked(struct mrc_cc *cc, const struct mrc_cc_sack *sack);
void mrc_nscc_apply_penalty(struct mrc_cc *cc, const struct mrc_cc_sack *sack, u32 bytes);

bool mrc_nscc_qa_ignore_mark(struct mrc_nscc *nscc);
bool mrc_nscc_qa_end_period(struct mrc_cc *cc, u32 delay, u32 in_flight, u32 max_window,
			    u64 next_end);

void mrc_nscc_increase_below_target(struct mrc_cc *cc, u32 delay, u32 bytes, u32 fast_delay);
bool mrc_nscc_may_decrease(const struct mrc_nscc *nscc, u64 interval, u64 now);
void mrc_nscc_decrease(struct mrc_cc *cc, u32 bytes, u64 now);
void mrc_nscc_decrease_for_mark(struct mrc_cc *cc, u32 marked_share, u64 interval, u64 now);
bool mrc_nscc_adjust(struct mrc_cc *cc, u64 now);

#endif /* MRC_TRANSPORT_CC_NSCC_COMMON_H */
