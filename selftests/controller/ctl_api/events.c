// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* CQs of EV events, alone and on completion channels. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "stream.h"
#include "wire.h"

static struct mrc_comp_channel *channel;
static int channel_fd;

static void open_channel(void)
{
	SUCCEEDS(mrc_create_comp_channel(mrc, &channel));
	SUCCEEDS(mrc_get_comp_channel_fd(channel, &channel_fd));
}

static void start(uint32_t evs)
{
	controller_start();
	make_udp_profile(evs);
	set_event_mask(MRC_CTL_EV_GOOD | MRC_CTL_EV_ASSUMED_BAD);
	open_channel();
}

static struct mrc_cq *create_cq(int size)
{
	struct mrc_cq *cq = mrc_ctl_create_ev_event_cq(mrc, size, &channel_fd, channel, 0);

	ASSERT(cq);
	return cq;
}

/* Allowing a denied EV is an event, and is queued by the time that the call returns. */
static void raise_events(int first, int count)
{
	struct mrc_ctl_ev_op_entry *entries = udp_entries(first + count) + first;

	for (int pass = 0; pass < 2; pass++) {
		for (int i = 0; i < count; i++) {
			entries[i].ev = entries[i].ev_new;
			entries[i].state = pass ? MRC_CTL_EV_GOOD : MRC_CTL_EV_DENIED;
		}
		SUCCEEDS(change_evs(PROFILE, MRC_CTL_EV_OP_MODIFY_EV_STATE, entries, count));
	}
}

static void assert_event(const struct mrc_ctl_ev_event *event, int index, uint32_t dropped)
{
	struct mrc_ctl_ev ev = udp_ev(FIRST_PORT + index);

	ASSERT_EQ(event->profile_id, PROFILE);
	ASSERT_BYTES(&event->ev, &ev, sizeof(ev));
	ASSERT_EQ(event->drop_count, dropped);
}

static void expect_good(struct mrc_cq *cq, int index, uint32_t dropped)
{
	struct mrc_ctl_ev_event event;

	ASSERT_EQ(mrc_ctl_poll_ev_event(cq, 1, &event), 1);
	assert_event(&event, index, dropped);
	ASSERT_EQ(event.state, MRC_CTL_EV_GOOD);
}

static void expect_none(struct mrc_cq *cq)
{
	struct mrc_ctl_ev_event event;

	ASSERT_EQ(mrc_ctl_poll_ev_event(cq, 1, &event), 0);
}

static bool channel_is_readable(void)
{
	return poll(&(struct pollfd){ .fd = channel_fd, .events = POLLIN }, 1, 0) == 1;
}

static void expect_notification(struct mrc_cq *wanted, void *wanted_context)
{
	struct mrc_cq *cq;
	void *context;

	SUCCEEDS(mrc_get_cq_event(channel, &cq, &context));
	ASSERT(cq == wanted && context == wanted_context);
	mrc_ack_cq_events(cq, 1);
}

KTAP_TEST(each_cq_gets_every_event_since_its_creation)
{
	struct mrc_cq *early, *late;

	start(4);
	early = create_cq(8);
	raise_events(0, 1);
	late = mrc_ctl_create_ev_event_cq(mrc, 8, NULL, NULL, 0);
	SUCCEEDS(mrc_req_notify_cq(late, 0));
	raise_events(2, 1);
	expect_good(early, 0, 0);
	expect_good(early, 2, 0);
	expect_good(late, 2, 0);
	expect_none(early);
	expect_none(late);
}

