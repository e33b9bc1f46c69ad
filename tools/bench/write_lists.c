// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * write-lists LISTS BYTES DEVICE DEVICE
 *
 * Posts lists of 32 Writes on one RC QP, keeps its queue full, and sleeps while it waits.
 * After a warm-up of the same length, prints the nanoseconds that each Write took.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "rc_pair.h"

#define LIST_LENGTH 32
#define LISTS_AT_ONCE (SEND_DEPTH / LIST_LENGTH)

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void stream(struct ibv_qp *qp, const struct side *side, struct ibv_send_wr *list, long count)
{
	struct ibv_send_wr *refused;

	for (long turn = 0; turn < count + LISTS_AT_ONCE; turn++) {
		if (turn >= LISTS_AT_ONCE)
			await_completion(side);
		if (turn < count)
			check(ibv_post_send(qp, list, &refused), "post writes");
	}
}

int main(int argc, char **argv)
{
	static struct side a, b;
	struct ibv_send_wr list[LIST_LENGTH];
	struct ibv_qp *qps[2];
	struct ibv_sge sge;
	long count, bytes;
	double start;

	if (argc != 5)
		errx(EXIT_FAILURE, "usage: write-lists LISTS BYTES DEVICE DEVICE");
	count = parse_count(argv[1]);
	bytes = parse_count(argv[2]);
	if (!count || bytes > BUFFER_BYTES)
		errx(EXIT_FAILURE, "give a list or more, and at most %d bytes", BUFFER_BYTES);
	open_side(&a, argv[3]);
	open_side(&b, argv[4]);
	connect_pair(&a, &b, qps);

	sge = (struct ibv_sge){ (uintptr_t)a.buffer, bytes, a.mr->lkey };
	for (int i = 0; i < LIST_LENGTH; i++)
		list[i] = (struct ibv_send_wr){
			.next = i + 1 < LIST_LENGTH ? &list[i + 1] : NULL,
			.opcode = IBV_WR_RDMA_WRITE,
			.send_flags = i + 1 < LIST_LENGTH ? 0 : IBV_SEND_SIGNALED,
			.sg_list = &sge,
			.num_sge = 1,
			.wr.rdma = { (uintptr_t)b.buffer, b.mr->rkey },
		};

	stream(qps[0], &a, list, count);
	start = now_ns();
	stream(qps[0], &a, list, count);
	printf("%.1f\n", (now_ns() - start) / (double)(count * LIST_LENGTH));
	return EXIT_SUCCESS;
}
