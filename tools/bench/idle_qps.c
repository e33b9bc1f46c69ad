// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * idle-qps PAIRS DEVICE DEVICE
 *
 * Connects pairs of RC QPs between two devices over IPv4, and has each QP
 * complete a write. Then prints "ready", and holds them until its input ends.
 */
#include <err.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As perftest's, since the kernel's memory grows with the depth. */
#define SEND_DEPTH 128
#define WRITE_BYTES 4096

struct side {
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	union ibv_gid gid;
	int gid_index;
	char buffer[WRITE_BYTES];
};

static void *need(void *object, const char *what)
{
	if (!object)
		err(EXIT_FAILURE, "cannot %s", what);
	return object;
}

static void check(int status, const char *what)
{
	if (status)
		errx(EXIT_FAILURE, "cannot %s: %s", what, strerror(status > 0 ? status : errno));
}

static long parse_count(const char *text)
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

static void open_side(struct side *side, const char *name)
{
	struct ibv_device **list = need(ibv_get_device_list(NULL), "list devices"), **device = list;
	struct ibv_context *context;

	while (*device && strcmp(ibv_get_device_name(*device), name) != 0)
		device++;
	if (!*device)
		errx(EXIT_FAILURE, "no device is named %s", name);
	context = need(ibv_open_device(*device), "open a device");
	ibv_free_device_list(list);

	find_ipv4_gid(side, context);
	side->pd = need(ibv_alloc_pd(context), "allocate a PD");
	side->cq = need(ibv_create_cq(context, 1, NULL, NULL, 0), "create a CQ");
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

static void connect_qp(struct ibv_qp *qp, const struct side *side, const struct side *peer,
		       uint32_t peer_qpn)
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
		.path_mtu = IBV_MTU_4096,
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
		attr.qp_state = steps[i].state;
		check(ibv_modify_qp(qp, &attr, IBV_QP_STATE | steps[i].mask), "connect a QP");
	}
}

static void write_once(struct ibv_qp *qp, const struct side *side, const struct side *peer)
{
	struct ibv_sge sge = { (uintptr_t)side->buffer, WRITE_BYTES, side->mr->lkey };
	struct ibv_send_wr *refused, request = {
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.sg_list = &sge,
		.num_sge = 1,
		.wr.rdma = { (uintptr_t)peer->buffer, peer->mr->rkey },
	};
	struct ibv_wc wc;
	int count;

	check(ibv_post_send(qp, &request, &refused), "post a write");
	while (!(count = ibv_poll_cq(side->cq, 1, &wc)))
		;
	if (count < 0)
		errx(EXIT_FAILURE, "cannot poll a CQ");
	if (wc.status)
		errx(EXIT_FAILURE, "a write failed: %s", ibv_wc_status_str(wc.status));
}

int main(int argc, char **argv)
{
	static struct side a, b;

	if (argc != 4)
		errx(EXIT_FAILURE, "usage: idle-qps PAIRS DEVICE DEVICE");
	open_side(&a, argv[2]);
	open_side(&b, argv[3]);
	for (long left = parse_count(argv[1]); left; left--) {
		struct ibv_qp *from_a = create_qp(&a), *from_b = create_qp(&b);

		connect_qp(from_a, &a, &b, from_b->qp_num);
		connect_qp(from_b, &b, &a, from_a->qp_num);
		write_once(from_a, &a, &b);
		write_once(from_b, &b, &a);
	}
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	return EXIT_SUCCESS;
}
