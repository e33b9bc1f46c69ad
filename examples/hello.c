// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Two hosts write a message into each other's memory over MRC.
 *
 *	cc -o hello hello.c $(pkg-config --cflags --libs libmrc)
 *	./hello DEVICE GID_INDEX MESSAGE
 *
 * Run it on both; "ibv_devinfo -v" lists devices and GIDs. Each prints a line
 * that says how to reach it: paste that into the other.
 */
#include <arpa/inet.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <mrc.h>

/* Both libraries set errno when a call fails. */
#define CHECK(condition) ((condition) ? (void)0 : err(1, "%s", #condition))

static struct {
	char out[256];
	char in[256];
} buffers;

struct endpoint {
	union ibv_gid gid;
	uint32_t qpn;
	uint32_t rkey;
	uint64_t addr;
};

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **devices, **device;
	struct ibv_context *verbs;

	CHECK(devices = ibv_get_device_list(NULL));
	for (device = devices; *device; device++)
		if (strcmp(ibv_get_device_name(*device), name) == 0)
			break;
	if (!*device)
		errx(1, "no RDMA device is named %s", name);
	CHECK(verbs = ibv_open_device(*device));
	ibv_free_device_list(devices);
	return verbs;
}

/* MRC has no connection manager. Real programs do this over TCP or MPI. */
static void exchange(const struct endpoint *self, struct endpoint *peer)
{
	char gid[INET6_ADDRSTRLEN];

	inet_ntop(AF_INET6, &self->gid, gid, sizeof(gid));
	printf("%s %x %x %" PRIx64 "\n", gid, self->qpn, self->rkey, self->addr);
	fflush(stdout);
	if (scanf("%45s %x %x %" SCNx64, gid, &peer->qpn, &peer->rkey, &peer->addr) != 4 ||
	    inet_pton(AF_INET6, gid, &peer->gid) != 1)
		errx(1, "expected the line that the other host printed");
}

static void connect_qp(struct mrc_qp *qp, int gid_index, const struct endpoint *peer)
{
	struct ibv_qp_attr attr = {
		.dest_qp_num = peer->qpn,
		.ah_attr = { .is_global = 1, .port_num = 1 },
		.ah_attr.grh = { .dgid = peer->gid, .sgid_index = gid_index },
	};
	/* Start at a second and retry for about 75 s: pasting is slow. */
	struct mrc_qp_attr mrc_attr = { .timeout = 20 };
	struct ibv_recv_wr receive = { 0 }, *bad;

	attr.qp_state = IBV_QPS_INIT;
	CHECK(!mrc_modify_qp(qp, &attr, IBV_QP_STATE, NULL, 0));
	/* An immediate needs a receive to be waiting. It has no buffer. */
	CHECK(!mrc_post_recv(qp, &receive, &bad));

	attr.qp_state = IBV_QPS_RTR;
	CHECK(!mrc_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
			     NULL, 0));
	attr.qp_state = IBV_QPS_RTS;
	CHECK(!mrc_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN, &mrc_attr, MRC_QP_TIMEOUT));
}

static void write_message(struct mrc_qp *qp, uint32_t lkey, const struct endpoint *peer)
{
	struct ibv_sge data = { (uintptr_t)buffers.out, strlen(buffers.out), lkey };
	struct ibv_send_wr *bad, write = {
		.opcode = IBV_WR_RDMA_WRITE_WITH_IMM,
		.send_flags = IBV_SEND_SIGNALED,
		.sg_list = &data,
		.num_sge = 1,
		.wr.rdma = { .remote_addr = peer->addr, .rkey = peer->rkey },
	};

	CHECK(!mrc_post_send(qp, &write, &bad));
}

static void await_completion(struct mrc_cq *cq)
{
	struct ibv_wc wc;
	int count;

	do
		CHECK((count = mrc_poll_cq(cq, 1, &wc)) >= 0);
	while (!count);

	if (wc.status != IBV_WC_SUCCESS)
		errx(1, "%s", ibv_wc_status_str(wc.status));
	/* Packets land in any order: only this says that all of them have. */
	if (wc.opcode == IBV_WC_RECV_RDMA_WITH_IMM)
		fprintf(stderr, "received: %.*s\n", (int)wc.byte_len, buffers.in);
}

int main(int argc, char **argv)
{
	struct mrc_qp_init_attr init = {
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1 },
	};
	struct ibv_context *verbs;
	struct endpoint self, peer;
	struct mrc_context *mrc;
	struct ibv_mr *mr;
	struct mrc_cq *cq;
	struct mrc_qp *qp;
	int gid_index;

	if (argc != 4 || sscanf(argv[2], "%d", &gid_index) != 1)
		errx(2, "usage: hello DEVICE GID_INDEX MESSAGE");
	if (strlen(argv[3]) >= sizeof(buffers.out))
		errx(2, "the message is longer than %zu bytes", sizeof(buffers.out) - 1);
	memcpy(buffers.out, argv[3], strlen(argv[3]));

	verbs = open_device(argv[1]);
	CHECK(mrc = mrc_create_context(verbs, NULL));
	CHECK(init.pd = ibv_alloc_pd(verbs));
	CHECK(mr = ibv_reg_mr(init.pd, &buffers, sizeof(buffers),
			      IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE));
	CHECK(cq = mrc_create_cq(mrc, 2, NULL, NULL, 0));
	init.send_cq = cq;
	init.recv_cq = cq;
	CHECK(qp = mrc_create_qp(mrc, &init));

	CHECK(!ibv_query_gid(verbs, 1, gid_index, &self.gid));
	CHECK(!mrc_get_qpn(qp, &self.qpn));
	self.rkey = mr->rkey;
	self.addr = (uintptr_t)buffers.in;
	exchange(&self, &peer);
	connect_qp(qp, gid_index, &peer);

	/* One completion for our write and one for the peer's, in either order. */
	write_message(qp, mr->lkey, &peer);
	await_completion(cq);
	await_completion(cq);

	CHECK(!mrc_destroy_qp(qp));
	CHECK(!mrc_destroy_cq(cq));
	CHECK(!mrc_destroy_context(mrc));
	CHECK(!ibv_dereg_mr(mr));
	CHECK(!ibv_dealloc_pd(init.pd));
	return ibv_close_device(verbs);
}
