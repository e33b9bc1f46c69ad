/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One end of a connection, with everything that it needs. The functions here give
 * it an RC or UD QP; those of mrc_endpoint.h give it an MRC QP instead. Each test is
 * a process of its own, so it may change the globals here and need free nothing.
 */
#ifndef ENDPOINT_H
#define ENDPOINT_H

#include <errno.h>
#include <infiniband/verbs.h>
#include <mrc.h>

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

#define QKEY 0x11223344

/* Unregistered bytes on both sides of a target, sharing its first and last pages. */
#define GUARD 200
#define UNTOUCHED 0xa5

/* Values of min_rnr_timer, and of rnr_retry. */
#define RNR_640_US 12
#define RNR_41_MS 24
#define RNR_492_MS 31
#define RNR_FOR_EVER 7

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
	enum ibv_qp_type qp_type; /* RC or UD */
	size_t size; /* of the source, and of the target */
	struct ibv_qp_cap cap;
	uint32_t cq_depth; /* 0: that of the work queue */
	uint32_t srq_depth; /* 0: the QP has its own receive queue */
	bool signal_all;
	bool extended; /* allow ibv_wr_*() */
	unsigned int access; /* of the QP, and of the target */
	unsigned int source_access;
	uint8_t rd_atomic; /* both depths */
	enum ibv_mtu mtu;
	uint32_t psn;
	uint8_t timeout;
	uint8_t retries;
	uint8_t rnr_timer;
	uint8_t rnr_retries;
} setup;

struct endpoint;

/* Takes one completion, and returns as ibv_poll_cq() does. */
typedef int poll_function(struct endpoint *endpoint, struct ibv_wc *wc);

/* The calls of libibverbs or of mrc.h, whichever made the endpoint's QP. */
struct qp_ops {
	uint32_t (*qpn)(const struct endpoint *endpoint);
	enum ibv_qp_state (*state)(const struct endpoint *endpoint);
	int (*post_send)(struct endpoint *endpoint, struct ibv_send_wr *wr,
			 struct ibv_send_wr **bad);
	int (*post_recv)(struct endpoint *endpoint, struct ibv_recv_wr *wr,
			 struct ibv_recv_wr **bad);
	poll_function *poll_send;
	poll_function *poll_recv;
};

struct endpoint {
	const struct qp_ops *ops; /* NULL for libibverbs */
	const struct host *host;
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *send_cq;
	struct ibv_cq *recv_cq;
	struct ibv_srq *srq; /* if there is one, receives are posted to it */
	struct ibv_qp *qp;
	struct ibv_qp_cap cap; /* as granted */
	size_t size;
	uint8_t *source; /* random bytes, none of them UNTOUCHED */
	uint8_t *target; /* at first UNTOUCHED */
	uint8_t *model; /* what the target should hold */
	struct ibv_mr *source_mr;
	struct ibv_mr *target_mr;
	struct endpoint *peer;

	/* With an MRC QP, these take the place of the channel, CQs, QP and cap above. */
	struct {
		struct mrc_context *context;
		struct mrc_device_attr limits;
		struct mrc_cq *cq;
		struct mrc_qp *qp;
		uint32_t qpn;

		/* What create_qp() and step() ask for. The masks are by the next state. */
		struct mrc_qp_init_attr init;
		struct ibv_qp_attr verbs_attr;
		int verbs_mask[IBV_QPS_RTS + 1]; /* beside the usual bits */
		struct mrc_qp_attr attr;
		int mask[IBV_QPS_RTS + 1];
	} mrc;
};

/* On h1 and h2. */
extern struct endpoint sender, receiver;

void *map_memory(size_t size);
void fill_random(void *buffer, size_t size);
struct ibv_mr *register_memory(struct ibv_pd *pd, void *start, size_t size, unsigned int access);
/* Registers a source or target again, writable but out of reach of the endpoint's QP. */
struct ibv_mr *register_in_new_pd(struct endpoint *endpoint, void *start);
/* These two replace a buffer and its region, and leave the old ones as they are. */
void new_source(struct endpoint *endpoint, size_t size, unsigned int access);
void new_target(struct endpoint *endpoint, size_t size, unsigned int access);
/* Puts new bytes at the start of the source. */
void fill_source(struct endpoint *endpoint, size_t size);
bool is_untouched(const uint8_t *bytes, size_t size);

struct ibv_context *open_device(const struct host *host);
/* Listing devices is slow, so these two do it only once. Neither calls lab_prepare(). */
struct ibv_device *find_device(const char *name);
struct ibv_context *open_device_named(const char *name);

union ibv_gid host_gid_over(const struct host *host, enum addressing addressing);
union ibv_gid host_gid(const struct host *host);
/* An address vector that lacks only the destination. */
struct ibv_ah_attr source_address(const struct endpoint *endpoint);

/* The first step in opening either kind of endpoint: it gets a PD and nothing else. */
void endpoint_init(struct endpoint *endpoint, const struct host *host, struct ibv_context *context);
const struct qp_ops *qp_ops(const struct endpoint *endpoint);
/* The second step gives it buffers and queues, but no QP. */
void endpoint_equip(struct endpoint *endpoint);
void endpoint_open(struct endpoint *endpoint, const struct host *host);
/* Gives @endpoint a new QP, on its present CQs and SRQ. The old one lives on. */
void replace_qp(struct endpoint *endpoint);
void endpoint_close(struct endpoint *endpoint);
struct ibv_srq *create_srq(struct ibv_pd *pd);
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
