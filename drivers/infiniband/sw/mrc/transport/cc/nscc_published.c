// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * NSCC as UET 1.0 publishes it, for a fabric that marks or trims and whose base
 * RTT the controller gives. nscc_common.c has the outline of the algorithm, and
 * Documentation/congestion.md the few departures from UET.
 */
#include <linux/math64.h>

#include "nscc_common.h"

/* UET's gains are for 100 Gb/s and this RTT and window, and scale from there. */
#define REFERENCE_RTT		12000
#define REFERENCE_WINDOW	225000
/* The weight of each sample in the average delay. */
#define DELAY_WEIGHT		(MRC_NSCC_ONE / 80)

static void mrc_nscc_published_tune(struct mrc_cc *cc)
{
	const struct mrc_nscc_params *given = mrc_cc_settings(cc);
	struct mrc_nscc *nscc = mrc_nscc_state(cc);
	struct mrc_nscc_params *chosen = &nscc->effective;
	u32 rtt = given->base_rtt;
	u32 target = given->target_delay ?: nscc->fabric_trims ? rtt - rtt / 4 : rtt;
	u64 window = min(given->max_cwnd ?: mrc_nscc_link_window(cc, rtt), cc->window_limit);
	u32 a = div_u64(window << MRC_NSCC_SHIFT, REFERENCE_WINDOW);
	u32 gain = 4 * cc->packet_size * min_t(u32, target, REFERENCE_RTT) / REFERENCE_RTT;

	chosen->target_delay = target;
	/* A lower measured RTT lowers max_cwnd, but only to a quarter: it may be an outlier. */
	chosen->max_cwnd = max(div_u64(window * nscc->base, rtt), window / 4);
	chosen->fi = mrc_nscc_scale(5 * cc->packet_size, a);
	chosen->eta = mrc_nscc_scale(cc->packet_size * 15 / 100, a);
	chosen->fi_scale = a / 4;
	chosen->adjust_period_threshold = rtt;
	chosen->qa_threshold = nscc->fabric_trims ? U32_MAX : mrc_nscc_saturate(4ULL * target);
	nscc->gain = mrc_nscc_scale(gain, a);
	mrc_nscc_apply_settings(cc);
}

static void mrc_nscc_published_init(struct mrc_cc *cc, u64 now)
{
	const struct mrc_nscc_params *given = mrc_cc_settings(cc);
	struct mrc_nscc *nscc = mrc_nscc_state(cc);

	*nscc = (struct mrc_nscc){
		.base = given->base_rtt,
		.adjusted_at = now,
		.decreased_at = now,
	};
	mrc_nscc_published_tune(cc);
	mrc_nscc_set_window(cc, nscc->effective.max_cwnd / cc->config.concurrent_flows);
}

/* Updates the base RTT, and returns the queueing delay in @sample. */
static u32 mrc_nscc_published_sample_rtt(struct mrc_cc *cc, u64 sample)
{
	struct mrc_nscc *nscc = mrc_nscc_state(cc);
	u32 rtt = mrc_nscc_saturate(sample);

	if (rtt < nscc->base) {
		nscc->base = rtt;
		mrc_nscc_published_tune(cc);
		mrc_nscc_set_window(cc, cc->window);
	}
	return rtt - nscc->base;
}

/* Returns true if the caller must not change the window further for this SACK or trim. */
static bool mrc_nscc_published_quick_adapt(struct mrc_cc *cc, bool marked, u32 delay,
					   u32 in_flight, u64 now)
{
	struct mrc_nscc *nscc = mrc_nscc_state(cc);

	if (marked && mrc_nscc_qa_ignore_mark(nscc))
		return true;
	return mrc_nscc_qa_period_over(nscc, now) &&
	       mrc_nscc_qa_end_period(cc, delay, in_flight, nscc->effective.max_cwnd,
				      now + nscc->base + nscc->effective.target_delay);
}

static void mrc_nscc_published_on_sack(struct mrc_cc *cc, const struct mrc_cc_sack *sack)
{
	struct mrc_nscc *nscc = mrc_nscc_state(cc);
	u32 bytes = mrc_nscc_count_acked(cc, sack);
	u32 delay, target;

	mrc_nscc_apply_penalty(cc, sack, bytes);
	if (!sack->rtt)
		return;

	delay = mrc_nscc_published_sample_rtt(cc, sack->rtt);
	target = nscc->effective.target_delay;
	/* A long delay that no mark confirms counts as a quarter of the base RTT. */
	mrc_nscc_average_delay(nscc, !sack->marked && delay > target ? nscc->base / 4 : delay,
			       DELAY_WEIGHT);
	if (mrc_nscc_published_quick_adapt(cc, sack->marked, delay, sack->in_flight, sack->now))
		return;

	if (delay < target) {
		if (!sack->marked && !mrc_nscc_is_penalised(cc, sack))
			mrc_nscc_increase_below_target(cc, delay, bytes, target / 8);
	} else if (sack->marked) {
		mrc_nscc_decrease_for_mark(cc, MRC_NSCC_ONE, nscc->base, sack->now);
	} else if (!mrc_nscc_is_penalised(cc, sack)) {
		mrc_nscc_fair_increase(nscc, bytes);
	}
	mrc_nscc_adjust(cc, sack->now);
}

/* Returns true if quick adapt has handled the trim. */
static bool mrc_nscc_published_on_trim(struct mrc_cc *cc, const struct mrc_cc_loss *loss)
{
	struct mrc_nscc *nscc = mrc_nscc_state(cc);

	if (!nscc->fabric_trims) {
		nscc->fabric_trims = true;
		mrc_nscc_published_tune(cc);
	}
	/* The trimmed packet bypassed a full queue, so assume a delay of one base RTT. */
	mrc_nscc_average_delay(nscc, nscc->effective.base_rtt, DELAY_WEIGHT);
	nscc->qa_triggered = true;
	return mrc_nscc_published_quick_adapt(cc, true, 0, loss->in_flight, loss->now);
}

static void mrc_nscc_published_on_loss(struct mrc_cc *cc, const struct mrc_cc_loss *loss)
{
	if (loss->rtt)
		mrc_nscc_published_sample_rtt(cc, loss->rtt);
	if (loss->cause == MRC_LOSS_REFUSED)
		return;

	mrc_nscc_state(cc)->ignored += loss->size;
	if (loss->cause == MRC_LOSS_TRIMMED && mrc_nscc_published_on_trim(cc, loss))
		return;
	mrc_nscc_set_window(cc, (s64)cc->window - loss->size);
}

const struct mrc_cc_ops mrc_cc_nscc_published = {
	.name = MRC_NSCC_NAME,
	.init = mrc_nscc_published_init,
	.on_sack = mrc_nscc_published_on_sack,
	.on_loss = mrc_nscc_published_on_loss,
};
