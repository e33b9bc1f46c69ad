/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The sending half of a connection. The host posts messages, passes replies to
 * mrc_requester_receive(), and calls mrc_requester_expire() at the time that
 * mrc_requester_deadline() gives. After any of these it sends what
 * mrc_requester_next() offers, completes messages up to mrc_requester_completed(),
 * and looks at @error. Times are ns on a clock that never goes back.
 */
#ifndef MRC_TRANSPORT_REQUESTER_H
#define MRC_TRANSPORT_REQUESTER_H

#include <uapi/rdma/mrc_netlink.h>

#include "cc/congestion.h"
#include "paths.h"
#include "rtt.h"
#include "scoreboard.h"
#include "share.h"
#include "wire.h"

#define MRC_MAX_MESSAGE_SIZE	0x40000000U
#define MRC_MAX_TIMEOUT		24
#define MRC_MAX_LINEAR_RETRIES	7
#define MRC_RETRY_FOREVER	25
#define MRC_RNR_RETRY_FOREVER	7
/* A paced requester sends this much time's worth at once. */
#define MRC_PACE_STEP_NS	1000000ULL

struct mrc_responder;

/* All but Writes are for RC only. */
enum mrc_message_kind {
	MRC_WRITE,
	MRC_SEND,
	/* The rest of the requests have responses; see rd_atomic.h. */
	MRC_READ,
	MRC_COMPARE_SWAP,
	MRC_FETCH_ADD,
	MRC_READ_RESPONSE,
	MRC_ATOMIC_RESPONSE,
};

struct mrc_message {
	u64 remote_address;	/* in a response: where its bytes are, or the atomic's result */
	u32 rkey;
	u32 length;
	u32 immediate;
	u8 kind;		/* enum mrc_message_kind */
	bool has_immediate;
	bool invalidates:1;	/* a Send that invalidates @rkey at the responder */
	bool solicited:1;
	bool signaled;
	bool fence;		/* it waits until all Reads and atomics before it are answered */
	/* Set when its first packet is sent. A response's @rqmsn is set when it is posted. */
	u16 rqmsn;
	u32 first_seq;
};

/* May be changed at any time. */
struct mrc_retry_policy {
	u8 timeout;		/* 1.024 us * 2^timeout */
	u8 linear;
	u8 exponential;		/* or MRC_RETRY_FOREVER */
	u8 rnr;			/* retries after RNR NAKs, or MRC_RNR_RETRY_FOREVER */
	bool nacks_are_free;	/* NACKs do not count towards the retry limit */
};

struct mrc_requester_config {
	struct mrc_cc_config cc;	/* initial; the requester's @cc has the current one */
	struct mrc_retry_policy retry;
	void *owner;		/* for the host */
	struct mrc_paths *paths;
	struct mrc_share *share;	/* optional; its members have one MTU and one set of EVs */
	struct mrc_message *messages;	/* a ring that the host provides */
	u32 max_messages;	/* a power of two up to 2^16 */
	u32 local_qpn;
	u32 remote_qpn;
	u32 first_psn;
	u32 least_wait;		/* ns; lower bound of loss timeouts, to allow for host jitter */
	u16 pkey;
	u16 mtu;		/* a power of two */
	u16 max_immediates;
	u8 mpr;
	bool dynamic_mpr;
	bool peer_lacks_service_time;
	bool rc;		/* obeys RNR NAKs, which MRC lacks */
	/* The scoreboard starts small, and grows with allocations that cannot sleep. */
	bool grows;
	bool response_stream;	/* it sends responses; see rd_atomic.h */
	u8 max_rd_atomic;	/* Reads and atomics that may await their responses */
	const struct mrc_responder *response_receiver;	/* needed if any are posted */
};

/* One packet to send, or a run of them. */
struct mrc_transmission {
	struct mrc_packet packet;
	u32 message;		/* for data: the message that has the payload */
	u32 offset;		/* and the payload's offset in it */
	u16 ev;
	bool joins;		/* it continues the burst of the previous transmission */
	bool leads;		/* it starts a burst */
};

/* See burst.h. */
struct mrc_burst {
	u32 budget;		/* the most bytes in one; 0 if none is allowed */
	u32 flight;		/* the most bytes in flight as SACKs came lately */
	u32 held_back_at;	/* the newest packet when the window or the host was last full */
	u32 wary_for;		/* packets to send in shorter bursts, after a loss or a mark */
	u32 since_asking;	/* packets sent since the peer was last asked */
	bool may_ask;
	bool peer_answered;
	bool peer_takes;
	/* The burst that is being sent. */
	u8 left;		/* packets that may still join it */
	u16 size;		/* of each but the last */
	u16 ev;
};

struct mrc_requester {
	struct mrc_requester_config config;
	struct mrc_scoreboard board;
	struct mrc_rtt rtt;
	struct mrc_cc cc;
	struct mrc_burst burst;
	struct mrc_member member;

	/* Messages are numbered from 0; done <= sending <= posted. */
	u32 done;		/* those before it have been acknowledged */
	u32 sending;
	u32 posted;
	u32 sending_offset;
	u64 payload_bytes;	/* sent so far, without resends */
	u16 immediates;		/* Writes with an immediate, started but not done */
	u16 rqmsn;
	u8 unanswered;		/* Reads and atomics that have started, and lack their responses */
	u32 oldest_unanswered;	/* the first of them, if there is any */

