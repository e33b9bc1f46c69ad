/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One end of an RC connection, with everything that it needs. Each test is a
 * process of its own, so it may change the globals here and need free nothing.
 */
#ifndef ENDPOINT_H
#define ENDPOINT_H

#include <errno.h>
#include <infiniband/verbs.h>

#include "lab.h"

#define PSN_MASK 0xffffff
#define WRITABLE (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE)

#define INIT_MASK (IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS)
#define RTR_MASK \
	(IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | \
	 IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)
#define RTS_MASK \
	(IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | \
	 IBV_QP_MAX_QP_RD_ATOMIC)

/* Unregistered bytes on both sides of a target, sharing its first and last pages. */
#define GUARD 200
#define UNTOUCHED 0xa5

#define ASSERT_REFUSED(pointer, error) \
	do { \
		errno = 0; \
		ASSERT(!(pointer)); \
		ASSERT_EQ(errno, error); \
	} while (0)

enum addressing {
	OVER_IPV4,
	OVER_IPV6,
	OVER_LINK_LOCAL
};

/* How endpoints are made and connected. */
extern struct setup {
	enum addressing addressing;
	size_t size; /* of the source, and of the target */
	struct ibv_qp_cap cap;
	uint32_t cq_depth; /* 0: that of the work queue */
	bool signal_all;
	bool extended; /* allow ibv_wr_*() */
	unsigned int access; /* of the QP, and of the target */
	enum ibv_mtu mtu;
	uint32_t psn;
	uint8_t timeout;
	uint8_t retries;
} setup;

struct endpoint {
	const struct host *host;
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *send_cq;
	struct ibv_cq *recv_cq;
	struct ibv_qp *qp;
	struct ibv_qp_cap cap; /* as granted */
	size_t size;
	uint8_t *source; /* random bytes */
	uint8_t *target; /* at first UNTOUCHED */
	uint8_t *model; /* what the target should hold */
	struct ibv_mr *source_mr;
	struct ibv_mr *target_mr;
	struct endpoint *peer;
};

/* On h1 and h2. */
extern struct endpoint sender, receiver;

void *map_memory(size_t size);
void fill_random(void *buffer, size_t size);
struct ibv_mr *register_memory(struct ibv_pd *pd, void *start, size_t size, unsigned int access);
/* Registers a source or target again, writable but out of reach of the endpoint's QP. */
struct ibv_mr *register_in_new_pd(struct endpoint *endpoint, void *start);

struct ibv_context *open_device(const struct host *host);
union ibv_gid host_gid(const struct host *host);

void endpoint_open(struct endpoint *endpoint, const struct host *host);
void endpoint_close(struct endpoint *endpoint);
struct ibv_qp_init_attr_ex qp_init_attr(const struct endpoint *endpoint);

/* Every attribute that a connection needs; the state is left to the caller. */
struct ibv_qp_attr connection_attr(const struct endpoint *endpoint, const struct host *peer_host,
				   uint32_t peer_qpn);
struct ibv_qp_attr peer_attr(const struct endpoint *endpoint);

/* Makes one transition with the usual mask, and returns what ibv_modify_qp() did. */
int try_move(struct endpoint *endpoint, struct ibv_qp_attr attr, enum ibv_qp_state state);
/* Makes every transition from the present state up to @state. */
void advance(struct endpoint *endpoint, struct ibv_qp_attr attr, enum ibv_qp_state state);
/* To RESET or ERR. */
void force_state(struct endpoint *endpoint, enum ibv_qp_state state);
enum ibv_qp_state qp_state(const struct endpoint *endpoint);

void connect_endpoints(struct endpoint *one, struct endpoint *other);
/* Opens the sender and the receiver, which stay in RESET. */
void open_pair(void);
void connect_pair(void);

#endif /* ENDPOINT_H */
