// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Self-tuning NSCC, used when the controller gives no base RTT. It derives its
 * parameters from the measured RTT and the window, and also works on fabrics that
 * neither mark nor trim. nscc_common.c has the outline of the algorithm, and
 * Documentation/congestion.md the reason for each difference from UET.
 */
#include <linux/math.h>
#include <linux/math64.h>
#include <linux/time64.h>

#include "backlog.h"
#include "nscc_common.h"

#define START_PACKETS		64
/* The window, in packets, at which the gains are UET's reference values. */
#define REFERENCE_PACKETS	36
/* For CAUTIOUS_PERIODS after a loss, a window up to SMALL_WINDOW packets gets no scaled gains. */
#define CAUTIOUS_PERIODS	16
#define SMALL_WINDOW		16
/* The fair increase grows by a step per this much RTT, so that slow flows still converge. */
#define FAIR_INCREASE_RTT	(20 * (u32)NSEC_PER_MSEC)
#define MAX_FAIR_STEPS		8
/* Bursts load the paths less evenly, so this many more may stand in queues. */
#define BACKLOG_BURSTS		4
/* On a longer path, a window sent at once would queue behind itself and look like congestion. */
#define PACE_FROM_RTT		(4 * NSEC_PER_MSEC)
/* The base RTT is measured again once no sample has come near it for both of these. */
#define BASE_EXPIRY_NS		(10ULL * NSEC_PER_SEC)
#define BASE_EXPIRY_RTTS	64
/* The window during that measurement, and its duration. */
#define DRAIN_PACKETS		4
#define DRAIN_RTTS		3
/* The window grows for the CPUs' sake only this many RTTs after a loss or a mark. */
#define CALM_RTTS		16

struct mrc_nscc_auto {
	struct mrc_nscc nscc;
	struct mrc_backlog backlog;
	u64 base_confirmed_at;
	u64 drain_end;		/* 0 unless the base RTT is being measured again */
	u64 congested_at;	/* the latest loss or mark */
	u32 drain_min_rtt;
	u32 window_before_drain;
	u32 untimed_bytes;	/* acknowledged, and not yet reported to @backlog */
	u32 marked_share;	/* the average ratio of bytes that are marked */
	u8 cautious_periods;	/* left since the last loss */
	bool grew_for_host;
};

static_assert(sizeof(struct mrc_nscc_auto) <= MRC_CC_PRIV_SIZE, "state does not fit");

/* The RTT under load, which is how long a change of the window takes to show. */
static u64 mrc_nscc_auto_loaded_rtt(const struct mrc_nscc *nscc)
{
	return nscc->base + mrc_nscc_delay(nscc);
}

/*
 * A flow that starts late mistakes the existing queue for part of the base RTT.
 * For flows to get equal shares, little may depend on the base: the target delay
 * is mostly capped, and the gains are derived from the window.
 */
static void mrc_nscc_auto_tune(struct mrc_cc *cc)
{
	const struct mrc_nscc_params *given = mrc_cc_settings(cc);
	struct mrc_nscc_auto *state = mrc_cc_priv(cc);
	struct mrc_nscc *nscc = &state->nscc;
	struct mrc_nscc_params *chosen = &nscc->effective;
	u32 rtt = mrc_nscc_saturate(mrc_nscc_auto_loaded_rtt(nscc));
	u32 idle_rtt = mrc_nscc_saturate((u64)nscc->base + cc->jitter);
	u32 exempt = state->cautious_periods ? SMALL_WINDOW : 0;
	u32 packets = max(cc->window / cc->packet_size, exempt) - exempt;
	/* A square root, so that a small window grows relatively faster than a large one. */
	u32 a = int_sqrt(packets * MRC_NSCC_ONE / REFERENCE_PACKETS) << MRC_NSCC_SHIFT / 2;
	u32 target = min_t(u32, nscc->base, NSEC_PER_MSEC + nscc->base / 16);

	chosen->target_delay = max(target, cc->jitter);
	chosen->max_cwnd = given->max_cwnd ?:
			   max(mrc_nscc_link_window(cc, idle_rtt), START_PACKETS * cc->packet_size);
	if (state->grew_for_host)
		chosen->max_cwnd = max(chosen->max_cwnd, cc->window);
	/* Kept small: when queues are full, each packet of growth causes a drop. */
	chosen->fi = cc->packet_size / 2 * clamp_t(u32, rtt / FAIR_INCREASE_RTT, 1, MAX_FAIR_STEPS);
	chosen->eta = cc->packet_size * 15 / 100;
	chosen->fi_scale = a / 4;
	chosen->adjust_period_threshold = rtt;
	chosen->qa_threshold = U32_MAX;
	nscc->gain = mrc_nscc_scale(4 * cc->packet_size, a);
	cc->pacing_rtt = nscc->base >= PACE_FROM_RTT ? nscc->base : 0;
	mrc_nscc_apply_settings(cc);
}

