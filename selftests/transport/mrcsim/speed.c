// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Joins a requester to a responder by a ring of encoded headers. The work
 * covers both halves, NSCC, the timer's deadline and the MRC headers of Writes
 * and replies; not payloads, iCRCs or IP headers.
 */
#include <err.h>
#include <math.h>
#include <time.h>

#include "sim/flow.h"
#include "speed.h"

#define PACKET_TIME 330
#define PACKETS 200000
#define ROUNDS 3
#define QUEUE_DEPTH 512
#define RING_SLOTS (MRC_MAX_MPR * MRC_PSNS_PER_MPR)
/* Reordering takes packets from the ring in a scrambled order, within blocks of this many. */
#define SCRAMBLE_BLOCK 16

struct slot {
	u8 headers[MRC_MAX_HEADERS];
	u16 size;
	u16 ev;
};

struct loop {
	struct mrc_requester requester;
	struct mrc_responder responder;
	struct mrc_paths paths;
	struct mrc_paths reply_paths;
	struct mrc_message messages[QUEUE_DEPTH];
	struct slot ring[RING_SLOTS];
	u32 sent;
	u32 taken;
	u64 now;
};

static enum mrc_qp_cause place_nothing(struct mrc_responder *responder,
				       const struct mrc_packet *packet, void *buffer)
{
	(void)responder, (void)packet, (void)buffer;
	return MRC_QP_CAUSE_NONE;
}

static void encode(struct slot *slot, const struct mrc_packet *packet, u16 ev)
{
	mrc_wire_encode(packet, slot->headers);
	slot->size = mrc_wire_size(packet);
	slot->ev = ev;
}

static void send_all(struct loop *loop)
{
	static const struct mrc_message message = { .length = 64 * KIB, .signaled = true };
	struct mrc_requester *requester = &loop->requester;
	struct mrc_transmission next;

	while (requester->posted - requester->done < QUEUE_DEPTH)
		mrc_requester_post(requester, &message);
	while (mrc_requester_next(requester, loop->now, &next))
		encode(&loop->ring[loop->sent++ % RING_SLOTS], &next.packet, next.ev);
	if (mrc_requester_deadline(requester) <= loop->now)
		errx(EXIT_FAILURE, "a timer ran out on a loss-free path");
}

static void receive(struct loop *loop, const struct slot *slot)
{
	const struct mrc_arrival arrival = { .time = loop->now, .entropy = slot->ev };
	struct mrc_packet request, reply;
	struct slot back;

	if (mrc_wire_decode(&request, slot->headers, slot->size) != MRC_ACCEPTED ||
	    mrc_responder_receive(&loop->responder, &request, &arrival) != MRC_ACCEPTED)
		errx(EXIT_FAILURE, "the responder refused a packet");
	if (!mrc_responder_owes_reply(&loop->responder))
		return;

	while (mrc_responder_reply(&loop->responder, &request, &arrival, loop->now, &reply)) {
		encode(&back, &reply, mrc_paths_pick_reply(&loop->reply_paths, arrival.entropy));
		mrc_wire_decode(&reply, back.headers, back.size);
		mrc_requester_receive(&loop->requester, &reply, loop->now);
	}
	send_all(loop);
}

static void start(struct loop *loop, unsigned int window)
{
	static const struct mrc_responder_ops ops = { .place = place_nothing };
	const struct flow_config defaults = flow_defaults();
	const struct mrc_requester_config requester = {
		.cc = { .ops = &mrc_cc_nscc },
		.retry = defaults.retry,
		.paths = &loop->paths,
		.messages = loop->messages,
		.max_messages = QUEUE_DEPTH,
		/* The ring is all queue; taken for jitter, it lets the window open fully. */
		.least_wait = 20 * MS,
		.mtu = defaults.mtu,
		.mpr = window / MRC_PSNS_PER_MPR,
	};
	const struct mrc_responder_config responder = {
		.ops = &ops,
		.paths = &loop->reply_paths,
		.sack_threshold = defaults.sack_threshold,
		.mtu = defaults.mtu,
		.mpr = requester.mpr,
	};

	memset(loop, 0, sizeof(*loop));
	if (mrc_paths_init(&loop->paths, defaults.evs, defaults.min_active, 1) ||
	    mrc_paths_init(&loop->reply_paths, defaults.evs, defaults.min_active, 2) ||
	    mrc_requester_init(&loop->requester, &requester, 0) ||
	    mrc_responder_init(&loop->responder, &responder))
		errx(EXIT_FAILURE, "out of memory");
	send_all(loop);
}

static double cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return 1e9 * time.tv_sec + time.tv_nsec;
}

static double run_round(struct loop *loop, unsigned int window, unsigned int step)
{
	double began = cpu_time();

	for (int i = 0; i < PACKETS; i++, loop->taken++) {
		u32 within = loop->taken % SCRAMBLE_BLOCK;

		loop->now += PACKET_TIME;
		receive(loop, &loop->ring[(loop->taken - within + within * step % SCRAMBLE_BLOCK) %
					  RING_SLOTS]);
	}
	if (loop->sent - loop->taken < window - 2 * SCRAMBLE_BLOCK)
		errx(EXIT_FAILURE, "the window did not open");
	return (cpu_time() - began) / PACKETS;
}

/* Other work on the machine can only slow a round down, so the best one counts. */
double speed_measure(unsigned int window, bool reordered)
{
	static struct loop loop;
	double best = HUGE_VAL;

	start(&loop, window);
	for (int i = 0; i < ROUNDS; i++)
		best = fmin(best, run_round(&loop, window, reordered ? 7 : 1));
	mrc_requester_destroy(&loop.requester);
	mrc_responder_destroy(&loop.responder);
	mrc_paths_destroy(&loop.paths);
	mrc_paths_destroy(&loop.reply_paths);
	return best;
}
