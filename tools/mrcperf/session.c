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
#include "traffic.h"
#include "util.h"

#define QPN_MASK 0xffffff
#define HOP_LIMIT 64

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
		session->ours.address = (uintptr_t)buffer;
		session->ours.rkey = session->mr->rkey;
		return 0;
	}
	if ((errno == ENOMEM || errno == EPERM) && !getrlimit(RLIMIT_MEMLOCK, &limit) &&
	    limit.rlim_cur != RLIM_INFINITY)
		return fail("cannot register %" PRIu64 " KiB: the memlock limit is %" PRIu64
			    " KiB; raise it with 'ulimit -l', or lower --size, --depth or --qps",
			    howmany(size, 1024), (uint64_t)limit.rlim_cur / 1024);
	return fail("cannot register %" PRIu64 " KiB: %s", howmany(size, 1024), strerror(errno));
}

/* One more than the messages need, for the immediate that ends the run. */
static uint32_t queue_depth(const struct session *session)
{
	return plan_max_depth(&session->plan) + 1;
}

static int create_cq(struct session *session)
{
	int entries = (int)(2 * session->plan.qps * queue_depth(session));
	int err;

	/* A server that has nothing to answer has nothing to spin for. */
	session->sleeps = session->options->events ||
			  (session->options->server && !plan_is_answered(&session->plan));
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
		.max_send_wr = queue_depth(session),
		.max_recv_wr = queue_depth(session),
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

		session->lanes[i].qp = mrc_create_qp(session->context, &attr);
		if (!session->lanes[i].qp)
			return fail("cannot create QP %u with depth %u and %u bytes inline: %s; "
				    "lower --qps, --depth or --inline",
				    i, cap.max_send_wr, cap.max_inline_data, strerror(errno));
	}
	return 0;
}

static struct ibv_ah_attr address_vector(const struct session *session, const struct in6_addr *peer)
{
	struct ibv_ah_attr attr = {
		.is_global = 1,
		.port_num = session->device.port,
		.grh.sgid_index = session->device.gid_index,
		.grh.hop_limit = HOP_LIMIT,
	};

	memcpy(&attr.grh.dgid, peer, sizeof(*peer));
	return attr;
}

static int query_path_mtu(struct mrc_qp *qp, uint32_t *mtu)
{
	struct ibv_qp_attr attr;
	int err = mrc_query_qp(qp, &attr, IBV_QP_PATH_MTU, NULL, 0, NULL);

	if (!err)
		*mtu = mtu_bytes(attr.path_mtu);
	return err;
}

/*
 * A device lowers a QP's path MTU at RTR if the EV profile's SRv6 headers leave
 * no room for it. Both ends need the same MTU, so find ours before offering it,
 * by connecting a spare QP to itself. Errors are left for the real QPs to report.
 */
static void probe_path_mtu(struct session *session)
{
	const int rtr_mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
			     IBV_QP_RQ_PSN;
	struct mrc_qp_init_attr init = { .send_cq = session->cq,
					 .recv_cq = session->cq,
					 .cap.max_send_wr = 1,
					 .pd = session->pd };
	struct mrc_qp_attr mrc = { .profile.ev_profile_id = session->options->ev_profile };
	struct ibv_qp_attr verbs = { .qp_state = IBV_QPS_INIT,
				     .path_mtu = mtu_from_bytes(session->ours.mtu),
				     .ah_attr = address_vector(session, &session->device.gid) };
	struct mrc_qp *qp = mrc_create_qp(session->context, &init);
	uint32_t mtu;

	if (!qp)
		return;
	if (!mrc_get_qpn(qp, &verbs.dest_qp_num) &&
	    !mrc_modify_qp(qp, &verbs, IBV_QP_STATE, &mrc, MRC_QP_EV_PROFILE_ID)) {
		verbs.qp_state = IBV_QPS_RTR;
		if (!mrc_modify_qp(qp, &verbs, rtr_mask, &mrc, 0) && !query_path_mtu(qp, &mtu))
			session->ours.mtu = mtu;
	}
	mrc_destroy_qp(qp);
}

static int allocate_lanes(struct session *session)
{
	if (!session->lanes)
		session->lanes = calloc(session->plan.qps, sizeof(*session->lanes));
	return session->lanes ? 0 : fail("out of memory");
}

int session_open(struct session *session)
{
	struct mrc_context_attr attr = { .mrc_api_version_used = MRC_API_CURRENT_VERSION };
	const struct options *options = session->options;
	struct in6_addr local = tcp_local_address(session->oob.fd);
	struct in6_addr peer = offer_gid(&session->theirs);

	if (device_open(&session->device, options, &local, options->server ? &peer : NULL) ||
	    offer_make(&session->ours, options, &session->device))
		return -1;
	session->context = mrc_create_context(session->device.verbs, &attr);
	if (!session->context)
		return fail("cannot create an MRC context: %s", strerror(errno));
	session->pd = ibv_alloc_pd(session->device.verbs);
	if (!session->pd)
		return fail("cannot allocate a protection domain: %s", strerror(errno));
	if (allocate_lanes(session) || register_buffer(session) || create_cq(session))
		return -1;
	probe_path_mtu(session);
	return create_qps(session);
}

