// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A small controller. It makes an EV profile of eight UDP source ports, probes each of
 * those paths to a peer, and denies the dead ones. Then it reports the paths that QPs find
 * bad or good again, until its input ends or it is interrupted.
 *
 *	cc -o controller controller.c $(pkg-config --cflags --libs libmrc)
 *	sudo ./controller DEVICE SOURCE_ADDRESS PEER_ADDRESS
 *	mrcperf client --ev-profile 100 PEER_ADDRESS		meanwhile, as any user
 *
 * The peer needs an MRC device, but no controller.
 */
#include <arpa/inet.h>
#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <mrc_ctl.h>

/* Both libraries set errno when a call fails. MRC_CTL_DEBUG=1 prints the driver's reason. */
#define CHECK(condition) ((condition) ? (void)0 : err(1, "%s", #condition))

/* Each kind of profile has its own ids, so the format and the EV profile can share one. */
#define ID 100
#define PATHS 8
#define FIRST_PORT 50000
#define PROBE_ROUNDS 8
#define PROBE_TIMEOUT_NS 200000000
#define CONTROL_DSCP 46
#define EVENTS 64

static struct mrc_context *mrc;

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **devices, **device;
	struct ibv_context *verbs;

	CHECK(devices = ibv_get_device_list(NULL));
	for (device = devices; *device; device++)
		if (strcmp(ibv_get_device_name(*device), name) == 0)
			break;
	if (!*device)
		errx(1, "no RDMA device is named %s", name);
	CHECK(verbs = ibv_open_device(*device));
	ibv_free_device_list(devices);
	return verbs;
}

/* The GID of an IPv4 address is ::ffff:ADDRESS. */
static union ibv_gid parse_gid(const char *address)
{
	union ibv_gid gid = { .raw = { [10] = 0xff, [11] = 0xff } };

	if (inet_pton(AF_INET, address, gid.raw + 12) != 1 &&
	    inet_pton(AF_INET6, address, gid.raw) != 1)
		errx(2, "%s is not an IP address", address);
	return gid;
}

/* A value has its bytes in the order of the wire. */
static struct mrc_ctl_ev path_ev(int path)
{
	int source_port = FIRST_PORT + path;

	return (struct mrc_ctl_ev){ .val = { source_port >> 8, source_port & 0xff }, .port = 1 };
}

static int move_format(enum mrc_ctl_profile_state state)
{
	struct mrc_ctl_ev_fmt_profile_attr attr = { .profile_state = state };

	return mrc_ctl_modify_ev_fmt_profile(mrc, ID, &attr, MRC_CTL_EV_FMT_PROFILE_STATE);
}

static int move_profile(enum mrc_ctl_profile_state state)
{
	struct mrc_ctl_ev_profile_attr attr = { .profile_state = state };

	return mrc_ctl_modify_ev_profile(mrc, ID, &attr, MRC_CTL_EV_PROFILE_STATE);
}

/* Asking for INIT as the present state keeps us off another controller's profiles. */
static void create_format(void)
{
	struct mrc_ctl_ev_fmt_field source_port = { .width = 16 };
	struct mrc_ctl_ev_fmt_profile_attr attr = {
		.cur_profile_state = MRC_CTL_PROFILE_INIT,
		.profile_state = MRC_CTL_PROFILE_OFFLINE,
		.ev_fmt_mode = MRC_CTL_EV_FMT_MODE_UDP,
		.ev_fmt_op = { MRC_CTL_EV_FMT_OP_MODIFY_FIELDS, &source_port, 1 },
	};
	int mask = MRC_CTL_EV_FMT_PROFILE_CUR_STATE | MRC_CTL_EV_FMT_PROFILE_STATE |
		   MRC_CTL_EV_FMT_PROFILE_MODE | MRC_CTL_EV_FMT_PROFILE_OP;

	if (mrc_ctl_modify_ev_fmt_profile(mrc, ID, &attr, mask))
		err(1, "cannot create format %d", ID);
	CHECK(!move_format(MRC_CTL_PROFILE_ONLINE));
}

static void create_profile(const bool alive[PATHS])
{
	struct mrc_ctl_ev_op_entry entries[PATHS];
	struct mrc_ctl_ev_profile_attr attr = {
		.cur_profile_state = MRC_CTL_PROFILE_INIT,
		.profile_state = MRC_CTL_PROFILE_OFFLINE,
		.ev_mode = MRC_CTL_EV_MODE_EXP,
		.ev_fmt_profile_id = ID,
		.ev_count = PATHS,
		.ev_event_mask = MRC_CTL_EV_GOOD | MRC_CTL_EV_ASSUMED_BAD,
		.ev_op = { MRC_CTL_EV_OP_REPLACE_EV, entries, PATHS },
	};
	int mask = MRC_CTL_EV_PROFILE_CUR_STATE | MRC_CTL_EV_PROFILE_STATE |
		   MRC_CTL_EV_PROFILE_MODE | MRC_CTL_EV_PROFILE_FMT_ID | MRC_CTL_EV_PROFILE_COUNT |
		   MRC_CTL_EV_PROFILE_EVENT_MASK | MRC_CTL_EV_PROFILE_EV_OP;

	for (int path = 0; path < PATHS; path++)
		entries[path] = (struct mrc_ctl_ev_op_entry){
			.ev = MRC_CTL_EV_UNPOPULATED,
			.ev_new = path_ev(path),
			.state = alive[path] ? MRC_CTL_EV_GOOD : MRC_CTL_EV_DENIED,
		};
	if (mrc_ctl_modify_ev_profile(mrc, ID, &attr, mask))
		err(1, "cannot create EV profile %d", ID);
	CHECK(!move_profile(MRC_CTL_PROFILE_ONLINE));
}

