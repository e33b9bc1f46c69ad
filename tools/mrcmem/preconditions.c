// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What a sender that keeps no transport state needs of this host. The settings affect
 * every program on the device, so they are checked and never changed.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "mrcmem.h"

/* The profiles that RC QPs use. */
#define DEFAULT_PROFILE 0
/* What a netlink handler returns once it has set failure(). Errors of the call are negative. */
#define UNMET 1

static int judge_icrc(const struct mrc_nl_attrs *device, void *name)
{
	if (!mrc_nl_uint(device, MRC_A_DEV_CHECK_ICRC))
		return 0;
	set_failure("the device drops packets that have no valid iCRC; "
		    "run 'mrcctl dev set %s check-icrc off'",
		    (char *)name);
	return UNMET;
}

/*
 * Only the next Read acknowledges a response, so each pause looks like a loss. NSCC shrinks
 * its window for those, and would widen it only for SACKs, which never come.
 */
static int judge_congestion_control(const struct mrc_nl_attrs *profile, void *name)
{
	if (strcmp(mrc_nl_string(profile, MRC_A_CC_PROFILE_ALGORITHM), "none") == 0)
		return 0;
	set_failure("congestion control would hold back Read responses that draw no SACK; "
		    "run 'mrcctl cc-profile set %s 0 algorithm none'",
		    (char *)name);
	return UNMET;
}

/* A QP stops using an EV whose replies are late, and probes it until the peer answers. */
static int judge_evs(const struct mrc_nl_attrs *profile, void *name)
{
	unsigned int count = mrc_nl_uint(profile, MRC_A_EV_PROFILE_COUNT);

	if (count == 1 || mrc_nl_uint(profile, MRC_A_EV_PROFILE_MIN_ACTIVE) == count)
		return 0;
	set_failure("QPs would give up paths on which the sender answers no probe; "
		    "run 'mrcctl ev-profile set %s 0 min-active %u'",
		    (char *)name, count);
	return UNMET;
}

static const struct setting {
	uint8_t command;
	uint16_t device_attribute;
	uint16_t profile_attribute; /* 0 for a setting of the device itself */
	mrc_nl_handler *judge;
} settings[] = {
	{ MRC_CMD_DEV_GET, MRC_A_DEV_INDEX, 0, judge_icrc },
	{ MRC_CMD_CC_PROFILE_GET, MRC_A_CC_PROFILE_DEV, MRC_A_CC_PROFILE_ID,
	  judge_congestion_control },
	{ MRC_CMD_EV_PROFILE_GET, MRC_A_EV_PROFILE_DEV, MRC_A_EV_PROFILE_ID, judge_evs },
};

static int check_setting(struct server *server, const struct setting *setting)
{
	const char *name = server->options.device;
	struct mrc_nl_request request;
	int err;

	device_begin_request(server, &request, setting->command, setting->device_attribute);
	if (setting->profile_attribute)
		mrc_nl_put_u64(&request, setting->profile_attribute, DEFAULT_PROFILE);
	err = mrc_nl_do(&server->netlink, &request, setting->judge, (void *)name);
	if (err < 0)
		return fail("cannot query %s: %s", name, strerror(-err));
	return err == UNMET ? -1 : 0;
}

/*
 * As soon as a second user makes a QP, the driver wants each peer to confirm its connection
 * by answering a probe. It exempts QPs whose owner may open a raw socket.
 */
static int check_privilege(void)
{
	int fd = socket(AF_INET, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_RAW);

	if (fd >= 0)
		close(fd);
	else if (errno == EPERM)
		return fail("CAP_NET_RAW is needed, or QPs would wait for the sender to confirm "
			    "the connection");
	return 0;
}

int preconditions_check(struct server *server)
{
	for (size_t i = 0; i < sizeof(settings) / sizeof(settings[0]); i++)
		if (check_setting(server, &settings[i]))
			return -1;
	return check_privilege();
}