static void mrc_nscc_auto_init(struct mrc_cc *cc, u64 now)
{
	struct mrc_nscc_auto *state = mrc_cc_priv(cc);

	*state = (struct mrc_nscc_auto){
		.nscc = { .adjusted_at = now, .decreased_at = now },
		.base_confirmed_at = now,
	};
	mrc_backlog_init(&state->backlog, now);
	cc->window = START_PACKETS * cc->packet_size;
	mrc_nscc_auto_tune(cc);
	mrc_nscc_set_window(cc, cc->window / cc->config.concurrent_flows);
}

/* Updates the base RTT, and returns the queueing delay in @sample. */
static u32 mrc_nscc_auto_sample_rtt(struct mrc_cc *cc, u64 sample)
{
	struct mrc_nscc *nscc = mrc_nscc_state(cc);
	u32 rtt = mrc_nscc_saturate(sample);

	if (!nscc->base || rtt < nscc->base) {
		nscc->base = rtt;
		mrc_nscc_auto_tune(cc);
		mrc_nscc_set_window(cc, cc->window);
	}
	return rtt - nscc->base;
}

/* A sample is weighted by its @bytes' share of the window, so averages span about an RTT. */
static void mrc_nscc_auto_average(struct mrc_cc *cc, u32 delay, bool marked, u32 bytes)
{
	u32 weight = div_u64((u64)min(bytes, cc->window / 2) << MRC_NSCC_SHIFT, cc->window);
	struct mrc_nscc_auto *state = mrc_cc_priv(cc);

	state->marked_share = mrc_nscc_ewma(state->marked_share, marked ? MRC_NSCC_ONE : 0, weight);
	mrc_nscc_average_delay(&state->nscc, delay, weight);
}

/*
 * Only ever lowers the window, and forgets a trim at the end of its period. Returns
 * true if the caller must not change the window further for this SACK or trim.
 */
static bool mrc_nscc_auto_quick_adapt(struct mrc_cc *cc, bool marked, u32 delay, u32 in_flight,
				      u64 now)
{
	struct mrc_nscc *nscc = mrc_nscc_state(cc);
	u64 period;
	bool fired;

	if (marked && mrc_nscc_qa_ignore_mark(nscc))
		return true;
	if (!mrc_nscc_qa_period_over(nscc, now))
		return false;

	period = nscc->base + max_t(u64, mrc_nscc_delay(nscc), nscc->effective.target_delay);
	fired = mrc_nscc_qa_end_period(cc, delay, in_flight, cc->window, now + period);
	nscc->qa_triggered = false;
	return fired;
}

/* Delay without a mark: a fair increase, unless too much of the window is queued already. */
static void mrc_nscc_auto_above_target(struct mrc_cc *cc, u32 bytes, u32 burst, u64 now)
{
	struct mrc_nscc_auto *state = mrc_cc_priv(cc);
	struct mrc_nscc *nscc = &state->nscc;
	u64 allowed = state->backlog.packets * cc->packet_size + BACKLOG_BURSTS * burst;
	u64 queued_times_rtt = (u64)cc->window * mrc_nscc_delay(nscc);
	u64 rtt = mrc_nscc_auto_loaded_rtt(nscc);

	mrc_nscc_leave_fast_mode(nscc);
	if (queued_times_rtt <= allowed * rtt)
		mrc_nscc_fair_increase(nscc, bytes);
	else if (mrc_nscc_may_decrease(nscc, rtt, now))
		mrc_nscc_decrease(cc, (div64_u64(queued_times_rtt, rtt) - allowed) / 2, now);
}

/*
 * A route that has become longer looks like a standing queue. To tell them apart, send
 * almost nothing for a few RTTs so that any queue drains, and take the least RTT meanwhile.
 */
static void mrc_nscc_auto_start_drain(struct mrc_cc *cc, u32 delay, u64 now)
{
	struct mrc_nscc_auto *state = mrc_cc_priv(cc);

	state->drain_end = now + DRAIN_RTTS * mrc_nscc_auto_loaded_rtt(&state->nscc);
	state->drain_min_rtt = state->nscc.base + delay;
	state->window_before_drain = cc->window;
	mrc_nscc_set_window(cc, min(cc->window, DRAIN_PACKETS * cc->packet_size));
}

