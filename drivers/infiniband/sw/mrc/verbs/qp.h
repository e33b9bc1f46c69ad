/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A queue pair joins the transport to the rings and the network:
 *
 *   qp.c          creation, destruction and lookup
 *   qp_state.c    state changes, and what starts and stops with them
 *   send_queue.c  work requests: fetching, payload and completion
 *   sender.c      drives the requester: batches of packets, replies and its timer
 *   schedule.c    decides which CPUs do the sending
 *   resource.c    what "rdma resource" shows
 *   receiver.c    drives the responder: placement and receives
 *   held.c        early packets that wait for their turn
 *   owner.c       keeps users out of each other's connections
 */
#ifndef MRC_VERBS_QP_H
#define MRC_VERBS_QP_H

#include <linux/hrtimer.h>

#include "control/connection.h"
#include "key_table.h"
#include "net/receive.h"
#include "qp_attr.h"
#include "ring.h"
#include "transport/responder.h"

/* Work requests are numbered as the requester numbers its messages. */
struct mrc_send_queue {
	struct mrc_ring ring;
	/* Private copies of the fetched entries, and the requester's view of them. */
	void *requests;
	struct mrc_message *messages;
	u32 request_size;
	u32 fetched;
	u32 completed;
	/* If set, the last one fetched is bad, and fails when its turn comes. */
	enum mrc_qp_cause refusal;
	bool signal_all;
	bool last_signaled;	/* of those that completed */
};

struct mrc_schedule {
	struct work_struct work;
	bool busy;		/* the worker is queued or running */
	u8 streak;		/* doorbells in a row that came hard upon the last */
	u64 streak_until;	/* only a hint, written without the lock */
};

/* Whoever connected the QP. */
struct mrc_owner {
	struct mem_cgroup *memcg;
	kuid_t uid;
	u32 remote_qpn;
	bool privileged;
	bool confirmed;		/* the remote QP has shown that it is connected to this one */
};

/* Early Writes of an RC QP, in order of sequence number. */
struct mrc_held {
	struct rb_root packets;
	u32 bytes;		/* of payload */
};

struct mrc_held_packet {
	struct rb_node node;
	u64 address;
	u32 rkey;
	u32 seq;
	u32 length;
	void *payload;
};

struct mrc_qp {
	struct ib_qp ib;
	struct mrc_keyed keyed;
	struct ib_qp_cap cap;
	/* Serialises state changes that user space asks for. */
	struct mutex modify_lock;

	/* Protects the rest. Taken with bottom halves off. */
	spinlock_t lock;
	enum ib_qp_state state;
	enum mrc_qp_cause cause;	/* of the error state */
	struct mrc_qp_attr attr;
	struct mrc_send_queue sq;
	struct mrc_ring rq;

	/* Set up on the way to RTR, and unused in RESET and INIT. */
	struct mrc_connection connection;	/* changed under the control lock */
	struct mrc_owner owner;
	struct mrc_sockets sockets;
	struct mrc_flow flow;
	struct mrc_paths paths;
	struct mrc_responder responder;
	struct mrc_held held;
	struct work_struct burst_work;

	/* Set up on the way to RTS, and unused in any other state. */
	struct mrc_requester requester;
	u64 timer_expiry;
	struct hrtimer timer;
	struct mrc_schedule schedule;
};

static inline struct mrc_qp *to_mrc_qp(struct ib_qp *ib)
{
	return container_of(ib, struct mrc_qp, ib);
}

static inline struct mrc_device *mrc_qp_device(const struct mrc_qp *qp)
{
	return to_mrc_device(qp->ib.device);
}

/* Messages that have been fetched and not wholly sent. */
static inline u32 mrc_qp_unsent(const struct mrc_qp *qp)
{
	return qp->requester.posted - qp->requester.sending;
}

/* qp.c */
int mrc_qps_init(void);
void mrc_qps_exit(void);
int mrc_create_qp(struct ib_qp *ib, struct ib_qp_init_attr *init, struct ib_udata *udata);
int mrc_destroy_qp(struct ib_qp *ib, struct ib_udata *udata);
int mrc_query_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_qp_init_attr *init);
struct mrc_qp *mrc_qp_find(u32 qpn);
void mrc_qp_receive(struct mrc_qp *qp, struct mrc_incoming *in);

/* qp_state.c */
int mrc_modify_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
void mrc_qp_stop(struct mrc_qp *qp);
void mrc_qp_fail(struct mrc_qp *qp, enum mrc_qp_cause cause);

/* owner.c */
void mrc_owner_note_user(struct mrc_device *device);
int mrc_owner_claim(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
void mrc_owner_release(struct mrc_qp *qp);
void mrc_owner_confirm(struct mrc_qp *qp, const struct mrc_packet *packet);
bool mrc_owner_awaits_confirmation(const struct mrc_qp *qp);

/* held.c */
bool mrc_held_add(struct mrc_held *held, struct mem_cgroup *memcg, const struct mrc_incoming *in,
		  u32 seq);
struct mrc_held_packet *mrc_held_first(const struct mrc_held *held);
void mrc_held_remove(struct mrc_held *held, struct mrc_held_packet *packet);
void mrc_held_clear(struct mrc_held *held);
u8 mrc_held_pressure(const struct mrc_held *held);

/* resource.c */
struct mrc_qp_load {
	u32 window;
	u32 in_flight;
	u32 rtt;
};

struct mrc_qp_load mrc_qp_load(const struct mrc_qp *qp);
int mrc_fill_res_qp_entry(struct sk_buff *skb, struct ib_qp *ib);

/* send_queue.c */
int mrc_sq_init(struct mrc_qp *qp, struct ib_ucontext *context, struct mrc_abi_ring_info *info);
void mrc_sq_destroy(struct mrc_send_queue *sq);
void mrc_sq_reset(struct mrc_send_queue *sq);
bool mrc_sq_can_fetch(const struct mrc_send_queue *sq);
void mrc_sq_fetch(struct mrc_qp *qp);
bool mrc_sq_build_write(struct mrc_qp *qp, const struct mrc_transmission *transmission,
			struct sk_buff_head *batch);
bool mrc_sq_complete(struct mrc_qp *qp, u32 end);
void mrc_sq_flush(struct mrc_qp *qp, enum ib_wc_status status);

/* sender.c */
void mrc_sender_init(struct mrc_qp *qp);
int mrc_sender_start(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
void mrc_sender_quiesce(struct mrc_qp *qp);
void mrc_sender_receive(struct mrc_qp *qp, const struct mrc_incoming *in);
bool mrc_sender_send(struct mrc_qp *qp, u64 now, bool last);

/* schedule.c */
int mrc_workers_init(void);
void mrc_workers_exit(void);
void mrc_schedule_init(struct mrc_qp *qp);
void mrc_schedule_quiesce(struct mrc_qp *qp);
void mrc_schedule_from_softirq(struct mrc_qp *qp, u64 now);
int mrc_post_send(struct ib_qp *ib, const struct ib_send_wr *wr, const struct ib_send_wr **bad_wr);

/* receiver.c */
void mrc_receiver_init(struct mrc_qp *qp);
void mrc_receiver_quiesce(struct mrc_qp *qp);
int mrc_receiver_start(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
void mrc_receiver_receive(struct mrc_qp *qp, struct mrc_incoming *in, struct sk_buff_head *replies);
void mrc_receiver_flush(struct mrc_qp *qp);
int mrc_post_recv(struct ib_qp *ib, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr);

#endif /* MRC_VERBS_QP_H */
