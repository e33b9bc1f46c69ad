/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The application API of OCP Multipath Reliable Connection.
 *
 * Devices, protection domains and memory regions come from libibverbs; queue
 * pairs and completion queues come from here. See mrc(7), and the manual page
 * of each call for its errors. Every call that fails sets errno.
 */
#ifndef MRC_H
#define MRC_H

#include <stdint.h>

#include <infiniband/verbs.h>

#include "mrc_api_ver.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MRC_MAX_VENDOR_CFG_SIZE 128

/* Bits: a device reports all it speaks, a QP picks one. */
enum mrc_protocol_version {
	MRC_PROTOCOL_VERSION_0 = 0, /* the device's default */
	MRC_PROTOCOL_VERSION_1 = 1 << 0,
};

struct mrc_context;
struct mrc_qp_hint;
struct mrc_qp;
struct mrc_cq;
struct mrc_comp_channel;

/* Devices and contexts */

enum mrc_device_cap {
	MRC_DEVICE_CAP_TRIM_NACK = 1 << 0,
	MRC_DEVICE_CAP_DYNAMIC_MPR = 1 << 1,
	MRC_DEVICE_CAP_SVC_TIME = 1 << 2,
};

struct mrc_device_attr {
	uint32_t mrc_protocol_version; /* enum mrc_protocol_version */
	struct {
		uint16_t max_wimm; /* immediates in flight as requester */
		uint16_t max_wimm_dest; /* and as responder */
	} wimm_attr;
	struct {
		uint8_t max_mpr; /* in units of 128 PSNs */
		uint8_t mpr_resolution; /* an MPR is a multiple of this */
	} mpr_attr;
	struct {
		uint32_t max_qp_hint; /* hints in one context */
	} qp_attr;
	uint32_t cap; /* enum mrc_device_cap */
};

/* These return 0, or -1. Without MRC they succeed and clear *supported. */
#if MRC_API_VER_USED >= MRC_API_VER(1, 0, 1)
int mrc_query_device_ex(struct ibv_context *context, struct mrc_context *mrc_ctx,
			struct mrc_device_attr *attr, int *supported);
#endif
int mrc_query_device(struct ibv_context *context, struct mrc_device_attr *attr, int *supported);

/* The versions of the library in use. Any pointer may be NULL. */
void mrc_query_version(uint32_t *current_version, uint32_t *last_supported_version,
		       uint32_t *vendor_current_version, uint32_t *vendor_last_supported_version);

struct mrc_context_attr {
	uint32_t mrc_api_version_used; /* MRC_API_VER_USED; 0: the newest */
	uint32_t mrc_vendor_api_version_used; /* MRC_VENDOR_API_VER_USED */
};

/* Returns NULL on failure. attr may be NULL. */
struct mrc_context *mrc_create_context(struct ibv_context *context, struct mrc_context_attr *attr);
/* Returns 0, or -1. */
int mrc_destroy_context(struct mrc_context *mrc_ctx);

/* Completion channels and queues */

/* Returns 0, or an errno value. */
int mrc_create_comp_channel(struct mrc_context *mrc_ctx, struct mrc_comp_channel **channel);
/* Returns 0, or -1. */
int mrc_get_comp_channel_fd(struct mrc_comp_channel *channel, int *fd);
/* Returns 0, or an errno value. */
int mrc_destroy_comp_channel(struct mrc_comp_channel *channel);

/* Returns NULL on failure. channel may be NULL. */
struct mrc_cq *mrc_create_cq(struct mrc_context *mrc_ctx, int cqe, void *cq_context,
			     struct mrc_comp_channel *channel, int comp_vector);
/* Returns the number of completions taken, or -1. */
int mrc_poll_cq(struct mrc_cq *cq, int num_entries, struct ibv_wc *wc);
/* Returns 0, or an errno value. Waits until the CQ's events are acked. */
int mrc_destroy_cq(struct mrc_cq *cq);

/* Hints: advice on the traffic to expect, which QPs may share */

/* A count of 0 means unknown. */
struct mrc_qp_hint_attr {
	int num_qps_per_peer; /* QPs sending to one peer at once */
	int num_send_peers; /* peers this host sends to at once */
	int num_remote_recv_peers; /* hosts sending to the peer at once */
	uint8_t vendor_cfg[MRC_MAX_VENDOR_CFG_SIZE];
};

enum mrc_qp_hint_attr_mask {
	MRC_QP_HINT_NUM_QPS_PER_PEER = 1 << 0,
	MRC_QP_HINT_NUM_SEND_PEERS = 1 << 1,
	MRC_QP_HINT_NUM_REMOTE_RECV_PEERS = 1 << 2,
	MRC_QP_HINT_VENDOR_CFG = INT32_MIN, /* bit 31 */
};

struct mrc_qp_hint_init_attr {
	struct mrc_qp_hint_attr attr;
};

/* Returns NULL on failure. */
struct mrc_qp_hint *mrc_create_qp_hint(struct mrc_context *mrc_ctx,
				       struct mrc_qp_hint_init_attr *init_attr);
