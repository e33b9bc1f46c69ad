// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * NSCC, the sender-based congestion control of UET 1.0. Each SACK gives a
 * queueing delay and says whether the packet that triggered it was ECN-marked:
 *
 *		below the target delay		at or above it
 *   unmarked	fast or proportional increase	fair increase
 *   marked	nothing: one path is busy	decrease
 *
 * Under heavy congestion, quick adapt sets the window to the bytes that were
 * acknowledged in the last period.
 *
 * nscc_published.c and nscc_auto.c are each built from the steps in this file.
 */
#include <linux/math64.h>
#include <linux/time64.h>

#include "nscc_common.h"

#define DEFAULT_GAMMA		(MRC_NSCC_ONE * 4 / 5)
#define DEFAULT_MD_JUMP		(MRC_NSCC_ONE / 2)
#define DEFAULT_ADJUST_PACKETS	8
#define DEFAULT_QA_GATE		3
#define MAX_QA_GATE		31

/* 1.5 times the link's bandwidth-delay product at @rtt; U32_MAX if its rate is unknown. */
u32 mrc_nscc_link_window(const struct mrc_cc *cc, u32 rtt)
{
	u64 bytes_per_ms = mrc_nscc_saturate(div_u64(cc->config.link_rate, 8 * MSEC_PER_SEC));

	if (!bytes_per_ms)
		return U32_MAX;
	return mrc_nscc_saturate(div_u64(bytes_per_ms * rtt, NSEC_PER_MSEC) * 3 / 2);
}

static u32 mrc_nscc_choose(u32 given, u32 fallback, u32 low, u32 high)
{
	return clamp(given ?: fallback, low, high);
}

/*
 * Completes the effective parameters once the algorithm has stored its choices
 * there. The controller's settings override those choices, except for max_cwnd,
 * which the algorithm derives from the setting itself. The bounds keep the
 * arithmetic from overflowing.
 */
void mrc_nscc_apply_settings(struct mrc_cc *cc)
{
	struct mrc_nscc_params *used = &mrc_nscc_state(cc)->effective;
	const struct mrc_nscc_params *given = mrc_cc_settings(cc);

	used->base_rtt = given->base_rtt ?: mrc_nscc_state(cc)->base;
	used->target_delay = mrc_nscc_choose(given->target_delay, used->target_delay, 1, U32_MAX);
	used->max_cwnd = clamp(used->max_cwnd, cc->packet_size, cc->window_limit);
	used->fi = mrc_nscc_choose(given->fi, used->fi, 0, cc->window_limit);
	used->eta = mrc_nscc_choose(given->eta, used->eta, 1, cc->window_limit);
	used->fi_scale = mrc_nscc_choose(given->fi_scale, used->fi_scale, 0, MRC_NSCC_ONE);
	used->gamma = mrc_nscc_choose(given->gamma, DEFAULT_GAMMA, 0, MRC_NSCC_ONE);
	used->max_md_jump = mrc_nscc_choose(given->max_md_jump, DEFAULT_MD_JUMP, 0, MRC_NSCC_ONE);
	used->adjust_bytes_threshold = given->adjust_bytes_threshold ?:
				       DEFAULT_ADJUST_PACKETS * cc->packet_size;
	used->adjust_period_threshold = given->adjust_period_threshold ?:
					used->adjust_period_threshold;
	used->qa_threshold = given->qa_threshold ?: used->qa_threshold;
	used->qa_gate = mrc_nscc_choose(given->qa_gate, DEFAULT_QA_GATE, 0, MAX_QA_GATE);
	used->disable_qa = given->disable_qa;
	used->disable_flow_control = given->disable_flow_control;
}

/* Moves @average towards @sample by the ratio @weight. */
u64 mrc_nscc_ewma(u64 average, u64 sample, u32 weight)
{
	s64 step = div_s64(((s64)sample - (s64)average) * (weight >> 4), MRC_NSCC_ONE >> 4);

	return average + step;
}

void mrc_nscc_average_delay(struct mrc_nscc *nscc, u32 delay, u32 weight)
{
	nscc->scaled_delay = mrc_nscc_ewma(nscc->scaled_delay, (u64)delay << MRC_NSCC_SHIFT,
					   weight);
}

/* Returns the bytes that @sack acknowledges, at most a PSN window whatever the peer claims. */
u32 mrc_nscc_count_acked(struct mrc_cc *cc, const struct mrc_cc_sack *sack)
{
	u32 bytes = min(sack->received, cc->window_limit);
	struct mrc_nscc *nscc = mrc_nscc_state(cc);

	nscc->received += bytes;
	nscc->achieved += bytes;
	nscc->ignored += bytes;
	return bytes;
}

/* Responder flow control. Callers must not increase the window for a SACK with a penalty. */
void mrc_nscc_apply_penalty(struct mrc_cc *cc, const struct mrc_cc_sack *sack, u32 bytes)
{
	struct mrc_nscc *nscc = mrc_nscc_state(cc);

	if (mrc_nscc_is_penalised(cc, sack)) {
		nscc->saved_window = nscc->saved_window ?: cc->window;
		mrc_nscc_set_window(cc, (s64)min(cc->window, sack->in_flight) -
					(s64)((u64)sack->penalty * bytes / 128));
	} else if (sack->restore && nscc->saved_window) {
		mrc_nscc_set_window(cc, nscc->saved_window);
		nscc->saved_window = 0;
	}
}

