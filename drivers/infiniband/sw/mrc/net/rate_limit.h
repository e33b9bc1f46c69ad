/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_NET_RATE_LIMIT_H
#define MRC_NET_RATE_LIMIT_H

#include <linux/atomic.h>
#include <linux/timekeeping.h>

/*
 * A token bucket, whose tokens are ns. @spent is the time up to which they are used up.
 * Takes @cost of them, unless that would be more than @burst ahead of the clock.
 */
static inline bool mrc_rate_allows(atomic64_t *spent, s64 cost, s64 burst)
{
	s64 now = ktime_get_ns(), old = atomic64_read(spent), new;

	do {
		new = max(old, now) + cost;
		if (new - now > burst)
			return false;
	} while (!atomic64_try_cmpxchg(spent, &old, new));
	return true;
}

#endif /* MRC_NET_RATE_LIMIT_H */