/* These return 0, or -1. */
int mrc_destroy_qp_hint(struct mrc_qp_hint *hint);
int mrc_query_qp_hint(struct mrc_qp_hint *hint, struct mrc_qp_hint_attr *attr, int attr_mask);
int mrc_modify_qp_hint(struct mrc_qp_hint *hint, struct mrc_qp_hint_attr *attr, int attr_mask);

/* Queue pairs */

struct mrc_qp_init_attr {
	void *qp_context;
	struct mrc_cq *send_cq;
	struct mrc_cq *recv_cq;
	struct ibv_qp_cap cap; /* in: wanted; out: granted */
	int sq_sig_all;
	struct ibv_pd *pd;
	uint64_t send_ops_flags; /* enum ibv_qp_create_send_ops_flags, or 0 */
	enum mrc_protocol_version protocol_version;
};

/* Returns NULL on failure. */
struct mrc_qp *mrc_create_qp(struct mrc_context *mrc_ctx, struct mrc_qp_init_attr *init_attr);
/* Returns 0, or an errno value. Waits until the QP's events are acked. */
int mrc_destroy_qp(struct mrc_qp *qp);

enum mrc_qp_attr_mask {
	MRC_QP_MAX_WIMM = 1 << 0,
	MRC_QP_MAX_WIMM_DEST = 1 << 1,
	MRC_QP_MPR = 1 << 2,
	MRC_QP_MPR_DEST = 1 << 3,
	MRC_QP_TIMEOUT = 1 << 4,
	MRC_QP_EV_PROFILE_ID = 1 << 5,
	MRC_QP_CC_PROFILE_ID = 1 << 6,
	MRC_QP_HINT = 1 << 7,
	MRC_QP_RETRY_CNT = 1 << 8,
	MRC_QP_CAP = 1 << 9,
	MRC_QP_VENDOR_CFG = INT32_MIN, /* bit 31 */
};

enum mrc_qp_cap {
	MRC_QP_CAP_TRIM_NACK_DEST_UNSUPPORTED = 1 << 0,
	MRC_QP_CAP_DYNAMIC_MPR = 1 << 1, /* both peers must set it */
	MRC_QP_CAP_SVC_TIME_DEST_UNSUPPORTED = 1 << 2,
};

struct mrc_qp_attr {
	/* Maximum PSN range, in units of 128 PSNs. */
	struct {
		uint8_t mpr; /* for sending: at most the peer's mpr_dest */
		uint8_t mpr_dest; /* for receiving */
	} mpr;
	/* Writes with immediate in flight. */
	struct {
		uint16_t max_wimm; /* at most the peer's max_wimm_dest */
		uint16_t max_wimm_dest;
	} wimm;
	uint8_t timeout; /* 1.024 us * 2^timeout; at most 24 */
	struct {
		uint64_t ev_profile_id;
		uint64_t cc_profile_id;
	} profile;
	struct {
		uint8_t linear_cnt; /* at most 7 */
		uint8_t exp_cnt; /* at most 25, which means forever */
	} retry;
	struct mrc_qp_hint *qp_hint; /* or NULL for none */
	uint32_t cap; /* enum mrc_qp_cap */
	uint8_t vendor_cfg[MRC_MAX_VENDOR_CFG_SIZE];
};

/* These return 0, or an errno value. An attr whose mask is 0 may be NULL. */
int mrc_query_qp(struct mrc_qp *qp, struct ibv_qp_attr *attr, int attr_mask,
		 struct mrc_qp_attr *mrc_attr, int mrc_attr_mask,
		 struct mrc_qp_init_attr *init_attr);
int mrc_modify_qp(struct mrc_qp *qp, struct ibv_qp_attr *attr, int attr_mask,
		  struct mrc_qp_attr *mrc_attr, int mrc_attr_mask);

/* Returns 0, or -1. */
int mrc_get_qpn(struct mrc_qp *qp, uint32_t *qpn);

/*
 * These return 0, or an errno value with *bad_wr at the first request that was
 * not posted. Only IBV_WR_RDMA_WRITE and IBV_WR_RDMA_WRITE_WITH_IMM exist, and
 * each immediate needs a receive that was posted before it arrives.
 */
int mrc_post_recv(struct mrc_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);
int mrc_post_send(struct mrc_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr);

/* Events: each one taken must be acked */

struct mrc_async_event {
	union {
		struct mrc_cq *cq;
		struct mrc_qp *qp;
		int port_num;
	} element;
	enum ibv_event_type event_type;
};

/* Returns 0, or -1. Blocks until there is an event. */
int mrc_get_async_event(struct mrc_context *mrc_ctx, struct mrc_async_event *event);
void mrc_ack_async_event(struct mrc_async_event *event);

/* Returns 0, or an errno value. */
int mrc_req_notify_cq(struct mrc_cq *cq, int solicited_only);
/* Returns 0, or -1. Blocks unless the channel's descriptor is O_NONBLOCK. */
int mrc_get_cq_event(struct mrc_comp_channel *channel, struct mrc_cq **cq, void **cq_context);
void mrc_ack_cq_events(struct mrc_cq *cq, unsigned int nevents);

#ifdef __cplusplus
}
#endif

#endif /* MRC_H */
