/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The settings of NSCC, the congestion control of UET 1.0. */
#ifndef MRC_TRANSPORT_CC_NSCC_H
#define MRC_TRANSPORT_CC_NSCC_H

#include <linux/types.h>

/* Ratios are fixed-point numbers with 16 fraction bits. */
#define MRC_NSCC_SHIFT	16
#define MRC_NSCC_ONE	0x10000U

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
	bool disable_flow_control;	/* neither obey a responder's penalty nor ask for one */
};

struct mrc_cc_config;

void mrc_nscc_configure(struct mrc_cc_config *config, const struct mrc_nscc_params *params);

#endif /* MRC_TRANSPORT_CC_NSCC_H */
