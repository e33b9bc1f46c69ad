/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* RC QPs between two devices of one process, over IPv4. Any failure ends the program. */
#ifndef BENCH_RC_PAIR_H
#define BENCH_RC_PAIR_H

#include <infiniband/verbs.h>

/* As perftest's, since the kernel's memory grows with the depth. */
#define SEND_DEPTH 128
#define BUFFER_BYTES 65536

struct side {
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	union ibv_gid gid;
	int gid_index;
	enum ibv_mtu mtu;
	_Alignas(4096) char buffer[BUFFER_BYTES];
};

void *need(void *object, const char *what);
void check(int status, const char *what);
long parse_count(const char *text);

void open_side(struct side *side, const char *name);
/* Makes every transition from the QP's present state up to @state. */
void advance_qp(struct ibv_qp *qp, enum ibv_qp_state state, const struct side *side,
		const struct side *peer, uint32_t peer_qpn);
/* Gives each side a new QP, connected to the other's. */
void connect_pair(const struct side *a, const struct side *b, struct ibv_qp *qps[2]);
/* Sleeps until the side has a completion, which must be a success. */
void await_completion(const struct side *side);

#endif /* BENCH_RC_PAIR_H */
