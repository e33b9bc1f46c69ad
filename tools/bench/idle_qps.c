// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * idle-qps PAIRS DEVICE DEVICE
 *
 * Connects pairs of RC QPs between two devices over IPv4, and has each QP
 * complete a write. Then prints "ready", and holds them until its input ends.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "rc_pair.h"

#define WRITE_BYTES 4096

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

	check(ibv_post_send(qp, &request, &refused), "post a write");
	await_completion(side);
}

int main(int argc, char **argv)
{
	static struct side a, b;

	if (argc != 4)
		errx(EXIT_FAILURE, "usage: idle-qps PAIRS DEVICE DEVICE");
	open_side(&a, argv[2]);
	open_side(&b, argv[3]);
	for (long left = parse_count(argv[1]); left; left--) {
		struct ibv_qp *qps[2];

		connect_pair(&a, &b, qps);
		write_once(qps[0], &a, &b);
		write_once(qps[1], &b, &a);
	}
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	return EXIT_SUCCESS;
}
