// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * NSCC, the sender-based congestion control of UET 1.0. Each SACK gives a
 * queueing delay and says whether its trigger was ECN-marked:
 *
 *		below the target delay		at or above it
 *   unmarked	fast or proportional increase	fair increase
 *   marked	nothing: one path is busy	decrease
 *
 * Under heavy congestion, quick adapt sets the window to what got through.
 *
 * Given a base RTT, this is the published algorithm. Without one it tunes
 * itself, and also copes with fabrics that neither mark nor trim.
 * Documentation/congestion.md gives the reason for each difference.
 */
#include <linux/limits.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "congestion.h"

#define AVERAGE_SAMPLES		80
/* Delay alone trims the window only once so many of its packets stand in queues. */
#define BACKLOG_PACKETS		64
/* A base RTT that no sample has come near for this long is measured again. */
#define BASE_TRUST_NS		(10ULL * NSEC_PER_SEC)
#define BASE_TRUST_RTTS		256
#define WARY_PERIODS		16
#define DRAIN_PACKETS		4
#define DRAIN_RTTS		3

static bool tunes_itself(const struct mrc_cc *cc)
{
	return !cc->config.nscc.base_rtt;
}

static void set_window(struct mrc_cc *cc, s64 window)
{
	cc->window = clamp_t(s64, window, cc->packet_size, cc->nscc.in_force.max_cwnd);
}

static u64 loaded_rtt(const struct mrc_nscc *nscc)
{
	return nscc->base + mrc_nscc_delay(nscc);
}

/* How long a change of the window takes to show. */
static u64 reaction_time(const struct mrc_cc *cc)
{
	return tunes_itself(cc) ? loaded_rtt(&cc->nscc) : cc->nscc.base;
}

static void nscc_init(struct mrc_cc *cc, u64 now)
{
	cc->nscc = (struct mrc_nscc){
		.base = cc->config.nscc.base_rtt,
		.adjusted_at = now,
		.decreased_at = now,
		.base_trusted_at = now,
	};
	cc->window = MRC_NSCC_START_PACKETS * cc->packet_size;
	mrc_nscc_tune(cc);
	set_window(cc, (tunes_itself(cc) ? cc->window : cc->nscc.in_force.max_cwnd) /
		       cc->config.sharers);
}

/* Returns the queueing delay in @sample. */
static u32 note_rtt(struct mrc_cc *cc, u64 sample)
{
	struct mrc_nscc *nscc = &cc->nscc;
	u32 rtt = min_t(u64, sample, U32_MAX);

	if (!nscc->base || rtt < nscc->base) {
		nscc->base = rtt;
		mrc_nscc_tune(cc);
		set_window(cc, cc->window);
	}
	return rtt - nscc->base;
}

static u64 blend(u64 average, u64 sample, u32 weight)
{
	s64 step = div_s64(((s64)sample - (s64)average) * (weight >> 4), MRC_NSCC_ONE >> 4);

	return average + step;
}

/* Takes news of @bytes that met @delay. */
static void average_in(struct mrc_cc *cc, u32 delay, bool marked, u32 bytes)
{
	struct mrc_nscc *nscc = &cc->nscc;
	u32 weight = MRC_NSCC_ONE / AVERAGE_SAMPLES;

	if (tunes_itself(cc)) {
		weight = div_u64((u64)min(bytes, cc->window / 2) << MRC_NSCC_SHIFT, cc->window);
		nscc->marked_share = blend(nscc->marked_share, marked ? MRC_NSCC_ONE : 0, weight);
	} else if (!marked && delay > nscc->in_force.target_delay) {
		delay = nscc->base / 4;
	}
	nscc->scaled_delay = blend(nscc->scaled_delay, (u64)delay << MRC_NSCC_SHIFT, weight);
}

/* Returns whether the responder holds the window down. */
static bool apply_penalty(struct mrc_cc *cc, const struct mrc_cc_sack *sack, u32 bytes)
{
	struct mrc_nscc *nscc = &cc->nscc;

	if (sack->penalty) {
		nscc->saved_window = nscc->saved_window ?: cc->window;
		set_window(cc, (s64)min(cc->window, sack->in_flight) -
			       (s64)((u64)sack->penalty * bytes / 128));
	} else if (sack->restore && nscc->saved_window) {
		set_window(cc, nscc->saved_window);
		nscc->saved_window = 0;
	}
	return sack->penalty;
}

