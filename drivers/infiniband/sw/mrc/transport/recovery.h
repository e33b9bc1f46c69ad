/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Loss recovery, for the other parts of the requester. */
#ifndef MRC_TRANSPORT_RECOVERY_H
#define MRC_TRANSPORT_RECOVERY_H

#include "requester.h"

void mrc_recovery_progress(struct mrc_requester *requester, u64 now);
void mrc_recovery_lose(struct mrc_requester *requester, u32 seq, enum mrc_loss_cause cause,
		       u64 rtt, u64 now);
void mrc_recovery_detect(struct mrc_requester *requester, u64 now);

/* The peer has been heard from. Returns whether that has ended a response stream's silence. */
static inline bool mrc_recovery_wake(struct mrc_requester *requester, u64 now)
{
	if (!requester->dormant)
		return false;
	requester->dormant = false;
	requester->probes_wanted = 1;
	mrc_recovery_progress(requester, now);
	return true;
}

static inline u64 mrc_recovery_reply_wait(const struct mrc_requester *requester)
{
	return max_t(u64, mrc_rtt_reply_wait(&requester->rtt), requester->config.least_wait);
}

static inline u64 mrc_recovery_reorder_wait(const struct mrc_requester *requester)
{
	return max_t(u64, mrc_rtt_reorder_wait(&requester->rtt), requester->config.least_wait);
}

static inline bool mrc_retries_spent(const struct mrc_retry_policy *retry, unsigned int used)
{
	return retry->exponential != MRC_RETRY_FOREVER &&
	       used >= retry->linear + retry->exponential;
}

#endif /* MRC_TRANSPORT_RECOVERY_H */