static void mrc_nscc_clear_increase(struct mrc_nscc *nscc)
{
	nscc->increase = 0;
	nscc->received = 0;
}

/*
 * Marks and trims of the bytes that were in flight when quick adapt fired are due
 * to the old window. Returns true if this is one, and drops any pending increase.
 */
bool mrc_nscc_qa_ignore_mark(struct mrc_nscc *nscc)
{
	if (nscc->effective.disable_qa || nscc->ignored >= nscc->to_ignore)
		return false;
	mrc_nscc_clear_increase(nscc);
	return true;
}

/*
 * Ends a quick adapt period and starts one that lasts until @next_end. Quick adapt
 * fires if there was a trim or @delay is very long, and little was acknowledged:
 * that amount, up to @max_window, becomes the window. Returns whether it fired.
 */
bool mrc_nscc_qa_end_period(struct mrc_cc *cc, u32 delay, u32 in_flight, u32 max_window,
			    u64 next_end)
{
	struct mrc_nscc *nscc = mrc_nscc_state(cc);
	const struct mrc_nscc_params *params = &nscc->effective;
	bool fires = nscc->qa_end && (nscc->qa_triggered || delay > params->qa_threshold) &&
		     nscc->achieved < params->max_cwnd >> params->qa_gate;

	if (fires) {
		mrc_nscc_set_window(cc, min_t(u64, nscc->achieved, max_window));
		mrc_nscc_clear_increase(nscc);
		nscc->to_ignore = in_flight;
		nscc->ignored = 0;
		nscc->qa_triggered = false;
	}
	nscc->achieved = 0;
	nscc->qa_end = next_end;
	return fires;
}

/* Fast increase after a whole window with delays up to @fast_delay; otherwise proportional. */
void mrc_nscc_increase_below_target(struct mrc_cc *cc, u32 delay, u32 bytes, u32 fast_delay)
{
	struct mrc_nscc *nscc = mrc_nscc_state(cc);
	u32 target = nscc->effective.target_delay;

	if (delay <= fast_delay) {
		nscc->fast_bytes += bytes;
		nscc->fast_mode |= nscc->fast_bytes > cc->window;
	} else {
		mrc_nscc_leave_fast_mode(nscc);
	}

	if (nscc->fast_mode)
		mrc_nscc_set_window(cc, cc->window +
					((u64)bytes * nscc->effective.fi_scale >> MRC_NSCC_SHIFT));
	else
		nscc->increase += bytes * div_u64((u64)nscc->gain * (target - delay), target);
}

/* @interval is how long the previous decrease takes to show in the delay. */
bool mrc_nscc_may_decrease(const struct mrc_nscc *nscc, u64 interval, u64 now)
{
	return mrc_nscc_delay(nscc) > nscc->effective.target_delay &&
	       now - nscc->decreased_at > interval;
}

/* Takes @bytes off the window, but leaves at least the ratio max_md_jump of it. */
void mrc_nscc_decrease(struct mrc_cc *cc, u32 bytes, u64 now)
{
	struct mrc_nscc *nscc = mrc_nscc_state(cc);
	u32 min_window = (u64)cc->window * nscc->effective.max_md_jump >> MRC_NSCC_SHIFT;

	mrc_nscc_set_window(cc, max_t(s64, (s64)cc->window - bytes, min_window));
	nscc->decreased_at = now;
}

/* Multiplicative decrease, scaled by the square of @marked_share, at most once an @interval. */
void mrc_nscc_decrease_for_mark(struct mrc_cc *cc, u32 marked_share, u64 interval, u64 now)
{
	struct mrc_nscc *nscc = mrc_nscc_state(cc);
	u32 delay = mrc_nscc_delay(nscc);
	u64 ratio;

	mrc_nscc_leave_fast_mode(nscc);
	if (!mrc_nscc_may_decrease(nscc, interval, now))
		return;

	ratio = div_u64((u64)nscc->effective.gamma * (delay - nscc->effective.target_delay), delay);
	ratio = ratio * marked_share * marked_share >> 2 * MRC_NSCC_SHIFT;
	mrc_nscc_decrease(cc, (cc->window * ratio + MRC_NSCC_ONE - 1) >> MRC_NSCC_SHIFT, now);
}

/* Applies the pending increase after enough bytes or time. Returns whether a period ended. */
bool mrc_nscc_adjust(struct mrc_cc *cc, u64 now)
{
	struct mrc_nscc *nscc = mrc_nscc_state(cc);
	const struct mrc_nscc_params *params = &nscc->effective;
	bool period_ended = now - nscc->adjusted_at >= params->adjust_period_threshold;

	if (!period_ended && nscc->received <= params->adjust_bytes_threshold)
		return false;

	mrc_nscc_set_window(cc, cc->window + div_u64(nscc->increase, cc->window) +
				(period_ended ? params->eta : 0));
	mrc_nscc_clear_increase(nscc);
	if (period_ended)
		nscc->adjusted_at = now;
	return period_ended;
}