KTAP_TEST(masked_events_and_other_devices_leave_no_trace)
{
	struct mrc_context *own;
	struct mrc_cq *cq;

	start(4);
	cq = create_cq(1);
	SUCCEEDS(mrc_req_notify_cq(cq, 0));
	set_event_mask(MRC_CTL_EV_ASSUMED_BAD);
	raise_events(0, 4);

	own = mrc;
	lab_undo_with(
		"rdma link delete mrc2 && ip netns exec h2 rdma link add mrc2 type mrc netdev eth0");
	mrc = mrc_create_context(open_device_named(h2.device), NULL);
	make_udp_profile(4);
	set_event_mask(MRC_CTL_EV_GOOD);
	raise_events(0, 4);
	mrc = own;

	ASSERT(!channel_is_readable());
	set_event_mask(MRC_CTL_EV_GOOD);
	raise_events(1, 1);
	expect_good(cq, 1, 0);
}

KTAP_TEST(a_full_cq_counts_what_it_drops)
{
	struct mrc_cq *cq;

	start(8);
	cq = create_cq(2);
	raise_events(0, 5);
	expect_good(cq, 0, 0);
	raise_events(5, 3);
	expect_good(cq, 1, 0);
	expect_good(cq, 5, 3);
	expect_none(cq);
	raise_events(0, 2);
	expect_good(cq, 0, 2);
	expect_good(cq, 1, 0);
}

KTAP_TEST(a_burst_fills_a_large_cq_and_is_counted_by_a_small_one)
{
	static struct mrc_ctl_ev_event events[MAX_EVS + 1];
	struct mrc_cq *large, *small;

	start(MAX_EVS);
	large = create_cq(MAX_EVS);
	small = create_cq(1);
	raise_events(0, MAX_EVS);
	ASSERT_EQ(mrc_ctl_poll_ev_event(large, ARRAY_SIZE(events), events), MAX_EVS);
	for (int i = 0; i < MAX_EVS; i++)
		assert_event(&events[i], i, 0);
	expect_good(small, 0, 0);
	raise_events(9, 1);
	expect_good(small, 9, MAX_EVS - 1);
}

static const struct version_case {
	const char *name;
	uint32_t version;
	size_t size;
} versions[] = {
	{ "1.0.0", MRC_API_VER(1, 0, 0), 48 },
	{ "1.0.1", MRC_API_VER(1, 0, 1), 56 },
	{ "a protocol version", 1, 56 },
};

static void event_size_follows_the_context(const struct version_case *version)
{
	struct mrc_ctl_device_attr limits;
	struct mrc_ctl_ev_event events[3];
	uint8_t *bytes = (uint8_t *)events;
	struct mrc_cq *cq;

	start(2);
	mrc = mrc_create_context(verbs, &(struct mrc_context_attr){ version->version, 0 });
	/* Programs of both versions call this, so it must not decide. */
	SUCCEEDS(mrc_ctl_query_device(verbs, &limits));
	cq = mrc_ctl_create_ev_event_cq(mrc, 4, NULL, NULL, 0);
	raise_events(0, 2);
	memset(events, 0xa5, sizeof(events));
	ASSERT_EQ(mrc_ctl_poll_ev_event(cq, 3, events), 2);
	assert_event(events, 0, 0);
	assert_event((void *)(bytes + version->size), 1, 0);
	for (size_t i = 2 * version->size; i < sizeof(events); i++)
		ASSERT_EQ(bytes[i], 0xa5);
}
KTAP_TABLE(event_size_follows_the_context, versions)

KTAP_TEST(arming_gives_one_notification_for_the_next_event)
{
	struct mrc_cq *cq, *none;

	start(4);
	cq = create_cq(8);
	SUCCEEDS(fcntl(channel_fd, F_SETFL, O_NONBLOCK));
	raise_events(0, 1);
	ASSERT(!channel_is_readable());
	SUCCEEDS(mrc_req_notify_cq(cq, 0));
	SUCCEEDS(mrc_req_notify_cq(cq, 1));
	ASSERT(!channel_is_readable());
	FAILS(mrc_get_cq_event(channel, &none, NULL), EAGAIN);

	raise_events(1, 2);
	ASSERT(channel_is_readable());
	expect_notification(cq, &channel_fd);
	raise_events(3, 1);
	ASSERT(!channel_is_readable());
	for (int i = 0; i < 4; i++)
		expect_good(cq, i, 0);
}

