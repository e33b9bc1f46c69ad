/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The receiving half of a connection. After each mrc_responder_receive(), the
 * host sends what mrc_responder_reply() gives it, then looks at @wakes_sender and
 * mrc_responder_failure().
 *
 * A host that takes packets in bursts may send one SACK for each. It sets
 * @sack_per_burst, and calls mrc_responder_end_burst() soon after @delayed_sacks
 * becomes nonzero.
 */
#ifndef MRC_TRANSPORT_RESPONDER_H
#define MRC_TRANSPORT_RESPONDER_H

#include <uapi/rdma/mrc_netlink.h>

#include "requester.h"

#define MRC_DEFAULT_SACK_THRESHOLD	16384
#define MRC_MAX_PRESSURE		127

/* What the host knows of a request beyond its MRC headers. */
struct mrc_arrival {
	void *buffer;		/* the host's handle on the payload */
	u64 time;
	u32 entropy;
	u8 trim_reason;		/* the NACK reason if it was trimmed, else 0 */
	bool ecn_marked;
};

/* A message that completes a receive: a Send, or a Write with an immediate. */
struct mrc_delivery {
	u32 seq;
	u32 immediate;		/* or the key to invalidate */
	u32 message_length;
	bool is_send;
	bool has_immediate;
	bool invalidates;
	bool solicited;
};

/**
 * struct mrc_responder_ops - how a responder reaches memory and queues
 * @place: check the key, rights and bounds of a packet or run, and copy its payload. A
 *	Send's goes into the claimed receive, and a response's into the oldest
 *	unanswered request. A Read or an atomic has none.
 * @hold: keep an out-of-order packet for later; false if there is no room
 * @place_held: as @place, for the packet that was held as @seq, and release it
 * @deliver: complete the claimed receive or, if there is none, the next
 * @held_header: the headers of the packet that was held as @seq
 * @claim_receive: take a receive, or whatever else the delivery of this request's message
 *	needs; false if there is none for now
 * @execute: check the key, rights and bounds of a Read or an atomic. Perform an
 *	atomic, and store the value that it found in @found.
 *
 * @hold and @place_held are needed only for placement in order, and the last three
 * only for RC. Those that return a cause give MRC_QP_CAUSE_NONE, or the error that
 * stops the responder.
 */
struct mrc_responder_ops {
	enum mrc_qp_cause (*place)(struct mrc_responder *responder, const struct mrc_packet *packet,
				   void *buffer);
	bool (*hold)(struct mrc_responder *responder, const struct mrc_packet *packet,
		     void *buffer, u32 seq);
	enum mrc_qp_cause (*place_held)(struct mrc_responder *responder, u32 seq);
	enum mrc_qp_cause (*deliver)(struct mrc_responder *responder,
				     const struct mrc_delivery *delivery);
	const struct mrc_packet *(*held_header)(struct mrc_responder *responder, u32 seq);
	bool (*claim_receive)(struct mrc_responder *responder, const struct mrc_packet *request);
	enum mrc_qp_cause (*execute)(struct mrc_responder *responder,
				     const struct mrc_packet *request, u64 *found);
};

struct mrc_responder_config {
	const struct mrc_responder_ops *ops;
	struct mrc_paths *paths;	/* optional; lets replies move off dead paths */
	/* At most one of these is set; see rd_atomic.h. */
	struct mrc_requester *response_sender;	/* answers Reads and atomics */
	struct mrc_requester *initiator;	/* this is the receiver of its responses */
	u32 local_qpn;
	u32 remote_qpn;
	u32 first_psn;
	u32 sack_threshold;	/* bytes */
	u16 pkey;
	u16 mtu;
	u16 max_immediates;
	u8 mpr;
	u8 rnr_timer;		/* as in verbs; may be changed at any time */
	bool place_in_order;
	bool rc;		/* Sends and RNR NAKs, which MRC lacks; needs @place_in_order */
	bool dynamic_mpr;
	bool nack_trims;
	bool report_service_time;
	bool sack_per_burst;
	bool ack_only_if_asked;	/* and not also for each receive that it completes */
};