static bool end_qa_period(struct mrc_cc *cc, u32 delay, u32 in_flight, u64 now)
{
	struct mrc_nscc *nscc = &cc->nscc;
	const struct mrc_nscc_params *params = &nscc->in_force;
	bool fires = nscc->qa_end && (nscc->qa_triggered || delay > params->qa_threshold) &&
		     nscc->achieved < params->max_cwnd >> params->qa_gate;

	if (fires) {
		set_window(cc, tunes_itself(cc) ? min_t(u64, nscc->achieved, cc->window) :
						  nscc->achieved);
		nscc->to_ignore = in_flight;
		nscc->ignored = 0;
	}
	if (fires || tunes_itself(cc))
		nscc->qa_triggered = false;
	nscc->achieved = 0;
	nscc->qa_end = now + max(reaction_time(cc), (u64)nscc->base + params->target_delay);
	return fires;
}

/* Returns whether this news has been dealt with. */
static bool quick_adapt(struct mrc_cc *cc, bool marked, u32 delay, u32 in_flight, u64 now)
{
	struct mrc_nscc *nscc = &cc->nscc;

	if (nscc->in_force.disable_qa)
		return false;
	if (!(marked && nscc->ignored < nscc->to_ignore) &&
	    (now < nscc->qa_end || !end_qa_period(cc, delay, in_flight, now)))
		return false;
	nscc->increase = 0;
	nscc->received = 0;
	return true;
}

static void leave_fast_mode(struct mrc_nscc *nscc)
{
	nscc->fast_mode = false;
	nscc->fast_bytes = 0;
}

static void increase_below_target(struct mrc_cc *cc, u32 delay, u32 bytes)
{
	struct mrc_nscc *nscc = &cc->nscc;
	u32 target = nscc->in_force.target_delay;
	u32 least_gain = tunes_itself(cc) ? nscc->in_force.fi : 0;

	if (delay <= target / (tunes_itself(cc) ? 2 : 8)) {
		nscc->fast_bytes += bytes;
		nscc->fast_mode |= nscc->fast_bytes > cc->window;
	} else {
		leave_fast_mode(nscc);
	}

	nscc->increase += (u64)bytes * least_gain;
	if (nscc->fast_mode)
		set_window(cc, cc->window +
			       ((u64)bytes * nscc->in_force.fi_scale >> MRC_NSCC_SHIFT));
	else
		nscc->increase += bytes * div_u64((u64)nscc->gain * (target - delay), target);
}

static bool may_decrease(const struct mrc_cc *cc, u64 now)
{
	const struct mrc_nscc *nscc = &cc->nscc;

	return mrc_nscc_delay(nscc) > nscc->in_force.target_delay &&
	       now - nscc->decreased_at > reaction_time(cc);
}

static void decrease_by(struct mrc_cc *cc, u32 cut, u64 now)
{
	u32 least = (u64)cc->window * cc->nscc.in_force.max_md_jump >> MRC_NSCC_SHIFT;

	set_window(cc, max_t(s64, (s64)cc->window - cut, least));
	cc->nscc.decreased_at = now;
}

static void decrease_for_mark(struct mrc_cc *cc, u64 now)
{
	struct mrc_nscc *nscc = &cc->nscc;
	u32 delay = mrc_nscc_delay(nscc);
	u64 share;

	leave_fast_mode(nscc);
	if (!may_decrease(cc, now))
		return;

	share = div_u64((u64)nscc->in_force.gamma * (delay - nscc->in_force.target_delay), delay);
	if (tunes_itself(cc))
		share = share * nscc->marked_share * nscc->marked_share >> 2 * MRC_NSCC_SHIFT;
	decrease_by(cc, (cc->window * share + MRC_NSCC_ONE - 1) >> MRC_NSCC_SHIFT, now);
}

/* Returns whether too much of the window stands in queues that do not mark. */
static bool limit_backlog(struct mrc_cc *cc, u64 now)
{
	struct mrc_nscc *nscc = &cc->nscc;
	u64 allowed = BACKLOG_PACKETS * cc->packet_size;
	u64 queued = (u64)cc->window * mrc_nscc_delay(nscc);

	if (queued <= allowed * loaded_rtt(nscc))
		return false;
	if (may_decrease(cc, now))
		decrease_by(cc, (div64_u64(queued, loaded_rtt(nscc)) - allowed) / 2, now);
	return true;
}

static void increase_above_target(struct mrc_cc *cc, u32 bytes, u64 now)
{
	if (tunes_itself(cc)) {
		leave_fast_mode(&cc->nscc);
		if (limit_backlog(cc, now))
			return;
	}
	cc->nscc.increase += (u64)bytes * cc->nscc.in_force.fi;
}

static void adjust(struct mrc_cc *cc, u64 now)
{
	struct mrc_nscc *nscc = &cc->nscc;
	const struct mrc_nscc_params *params = &nscc->in_force;
	bool period_passed = now - nscc->adjusted_at >= params->adjust_period_threshold;

	if (!period_passed && nscc->received <= params->adjust_bytes_threshold)
		return;

	set_window(cc, cc->window + div_u64(nscc->increase, cc->window) +
		       (period_passed ? params->eta : 0));
	nscc->increase = 0;
	nscc->received = 0;
	if (!period_passed)
		return;
	nscc->adjusted_at = now;
	if (!tunes_itself(cc))
		return;
	nscc->wary_periods -= !!nscc->wary_periods;
	mrc_nscc_tune(cc);
}