KTAP_TEST(polling_does_not_take_a_notification_away)
{
	struct mrc_cq *cq;

	start(2);
	cq = create_cq(8);
	for (int i = 0; i < 2; i++) {
		SUCCEEDS(mrc_req_notify_cq(cq, 0));
		raise_events(i, 1);
		expect_good(cq, i, 0);
	}
	for (int i = 0; i < 2; i++) {
		ASSERT(channel_is_readable());
		expect_notification(cq, &channel_fd);
	}
	ASSERT(!channel_is_readable());
}

static void *take_notification(void *unused)
{
	struct mrc_cq *cq;

	SUCCEEDS(mrc_get_cq_event(channel, &cq, &unused));
	return cq;
}

KTAP_TEST(one_channel_wakes_for_events_and_for_completions)
{
	struct mrc_cq *cq;
	pthread_t waiter;
	void *notified;

	start(2);
	open_mrc_pair();
	mrc = sender.mrc.context;
	open_channel();
	/* It is waiting before the channel has any CQ. */
	SUCCEEDS(pthread_create(&waiter, NULL, take_notification, NULL));
	use_cq(&sender, 1, channel);
	connect_mrc_pair();
	cq = create_cq(8);
	SUCCEEDS(mrc_req_notify_cq(cq, 0));
	raise_events(0, 1);
	SUCCEEDS(pthread_join(waiter, &notified));
	ASSERT(notified == cq);

	SUCCEEDS(mrc_req_notify_cq(sender.mrc.cq, 0));
	stream_write();
	WAIT_UNTIL(channel_is_readable());
	expect_notification(sender.mrc.cq, &sender);
	ASSERT(!channel_is_readable());
}

static atomic_int ticks;

static void tick(int signal)
{
	(void)signal;
	ticks++;
}

static void handle_ticks_with(int flags)
{
	struct sigaction action = { .sa_handler = tick, .sa_flags = flags };

	SUCCEEDS(sigaction(SIGUSR1, &action, NULL));
}

static void start_ticking(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
	const struct itimerspec often = { { 0, 10 * NS_PER_MS }, { 0, 10 * NS_PER_MS } };
	timer_t timer;

	SUCCEEDS(timer_create(CLOCK_MONOTONIC, &event, &timer));
	SUCCEEDS(timer_settime(timer, 0, &often, NULL));
}

static void *raise_after_ticks(void *unused)
{
	int before = ticks;
	sigset_t all;

	sigfillset(&all);
	SUCCEEDS(pthread_sigmask(SIG_BLOCK, &all, NULL));
	WAIT_UNTIL(ticks - before > 5);
	raise_events(0, 1);
	return unused;
}

KTAP_TEST(signals_end_a_wait_unless_they_ask_for_a_restart)
{
	struct mrc_cq *cq;
	pthread_t raiser;

	start(2);
	cq = create_cq(8);
	SUCCEEDS(mrc_req_notify_cq(cq, 0));
	/* The handler of a signal that does not come must not matter. */
	SUCCEEDS(sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = tick }, NULL));
	handle_ticks_with(SA_RESTART);
	start_ticking();
	SUCCEEDS(pthread_create(&raiser, NULL, raise_after_ticks, NULL));
	expect_notification(cq, &channel_fd);
	SUCCEEDS(pthread_join(raiser, NULL));
	handle_ticks_with(0);
	FAILS(mrc_get_cq_event(channel, &cq, NULL), EINTR);
}

static atomic_bool acked;

static void *ack_late(void *cq)
{
	usleep(50000);
	acked = true;
	mrc_ack_cq_events(cq, 1);
	return NULL;
}

static int lowest_free_fds(void)
{
	int fds[4], sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		sum += fds[i] = dup(STDOUT_FILENO);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		close(fds[i]);
	return sum;
}

