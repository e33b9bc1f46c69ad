/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A QP's data path. It joins the transport to the rings and the network:
 *
 *   table.c       QP numbers
 *   demux.c       finds and checks the QP of each received packet
 *   state.c       what starts and stops with each state, and failure
 *   paths.c       the QP's EVs and routes, which follow its profiles
 *   sharing.c     joins QPs to one peer under one congestion window
 *   owner.c       keeps users out of each other's connections
 *   send_queue.c  work requests: fetching, payload and completion
 *   sender.c      drives the requesters: their replies, completions and timer
 *   batch.c       builds the requesters' packets, and sends them outside the lock
 *   schedule.c    decides which CPUs do the sending
 *   lending.c     borrows the CPUs of threads that spin on their CQs
 *   recv_queue.c  claims and completes receives, for Sends and immediates
 *   streaming.c   the same for mrcdv.h: packed Sends, and immediates with no receive
 *   receive.c     one receive: taking it from a ring or an SRQ, and filling it
 *   receiver.c    drives the responder, and places its payloads
 *   held.c        early packets that wait for their turn
 *   replies.c     the responder's SACKs, ACKs and NACKs
 *   responses.c   Reads and atomics: the memory that they touch, and their responses
 *   datagram.c    sends and receives for UD QPs
 *   gsi.c         QP1, the UD QP that carries RDMA CM's messages
 */
#ifndef MRC_QP_QP_H
#define MRC_QP_QP_H

#include <linux/hrtimer.h>

#include "attr.h"
#include "control/connection.h"
#include "device.h"
#include "held.h"
#include "mem/copies.h"
#include "mem/key_table.h"
#include "mem/ring.h"
#include "net/transmit.h"
#include "receive.h"
#include "transport/rd_atomic.h"

/* What is kept of a send queue's entry besides the requester's message. */
struct mrc_request {
	u64 wr_id;
	union mrc_abi_send_operands operands;
	u32 length;
	u8 opcode;		/* enum mrc_abi_send_opcode */
	bool is_inline;
	bool signaled;
	struct mrc_abi_sge sge[];	/* or the inline data */
};

/* Packets on their own, or bursts, built for each hold of the lock. */
#define MRC_BATCH_SKBS	16

/*
 * Work requests are numbered as the requester numbers its messages, unless the QP is a
 * kernel client's: those that register or invalidate a key are no message.
 */
struct mrc_send_queue {
	struct mrc_ring ring;
	/* Private copies of the fetched entries, and the requester's view of them. */
	void *requests;
	struct mrc_message *messages;
	u32 *request_of;	/* for each message; only on a kernel client's RC QP */
	u32 request_size;
	u32 fetched;
	u32 completed;
	u32 keys_in_use_until;	/* an invalidation waits until so many requests have completed */
	/* If set, the last request fetched is bad, and fails once all before it have completed. */
	enum mrc_qp_cause error;
	bool signal_all;
	bool last_signaled;	/* the last request to complete was signalled */
};

struct mrc_recv_queue {
	struct mrc_ring ring;	/* has no entries if there is an SRQ */
	struct mrc_srq *srq;
	bool claimed;		/* @receive belongs to the message that is arriving */
	/* These two are for streaming.c, which also keeps a packed receive claimed. */
	bool has_cq_entry;	/* one is reserved for the message that is arriving */
	u32 offset;		/* in @receive: that message's start, or else the last one's end */
	struct mrc_receive receive;
};

struct mrc_schedule {
	struct work_struct work;
	struct work_struct helper;
	struct mrc_lenders *lenders;	/* never changes; NULL for a kernel client */
	bool busy;		/* the worker is queued or running */
	u8 borrowed;		/* threads of @lenders that are sending */
	bool awaits_room;	/* a UD QP's sockets will queue the worker */
	/* Consecutive doorbells, each within half a system call's time of the previous one. */
	u8 quick_doorbells;
	u32 posted;		/* requests posted, at the last doorbell that found it idle */
	u64 quick_until;	/* only a hint, written without the lock */
};

