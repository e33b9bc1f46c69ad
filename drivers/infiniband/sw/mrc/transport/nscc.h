/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The settings and state of NSCC, the congestion control of UET 1.0. */
#ifndef MRC_TRANSPORT_NSCC_H
#define MRC_TRANSPORT_NSCC_H

#include <linux/types.h>

/* Ratios have 16 fraction bits. */
#define MRC_NSCC_SHIFT	16
#define MRC_NSCC_ONE	0x10000U

/* The starting window when no base RTT is given. */
#define MRC_NSCC_START_PACKETS	64

/*
 * A member that is 0 is chosen by the algorithm: as UET advises if @base_rtt is
 * given, and otherwise from measurement. Any value is safe.
 */
struct mrc_nscc_params {
	u32 base_rtt;			/* ns */
	u32 target_delay;		/* ns */
	u32 max_cwnd;			/* bytes */
	u32 fi;				/* bytes */
	u32 eta;			/* bytes */
	u32 fi_scale;			/* ratio */
	u32 gamma;			/* ratio */
	u32 max_md_jump;		/* ratio */
	u32 adjust_bytes_threshold;
	u32 adjust_period_threshold;	/* ns */
	u32 qa_threshold;		/* ns */
	u8 qa_gate;			/* shift */
	bool disable_qa;
};

struct mrc_nscc {
	struct mrc_nscc_params in_force;
	u32 gain;		/* of the proportional increase: UET's alpha times the target */
	u32 base;		/* the least RTT; 0 until known */
	u32 saved_window;	/* from before the responder's penalty */
	u64 scaled_delay;	/* the average queueing delay, as a ratio is scaled */
	u64 increase;		/* bytes times the window, not yet applied */
	u64 received;		/* bytes since it last was */
	u64 fast_bytes;
	u64 adjusted_at;
	u64 decreased_at;

	/* Quick adapt. */
	u64 qa_end;
	u64 achieved;
	u64 ignored;
	u32 to_ignore;
	bool qa_triggered;

	bool fast_mode;
	bool fabric_trims;

	/* Only without a given base RTT. */
	u32 marked_share;	/* ratio */
	u8 wary_periods;	/* left since the last loss */
	u32 drained_rtt;
	u64 drain_end;		/* 0 unless the base is being measured again */
	u64 base_trusted_at;
};

static inline u64 mrc_nscc_delay(const struct mrc_nscc *nscc)
{
	return nscc->scaled_delay >> MRC_NSCC_SHIFT;
}

struct mrc_cc;

void mrc_nscc_tune(struct mrc_cc *cc);

#endif /* MRC_TRANSPORT_NSCC_H */