KTAP_TEST(destroying_waits_for_acks_and_leaves_nothing)
{
	pthread_t acker;
	struct mrc_cq *cq;
	int before;

	start(2);
	before = lowest_free_fds();
	cq = create_cq(8);
	for (int i = 0; i < 2; i++) {
		SUCCEEDS(mrc_req_notify_cq(cq, 0));
		raise_events(i, 1);
	}
	ASSERT(take_notification(NULL) == cq);
	ASSERT_EQ(mrc_destroy_comp_channel(channel), EBUSY);

	SUCCEEDS(pthread_create(&acker, NULL, ack_late, cq));
	SUCCEEDS(mrc_destroy_cq(cq));
	ASSERT(acked);
	ASSERT(!channel_is_readable());
	ASSERT_EQ(lowest_free_fds(), before);
	SUCCEEDS(mrc_destroy_comp_channel(channel));
	SUCCEEDS(mrc_destroy_context(mrc));
}

KTAP_TEST(bad_event_calls_are_refused)
{
	struct mrc_qp_init_attr init = { .cap.max_send_wr = 1 };
	struct mrc_ctl_ev_event event;
	struct mrc_cq *cq;
	struct ibv_wc wc;

	start(1);
	ASSERT_NULL(mrc_ctl_create_ev_event_cq(NULL, 1, NULL, NULL, 0), EINVAL);
	ASSERT_NULL(mrc_ctl_create_ev_event_cq(mrc, 0, NULL, NULL, 0), EINVAL);
	ASSERT_NULL(mrc_ctl_create_ev_event_cq(mrc, 65537, NULL, NULL, 0), EINVAL);
	ASSERT_NULL(mrc_ctl_create_ev_event_cq(mrc, 1, NULL, NULL, verbs->num_comp_vectors),
		    EINVAL);
	ASSERT_NULL(mrc_ctl_create_ev_event_cq(mrc_create_context(verbs, NULL), 1, NULL, channel,
					       0),
		    EINVAL);

	cq = create_cq(65536);
	ASSERT_EQ(mrc_ctl_poll_ev_event(NULL, 1, &event), -EINVAL);
	ASSERT_EQ(mrc_ctl_poll_ev_event(cq, -1, &event), -EINVAL);
	ASSERT_EQ(mrc_ctl_poll_ev_event(cq, 1, NULL), -EINVAL);
	ASSERT_EQ(mrc_ctl_poll_ev_event(mrc_create_cq(mrc, 1, NULL, NULL, 0), 1, &event), -EINVAL);
	FAILS(mrc_poll_cq(cq, 1, &wc), EINVAL);
	init.pd = ibv_alloc_pd(verbs);
	init.send_cq = init.recv_cq = cq;
	ASSERT_NULL(mrc_create_qp(mrc, &init), EINVAL);
}

/* A stall of the guest can make the QP doubt sound EVs too, so other events are passed over. */
static void await_event(struct mrc_cq *cq, int index, enum mrc_ctl_ev_state state)
{
	struct mrc_ctl_ev_event event = {};

	WAIT_UNTIL(mrc_ctl_poll_ev_event(cq, 1, &event) == 1 && event.state == state &&
		   source_port_of(&event.ev) == FIRST_PORT + index);
	assert_event(&event, index, 0);
	WAIT_UNTIL(ev_state(FIRST_PORT + index) == state);
}

KTAP_TEST(a_broken_path_is_reported_bad_and_then_good)
{
	struct mrc_cq *cq;

	start(8);
	cq = create_cq(1024);
	stream_setup.ev_profile = PROFILE;
	stream_start();
	wire_break(FIRST_PORT + 5);
	await_event(cq, 5, MRC_CTL_EV_ASSUMED_BAD);
	stream_flush();
	wire_repair();
	await_event(cq, 5, MRC_CTL_EV_GOOD);
	stream_stop();
}