/* An RC QP's second stream; see transport/rd_atomic.h. */
struct mrc_responses {
	struct mrc_requester sender;	/* from RTR on */
	struct mrc_responder receiver;	/* from RTS on */
	struct mrc_held held;
	bool go_first;			/* in the next batch; the two streams take turns */
	struct mrc_message *messages;
};

/* The user who connected the QP. */
struct mrc_owner {
	u64 id;
	u32 remote_qpn;
	bool privileged;
	bool confirmed;		/* the remote QP has shown that it is connected to this one */
};

struct mrc_qp {
	struct ib_qp ib;
	const struct mrc_qp_type *type;
	struct mrc_qp_entry *entry;	/* NULL for QP1 */
	struct ib_qp_cap cap;
	/* Serialises state changes that user space asks for. */
	struct mutex modify_lock;
	bool is_kernel;
	struct mrc_gsi *gsi;		/* set if it is a QP1 */
	/* Serialises a kernel client's posts. Taken with interrupts off. */
	spinlock_t post_lock;
	unsigned long pending_events;	/* for a kernel client: bit N is enum ib_event_type N */
	/* Held for reading while a batch is filled outside @lock. Taken only under @lock. */
	rwlock_t fill_lock;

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
	struct mrc_sharing *sharing;		/* NULL if it has no peer */
	struct mrc_sockets sockets;
	struct mrc_flow flow;
	struct mrc_paths paths;
	struct mrc_responder responder;
	struct mrc_held held;
	struct mrc_responses *responses;	/* RC only */
	struct work_struct sack_work;
	bool flow_control;			/* it may ask the peer to slow down */
	bool established;			/* a request has arrived */
	u32 datagram_turn;
	u64 net_cookie;		/* a namespace in which it receives, besides the device's */
	u64 timer_expiry;
	struct hrtimer timer;
	struct mrc_schedule schedule;

	/* Set up on the way to RTS, and unused in any other state. */
	struct mrc_requester requester;
};

/* What one hold of a QP's lock builds. */
struct mrc_batch {
	struct sk_buff_head skbs;
	unsigned int started;		/* packets on their own, and bursts */
	u32 bytes;
	bool full;
	bool last;			/* the caller will leave any further batch to the worker */
	/* The payloads that are still to be copied, and the oldest request among them. */
	bool copies_requests;
	u32 oldest_copied;		/* its index in the ring */
	struct mrc_copies copies;
};

/* What a QP has in flight, and what congestion control allows. */
struct mrc_qp_load {
	u32 window;
	u32 in_flight;
	u32 burst;
	u32 rtt;
	u8 reads_out;
	u8 reads_in;
	bool rnr_wait;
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
	return qp->state == IB_QPS_RTS ? qp->requester.posted - qp->requester.sending : 0;
}

static inline struct mrc_request *mrc_sq_request(const struct mrc_send_queue *sq, u32 number)
{
	return sq->requests + (size_t)(number & (sq->ring.entries - 1)) * sq->request_size;
}

/* The number of the request that became the requester's @message. */
static inline u32 mrc_sq_request_number(const struct mrc_send_queue *sq, u32 message)
{
	return sq->request_of ? sq->request_of[message & (sq->ring.entries - 1)] : message;
}

static inline struct mrc_request *mrc_sq_request_of(const struct mrc_send_queue *sq, u32 message)
{
	return mrc_sq_request(sq, mrc_sq_request_number(sq, message));
}

/* It changes a key, and sends nothing. */
static inline bool mrc_sq_opcode_is_local(u8 opcode)
{
	return opcode == MRC_ABI_SEND_REG_MR || opcode == MRC_ABI_SEND_LOCAL_INV;
}

/* The receiving half, and its held packets, for one of the QP's streams. */
static inline struct mrc_responder *mrc_qp_responder(struct mrc_qp *qp, bool response_stream)
{
	return response_stream ? &qp->responses->receiver : &qp->responder;
}

static inline struct mrc_held *mrc_qp_held(struct mrc_qp *qp, const struct mrc_responder *responder)
{
	return responder == &qp->responder ? &qp->held : &qp->responses->held;
}

