/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Congestion control: one window for all the paths of a connection. Sizes are
 * nominal bytes, as mrc_nominal_size() counts them, and times are ns.
 */
#ifndef MRC_TRANSPORT_CONGESTION_H
#define MRC_TRANSPORT_CONGESTION_H

#include <linux/types.h>

#include "nscc.h"

struct mrc_cc;

struct mrc_cc_sack {
	u64 now;
	u64 rtt;		/* 0 if the SACK gave no sample */
	u32 received;		/* bytes that are new in this SACK */
	u32 found;		/* bytes that arrived after being reported lost */
	u32 in_flight;		/* after this SACK */
	u8 penalty;
	bool restore;
	bool marked;
};

enum mrc_loss_cause {
	MRC_LOSS_INFERRED,	/* by fast detection, a probe or the timer */
	MRC_LOSS_TRIMMED,
	MRC_LOSS_REFUSED,	/* by any other NACK */
};

struct mrc_cc_loss {
	u64 now;
	u64 rtt;		/* 0 unless a NACK gave a sample */
	u32 size;
	u32 in_flight;		/* without the lost packet */
	enum mrc_loss_cause cause;
};

/**
 * struct mrc_cc_ops - a congestion control algorithm
 * @name: as controllers know it
 * @init: set the starting window
 * @on_sack: optional
 * @on_loss: optional
 */
struct mrc_cc_ops {
	const char *name;
	void (*init)(struct mrc_cc *cc, u64 now);
	void (*on_sack)(struct mrc_cc *cc, const struct mrc_cc_sack *sack);
	void (*on_loss)(struct mrc_cc *cc, const struct mrc_cc_loss *loss);
};

struct mrc_cc_config {
	const struct mrc_cc_ops *ops;
	struct mrc_nscc_params nscc;
	u64 link_rate;		/* bits/s, or 0; taken only as a ceiling */
	u32 sharers;		/* connections expected to start together; 0 is 1 */
};

struct mrc_cc {
	struct mrc_cc_config config;
	u32 packet_size;	/* of a full packet */
	u32 window_limit;	/* what the PSN window holds */
	u32 jitter;		/* delay that the hosts themselves may add */
	u32 window;		/* the algorithm's answer; at least @packet_size */
	struct mrc_nscc nscc;
};

extern const struct mrc_cc_ops mrc_cc_fixed;
extern const struct mrc_cc_ops mrc_cc_nscc;

#endif /* MRC_TRANSPORT_CONGESTION_H */
