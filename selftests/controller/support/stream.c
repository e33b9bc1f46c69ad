// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "stream.h"

#include <pthread.h>
#include <stdatomic.h>

#define WRITE_SIZE (64 * KIB)

struct stream_setup stream_setup;

static pthread_t writer;
static atomic_bool stopping;
static atomic_uint writes;

static void use_ipv6(struct end *end, const struct host *host)
{
	union ibv_gid wanted = gid_of(host, true);
	uint8_t *index = &end->attr.ah_attr.grh.sgid_index;

	for (*index = 0;; ++*index) {
		SUCCEEDS(ibv_query_gid(end->verbs, 1, *index, &end->gid));
		if (memcmp(end->gid.raw, wanted.raw, sizeof(wanted.raw)) == 0)
			return;
	}
}

int stream_try_connect(void)
{
	open_ends();
	if (stream_setup.ipv6) {
		use_ipv6(&sender, &h1);
		use_ipv6(&receiver, &h2);
	}
	sender.attr.path_mtu = receiver.attr.path_mtu = IBV_MTU_1024;
	sender.mrc.profile.ev_profile_id = stream_setup.ev_profile;
	sender.mrc.profile.cc_profile_id = stream_setup.cc_profile;
	sender.mrc_mask[IBV_QPS_INIT] = MRC_QP_EV_PROFILE_ID | MRC_QP_CC_PROFILE_ID;

	create_qp(&sender);
	create_qp(&receiver);
	connect_end(&receiver, &sender);
	aim(&sender, &receiver);
	return try_advance(&sender, IBV_QPS_INIT)	 ?:
		       try_advance(&sender, IBV_QPS_RTR) ?:
							   try_advance(&sender, IBV_QPS_RTS);
}

void stream_write(void)
{
	fill(sender.buffer, WRITE_SIZE);
	post_write(0, WRITE_SIZE);
	expect_successes(&sender, 1);
	expect_placed(0, WRITE_SIZE);
	writes++;
}

static void *keep_writing(void *unused)
{
	while (!stopping)
		stream_write();
	return unused;
}

void stream_flush(void)
{
	unsigned int before = writes;

	WAIT_UNTIL(writes - before >= 2);
}

void stream_start(void)
{
	SUCCEEDS(stream_try_connect());
	SUCCEEDS(pthread_create(&writer, NULL, keep_writing, NULL));
	stream_flush();
}

void stream_stop(void)
{
	stream_flush();
	stopping = true;
	SUCCEEDS(pthread_join(writer, NULL));
}