static void mrc_nscc_auto_end_drain(struct mrc_cc *cc, u64 now)
{
	struct mrc_nscc_auto *state = mrc_cc_priv(cc);
	struct mrc_nscc *nscc = &state->nscc;

	nscc->base = state->drain_min_rtt;
	nscc->scaled_delay = 0;
	state->drain_end = 0;
	state->base_confirmed_at = now;
	state->untimed_bytes = 0;
	mrc_backlog_start_epoch(&state->backlog, now + (u64)DRAIN_RTTS * nscc->base);
	mrc_nscc_auto_tune(cc);
	mrc_nscc_set_window(cc, state->window_before_drain);
}

/* Returns true while the base RTT is being measured again. */
static bool mrc_nscc_auto_remeasure_base(struct mrc_cc *cc, u32 delay, bool marked, u64 now)
{
	struct mrc_nscc_auto *state = mrc_cc_priv(cc);
	struct mrc_nscc *nscc = &state->nscc;

	if (state->drain_end) {
		state->drain_min_rtt = min(state->drain_min_rtt, nscc->base + delay);
		if (now >= state->drain_end)
			mrc_nscc_auto_end_drain(cc, now);
		return true;
	}

	if (marked || delay < nscc->effective.target_delay)
		state->base_confirmed_at = now;
	if (now - state->base_confirmed_at <
	    max(BASE_EXPIRY_NS, BASE_EXPIRY_RTTS * mrc_nscc_auto_loaded_rtt(nscc)))
		return false;
	mrc_nscc_auto_start_drain(cc, delay, now);
	return true;
}

static void mrc_nscc_auto_watch_rate(struct mrc_cc *cc, u32 delay, u64 now)
{
	struct mrc_nscc_auto *state = mrc_cc_priv(cc);
	u32 allowed = state->backlog.packets * cc->packet_size;
	struct mrc_nscc *nscc = &state->nscc;
	u64 rtt = mrc_nscc_auto_loaded_rtt(nscc);
	const struct mrc_backlog_sample sample = {
		.now = now,
		.bytes = state->untimed_bytes,
		.rtt = nscc->base + delay,
		.mean_rtt = mrc_nscc_saturate(rtt),
		.base_rtt = nscc->base,
		.packet_size = cc->packet_size,
		.allowance_used = cc->window * mrc_nscc_delay(nscc) >= allowed * 3 / 4 * rtt,
	};
	bool slowed = mrc_backlog_update(&state->backlog, &sample);
	u32 new = state->backlog.packets * cc->packet_size;

	state->untimed_bytes = 0;
	/* The fair increase would take too long to reach a larger allowance. */
	if (new > allowed && sample.allowance_used)
		mrc_nscc_set_window(cc, (s64)cc->window + new - allowed);
	if (slowed && delay >= nscc->effective.target_delay)
		mrc_nscc_auto_start_drain(cc, delay, now);
}

/*
 * When the CPUs are the limit, the delay is theirs and the window is not in use. But
 * bursts are a fixed share of it, so let it grow until they have their full length.
 * Should a link become the limit instead, the window fills and the usual rules shrink it.
 */
static bool mrc_nscc_auto_grow_for_host(struct mrc_cc *cc, u32 bytes, u64 now)
{
	const struct mrc_nscc_params *given = mrc_cc_settings(cc);
	struct mrc_nscc_auto *state = mrc_cc_priv(cc);
	u32 most = min(cc->window_limit, MRC_CC_BURST_WINDOW);
	struct mrc_nscc *nscc = &state->nscc;

	if (given->max_cwnd || state->drain_end || nscc->saved_window ||
	    now - state->congested_at < CALM_RTTS * mrc_nscc_auto_loaded_rtt(nscc))
		return false;

	state->base_confirmed_at = now;
	state->untimed_bytes = 0;
	mrc_backlog_init(&state->backlog, now);
	if (cc->window < most) {
		cc->window = min(cc->window + bytes, most);
		state->grew_for_host = true;
		nscc->effective.max_cwnd = max(nscc->effective.max_cwnd, cc->window);
	}
	return true;
}