/*
 * A longer route looks like a queue that never drains. Only sending next to
 * nothing for a moment tells them apart. Returns whether that is going on.
 */
static bool remeasure_base(struct mrc_cc *cc, u32 delay, bool marked, u64 now)
{
	struct mrc_nscc *nscc = &cc->nscc;
	u32 rtt = nscc->base + delay;

	if (nscc->drain_end) {
		nscc->drained_rtt = min(nscc->drained_rtt, rtt);
		if (now >= nscc->drain_end) {
			rtt = nscc->drained_rtt;
			nscc_init(cc, now);
			note_rtt(cc, rtt);
		}
		return true;
	}

	if (marked || delay < nscc->in_force.target_delay)
		nscc->base_trusted_at = now;
	if (now - nscc->base_trusted_at < max(BASE_TRUST_NS, BASE_TRUST_RTTS * loaded_rtt(nscc)))
		return false;

	nscc->drain_end = now + DRAIN_RTTS * loaded_rtt(nscc);
	nscc->drained_rtt = rtt;
	set_window(cc, min(cc->window, DRAIN_PACKETS * cc->packet_size));
	return true;
}

static void nscc_on_sack(struct mrc_cc *cc, const struct mrc_cc_sack *sack)
{
	u32 bytes = min(sack->received, cc->window_limit);
	struct mrc_nscc *nscc = &cc->nscc;
	bool held;
	u32 delay;

	nscc->received += bytes;
	nscc->achieved += bytes;
	nscc->ignored += bytes;
	if (tunes_itself(cc) && sack->found && !nscc->drain_end)
		set_window(cc, (s64)cc->window + sack->found);
	held = apply_penalty(cc, sack, bytes);
	if (!sack->rtt)
		return;

	delay = note_rtt(cc, sack->rtt);
	average_in(cc, delay, sack->marked, bytes);
	if (tunes_itself(cc)) {
		if (remeasure_base(cc, delay, sack->marked, sack->now))
			return;
		/* A window that is not in use has not been shown to be safe. */
		if (!sack->marked && (u64)sack->in_flight + bytes < cc->window / 2)
			return;
	}
	if (quick_adapt(cc, sack->marked, delay, sack->in_flight, sack->now))
		return;

	if (delay < nscc->in_force.target_delay) {
		if (!sack->marked && !held)
			increase_below_target(cc, delay, bytes);
	} else if (sack->marked) {
		decrease_for_mark(cc, sack->now);
	} else if (!held) {
		increase_above_target(cc, bytes, sack->now);
	}
	adjust(cc, sack->now);
}

static bool adapt_to_trim(struct mrc_cc *cc, const struct mrc_cc_loss *loss)
{
	struct mrc_nscc *nscc = &cc->nscc;

	if (!nscc->fabric_trims) {
		nscc->fabric_trims = true;
		mrc_nscc_tune(cc);
	}
	/* The queue was full, but the trimmed packet did not wait in it. */
	average_in(cc, tunes_itself(cc) ? mrc_nscc_delay(nscc) : nscc->in_force.base_rtt, true,
		   loss->size);
	nscc->base_trusted_at = loss->now;
	nscc->qa_triggered = true;
	return quick_adapt(cc, true, 0, loss->in_flight, loss->now);
}

/* Steep enough to even out small windows, yet mild enough for a large one to bear random loss. */
static u32 cut_for_loss(const struct mrc_cc *cc)
{
	return max(cc->window / 8, min(cc->window / 3, 4 * cc->packet_size));
}

static void nscc_on_loss(struct mrc_cc *cc, const struct mrc_cc_loss *loss)
{
	/* A NACKed packet may have crossed the fabric as a mere header, hence too fast. */
	if (loss->rtt && (!tunes_itself(cc) || !cc->nscc.base))
		note_rtt(cc, loss->rtt);
	if (loss->cause == MRC_LOSS_REFUSED)
		return;

	cc->nscc.ignored += loss->size;
	cc->nscc.wary_periods = WARY_PERIODS;
	if (loss->cause == MRC_LOSS_TRIMMED && adapt_to_trim(cc, loss))
		return;

	/* With delay, a loss is the only mark that a drop-tail queue gives. */
	if (tunes_itself(cc) && may_decrease(cc, loss->now))
		decrease_by(cc, cut_for_loss(cc), loss->now);
	else
		set_window(cc, (s64)cc->window - loss->size);
}

const struct mrc_cc_ops mrc_cc_nscc = {
	.name = "uet-1.0-nscc",
	.init = nscc_init,
	.on_sack = nscc_on_sack,
	.on_loss = nscc_on_loss,
};
