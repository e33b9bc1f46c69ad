/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef LAB_PORT_H
#define LAB_PORT_H

#include <linux/types.h>

/* Queue depths are in bytes. */
struct port_config {
	__u64 bits_per_second;
	__u64 queue_limit;
	__u64 ecn_min;
	__u64 ecn_max; /* 0: never mark */
	__u64 trimmed_dscp; /* 0: never trim */
};

#endif
