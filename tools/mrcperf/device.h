/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The choice of an MRC device and a source GID. */
#ifndef MRCPERF_DEVICE_H
#define MRCPERF_DEVICE_H

#include <mrc.h>
#include <netinet/in.h>

#include "options.h"

struct device {
	struct ibv_context *verbs;
	struct mrc_device_attr attr;
	uint8_t port;
	uint8_t gid_index;
	struct in6_addr gid;
	uint32_t mtu;
};

static inline uint32_t mtu_bytes(enum ibv_mtu mtu)
{
	return 128U << mtu;
}

static inline enum ibv_mtu mtu_from_bytes(uint32_t bytes)
{
	return __builtin_ctz(bytes / 128);
}

/*
 * Opens the device that has GID @preferred, or else one with another address
 * of this network namespace. If the @peer's GID is known, ours must be of its
 * IP version. The caller closes @device->verbs.
 */
int device_open(struct device *device, const struct options *options,
		const struct in6_addr *preferred, const struct in6_addr *peer);

#endif
