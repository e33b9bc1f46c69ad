/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What rdma-core's private headers expect its cmake run to have found.
 * IBVERBS_PABI_VERSION comes from build.mk, which reads it from the tree.
 */
#ifndef MRC_CONFIG_H
#define MRC_CONFIG_H

#define HAVE_BUILTIN_TYPES_COMPATIBLE_P 1
#define HAVE_FUNC_ATTRIBUTE_ALWAYS_INLINE 1
#define HAVE_ISBLANK 1
#define HAVE_STATEMENT_EXPR 1
#define HAVE_TYPEOF 1

#define VERBS_IOCTL_ONLY 0
#define VERBS_WRITE_ONLY 0

#endif /* MRC_CONFIG_H */
