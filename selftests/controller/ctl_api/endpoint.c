// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* EV probes and port status updates. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "wire.h"

#define MAX_BATCH 4096
/* Nearly the most that the API can ask for, because an emulated guest stalls. */
#define LONG_NS 4000000000U

static _Thread_local struct mrc_ctl_ep_req requests[MAX_BATCH + 1];
static _Thread_local struct mrc_ctl_ep_rsp responses[MAX_BATCH + 1];
static _Thread_local int answered;

static uint16_t id_of(int index)
{
	return UINT16_MAX - 3 * index;
}

static void prepare(int count, bool ipv6)
{
	const union ibv_gid source = gid_of(&h1, ipv6), destination = gid_of(&h2, ipv6);

	for (int i = 0; i < count; i++)
		requests[i] = (struct mrc_ctl_ep_req){
			.req_id = id_of(i),
			.sgid = source,
			.dgid = destination,
			.ev_fmt_mode = MRC_CTL_EV_FMT_MODE_UDP,
			.req_ev = udp_ev(FIRST_PORT + i),
		};
}

static int send_batch(enum mrc_ctl_ep_op_type op, uint8_t dscp, int count, uint32_t timeout)
{
	answered = -1;
	return mrc_ctl_ep_batch_send_wait(mrc, dscp, op, requests, count, timeout, responses,
					  &answered);
}

static int probe(int count, uint32_t timeout)
{
	return send_batch(MRC_CTL_EP_OP_EV_PROBE, 0, count, timeout);
}

/* Each of @count requests has one response, but for the one at @missing. */
static void assert_responses(int count, int missing)
{
	bool seen[MAX_BATCH] = {};

	ASSERT_EQ(answered, count - (missing >= 0));
	for (int i = 0; i < answered; i++) {
		int index = (UINT16_MAX - responses[i].req_id) / 3;

		ASSERT(index < count && index != missing && !seen[index]);
		ASSERT_EQ(responses[i].req_id, id_of(index));
		ASSERT_EQ(responses[i].port, 1);
		ASSERT_GT(responses[i].rtt, 0);
		seen[index] = true;
	}
}

static const struct probe_case {
	const char *name;
	enum mrc_ctl_ev_fmt_mode mode;
	bool ipv6;
	uint8_t dscp;
	struct mrc_ctl_ev ev;
	uint16_t label, source_port;
} probes[] = {
	{ "UDP over IPv4", MRC_CTL_EV_FMT_MODE_UDP, false, 26, { { 0xc1, 0x23 }, 1 }, 0, 0xc123 },
	{ "STEV over IPv4",
	  MRC_CTL_EV_FMT_MODE_STEV,
	  false,
	  0,
	  { { 1, 2, 0xd3, 4 }, 1 },
	  0,
	  0xd304 },
	{ "STEV over IPv6",
	  MRC_CTL_EV_FMT_MODE_STEV,
	  true,
	  46,
	  { { 1, 2, 0xd3, 4 }, 1 },
	  0x102,
	  0xd304 },
	{ "SRv6", MRC_CTL_EV_FMT_MODE_SRV6, true, 10, { { 0xfd, [15] = 2 }, 1 }, 0, 0 },
};

static void a_probe_takes_its_ev_and_class(const struct probe_case *wanted)
{
	struct seen seen;
	int wire;

	controller_start();
	wire = wire_open();
	prepare(1, wanted->ipv6);
	requests->ev_fmt_mode = wanted->mode;
	requests->req_ev = wanted->ev;
	SUCCEEDS(send_batch(MRC_CTL_EP_OP_EV_PROBE, wanted->dscp, 1, LONG_NS));
	assert_responses(1, -1);

	seen = wire_next(wire);
	ASSERT_EQ(seen.dscp, wanted->dscp);
	ASSERT_EQ(seen.encapsulated, wanted->mode == MRC_CTL_EV_FMT_MODE_SRV6);
	ASSERT_EQ(seen.source_port, wanted->source_port);
	if (wanted->label)
		ASSERT_EQ(seen.flow_label & 0xffff, wanted->label);
}
KTAP_TABLE(a_probe_takes_its_ev_and_class, probes)

KTAP_TEST(port_status_is_answered_in_the_control_class)
{
	int wire;

	controller_start();
	wire = wire_open();
	prepare(2, false);
	requests[0].op.port_status_update.port_status = 1 << 1;
	requests[1].op.port_status_update.port_status = 1 << 1;
	SUCCEEDS(send_batch(MRC_CTL_EP_OP_PORT_STATUS_UPDATE, 0, 2, LONG_NS));
	assert_responses(2, -1);
	ASSERT_EQ(wire_next(wire).dscp, 46);
}

struct report {
	uint32_t mask;
	atomic_bool done;
};

/* As a peer does. One update expires in a second, which may be before mrcctl has started. */
static void *repeat_port_status(void *argument)
{
	struct report *report = argument;

	prepare(1, false);
	requests[0].op.port_status_update.port_status = report->mask;
	do {
		SUCCEEDS(send_batch(MRC_CTL_EP_OP_PORT_STATUS_UPDATE, 0, 1, LONG_NS));
		usleep(100 * 1000);
	} while (!report->done);
	return NULL;
}