static void mrc_nscc_auto_on_sack(struct mrc_cc *cc, const struct mrc_cc_sack *sack)
{
	struct mrc_nscc_auto *state = mrc_cc_priv(cc);
	u32 bytes = mrc_nscc_count_acked(cc, sack);
	struct mrc_nscc *nscc = &state->nscc;
	u32 delay, target;

	state->untimed_bytes = mrc_nscc_saturate((u64)state->untimed_bytes + bytes);
	if (sack->spuriously_lost && !state->drain_end)
		mrc_nscc_set_window(cc, (s64)cc->window + sack->spuriously_lost);
	mrc_nscc_apply_penalty(cc, sack, bytes);
	if (!sack->rtt)
		return;

	delay = mrc_nscc_auto_sample_rtt(cc, sack->rtt);
	mrc_nscc_auto_average(cc, delay, sack->marked, bytes);
	if (sack->marked) {
		state->congested_at = sack->now;
		mrc_backlog_congested(&state->backlog);
	}
	if (sack->host_limited && mrc_nscc_auto_grow_for_host(cc, bytes, sack->now))
		return;
	if (!state->drain_end)
		mrc_nscc_auto_watch_rate(cc, delay, sack->now);
	if (mrc_nscc_auto_remeasure_base(cc, delay, sack->marked, sack->now))
		return;
	/* Do not grow a window that is less than half used: it has not been validated. */
	if (!sack->marked && (u64)sack->in_flight + bytes < cc->window / 2)
		return;
	if (mrc_nscc_auto_quick_adapt(cc, sack->marked, delay, sack->in_flight, sack->now))
		return;

	target = nscc->effective.target_delay;
	if (delay < target) {
		if (!sack->marked && !mrc_nscc_is_penalised(cc, sack)) {
			mrc_nscc_fair_increase(nscc, bytes);
			mrc_nscc_increase_below_target(cc, delay, bytes, target / 2);
		}
	} else if (sack->marked) {
		mrc_nscc_decrease_for_mark(cc, state->marked_share, mrc_nscc_auto_loaded_rtt(nscc),
					   sack->now);
	} else if (!mrc_nscc_is_penalised(cc, sack)) {
		mrc_nscc_auto_above_target(cc, bytes, sack->burst, sack->now);
	}

	if (mrc_nscc_adjust(cc, sack->now)) {
		if (state->cautious_periods)
			state->cautious_periods--;
		mrc_nscc_auto_tune(cc);
	}
}

/* Returns true if quick adapt has handled the trim. */
static bool mrc_nscc_auto_on_trim(struct mrc_cc *cc, const struct mrc_cc_loss *loss)
{
	struct mrc_nscc_auto *state = mrc_cc_priv(cc);
	struct mrc_nscc *nscc = &state->nscc;

	if (!nscc->fabric_trims) {
		nscc->fabric_trims = true;
		mrc_nscc_auto_tune(cc);
	}
	/* The trimmed packet bypassed a full queue, so count a mark at the average delay. */
	mrc_nscc_auto_average(cc, mrc_nscc_delay(nscc), true, loss->size);
	state->base_confirmed_at = loss->now;
	nscc->qa_triggered = true;
	return mrc_nscc_auto_quick_adapt(cc, true, 0, loss->in_flight, loss->now);
}

/* Up to a third of a small window, for fairness; an eighth of a large one, to bear random loss. */
static u32 mrc_nscc_auto_loss_decrease(const struct mrc_cc *cc)
{
	return max(cc->window / 8, min(cc->window / 3, 4 * cc->packet_size));
}

static void mrc_nscc_auto_on_loss(struct mrc_cc *cc, const struct mrc_cc_loss *loss)
{
	struct mrc_nscc_auto *state = mrc_cc_priv(cc);
	struct mrc_nscc *nscc = &state->nscc;

	/* A NACKed packet may have been trimmed, making its RTT too low: use it only at first. */
	if (loss->rtt && !nscc->base)
		mrc_nscc_auto_sample_rtt(cc, loss->rtt);
	if (loss->cause == MRC_LOSS_REFUSED)
		return;

	nscc->ignored += loss->size;
	state->cautious_periods = CAUTIOUS_PERIODS;
	state->congested_at = loss->now;
	if (mrc_nscc_delay(nscc) > nscc->effective.target_delay)
		mrc_backlog_congested(&state->backlog);
	if (loss->cause == MRC_LOSS_TRIMMED && mrc_nscc_auto_on_trim(cc, loss))
		return;

	/* Loss together with delay is the only congestion signal that a drop-tail queue gives. */
	if (mrc_nscc_may_decrease(nscc, mrc_nscc_auto_loaded_rtt(nscc), loss->now))
		mrc_nscc_decrease(cc, mrc_nscc_auto_loss_decrease(cc), loss->now);
	else
		mrc_nscc_set_window(cc, (s64)cc->window - loss->size);
}

const struct mrc_cc_ops mrc_cc_nscc = {
	.name = MRC_NSCC_NAME,
	.init = mrc_nscc_auto_init,
	.on_sack = mrc_nscc_auto_on_sack,
	.on_loss = mrc_nscc_auto_on_loss,
};
