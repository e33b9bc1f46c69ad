// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * small-sends packed|plain LISTS DEVICE DEVICE
 *
 * Posts lists of 32 Sends of 64 bytes to a receiver that must be ready for Sends of 4 KiB, and
 * that posts each receive again when it comes back. It sleeps while it waits. After a warm-up
 * of the same length, prints the nanoseconds, receives and bytes of buffer for each Send.
 */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <mrcdv.h>

#include "rc_pair.h"

#define LIST_LENGTH 32
#define LISTS_AT_ONCE (SEND_DEPTH / LIST_LENGTH)
#define SEND_BYTES 64
#define LARGEST_SEND 4096
/* Either way there is room for all that the sender has in flight, so nothing draws an RNR NAK. */
#define PLAIN_RECEIVES SEND_DEPTH
#define PACKED_RECEIVES 2
#define PACKED_BYTES 16384

struct receiver {
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	uint32_t size; /* of each receive */
	long sends;
	long posts;
	_Alignas(4096) char buffers[PLAIN_RECEIVES * LARGEST_SEND];
};

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static struct ibv_qp *create_qp(const struct side *side, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { SEND_DEPTH, PLAIN_RECEIVES, .max_send_sge = 1, .max_recv_sge = 1 },
	};

	return need(ibv_create_qp(side->pd, &attr), "create a QP");
}

static void post_receive(struct receiver *receiver, uint64_t index)
{
	struct ibv_sge sge = { (uintptr_t)receiver->buffers + index * receiver->size,
			       receiver->size, receiver->mr->lkey };
	struct ibv_recv_wr *refused, wr = { .wr_id = index, .sg_list = &sge, .num_sge = 1 };

	check(ibv_post_recv(receiver->qp, &wr, &refused), "post a receive");
	receiver->posts++;
}

static void drain(struct receiver *receiver)
{
	struct ibv_wc wcs[LIST_LENGTH];
	int count;

	while ((count = ibv_poll_cq(receiver->qp->recv_cq, LIST_LENGTH, wcs)) > 0) {
		for (const struct ibv_wc *wc = wcs; wc < wcs + count; wc++) {
			if (wc->status)
				errx(EXIT_FAILURE, "a receive failed: %s",
				     ibv_wc_status_str(wc->status));
			if (wc->opcode != MRCDV_WC_RELEASED)
				receiver->sends++;
			if (wc->opcode != MRCDV_WC_PACKED)
				post_receive(receiver, wc->wr_id);
		}
	}
	check(count, "poll a CQ");
}

static void stream(struct ibv_qp *qp, const struct side *side, struct receiver *receiver,
		   long count)
{
	struct ibv_sge sge = { (uintptr_t)side->buffer, SEND_BYTES, side->mr->lkey };
	struct ibv_send_wr list[LIST_LENGTH], *refused;

	for (int i = 0; i < LIST_LENGTH; i++)
		list[i] = (struct ibv_send_wr){
			.next = i + 1 < LIST_LENGTH ? &list[i + 1] : NULL,
			.opcode = IBV_WR_SEND,
			.send_flags = i + 1 < LIST_LENGTH ? 0 : IBV_SEND_SIGNALED,
			.sg_list = &sge,
			.num_sge = 1,
		};

	receiver->sends = 0;
	receiver->posts = 0;
	for (long turn = 0; turn < count + LISTS_AT_ONCE; turn++) {
		if (turn >= LISTS_AT_ONCE) {
			await_completion(side);
			drain(receiver);
		}
		if (turn < count)
			check(ibv_post_send(qp, list, &refused), "post Sends");
	}
	if (receiver->sends != count * LIST_LENGTH)
		errx(EXIT_FAILURE, "%ld of %ld Sends arrived", receiver->sends,
		     count * LIST_LENGTH);
}

/* Returns the QP of @a that sends to it. */
static struct ibv_qp *open_receiver(struct receiver *receiver, const struct side *a,
				    const struct side *b, bool packed)
{
	struct mrcdv_qp_attr attr = { MRCDV_QP_RECV, .recv_flags = packed ? MRCDV_RECV_PACKED : 0 };
	struct ibv_qp *sender = create_qp(a, a->cq);

	check(ibv_resize_cq(b->cq, 4 * SEND_DEPTH), "resize a CQ");
	receiver->qp = create_qp(b, b->cq);
	receiver->size = packed ? PACKED_BYTES : LARGEST_SEND;
	receiver->mr = need(ibv_reg_mr(b->pd, receiver->buffers, sizeof(receiver->buffers),
				       IBV_ACCESS_LOCAL_WRITE),
			    "register memory");
	advance_qp(receiver->qp, IBV_QPS_INIT, b, a, sender->qp_num);
	check(mrcdv_modify_qp(receiver->qp, &attr, sizeof(attr)), "set the receive flags");
	for (int i = 0; i < (packed ? PACKED_RECEIVES : PLAIN_RECEIVES); i++)
		post_receive(receiver, i);
	advance_qp(receiver->qp, IBV_QPS_RTS, b, a, sender->qp_num);
	advance_qp(sender, IBV_QPS_RTS, a, b, receiver->qp->qp_num);
	return sender;
}

int main(int argc, char **argv)
{
	static struct receiver receiver;
	static struct side a, b;
	double start, sends;
	struct ibv_qp *qp;
	long count;

	if (argc != 5 || (strcmp(argv[1], "packed") != 0 && strcmp(argv[1], "plain") != 0))
		errx(EXIT_FAILURE, "usage: small-sends packed|plain LISTS DEVICE DEVICE");
	count = parse_count(argv[2]);
	if (!count)
		errx(EXIT_FAILURE, "give a list or more");
	open_side(&a, argv[3]);
	open_side(&b, argv[4]);
	qp = open_receiver(&receiver, &a, &b, strcmp(argv[1], "packed") == 0);

	stream(qp, &a, &receiver, count);
	start = now_ns();
	stream(qp, &a, &receiver, count);
	sends = (double)receiver.sends;
	printf("%.1f %f %f\n", (now_ns() - start) / sends, (double)receiver.posts / sends,
	       (double)receiver.posts * receiver.size / sends);
	return EXIT_SUCCESS;
}