/* The sending half for one stream, or NULL if the QP lacks it in its present state. */
static inline struct mrc_requester *mrc_qp_requester(struct mrc_qp *qp, bool response_stream)
{
	if (response_stream)
		return qp->responses && mrc_qp_is_connected(qp) ? &qp->responses->sender : NULL;
	return qp->state == IB_QPS_RTS ? &qp->requester : NULL;
}

/* Evaluates to the QP error @cause, after a debug line that says what is wrong with a request. */
#define mrc_sq_refuse(qp, cause, format, ...) ({					\
	ibdev_dbg((qp)->ib.device, "send request: " format "\n", ##__VA_ARGS__);	\
	MRC_QP_CAUSE_##cause;								\
})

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
struct mrc_qp *mrc_qp_get(u32 qpn);
void mrc_qp_put(struct mrc_qp *qp);

/* demux.c */
void mrc_demux(struct sk_buff *skb);

/* state.c */
void mrc_qp_init(struct mrc_qp *qp, const struct mrc_qp_type *type);
int mrc_qp_move(struct mrc_qp *qp, enum ib_qp_state from, enum ib_qp_state to,
		struct mrc_qp_attr *attr);
void mrc_qp_reset(struct mrc_qp *qp);
void mrc_qp_fail(struct mrc_qp *qp, enum mrc_qp_cause error);
void mrc_qp_raise_event(struct mrc_qp *qp, enum ib_event_type type);
void mrc_qp_deliver_events(struct mrc_qp *qp);