struct mrc_responder {
	struct mrc_responder_config config;

	u32 window;		/* in packets */
	u32 cack;		/* everything up to here has arrived */
	u32 highest;		/* the highest sequence number that has arrived */
	u32 unreported;		/* where the next SACK's bitmap should start */
	u32 messages;		/* messages that end at or below cack */
	u32 bytes_since_sack;
	u16 out_of_order;	/* packets above cack */
	u8 pressure;
	bool had_pressure;
	u64 received_bytes;
	u64 payload_bytes;	/* the same without headers */

	/* For packets above cack; clear elsewhere. */
	struct mrc_seq_bits arrived;
	struct mrc_seq_bits ends_message;
	struct mrc_seq_bits wants_ack;

	/* The Send or response that cack is in the middle of; @offset is 0 if there is none. */
	u32 offset;
	u32 length;

	u64 arrived_at;		/* the time of the latest arrival */
	u64 stalled_since;	/* 0 unless packets cannot get past cack; the host keeps it */
	bool wakes_sender;	/* a requester may have work to do; the host clears it */

	/* Writes' immediates above cack: a ring, sorted by sequence number. */
	struct mrc_delivery *stash;
	u16 stash_mask;
	u16 stash_first;
	u16 stash_count;

	/* Replies owed for the latest arrival. */
	bool owes_sack;
	bool owes_ack;
	bool owes_rnr_nak;
	bool owes_error;
	u8 owed_nack_reason;

	/* The number of packets whose SACK has been delayed, and the last of them. */
	u8 delayed_sacks;
	struct {
		u64 time;
		u32 entropy;
		u32 psn;
		struct mrc_stamp stamp;
	} trigger;

	enum mrc_qp_cause error;	/* why it stopped for good, if it has */
	u32 error_seq;
};

int mrc_responder_init(struct mrc_responder *responder, const struct mrc_responder_config *config);
void mrc_responder_destroy(struct mrc_responder *responder);
void mrc_responder_set_pressure(struct mrc_responder *responder, u8 level);
unsigned int mrc_responder_max_followers(const struct mrc_responder *responder,
					 const struct mrc_packet *request);
enum mrc_verdict mrc_responder_receive(struct mrc_responder *responder,
				       const struct mrc_packet *request,
				       const struct mrc_arrival *arrival);
bool mrc_responder_reply(struct mrc_responder *responder, const struct mrc_packet *request,
			 const struct mrc_arrival *arrival, u64 now, struct mrc_packet *reply);
bool mrc_responder_end_burst(struct mrc_responder *responder, u64 now, struct mrc_packet *reply);

/* Whether @probe asks to send bursts and to use MRC_RC_WINDOW, and may. */
static inline bool mrc_responder_agrees(const struct mrc_responder *responder,
					const struct mrc_packet *probe)
{
	return responder->config.rc && probe->probe.vendor == MRC_PROBE_ASKS_BURSTS;
}

/* Any reply but an ACK, which is about no particular packet, and so can wait for later ones. */
static inline bool mrc_responder_owes_prompt_reply(const struct mrc_responder *responder)
{
	return responder->owes_sack || responder->owes_error || responder->owes_rnr_nak ||
	       responder->owed_nack_reason;
}

static inline bool mrc_responder_owes_reply(const struct mrc_responder *responder)
{
	return responder->owes_ack || mrc_responder_owes_prompt_reply(responder);
}

/*
 * The error that the QP must now fail with, if any. As in RC, the Reads and atomics
 * before a bad request are answered first, and its NAK waits for that too.
 */
static inline enum mrc_qp_cause mrc_responder_failure(const struct mrc_responder *responder)
{
	const struct mrc_requester *sender = responder->config.response_sender;

	if (responder->error && sender && sender->done != sender->posted && !sender->error &&
	    !sender->dormant)
		return MRC_QP_CAUSE_NONE;
	return responder->error;
}

#endif /* MRC_TRANSPORT_RESPONDER_H */
