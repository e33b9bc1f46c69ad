// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "stream.h"

#include <pthread.h>
#include <stdatomic.h>

#define WRITE_SIZE (64 * KIB)

struct stream_setup stream_setup;

static pthread_t writer;
static atomic_bool stopping;
static atomic_uint writes;

int stream_try_connect(void)
{
	setup.addressing = stream_setup.ipv6 ? OVER_IPV6 : OVER_IPV4;
	setup.mtu = IBV_MTU_1024;
	open_mrc_pair();
	sender.mrc.attr.profile.ev_profile_id = stream_setup.ev_profile;
	sender.mrc.attr.profile.cc_profile_id = stream_setup.cc_profile;
	sender.mrc.mask[IBV_QPS_INIT] = MRC_QP_EV_PROFILE_ID | MRC_QP_CC_PROFILE_ID;

	create_qp(&sender);
	create_qp(&receiver);
	connect_to(&receiver, &sender);
	aim(&sender, &receiver);
	return try_step(&sender, IBV_QPS_INIT)	      ?:
		       try_step(&sender, IBV_QPS_RTR) ?:
							try_step(&sender, IBV_QPS_RTS);
}

void stream_write(void)
{
	fill_source(&sender, WRITE_SIZE);
	post_write(&sender, 0, 0, WRITE_SIZE);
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
