/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A QP's data path. It joins the transport to the rings and the network:
 *
 *   table.c       QP numbers
 *   demux.c       finds and checks the QP of each received packet
 *   state.c       what starts and stops with each state, and failure
 *   paths.c       the QP's EVs and routes, which follow its profiles
 *   owner.c       keeps users out of each other's connections
 *   send_queue.c  work requests: fetching, payload and completion
 *   sender.c      drives the requester: batches of packets, replies and its timer
 *   schedule.c    decides which CPUs do the sending
 *   recv_queue.c  claims and completes receives, for Sends and immediates
 *   receive.c     one receive: taking it from a ring or an SRQ, and filling it
 *   receiver.c    drives the responder, and places its payloads
 *   held.c        early packets that wait for their turn
 *   replies.c     the responder's SACKs, ACKs and NACKs
 */
#ifndef MRC_QP_QP_H
#define MRC_QP_QP_H

#include <linux/hrtimer.h>

#include "attr.h"
#include "control/connection.h"
#include "device.h"
#include "held.h"
#include "mem/key_table.h"
#include "mem/ring.h"
#include "net/transmit.h"
#include "receive.h"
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
	/* If set, the last request fetched is bad, and fails once all before it have completed. */
	enum mrc_qp_cause error;
	bool signal_all;
	bool last_signaled;	/* the last request to complete was signalled */
};

struct mrc_recv_queue {
	struct mrc_ring ring;	/* has no entries if there is an SRQ */
	struct mrc_srq *srq;
	bool claimed;		/* @receive belongs to the message that is arriving */
	struct mrc_receive receive;
};

struct mrc_schedule {
	struct work_struct work;
	bool busy;		/* the worker is queued or running */
	/* Consecutive doorbells, each within half a system call's time of the previous one. */
	u8 quick_doorbells;
	u64 quick_until;	/* only a hint, written without the lock */
};

/* The user who connected the QP. */
struct mrc_owner {
	kuid_t uid;
	u32 remote_qpn;
	bool privileged;
	bool confirmed;		/* the remote QP has shown that it is connected to this one */
};

struct mrc_qp {
	struct ib_qp ib;
	const struct mrc_qp_type *type;
	struct mrc_keyed keyed;
	struct ib_qp_cap cap;
	/* Serialises state changes that user space asks for. */
	struct mutex modify_lock;

	/* Protects the rest. Taken with bottom halves off. */
	spinlock_t lock;
	enum ib_qp_state state;
	enum mrc_qp_cause error;	/* why it is in the error state */
	struct mrc_qp_attr attr;
	struct mrc_send_queue sq;
	struct mrc_recv_queue rq;

	/* Set up on the way to RTR, and unused in RESET and INIT. */
	struct mrc_connection connection;	/* changed under the control lock */
	struct mrc_owner owner;
	struct mrc_sockets sockets;
	struct mrc_flow flow;
	struct mrc_paths paths;
	struct mrc_responder responder;
	struct mrc_held held;
	struct work_struct sack_work;

	/* Set up on the way to RTS, and unused in any other state. */
	struct mrc_requester requester;
	u64 timer_expiry;
	struct hrtimer timer;
	struct mrc_schedule schedule;
};

/* What congestion control is doing, for those who watch a QP. */
struct mrc_qp_load {
	u32 window;
	u32 in_flight;
	u32 rtt;
};

static inline struct mrc_qp *to_mrc_qp(struct ib_qp *ib)
{
	return container_of(ib, struct mrc_qp, ib);
}

#define mrc_connection_qp(pointer)	container_of_const(pointer, struct mrc_qp, connection)

static inline struct mrc_device *mrc_qp_device(const struct mrc_qp *qp)
{
	return to_mrc_device(qp->ib.device);
}

static inline bool mrc_qp_is_connected(const struct mrc_qp *qp)
{
	return qp->state == IB_QPS_RTR || qp->state == IB_QPS_RTS;
}

/* Messages that have been fetched and not wholly sent. */
static inline u32 mrc_qp_unsent(const struct mrc_qp *qp)
{
	return qp->requester.posted - qp->requester.sending;
}

/* Sets up, from any context, what the data path needs: no bottom halves, RCU and the lock. */
static inline void mrc_qp_enter(struct mrc_qp *qp) __acquires(&qp->lock) __acquires(RCU)
{
	local_bh_disable();
	rcu_read_lock();
	spin_lock(&qp->lock);
}