/* Profiles outlive their controller, unless it takes them back to INIT step by step. */
static void remove_format(void)
{
	if (move_format(MRC_CTL_PROFILE_OFFLINE) || move_format(MRC_CTL_PROFILE_INIT))
		warn("format %d stays", ID);
}

static void remove_profile(void)
{
	if (move_profile(MRC_CTL_PROFILE_OFFLINE) || move_profile(MRC_CTL_PROFILE_INIT))
		warn("EV profile %d stays", ID);
}

/* Probes the paths that have not answered yet. Returns how many still have not. */
static int probe(union ibv_gid source, union ibv_gid peer, bool alive[PATHS])
{
	struct mrc_ctl_ep_req requests[PATHS];
	struct mrc_ctl_ep_rsp responses[PATHS];
	int sent = 0, answered;

	for (int path = 0; path < PATHS; path++)
		if (!alive[path])
			requests[sent++] = (struct mrc_ctl_ep_req){
				.req_id = path,
				.sgid = source,
				.dgid = peer,
				.ev_fmt_mode = MRC_CTL_EV_FMT_MODE_UDP,
				.req_ev = path_ev(path),
			};
	if (mrc_ctl_ep_batch_send_wait(mrc, CONTROL_DSCP, MRC_CTL_EP_OP_EV_PROBE, requests, sent,
				       PROBE_TIMEOUT_NS, responses, &answered) &&
	    errno != ETIMEDOUT)
		err(1, "cannot probe");

	for (int i = 0; i < answered; i++) {
		alive[responses[i].req_id] = true;
		printf("path %d answers in %u us\n", FIRST_PORT + responses[i].req_id,
		       responses[i].rtt / 1000);
	}
	return sent - answered;
}

/* An answer can be lost on its own way back, so one silence proves nothing. */
static void find_live_paths(union ibv_gid source, union ibv_gid peer, bool alive[PATHS])
{
	int silent = PATHS;

	for (int round = 0; silent && round < PROBE_ROUNDS; round++)
		silent = probe(source, peer, alive);
	if (silent == PATHS)
		errx(1, "the peer answers on no path");
	for (int path = 0; path < PATHS; path++)
		if (!alive[path])
			printf("path %d is dead, and is denied\n", FIRST_PORT + path);
}

/* The CQ gets the events of all of the device's profiles. */
static void print_events(struct mrc_cq *cq)
{
	struct mrc_ctl_ev_event event;
	int count;

	while ((count = mrc_ctl_poll_ev_event(cq, 1, &event))) {
		CHECK(count == 1);
		if (event.drop_count)
			printf("%u events were lost\n", event.drop_count);
		if (event.profile_id == ID)
			printf("path %d is %s\n", event.ev.val[0] << 8 | event.ev.val[1],
			       event.state == MRC_CTL_EV_GOOD ? "good again" : "assumed bad");
	}
}

static void watch(struct mrc_cq *cq, struct mrc_comp_channel *channel, int signal_fd)
{
	struct pollfd fds[] = { { -1, POLLIN, 0 },
				{ STDIN_FILENO, POLLIN, 0 },
				{ signal_fd, POLLIN, 0 } };
	void *unused;
	char key;

	CHECK(!mrc_get_comp_channel_fd(channel, &fds[0].fd));
	for (;;) {
		/* Arm first: an event that came before wakes nobody. */
		CHECK(!mrc_req_notify_cq(cq, 0));
		print_events(cq);
		CHECK(poll(fds, 3, -1) > 0);
		if (fds[2].revents || (fds[1].revents && read(STDIN_FILENO, &key, 1) <= 0))
			return;
		if (fds[0].revents) {
			CHECK(!mrc_get_cq_event(channel, &cq, &unused));
			mrc_ack_cq_events(cq, 1);
		}
	}
}

/* From now on these signals only make a descriptor readable, so that we can clean up. */
static int catch_signals(void)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	CHECK(!sigprocmask(SIG_BLOCK, &signals, NULL));
	CHECK((fd = signalfd(-1, &signals, 0)) >= 0);
	return fd;
}

int main(int argc, char **argv)
{
	struct mrc_comp_channel *channel;
	bool alive[PATHS] = { false };
	union ibv_gid source, peer;
	struct mrc_cq *cq;
	int signal_fd;

	if (argc != 4)
		errx(2, "usage: controller DEVICE SOURCE_ADDRESS PEER_ADDRESS");
	source = parse_gid(argv[2]);
	peer = parse_gid(argv[3]);
	setlinebuf(stdout);

	CHECK(mrc = mrc_create_context(open_device(argv[1]), NULL));
	find_live_paths(source, peer, alive);

	/* The CQ comes before the profile, so that it misses none of its events. */
	CHECK(!mrc_create_comp_channel(mrc, &channel));
	CHECK(cq = mrc_ctl_create_ev_event_cq(mrc, EVENTS, NULL, channel, 0));
	signal_fd = catch_signals();
	create_format();
	CHECK(!atexit(remove_format));
	create_profile(alive);
	CHECK(!atexit(remove_profile));

	printf("EV profile %d is online\n", ID);
	watch(cq, channel, signal_fd);
	return 0;
}
