// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Chooses the NSCC parameters that the controller left open. */
#include <linux/limits.h>
#include <linux/math.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "congestion.h"

/* UET's gains are for 100 Gb/s and this RTT, and scale from there. */
#define REFERENCE_RTT		12000
#define REFERENCE_WINDOW	225000
#define REFERENCE_PACKETS	36
/* After a loss, a self-tuned window of up to this many packets grows only fairly. */
#define SMALL_WINDOW		16
/* Longer trips take a step of fair increase for each such span, or shares would not converge. */
#define FAIR_INCREASE_RTT	(20 * (u32)NSEC_PER_MSEC)
#define MAX_FAIR_STEPS		8

#define DEFAULT_GAMMA		(MRC_NSCC_ONE * 4 / 5)
#define DEFAULT_MD_JUMP		(MRC_NSCC_ONE / 2)
#define DEFAULT_ADJUST_PACKETS	8
#define DEFAULT_QA_GATE		3
#define MAX_QA_GATE		31

static u32 saturate(u64 value)
{
	return min_t(u64, value, U32_MAX);
}

/* One and a half times what the link carries in @rtt. */
static u32 window_for_link(const struct mrc_cc *cc, u32 rtt)
{
	u64 bytes_per_ms = saturate(div_u64(cc->config.link_rate, 8 * MSEC_PER_SEC));

	if (!bytes_per_ms)
		return U32_MAX;
	return saturate(div_u64(bytes_per_ms * rtt, NSEC_PER_MSEC) * 3 / 2);
}

static u32 scale(u64 bytes, u32 ratio)
{
	return saturate(bytes * ratio >> MRC_NSCC_SHIFT);
}

static void choose_as_published(struct mrc_cc *cc)
{
	const struct mrc_nscc_params *given = &cc->config.nscc;
	struct mrc_nscc *nscc = &cc->nscc;
	struct mrc_nscc_params *chosen = &nscc->in_force;
	u32 rtt = given->base_rtt;
	u32 target = given->target_delay ?: nscc->fabric_trims ? rtt - rtt / 4 : rtt;
	u64 window = min(given->max_cwnd ?: window_for_link(cc, rtt), cc->window_limit);
	u32 a = div_u64(window << MRC_NSCC_SHIFT, REFERENCE_WINDOW);

	chosen->target_delay = target;
	/* The ceiling follows a lower base down, but one lucky sample must not crush it. */
	chosen->max_cwnd = max(div_u64(window * nscc->base, rtt), window / 4);
	chosen->fi = scale(5 * cc->packet_size, a);
	chosen->eta = scale(cc->packet_size * 15 / 100, a);
	chosen->fi_scale = a / 4;
	chosen->adjust_period_threshold = rtt;
	chosen->qa_threshold = nscc->fabric_trims ? U32_MAX : saturate(4ULL * target);
	nscc->gain = scale(4 * cc->packet_size * min_t(u32, target, REFERENCE_RTT) / REFERENCE_RTT,
			   a);
}

/*
 * A flow that starts late takes the queue it finds for part of the base RTT. So
 * little may depend on the base, or flows would not share alike: the target is
 * mostly capped, and the gains follow the window.
 */
static void choose_from_measurement(struct mrc_cc *cc)
{
	struct mrc_nscc *nscc = &cc->nscc;
	struct mrc_nscc_params *chosen = &nscc->in_force;
	u32 rtt = saturate(nscc->base + mrc_nscc_delay(nscc));
	u32 exempt = nscc->wary_periods ? SMALL_WINDOW : 0;
	u32 packets = max(cc->window / cc->packet_size, exempt) - exempt;
	/* A root, so that a small window gains on a large one. */
	u32 a = int_sqrt(packets * MRC_NSCC_ONE / REFERENCE_PACKETS) << MRC_NSCC_SHIFT / 2;
	u32 target = min_t(u32, nscc->base, NSEC_PER_MSEC + nscc->base / 16);

	chosen->target_delay = max(target, cc->jitter);
	chosen->max_cwnd = cc->config.nscc.max_cwnd ?:
			   max(window_for_link(cc, saturate((u64)nscc->base + cc->jitter)),
			       MRC_NSCC_START_PACKETS * cc->packet_size);
	/* Where queues are full, each packet of growth costs a drop. */
	chosen->fi = cc->packet_size / 2 * clamp_t(u32, rtt / FAIR_INCREASE_RTT, 1, MAX_FAIR_STEPS);
	chosen->eta = cc->packet_size * 15 / 100;
	chosen->fi_scale = a / 4;
	chosen->adjust_period_threshold = rtt;
	chosen->qa_threshold = U32_MAX;
	nscc->gain = scale(4 * cc->packet_size, a);
}

static u32 choose(u32 given, u32 otherwise, u32 least, u32 most)
{
	return clamp(given ?: otherwise, least, most);
}

/* Sets the parameters in force, within bounds that keep the arithmetic from overflowing. */
void mrc_nscc_tune(struct mrc_cc *cc)
{
	const struct mrc_nscc_params *given = &cc->config.nscc;
	struct mrc_nscc_params *used = &cc->nscc.in_force;

	if (given->base_rtt)
		choose_as_published(cc);
	else
		choose_from_measurement(cc);

	used->base_rtt = given->base_rtt ?: cc->nscc.base;
	used->target_delay = choose(given->target_delay, used->target_delay, 1, U32_MAX);
	used->max_cwnd = clamp(used->max_cwnd, cc->packet_size, cc->window_limit);
	used->fi = choose(given->fi, used->fi, 0, cc->window_limit);
	used->eta = choose(given->eta, used->eta, 1, cc->window_limit);
	used->fi_scale = choose(given->fi_scale, used->fi_scale, 0, MRC_NSCC_ONE);
	used->gamma = choose(given->gamma, DEFAULT_GAMMA, 0, MRC_NSCC_ONE);
	used->max_md_jump = choose(given->max_md_jump, DEFAULT_MD_JUMP, 0, MRC_NSCC_ONE);
	used->adjust_bytes_threshold = given->adjust_bytes_threshold ?:
				       DEFAULT_ADJUST_PACKETS * cc->packet_size;
	used->adjust_period_threshold = given->adjust_period_threshold ?:
					used->adjust_period_threshold;
	used->qa_threshold = given->qa_threshold ?: used->qa_threshold;
	used->qa_gate = choose(given->qa_gate, DEFAULT_QA_GATE, 0, MAX_QA_GATE);
	used->disable_qa = given->disable_qa;
}