/* paths.c */
void mrc_qp_paths_init(struct mrc_qp *qp);
int mrc_qp_paths_open(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
void mrc_qp_paths_close(struct mrc_qp *qp);

/* sharing.c */
int mrc_sharing_open(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
struct mrc_share *mrc_sharing_share(struct mrc_qp *qp);
void mrc_sharing_stop(struct mrc_qp *qp);
void mrc_sharing_close(struct mrc_qp *qp);

/* owner.c */
u64 mrc_owner_caller(void);
void mrc_owner_note_user(struct mrc_qp *qp);
int mrc_owner_claim(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
void mrc_owner_confirm(struct mrc_qp *qp, const struct mrc_packet *packet);
bool mrc_owner_awaits_confirmation(const struct mrc_qp *qp);

/* send_queue.c */
int mrc_sq_init(struct mrc_qp *qp, struct ib_ucontext *context, struct mrc_abi_ring_info *info);
void mrc_sq_destroy(struct mrc_send_queue *sq);
void mrc_sq_reset(struct mrc_send_queue *sq);
bool mrc_sq_can_fetch(const struct mrc_send_queue *sq);
bool mrc_sq_fetch(struct mrc_qp *qp, struct mrc_message *message);
bool mrc_sq_build_data(struct mrc_qp *qp, struct mrc_flow *flow, struct mrc_transmission *run,
		       struct sk_buff_head *skbs, struct mrc_copies *copies);
bool mrc_sq_complete(struct mrc_qp *qp, u32 end);
bool mrc_sq_fail_oldest(struct mrc_qp *qp, enum ib_wc_status status);
void mrc_sq_flush(struct mrc_qp *qp, enum ib_wc_status status);

/* sender.c */
void mrc_sender_init(struct mrc_qp *qp);
struct mrc_requester_config mrc_sender_config(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
int mrc_sender_start(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
void mrc_sender_quiesce(struct mrc_qp *qp);
void mrc_sender_receive(struct mrc_qp *qp, struct mrc_incoming *in);
void mrc_sender_react(struct mrc_qp *qp, u64 now);
bool mrc_sender_send(struct mrc_qp *qp, u64 now, bool last);
struct mrc_qp_load mrc_sender_load(const struct mrc_qp *qp);

/* batch.c */
void mrc_batch_build(struct mrc_qp *qp, struct mrc_batch *batch, u64 now);
void mrc_batch_send(struct mrc_qp *qp, struct mrc_batch *batch);
void mrc_batch_await_copies(struct mrc_qp *qp);

/* schedule.c */
int mrc_workers_init(void);
void mrc_workers_exit(void);
void mrc_schedule_init(struct mrc_qp *qp);
void mrc_schedule_quiesce(struct mrc_qp *qp);
void mrc_schedule_from_softirq(struct mrc_qp *qp, u64 now);
void mrc_schedule_doorbell(struct mrc_qp *qp);
void mrc_schedule_borrow(struct mrc_qp *qp);
void mrc_schedule_wake(struct mrc_qp *qp);

/* lending.c */
void mrc_lenders_ask(struct mrc_qp *qp);

/* recv_queue.c */
int mrc_rq_init(struct mrc_qp *qp, struct ib_ucontext *context, struct mrc_abi_ring_info *info);
void mrc_rq_reset(struct mrc_qp *qp);
bool mrc_rq_claim(struct mrc_recv_queue *rq);
enum mrc_qp_cause mrc_rq_fill(struct mrc_qp *qp, u32 offset, u32 length, u32 total,
			      struct mrc_payload payload);
bool mrc_rq_complete(struct mrc_qp *qp, struct ib_wc *wc, bool solicited);
enum mrc_qp_cause mrc_rq_deliver(struct mrc_qp *qp, const struct mrc_delivery *delivery);
void mrc_rq_flush(struct mrc_qp *qp, enum ib_wc_status status);
void mrc_rq_doorbell(struct mrc_qp *qp);

/* streaming.c */
bool mrc_streaming_claim(struct mrc_qp *qp, const struct mrc_packet *request);
enum mrc_qp_cause mrc_streaming_deliver(struct mrc_qp *qp, const struct mrc_delivery *delivery);
void mrc_streaming_stop(struct mrc_qp *qp);

/* receiver.c */
struct mrc_responder_config mrc_receiver_config(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
int mrc_receiver_start(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
void mrc_receiver_receive(struct mrc_qp *qp, struct mrc_incoming *in, struct sk_buff_head *replies);

/* replies.c */
void mrc_replies_init(struct mrc_qp *qp);
void mrc_replies_quiesce(struct mrc_qp *qp);
void mrc_replies_build(struct mrc_qp *qp, struct mrc_responder *responder,
		       const struct mrc_incoming *in, const struct mrc_arrival *arrival,
		       struct sk_buff_head *replies);
void mrc_replies_end(struct mrc_qp *qp, struct mrc_responder *responder, bool was_burst,
		     struct sk_buff_head *replies);
void mrc_replies_build_probe(struct mrc_qp *qp, struct sk_buff_head *replies);

/* responses.c */
int mrc_responses_start_sender(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
int mrc_responses_start_receiver(struct mrc_qp *qp, const struct mrc_qp_attr *attr);
void mrc_responses_destroy(struct mrc_qp *qp);
enum mrc_qp_cause mrc_responses_execute(struct mrc_qp *qp, const struct mrc_packet *request,
					u64 *found);
void mrc_responses_build(struct mrc_qp *qp, struct mrc_transmission *run, struct sk_buff_head *skbs,
			 struct mrc_copies *copies);
enum mrc_qp_cause mrc_responses_store(struct mrc_qp *qp, const struct mrc_packet *response,
				      struct mrc_payload payload);

/* datagram.c */
int mrc_datagram_start(struct mrc_qp *qp);
bool mrc_datagram_send(struct mrc_qp *qp);
void mrc_datagram_receive(struct mrc_qp *qp, struct mrc_incoming *in, u16 vlan);

/* gsi.c */
int mrc_gsi_publish(struct mrc_qp *qp);
void mrc_gsi_unpublish(struct mrc_qp *qp);
void mrc_gsi_receive(struct mrc_incoming *in);
bool mrc_gsi_has_seen(const struct mrc_gsi *gsi, const struct mrc_incoming *in);
bool mrc_gsi_admit(struct mrc_qp *qp, const struct mrc_incoming *in);
void mrc_gsi_remember(struct mrc_gsi *gsi, const struct mrc_incoming *in);

#endif /* MRC_QP_QP_H */
