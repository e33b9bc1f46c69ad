// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "offer.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "util.h"

#define PSN_MASK 0xffffff
#define DEFAULT_MPR 8
#define DEFAULT_WIMM 128

static int check_limit(const char *option, uint64_t given, uint64_t max)
{
	if (given > max)
		return fail("--%s %" PRIu64 " is more than the device's limit of %" PRIu64, option,
			    given, max);
	return 0;
}

/* A server that was given no value leaves the choice to the client. */
static uint64_t choose(const struct options *options, uint64_t given, uint64_t preferred,
		       uint64_t max)
{
	if (given)
		return given;
	return options->server ? max : MIN(preferred, max);
}

int offer_make(struct offer *offer, const struct options *options, const struct device *device)
{
	const struct mrc_device_attr *attr = &device->attr;
	uint64_t max_wimm = MIN(attr->wimm_attr.max_wimm, attr->wimm_attr.max_wimm_dest);
	uint64_t resolution = MAX(attr->mpr_attr.mpr_resolution, 1);
	uint64_t gid[2];

	if (check_limit("mtu", options->mtu, device->mtu) ||
	    check_limit("mpr", options->mpr, attr->mpr_attr.max_mpr) ||
	    check_limit("wimm", options->wimm, max_wimm))
		return -1;
	memcpy(gid, &device->gid, sizeof(gid));
	*offer = (struct offer){
		.gid = { be64toh(gid[0]), be64toh(gid[1]) },
		.psn = now_ns() & PSN_MASK,
		.clients = options->clients,
		.device_caps = attr->cap,
		.mpr_resolution = resolution,
		.mtu = options->mtu ?: device->mtu,
		.mpr = choose(options, options->mpr, roundup(DEFAULT_MPR, resolution),
			      attr->mpr_attr.max_mpr),
		.wimm = choose(options, options->wimm, DEFAULT_WIMM, max_wimm),
	};
	return 0;
}

struct in6_addr offer_gid(const struct offer *offer)
{
	const uint64_t words[2] = { htobe64(offer->gid[0]), htobe64(offer->gid[1]) };
	struct in6_addr gid;

	memcpy(&gid, words, sizeof(gid));
	return gid;
}

static bool is_valid(const struct offer *offer)
{
	return offer->psn <= PSN_MASK && offer->rkey <= UINT32_MAX &&
	       offer->clients <= MAX_CLIENTS && offer->mpr_resolution && offer->mtu >= 256 &&
	       powerof2(offer->mtu);
}

int offer_agree(const struct offer *local, const struct offer *remote, struct qp_params *agreed)
{
	if (!is_valid(remote))
		return fail("the peer's settings are out of range");
	*agreed = (struct qp_params){
		.mtu = MIN(local->mtu, remote->mtu),
		.mpr = MIN(local->mpr, remote->mpr),
		.wimm = MIN(local->wimm, remote->wimm),
	};
	while (agreed->mpr % local->mpr_resolution || agreed->mpr % remote->mpr_resolution)
		agreed->mpr--;
	if (!agreed->mpr)
		return fail("no MPR suits both devices; try a larger --mpr");
	if (!agreed->wimm)
		return fail("one of the devices does not support Write with immediate");

	if (local->device_caps & remote->device_caps & MRC_DEVICE_CAP_DYNAMIC_MPR)
		agreed->qp_caps |= MRC_QP_CAP_DYNAMIC_MPR;
	if (!(remote->device_caps & MRC_DEVICE_CAP_TRIM_NACK))
		agreed->qp_caps |= MRC_QP_CAP_TRIM_NACK_DEST_UNSUPPORTED;
	if (!(remote->device_caps & MRC_DEVICE_CAP_SVC_TIME))
		agreed->qp_caps |= MRC_QP_CAP_SVC_TIME_DEST_UNSUPPORTED;
	return 0;
}
