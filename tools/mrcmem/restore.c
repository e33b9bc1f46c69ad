// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds the QPs that have stopped, and restores them. */
#include <err.h>
#include <errno.h>

#include "mrcmem.h"

/* A failure must not cost the memory or the other QPs, so it is only logged, and only once. */
void restore_qp(struct server *server, unsigned int index, const char *event)
{
	struct slot *slot = &server->slots[index];

	if (!qp_replace(server, index)) {
		report_to_all(server, index, event);
	} else if (!slot->restore_failed) {
		slot->restore_failed = true;
		warnx("QP %u is not restored: %s", index, failure());
	}
}

static int restore_if_stopped(const struct mrc_nl_attrs *qp, void *data)
{
	struct server *server = data;
	uint64_t limit = server->options.stall_ms * NS_PER_MS;
	bool stalled = limit && mrc_nl_uint(qp, MRC_A_QP_STALL_TIME) >= limit;
	bool failed = mrc_nl_uint(qp, MRC_A_QP_STATE) == IBV_QPS_ERR;

	if (!stalled && !failed)
		return 0;
	/* The dump has other programs' QPs too. */
	for (unsigned int i = 0; i < server->options.qps; i++)
		if (server->slots[i].qp->qp_num == mrc_nl_uint(qp, MRC_A_QP_QPN))
			restore_qp(server, i, failed ? "failed" : "stalled");
	return 0;
}

/* Fails only if the device is gone. The next call makes up for any other error. */
int restore_stalled_qps(struct server *server)
{
	struct mrc_nl_request request;
	int err;

	device_begin_request(server, &request, MRC_CMD_QP_GET, MRC_A_QP_DEV);
	err = mrc_nl_dump_best_effort(&server->netlink, &request, restore_if_stopped, server);
	if (err == -ENODEV || err == -ENOENT)
		return fail("%s has been removed", server->options.device);
	return 0;
}
