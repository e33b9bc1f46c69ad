/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Calls report an error in one of three ways. Each helper sets errno and returns that value. */
#ifndef MRC_FAIL_H
#define MRC_FAIL_H

#include <errno.h>
#include <stddef.h>

static inline int fail_errno(int err)
{
	errno = err;
	return err;
}

static inline int fail_minus_one(int err)
{
	errno = err;
	return -1;
}

static inline void *fail_null(int err)
{
	errno = err;
	return NULL;
}

#endif /* MRC_FAIL_H */