static void report_ports(uint32_t mask, const char *down)
{
	struct report report = { .mask = mask };
	pthread_t thread;

	ASSERT_EQ(pthread_create(&thread, NULL, repeat_port_status, &report), 0);
	run(NULL,
	    "timeout %d sh -c 'until mrcctl -j qp show mrc2 brief |"
	    " jq -e \"map(.peer_ports_down) == [%s]\" >/dev/null; do :; done'",
	    (int)(PATIENCE_MS / 1000), down);
	report.done = true;
	ASSERT_EQ(pthread_join(thread, NULL), 0);
}

KTAP_TEST(a_peer_that_sets_bit_0_counts_its_ports_from_there)
{
	controller_start();
	setup.addressing = OVER_IPV4;
	connect_pair();
	report_ports(1 << 2, "[1]");
	report_ports(1 << 0, "[]");
	report_ports(1 << 1, "[1]");
}

KTAP_TEST(the_largest_batch_is_answered)
{
	controller_start();
	prepare(MAX_BATCH + 1, false);
	FAILS(probe(MAX_BATCH + 1, LONG_NS), EINVAL);
	SUCCEEDS(probe(MAX_BATCH, LONG_NS));
	assert_responses(MAX_BATCH, -1);
}

KTAP_TEST(a_timeout_still_gives_the_other_responses)
{
	uint64_t started;

	controller_start();
	wire_break(FIRST_PORT + 2);
	prepare(5, false);
	started = now_ms();
	FAILS(probe(5, 500 * NS_PER_MS), ETIMEDOUT);
	ASSERT_GE(now_ms() - started, 500);
	assert_responses(5, 2);
}

KTAP_TEST(a_late_response_is_not_given_to_the_next_call)
{
	controller_start();
	lab_impair_link("oneway delay 700ms");
	prepare(1, false);
	/* A stall of the guest can outlast the delay. */
	WAIT_UNTIL(probe(1, 2 * NS_PER_MS) && errno == ETIMEDOUT);
	ASSERT_EQ(answered, 0);
	/* This one is still waiting when the late response comes. */
	SUCCEEDS(probe(1, LONG_NS));
	ASSERT_GE(responses->rtt, 700 * NS_PER_MS);
}

static void *probe_often(void *unused)
{
	prepare(8, false);
	for (int round = 0; round < 20; round++) {
		SUCCEEDS(probe(8, LONG_NS));
		assert_responses(8, -1);
	}
	return unused;
}

KTAP_TEST(threads_may_use_the_same_ids)
{
	pthread_t other;

	controller_start();
	SUCCEEDS(pthread_create(&other, NULL, probe_often, NULL));
	probe_often(NULL);
	SUCCEEDS(pthread_join(other, NULL));
}

/* The second of two requests is spoilt by the statement. */
#define REFUSED_AFTER(statement) \
	do { \
		prepare(2, false); \
		(statement); \
		FAILS(probe(2, LONG_NS), EINVAL); \
		ASSERT_EQ(answered, 0); \
	} while (0)

KTAP_TEST(bad_batches_send_nothing)
{
	struct mrc_ctl_ep_req *bad = &requests[1];
	int wire;

	controller_start();
	wire = wire_open();
	REFUSED_AFTER(bad->req_id = requests[0].req_id);
	REFUSED_AFTER(bad->sgid = bad->dgid);
	REFUSED_AFTER(bad->dgid = gid_of(&h2, true));
	REFUSED_AFTER(bad->ev_fmt_mode = 0);
	REFUSED_AFTER(bad->ev_fmt_mode = MRC_CTL_EV_FMT_MODE_SRV6);
	REFUSED_AFTER(bad->req_ev.port = 0);
	REFUSED_AFTER(bad->req_ev.port = 2);

	FAILS(probe(-1, LONG_NS), EINVAL);
	FAILS(send_batch(MRC_CTL_EP_OP_EV_PROBE, 64, 1, LONG_NS), EINVAL);
	FAILS(send_batch(MRC_CTL_EP_OP_EV_PROBE, 47, 1, LONG_NS), EINVAL);
	FAILS(send_batch(2, 0, 1, LONG_NS), ENOTSUP);
	FAILS(mrc_ctl_ep_batch_send_wait(NULL, 0, 0, requests, 1, 1, responses, &answered), EINVAL);
	FAILS(mrc_ctl_ep_batch_send_wait(mrc, 0, 0, NULL, 1, 1, responses, &answered), EINVAL);
	FAILS(mrc_ctl_ep_batch_send_wait(mrc, 0, 0, requests, 1, 1, NULL, &answered), EINVAL);
	FAILS(mrc_ctl_ep_batch_send_wait(mrc, 0, 0, requests, 1, 1, responses, NULL), EINVAL);
	SUCCEEDS(probe(0, LONG_NS));

	requests->req_ev = udp_ev(FIRST_PORT - 1);
	SUCCEEDS(probe(1, LONG_NS));
	ASSERT_EQ(wire_next(wire).source_port, FIRST_PORT - 1);
}
