/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Congestion control: one window for all the paths of a connection. Sizes are
 * nominal bytes, as mrc_nominal_size() counts them, and times are ns.
 *
 * A new algorithm is a file in this folder that defines a struct mrc_cc_ops, and
 * an entry in mrc_cc_algorithms[].
 */
#ifndef MRC_TRANSPORT_CC_CONGESTION_H
#define MRC_TRANSPORT_CC_CONGESTION_H

#include <linux/types.h>

/* Room for an algorithm's own structs, which it checks with static_assert(). */
#define MRC_CC_SETTINGS_SIZE	48
#define MRC_CC_PRIV_SIZE	224
/* The window at which bursts reach their full length. */
#define MRC_CC_BURST_WINDOW	0x100000U

struct mrc_cc;

struct mrc_cc_sack {
	u64 now;
	u64 rtt;		/* 0 if the SACK gave no sample */
	u32 received;		/* bytes newly acknowledged by this SACK */
	u32 spuriously_lost;	/* bytes that arrived after being declared lost */
	u32 in_flight;		/* after this SACK */
	u32 burst;		/* the most that is sent on one EV at once; 0 without bursts */
	u8 penalty;		/* the responder asks for a smaller window; 0 to 127 */
	bool restore;		/* the responder allows the earlier window again */
	bool marked;		/* the packet that triggered the SACK was ECN-marked */
	bool host_limited;	/* only the CPUs limit the rate, and longer bursts would raise it */
};

enum mrc_loss_cause {
	MRC_LOSS_INFERRED,	/* by fast detection, a probe or the retry timer */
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
 * @name: the name by which controllers select it
 * @init: set the initial window and all private state, which may be stale; required
 * @on_sack: a SACK has arrived; optional
 * @on_loss: a packet has been declared lost; optional
 */
struct mrc_cc_ops {
	const char *name;
	void (*init)(struct mrc_cc *cc, u64 now);
	void (*on_sack)(struct mrc_cc *cc, const struct mrc_cc_sack *sack);
	void (*on_loss)(struct mrc_cc *cc, const struct mrc_cc_loss *loss);
};

struct mrc_cc_config {
	const struct mrc_cc_ops *ops;
	u64 link_rate;		/* bits/s, or 0; used only as an upper bound */
	u32 concurrent_flows;	/* connections expected to start together; 0 means 1 */
	/* The algorithm's own settings. All zero selects its defaults. */
	u64 settings[MRC_CC_SETTINGS_SIZE / sizeof(u64)];
};

struct mrc_cc {
	struct mrc_cc_config config;
	u32 packet_size;	/* of a full packet */
	u32 window_limit;	/* the PSN window, in bytes */
	u32 jitter;		/* delay that the hosts themselves may add */
	u32 window;		/* set by the algorithm; at least @packet_size */
	u32 pacing_rtt;		/* the algorithm may set this to spread a window over that time */
	u64 priv[MRC_CC_PRIV_SIZE / sizeof(u64)];
};

static inline const void *mrc_cc_settings(const struct mrc_cc *cc)
{
	return cc->config.settings;
}

static inline void *mrc_cc_priv(const struct mrc_cc *cc)
{
	return (void *)cc->priv;
}

/* The algorithms that controllers can name. NULL-terminated; the first is the default. */
extern const struct mrc_cc_ops *const mrc_cc_algorithms[];

extern const struct mrc_cc_ops mrc_cc_fixed;
/* NSCC with default settings, which is the self-tuning one. See mrc_nscc_configure(). */
extern const struct mrc_cc_ops mrc_cc_nscc;

#endif /* MRC_TRANSPORT_CC_CONGESTION_H */
