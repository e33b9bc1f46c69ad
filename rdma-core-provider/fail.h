/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Each sets errno and gives what one of the three kinds of call returns. */
#ifndef MRC_FAIL_H
#define MRC_FAIL_H

#include <errno.h>
#include <stddef.h>

static inline int fail_errno(int err)
{
	errno = err;
	return err;
}

static inline int fail_negative(int err)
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