/* Sends @packets, if not NULL, after it unlocks. Softirqs that they raise run in here. */
static inline void mrc_qp_leave(struct mrc_qp *qp, struct sk_buff_head *packets)
	__releases(&qp->lock) __releases(RCU)
{
	spin_unlock(&qp->lock);
	if (packets)
		mrc_transmit_batch(packets);
	rcu_read_unlock();
	local_bh_enable();
}

/* table.c */
int mrc_qp_table_init(void);
void mrc_qp_table_exit(void);
int mrc_qp_table_insert(struct mrc_qp *qp);
void mrc_qp_table_remove(struct mrc_qp *qp);
struct mrc_qp *mrc_qp_find(u32 qpn);

/* demux.c */
void mrc_demux(struct sk_buff *skb);

/* state.c */
void mrc_qp_init(struct mrc_qp *qp, const struct mrc_qp_type *type);
int mrc_qp_move(struct mrc_qp *qp, enum ib_qp_state from, enum ib_qp_state to,
		struct mrc_qp_attr *attr);
void mrc_qp_reset(struct mrc_qp *qp);
void mrc_qp_fail(struct mrc_qp *qp, enum mrc_qp_cause error);

/* paths.c */
void mrc_qp_paths_init(struct mrc_qp *qp);
int mrc_qp_paths_open(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
void mrc_qp_paths_close(struct mrc_qp *qp);

/* owner.c */
void mrc_owner_note_user(struct mrc_device *device);
int mrc_owner_claim(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
void mrc_owner_confirm(struct mrc_qp *qp, const struct mrc_packet *packet);
bool mrc_owner_awaits_confirmation(const struct mrc_qp *qp);

/* send_queue.c */
int mrc_sq_init(struct mrc_qp *qp, struct ib_ucontext *context, struct mrc_abi_ring_info *info);
void mrc_sq_destroy(struct mrc_send_queue *sq);
void mrc_sq_reset(struct mrc_send_queue *sq);
bool mrc_sq_can_fetch(const struct mrc_send_queue *sq);
void mrc_sq_fetch(struct mrc_qp *qp);
bool mrc_sq_build_data(struct mrc_qp *qp, const struct mrc_transmission *transmission,
		       struct sk_buff_head *batch);
bool mrc_sq_complete(struct mrc_qp *qp, u32 end);
void mrc_sq_flush(struct mrc_qp *qp, enum ib_wc_status status);

/* sender.c */
void mrc_sender_init(struct mrc_qp *qp);
int mrc_sender_start(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
void mrc_sender_quiesce(struct mrc_qp *qp);
void mrc_sender_receive(struct mrc_qp *qp, struct mrc_incoming *in);
bool mrc_sender_send(struct mrc_qp *qp, u64 now, bool last);
struct mrc_qp_load mrc_sender_load(const struct mrc_qp *qp);

/* schedule.c */
int mrc_workers_init(void);
void mrc_workers_exit(void);
void mrc_schedule_init(struct mrc_qp *qp);
void mrc_schedule_quiesce(struct mrc_qp *qp);
void mrc_schedule_from_softirq(struct mrc_qp *qp, u64 now);
void mrc_schedule_doorbell(struct mrc_qp *qp);

/* recv_queue.c */
int mrc_rq_init(struct mrc_qp *qp, struct ib_ucontext *context, struct mrc_abi_ring_info *info);
void mrc_rq_reset(struct mrc_recv_queue *rq);
bool mrc_rq_claim(struct mrc_recv_queue *rq);
enum mrc_qp_cause mrc_rq_fill(struct mrc_qp *qp, const struct mrc_packet *send,
			      struct mrc_payload payload);
enum mrc_qp_cause mrc_rq_deliver(struct mrc_qp *qp, const struct mrc_delivery *delivery);
void mrc_rq_flush(struct mrc_qp *qp, enum ib_wc_status status);
void mrc_rq_doorbell(struct mrc_qp *qp);

/* receiver.c */
int mrc_receiver_start(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
void mrc_receiver_receive(struct mrc_qp *qp, struct mrc_incoming *in, struct sk_buff_head *replies);

/* replies.c */
void mrc_replies_init(struct mrc_qp *qp);
void mrc_replies_quiesce(struct mrc_qp *qp);
void mrc_replies_build(struct mrc_qp *qp, const struct mrc_incoming *in,
		       const struct mrc_arrival *arrival, struct sk_buff_head *replies);
void mrc_replies_build_probe(struct mrc_qp *qp, struct sk_buff_head *replies);

#endif /* MRC_QP_QP_H */
