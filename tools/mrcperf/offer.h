/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What each end tells the other about itself, and the settings that follow. */
#ifndef MRCPERF_OFFER_H
#define MRCPERF_OFFER_H

#include "device.h"

/* Sent as it is, so every member is 64 bits wide. */
struct offer {
	uint64_t gid[2];
	uint64_t psn;
	uint64_t address;
	uint64_t rkey;
	uint64_t clients; /* how many the server starts together; 0 if unknown */
	uint64_t device_caps;
	uint64_t mpr_resolution;
	/* The most that this end will use. */
	uint64_t mtu;
	uint64_t mpr;
	uint64_t wimm;
};

/* The settings that follow from two offers. They apply in both directions. */
struct qp_params {
	uint32_t mtu;
	uint8_t mpr;
	uint16_t wimm;
	uint32_t qp_caps;
};

/* Fills in everything but the buffer's address and key. */
int offer_make(struct offer *offer, const struct options *options, const struct device *device);
int offer_agree(const struct offer *local, const struct offer *remote, struct qp_params *agreed);
struct in6_addr offer_gid(const struct offer *offer);

#endif
