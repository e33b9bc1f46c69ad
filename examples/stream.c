// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A one-way byte stream over RDMA CM and mrcdv.h, like a pipe between two hosts.
 *
 *	cc -o stream stream.c $(pkg-config --cflags --libs libmrc librdmacm)
 *	./stream receive ADDRESS PORT >copy		on the host with that address
 *	./stream send ADDRESS PORT <file		on the other
 *
 * Whatever one read() returns becomes one Send. The receiver packs those into a few large
 * buffers, so a short one costs only its bytes. There are no credits: a receiver that
 * falls behind holds the sender back with RNR NAKs.
 */
#include <arpa/inet.h>
#include <err.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include <mrcdv.h>
#include <rdma/rdma_verbs.h>

/* The libraries set errno when a call fails. */
#define CHECK(condition) ((condition) ? (void)0 : err(1, "%s", #condition))

#define SENDS 64
#define SEND_BYTES 16384
#define RECEIVES 4
#define RECEIVE_BYTES (8 * SEND_BYTES)
/* Up to half of these can be Sends that have not been polled. */
#define COMPLETIONS 1024
#define RNR_TIMER_640_US 12

/* rdma_create_ep() gives the QP a CQ and a channel for each of its queues. */
static struct rdma_cm_id *create_endpoint(const char *address, const char *port, int flags)
{
	struct rdma_addrinfo *info, hints = { .ai_flags = flags, .ai_port_space = RDMA_PS_TCP };
	struct ibv_qp_init_attr init = {
		.cap = { SENDS, RECEIVES, .max_send_sge = 1, .max_recv_sge = 1 },
	};
	struct rdma_cm_id *id;

	if (rdma_getaddrinfo(address, port, &hints, &info))
		errx(1, "cannot resolve %s, port %s", address, port);
	CHECK(!rdma_create_ep(&id, info, NULL, &init));
	rdma_freeaddrinfo(info);
	return id;
}

/* Sleeps until there is a completion, or RDMA CM says that the peer has left. */
static struct ibv_wc next_completion(struct rdma_cm_id *id, struct ibv_cq *cq)
{
	struct pollfd fds[] = { { cq->channel->fd, POLLIN, 0 }, { id->channel->fd, POLLIN, 0 } };
	struct ibv_wc wc;
	void *unused;
	int count;

	/* Poll again after arming: a completion that came before sends no event. */
	for (bool armed = false; !(count = ibv_poll_cq(cq, 1, &wc)); armed = !armed) {
		if (fds[1].revents)
			errx(1, "the peer has left before the end");
		if (!armed) {
			CHECK(!ibv_req_notify_cq(cq, 0));
			continue;
		}
		CHECK(poll(fds, 2, -1) > 0);
		if (fds[0].revents) {
			CHECK(!ibv_get_cq_event(cq->channel, &cq, &unused));
			ibv_ack_cq_events(cq, 1);
		}
	}
	CHECK(count == 1);
	if (wc.status != IBV_WC_SUCCESS)
		errx(1, "%s", ibv_wc_status_str(wc.status));
	return wc;
}

/* An empty Write needs no key, and its immediate needs no receive. */
static void send_end(struct rdma_cm_id *id, uint32_t total)
{
	struct ibv_send_wr *bad, end = {
		.opcode = IBV_WR_RDMA_WRITE_WITH_IMM,
		.send_flags = IBV_SEND_SIGNALED,
		.imm_data = htonl(total),
	};

	CHECK(!ibv_post_send(id->qp, &end, &bad));
	next_completion(id, id->send_cq);
}

static void send_stream(struct rdma_cm_id *id)
{
	static char slots[SENDS][SEND_BYTES];
	struct mrcdv_room room;
	uint32_t total = 0;
	struct ibv_mr *mr;
	ssize_t length;

	CHECK(mr = rdma_reg_msgs(id, slots, sizeof(slots)));
	CHECK(!rdma_connect(id, NULL));

	/* Entries are freed in order, so while the queue has room the next slot is free too. */
	for (size_t slot = 0; (length = read(STDIN_FILENO, slots[slot], SEND_BYTES));
	     slot = (slot + 1) % SENDS) {
		bool fills_queue;

		CHECK(length > 0);
		CHECK(!mrcdv_query_room(id->qp, &room, sizeof(room)));
		fills_queue = room.send_queue == 1;
		CHECK(!rdma_post_send(id, NULL, slots[slot], length, mr,
				      fills_queue ? IBV_SEND_SIGNALED : 0));
		/* A completion that was not asked for is an error. */
		if (fills_queue || room.send_cq < (uint32_t)id->send_cq->cqe)
			next_completion(id, id->send_cq);
		total += length;
	}
	send_end(id, total);
	CHECK(!rdma_disconnect(id));
	CHECK(!rdma_dereg_mr(mr));
}

static void receive_stream(struct rdma_cm_id *id)
{
	static char buffers[RECEIVES][RECEIVE_BYTES];
	struct mrcdv_qp_attr pack = { .comp_mask = MRCDV_QP_RECV, .recv_flags = MRCDV_RECV_PACKED };
	struct ibv_qp_attr retry_soon = { .min_rnr_timer = RNR_TIMER_640_US };
	struct rdma_cm_event *event;
	uint32_t total = 0;
	struct ibv_mr *mr;
	struct ibv_wc wc;

	CHECK(!mrcdv_modify_qp(id->qp, &pack, sizeof(pack)));
	CHECK(!ibv_resize_cq(id->recv_cq, COMPLETIONS));
	CHECK(mr = rdma_reg_msgs(id, buffers, sizeof(buffers)));
	for (size_t i = 0; i < RECEIVES; i++)
		CHECK(!rdma_post_recv(id, buffers[i], buffers[i], sizeof(buffers[i]), mr));
	CHECK(!rdma_accept(id, NULL));
	CHECK(!ibv_modify_qp(id->qp, &retry_soon, IBV_QP_MIN_RNR_TIMER));

	while ((wc = next_completion(id, id->recv_cq)).opcode != MRCDV_WC_IMM) {
		char *buffer = (char *)(uintptr_t)wc.wr_id;

		if (wc.opcode == MRCDV_WC_RELEASED) {
			CHECK(!rdma_post_recv(id, buffer, buffer, sizeof(buffers[0]), mr));
			continue;
		}
		CHECK(fwrite(buffer + mrcdv_wc_offset(&wc), 1, wc.byte_len, stdout) == wc.byte_len);
		CHECK(!fflush(stdout));
		total += wc.byte_len;
	}
	if (total != ntohl(wc.imm_data))
		errx(1, "the sender has counted other bytes than have arrived");

	/* Keep the QP until the sender disconnects, in case the last ACK must be repeated. */
	CHECK(!rdma_get_cm_event(id->channel, &event));
	CHECK(!rdma_ack_cm_event(event));
	CHECK(!rdma_dereg_mr(mr));
}

int main(int argc, char **argv)
{
	struct rdma_cm_id *listener, *id;

	if (argc == 4 && strcmp(argv[1], "send") == 0) {
		id = create_endpoint(argv[2], argv[3], 0);
		send_stream(id);
	} else if (argc == 4 && strcmp(argv[1], "receive") == 0) {
		listener = create_endpoint(argv[2], argv[3], RAI_PASSIVE);
		CHECK(!rdma_listen(listener, 1));
		fputs("listening\n", stderr);
		CHECK(!rdma_get_request(listener, &id));
		receive_stream(id);
		rdma_destroy_ep(listener);
	} else {
		errx(2, "usage: stream send|receive ADDRESS PORT");
	}
	rdma_destroy_ep(id);
	return 0;
}