int session_send_offer(struct session *session)
{
	uint64_t qpns[PLAN_MAX_QPS];

	for (uint32_t i = 0; i < session->plan.qps; i++) {
		uint32_t qpn;

		if (mrc_get_qpn(session->lanes[i].qp, &qpn))
			return fail("cannot read a QP's number: %s", strerror(errno));
		qpns[i] = qpn;
	}
	if (oob_send(&session->oob, OOB_OFFER, &session->ours, sizeof(session->ours)))
		return -1;
	return oob_send(&session->oob, OOB_QPNS, qpns, session->plan.qps * sizeof(*qpns));
}

int session_receive_offer(struct session *session)
{
	uint64_t qpns[PLAN_MAX_QPS];

	if (allocate_lanes(session) ||
	    oob_receive(&session->oob, OOB_OFFER, &session->theirs, sizeof(session->theirs)) ||
	    oob_receive(&session->oob, OOB_QPNS, qpns, session->plan.qps * sizeof(*qpns)))
		return -1;
	for (uint32_t i = 0; i < session->plan.qps; i++) {
		if (qpns[i] > QPN_MASK)
			return fail("the %s sent a QP number that is out of range",
				    session->oob.peer);
		session->lanes[i].peer_qpn = qpns[i];
	}
	return 0;
}

static int create_hint(struct session *session)
{
	struct mrc_qp_hint_init_attr hint = {
		.attr.num_qps_per_peer = (int)session->plan.qps,
		.attr.num_send_peers = (int)MAX(session->ours.clients, 1),
		.attr.num_remote_recv_peers = (int)MAX(session->theirs.clients, 1),
	};

	if (!session->device.attr.qp_attr.max_qp_hint)
		return 0;
	session->hint = mrc_create_qp_hint(session->context, &hint);
	return session->hint ? 0 : fail("cannot create a QP hint: %s", strerror(errno));
}

static int explain_transition(const struct session *session, const char *state, int err)
{
	const struct options *options = session->options;
	const char *device = ibv_get_device_name(session->device.verbs->device);
	struct in6_addr peer = offer_gid(&session->theirs);

	if (err == ENOENT && options->ev_profile && options->cc_profile)
		return fail("no such profile: %s lacks EV profile %" PRIu64
			    " or CC profile %" PRIu64,
			    device, options->ev_profile, options->cc_profile);
	if (err == ENOENT && (options->ev_profile || options->cc_profile))
		return fail("no such profile: %s has no %s profile %" PRIu64, device,
			    options->ev_profile ? "EV" : "CC",
			    options->ev_profile ?: options->cc_profile);
	return fail("cannot move a QP from %s to %s into %s: %s",
		    address_text(&session->device.gid).text, address_text(&peer).text, state,
		    strerror(err));
}

static int connect_lane(struct session *session, uint32_t lane)
{
	static const struct {
		const char *name;
		enum ibv_qp_state state;
		int verbs_mask;
		int mrc_mask;
	} transitions[] = {
		{ "INIT", IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS,
		  MRC_QP_HINT | MRC_QP_EV_PROFILE_ID | MRC_QP_CC_PROFILE_ID },
		{ "RTR", IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
		  MRC_QP_MAX_WIMM_DEST | MRC_QP_MPR_DEST | MRC_QP_CAP },
		{ "RTS", IBV_QPS_RTS, IBV_QP_SQ_PSN,
		  MRC_QP_MAX_WIMM | MRC_QP_MPR | MRC_QP_RETRY_CNT | MRC_QP_TIMEOUT },
	};
	const struct options *options = session->options;
	const struct terms *terms = &session->terms;
	struct in6_addr peer = offer_gid(&session->theirs);
	struct ibv_qp_attr verbs = {
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = mtu_from_bytes(terms->mtu),
		.dest_qp_num = session->lanes[lane].peer_qpn,
		.rq_psn = session->theirs.psn,
		.sq_psn = session->ours.psn,
		.ah_attr = address_vector(session, &peer),
	};
	struct mrc_qp_attr mrc = {
		.mpr = { terms->mpr, terms->mpr },
		.wimm = { terms->wimm, terms->wimm },
		.timeout = options->timeout,
		.profile = { options->ev_profile, options->cc_profile },
		.retry = { options->linear_retries, options->exp_retries },
		.qp_hint = session->hint,
		.cap = terms->qp_caps,
	};

	for (size_t i = 0; i < sizeof(transitions) / sizeof(transitions[0]); i++) {
		int err;

		verbs.qp_state = transitions[i].state;
		err = mrc_modify_qp(session->lanes[lane].qp, &verbs,
				    IBV_QP_STATE | transitions[i].verbs_mask, &mrc,
				    transitions[i].mrc_mask);
		if (err)
			return explain_transition(session, transitions[i].name, err);
	}
	return traffic_post_receives(session, lane, queue_depth(session));
}

/* Reports show the MTU that the QPs have, whatever was agreed. */
static int read_path_mtu(struct session *session)
{
	int err = query_path_mtu(session->lanes[0].qp, &session->terms.mtu);

	return err ? fail("cannot read a QP's path MTU: %s", strerror(err)) : 0;
}

int session_connect(struct session *session)
{
	if (offer_agree(&session->ours, &session->theirs, &session->terms) || create_hint(session))
		return -1;
	for (uint32_t i = 0; i < session->plan.qps; i++)
		if (connect_lane(session, i))
			return -1;
	return read_path_mtu(session);
}

void session_close(struct session *session)
{
	close(session->oob.fd);
	for (uint32_t i = 0; session->lanes && i < session->plan.qps && session->lanes[i].qp; i++)
		mrc_destroy_qp(session->lanes[i].qp);
	free(session->lanes);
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
