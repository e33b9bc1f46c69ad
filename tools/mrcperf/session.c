// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "session.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tcp.h"
#include "util.h"

void session_init(struct session *session, const struct options *options, int fd)
{
	*session = (struct session){
		.options = options,
		.plan = options->plan,
		.oob = { .fd = fd,
			 .peer = options->server ? "client" : "server",
			 .wait_ns = options->wait_ns },
	};
}

static int register_buffer(struct session *session)
{
	uint64_t size = plan_buffer_size(&session->plan);
	void *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct rlimit limit;

	if (buffer == MAP_FAILED)
		return fail("cannot allocate %" PRIu64 " KiB: %s; lower --size, --depth or --qps",
			    howmany(size, 1024), strerror(errno));
	session->buffer = buffer;
	session->mr = ibv_reg_mr(session->pd, buffer, size,
				 IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	if (session->mr) {
		session->local.address = (uintptr_t)buffer;
		session->local.rkey = session->mr->rkey;
		return 0;
	}
	if ((errno == ENOMEM || errno == EPERM) && !getrlimit(RLIMIT_MEMLOCK, &limit) &&
	    limit.rlim_cur != RLIM_INFINITY)
		return fail("cannot register %" PRIu64 " KiB: the memlock limit is %" PRIu64
			    " KiB; raise it with 'ulimit -l', or lower --size, --depth or --qps",
			    howmany(size, 1024), (uint64_t)limit.rlim_cur / 1024);
	return fail("cannot register %" PRIu64 " KiB: %s", howmany(size, 1024), strerror(errno));
}

static int create_cq(struct session *session)
{
	int entries = (int)(2 * session->plan.qps * plan_queue_depth(&session->plan));
	int err;

	/* A server that sends no replies gains nothing by spinning. */
	session->sleeps = session->options->events ||
			  (session->options->server && !plan_has_replies(&session->plan));
	if (session->sleeps) {
		err = mrc_create_comp_channel(session->context, &session->channel);
		if (err || mrc_get_comp_channel_fd(session->channel, &session->channel_fd))
			return fail("cannot create a completion channel: %s",
				    strerror(err > 0 ? err : errno));
	}
	session->cq = mrc_create_cq(session->context, entries, NULL, session->channel, 0);
	if (!session->cq)
		return fail("cannot create a CQ of %d entries: %s; lower --depth or --qps", entries,
			    strerror(errno));
	return 0;
}

static int create_qps(struct session *session)
{
	const struct ibv_qp_cap cap = {
		.max_send_wr = plan_queue_depth(&session->plan),
		.max_recv_wr = plan_queue_depth(&session->plan),
		.max_send_sge = 1,
		.max_inline_data = session->options->inline_size,
	};

	for (uint32_t i = 0; i < session->plan.qps; i++) {
		struct mrc_qp_init_attr attr = {
			.send_cq = session->cq,
			.recv_cq = session->cq,
			.cap = cap,
			.pd = session->pd,
		};

		session->qps[i].handle = mrc_create_qp(session->context, &attr);
		if (!session->qps[i].handle)
			return fail("cannot create QP %u with depth %u and %u bytes inline: %s; "
				    "lower --qps, --depth or --inline",
				    i, cap.max_send_wr, cap.max_inline_data, strerror(errno));
	}
	return 0;
}

int session_allocate_qps(struct session *session)
{
	if (!session->qps)
		session->qps = calloc(session->plan.qps, sizeof(*session->qps));
	return session->qps ? 0 : fail("out of memory");
}

int session_open(struct session *session)
{
	struct mrc_context_attr attr = { .mrc_api_version_used = MRC_API_CURRENT_VERSION };
	const struct options *options = session->options;
	struct in6_addr local = tcp_local_address(session->oob.fd);
	struct in6_addr peer = offer_gid(&session->remote);

	if (device_open(&session->device, options, &local, options->server ? &peer : NULL) ||
	    offer_make(&session->local, options, &session->device))
		return -1;
	session->context = mrc_create_context(session->device.verbs, &attr);
	if (!session->context)
		return fail("cannot create an MRC context: %s", strerror(errno));
	session->pd = ibv_alloc_pd(session->device.verbs);
	if (!session->pd)
		return fail("cannot allocate a protection domain: %s", strerror(errno));
	if (session_allocate_qps(session) || register_buffer(session) || create_cq(session))
		return -1;
	return create_qps(session);
}

void session_close(struct session *session)
{
	close(session->oob.fd);
	for (uint32_t i = 0; session->qps && i < session->plan.qps && session->qps[i].handle; i++)
		mrc_destroy_qp(session->qps[i].handle);
	free(session->qps);
	if (session->hint)
		mrc_destroy_qp_hint(session->hint);
	if (session->cq)
		mrc_destroy_cq(session->cq);
	if (session->channel)
		mrc_destroy_comp_channel(session->channel);
	if (session->mr)
		ibv_dereg_mr(session->mr);
	if (session->buffer)
		munmap(session->buffer, plan_buffer_size(&session->plan));
	if (session->context)
		mrc_destroy_context(session->context);
	if (session->pd)
		ibv_dealloc_pd(session->pd);
	if (session->device.verbs)
		ibv_close_device(session->device.verbs);
}
