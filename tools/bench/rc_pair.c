// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rc_pair.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

void *need(void *object, const char *what)
{
	if (!object)
		err(EXIT_FAILURE, "cannot %s", what);
	return object;
}

void check(int status, const char *what)
{
	if (status)
		errx(EXIT_FAILURE, "cannot %s: %s", what, strerror(status > 0 ? status : errno));
}

long parse_count(const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end || value < 0)
		errx(EXIT_FAILURE, "'%s' is not a count", text);
	return value;
}

static void find_ipv4_gid(struct side *side, struct ibv_context *context)
{
	static const uint8_t mapped[12] = { [10] = 0xff, 0xff };

	for (side->gid_index = 0;; side->gid_index++) {
		check(ibv_query_gid(context, 1, side->gid_index, &side->gid), "find an IPv4 GID");
		if (!memcmp(side->gid.raw, mapped, sizeof(mapped)))
			return;
	}
}

void open_side(struct side *side, const char *name)
{
	struct ibv_device **list = need(ibv_get_device_list(NULL), "list devices"), **device = list;
	struct ibv_context *context;
	struct ibv_port_attr port;

	while (*device && strcmp(ibv_get_device_name(*device), name) != 0)
		device++;
	if (!*device)
		errx(EXIT_FAILURE, "no device is named %s", name);
	context = need(ibv_open_device(*device), "open a device");
	ibv_free_device_list(list);

	find_ipv4_gid(side, context);
	check(ibv_query_port(context, 1, &port), "query a port");
	side->mtu = port.active_mtu;
	side->pd = need(ibv_alloc_pd(context), "allocate a PD");
	side->channel = need(ibv_create_comp_channel(context), "create a completion channel");
	side->cq = need(ibv_create_cq(context, SEND_DEPTH, NULL, side->channel, 0), "create a CQ");
	side->mr = need(ibv_reg_mr(side->pd, side->buffer, sizeof(side->buffer),
				   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE),
			"register memory");
}

static struct ibv_qp *create_qp(const struct side *side)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = side->cq,
		.recv_cq = side->cq,
		.cap = { .max_send_wr = SEND_DEPTH, .max_recv_wr = 1, .max_send_sge = 1 },
	};

	return need(ibv_create_qp(side->pd, &attr), "create a QP");
}

void advance_qp(struct ibv_qp *qp, enum ibv_qp_state state, const struct side *side,
		const struct side *peer, uint32_t peer_qpn)
{
	static const struct {
		enum ibv_qp_state state;
		int mask;
	} steps[] = {
		{ IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS },
		{ IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER },
		{ IBV_QPS_RTS, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				       IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC },
	};
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = side->mtu,
		.dest_qp_num = peer_qpn,
		.timeout = 14,
		.retry_cnt = 7,
		.ah_attr = { .is_global = 1,
			     .port_num = 1,
			     .grh.dgid = peer->gid,
			     .grh.sgid_index = side->gid_index,
			     .grh.hop_limit = 64 },
	};

	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
		if (steps[i].state <= qp->state || steps[i].state > state)
			continue;
		attr.qp_state = steps[i].state;
		check(ibv_modify_qp(qp, &attr, IBV_QP_STATE | steps[i].mask), "connect a QP");
	}
}

void connect_pair(const struct side *a, const struct side *b, struct ibv_qp *qps[2])
{
	qps[0] = create_qp(a);
	qps[1] = create_qp(b);
	advance_qp(qps[0], IBV_QPS_RTS, a, b, qps[1]->qp_num);
	advance_qp(qps[1], IBV_QPS_RTS, b, a, qps[0]->qp_num);
}

void await_completion(const struct side *side)
{
	struct ibv_wc wc;
	int count;

	for (int armed = 0; !(count = ibv_poll_cq(side->cq, 1, &wc)); armed = !armed) {
		struct ibv_cq *cq;
		void *context;

		if (!armed) {
			check(ibv_req_notify_cq(side->cq, 0), "arm a CQ");
			continue;
		}
		check(ibv_get_cq_event(side->channel, &cq, &context), "wait for a CQ");
		ibv_ack_cq_events(cq, 1);
	}
	if (count < 0)
		errx(EXIT_FAILURE, "cannot poll a CQ");
	if (wc.status)
		errx(EXIT_FAILURE, "a request failed: %s", ibv_wc_status_str(wc.status));
}
