/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_DEBUG_H
#define MRC_DEBUG_H

#include <rdma/ib_verbs.h>

/*
 * Evaluates to -@error, after a debug line that says what was refused and why.
 * "echo module rdma_mrc +p >/proc/dynamic_debug/control" turns the lines on.
 */
#define mrc_refuse(ibdev, error, format, ...) ({			\
	ibdev_dbg(ibdev, format "\n", ##__VA_ARGS__);			\
	-(error);							\
})

static inline int __mrc_check_range(struct ib_device *ibdev, const char *name, u32 value, u32 least,
				    u32 most)
{
	if (value >= least && value <= most)
		return 0;
	return mrc_refuse(ibdev, EINVAL, "%s: %u is not from %u to %u", name, value, least, most);
}

/* 0, or a refusal with -EINVAL that names @value, an expression such as cap->max_send_wr. */
#define mrc_check_range(ibdev, value, least, most) \
	__mrc_check_range(ibdev, #value, value, least, most)

#endif /* MRC_DEBUG_H */