	u32 acked;		/* highest covered by a transport ACK; never past cack */
	u32 psn_window;
	u32 peer_received;	/* the received-bytes count of the latest SACK */
	u32 since_ack_request;	/* packets */
	u32 unrequested_bytes;	/* in those packets */
	bool ack_wanted;	/* a signalled message has ended since then */

	u64 avg_delay;		/* from sending a packet until it is acknowledged */
	u64 delivered_sent_at;	/* latest send time of any packet known to have arrived */
	u64 answered_probe_sent_at;
	u64 probe_sent_at;	/* of the last probe sent to find losses */
	u64 last_activity;	/* the last progress, transmission or probe */
	u64 timer_started;
	u64 paced_until;	/* when all that has been sent would have left, at the pace */
	u8 probes;		/* since the last progress */
	u8 timeouts;		/* likewise */
	u8 excused;		/* timeouts that did not count, as the peer was answering */
	u8 probes_wanted;
	bool heard;		/* a probe has been answered since the retry timer started */
	bool awaits_pace;
	bool keeps_pace;	/* the pace, and nothing else, made it stop last time */
	bool full_probe_wanted;
	bool peer_full;		/* the responder can accept only the packet after cack */
	bool duplicate_wanted;	/* everything has arrived, but an ACK is missing */
	bool probes_only;	/* set by the host: no data may be sent yet */
	bool write_blocked;	/* a Write is waiting for @probes_only to clear */
	bool dormant;		/* a response stream has run out of retries, and awaits the peer */

	/* The responder has no receive for the packet after cack. */
	u64 rnr_until;		/* nothing is sent until then; 0 if not waiting */
	u8 rnr_retries;

	enum mrc_qp_cause error;	/* why it stopped for good, if it has */
	u32 failed_message;		/* the message that @error is about */
};

int mrc_requester_init(struct mrc_requester *requester, const struct mrc_requester_config *config,
		       u64 now);
void mrc_requester_destroy(struct mrc_requester *requester);
void mrc_requester_reconfigure(struct mrc_requester *requester, const struct mrc_cc_config *config,
			       u64 now);
void mrc_requester_post(struct mrc_requester *requester, const struct mrc_message *message);
bool mrc_requester_next(struct mrc_requester *requester, u64 now, struct mrc_transmission *out);
void mrc_requester_pause(struct mrc_requester *requester, struct mrc_transmission *last);
void mrc_requester_host_dropped(struct mrc_requester *requester, u32 psn);

enum mrc_verdict mrc_requester_receive(struct mrc_requester *requester,
				       const struct mrc_packet *reply, u64 now);
void mrc_requester_ack_through(struct mrc_requester *requester, u32 seq, u64 now);

u64 mrc_requester_deadline(const struct mrc_requester *requester);
bool mrc_requester_expire(struct mrc_requester *requester, u64 now);

static inline struct mrc_message *mrc_requester_message(const struct mrc_requester *requester,
							u32 number)
{
	return &requester->config.messages[number & (requester->config.max_messages - 1)];
}

static inline bool mrc_requester_shares(const struct mrc_requester *requester)
{
	return requester->config.share && requester->member.takes_part &&
	       READ_ONCE(requester->config.share->connections) > 1;
}

/* Moves @run past its first @count packets. Returns false if that was all of them. */
static inline bool mrc_transmission_advance(struct mrc_transmission *run, unsigned int count)
{
	struct mrc_packet *packet = &run->packet;

	if (count > packet->followers)
		return false;
	packet->followers -= count;
	packet->psn = (packet->psn + count) & MRC_PSN_MASK;
	packet->write.address += count * packet->payload_length;
	run->offset += count * packet->payload_length;
	run->joins = true;
	run->leads = false;
	return true;
}

/* The responder has room for only max_immediates of these. */
static inline bool mrc_message_is_write_imm(const struct mrc_message *message)
{
	return message->has_immediate && message->kind == MRC_WRITE;
}

static inline bool mrc_message_is_rd_atomic(const struct mrc_message *message)
{
	return message->kind >= MRC_READ && message->kind <= MRC_FETCH_ADD;
}

/* How many bytes its own packets carry. */
static inline u32 mrc_message_payload(const struct mrc_message *message)
{
	if (message->kind <= MRC_SEND || message->kind == MRC_READ_RESPONSE)
		return message->length;
	return 0;
}

/* The last packet of a message that has begun. */
static inline u32 mrc_message_last_seq(const struct mrc_message *message, u16 mtu)
{
	u32 bytes = mrc_message_payload(message);

	return message->first_seq + (bytes ? (bytes - 1) >> __ffs(mtu) : 0);
}

/* The messages before this one have been acknowledged and, if they need it, answered. */
static inline u32 mrc_requester_completed(const struct mrc_requester *requester)
{
	return requester->unanswered ? mrc_seq_min(requester->oldest_unanswered, requester->done) :
				       requester->done;
}

/* Whether a reply is awaited: a transport ACK, or the probe reply that lets Writes start. */
static inline bool mrc_requester_busy(const struct mrc_requester *requester)
{
	return requester->acked != requester->board.newest || requester->write_blocked;
}

#endif /* MRC_TRANSPORT_REQUESTER_H */
