// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "connect.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <string.h>

#include "tcp.h"
#include "traffic.h"
#include "util.h"

#define QPN_MASK 0xffffff
#define HOP_LIMIT 64
/* UDP, the longest MRC headers and the iCRC. */
#define PACKET_OVERHEAD 52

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

/* If the TCP connection has the QPs' own address, its route has the MTU that the host knows of. */
static void fit_route(struct session *session)
{
	struct in6_addr local = tcp_local_address(session->oob.fd);
	bool ipv4 = IN6_IS_ADDR_V4MAPPED(&local);
	int overhead = PACKET_OVERHEAD + (ipv4 ? sizeof(struct ip) : sizeof(struct ip6_hdr)), mtu;
	socklen_t size = sizeof(mtu);

	if (session->options->mtu || !IN6_ARE_ADDR_EQUAL(&local, &session->device.gid) ||
	    getsockopt(session->oob.fd, ipv4 ? IPPROTO_IP : IPPROTO_IPV6, ipv4 ? IP_MTU : IPV6_MTU,
		       &mtu, &size))
		return;
	while (session->local.mtu > mtu_bytes(IBV_MTU_256) &&
	       (int)session->local.mtu + overhead > mtu)
		session->local.mtu /= 2;
}

/*
 * A device lowers a QP's path MTU at RTR if the EV profile's SRv6 headers leave
 * no room for it. Both ends need the same MTU, so find ours before offering it,
 * by connecting a spare QP to itself. Errors are left for the real QPs to report.
 */
void connect_probe_mtu(struct session *session)
{
	const int rtr_mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
			     IBV_QP_RQ_PSN;
	struct mrc_qp_init_attr init = { .send_cq = session->cq,
					 .recv_cq = session->cq,
					 .cap.max_send_wr = 1,
					 .pd = session->pd };
	struct mrc_qp_attr mrc = { .profile.ev_profile_id = session->options->ev_profile };
	struct ibv_qp_attr verbs = { .qp_state = IBV_QPS_INIT,
				     .path_mtu = mtu_from_bytes(session->local.mtu),
				     .ah_attr = address_vector(session, &session->device.gid) };
	struct mrc_qp *qp = mrc_create_qp(session->context, &init);
	uint32_t mtu;

	fit_route(session);
	if (!qp)
		return;
	if (!mrc_get_qpn(qp, &verbs.dest_qp_num) &&
	    !mrc_modify_qp(qp, &verbs, IBV_QP_STATE, &mrc, MRC_QP_EV_PROFILE_ID)) {
		verbs.qp_state = IBV_QPS_RTR;
		if (!mrc_modify_qp(qp, &verbs, rtr_mask, &mrc, 0) && !query_path_mtu(qp, &mtu))
			session->local.mtu = mtu;
	}
	mrc_destroy_qp(qp);
}

int connect_send_offer(struct session *session)
{
	uint64_t qpns[PLAN_MAX_QPS];

	for (uint32_t i = 0; i < session->plan.qps; i++) {
		uint32_t qpn;

		if (mrc_get_qpn(session->qps[i].handle, &qpn))
			return fail("cannot read a QP's number: %s", strerror(errno));
		qpns[i] = qpn;
	}
	if (oob_send(&session->oob, OOB_OFFER, &session->local, sizeof(session->local)))
		return -1;
	return oob_send(&session->oob, OOB_QPNS, qpns, session->plan.qps * sizeof(*qpns));
}

int connect_receive_offer(struct session *session)
{
	uint64_t qpns[PLAN_MAX_QPS];

	if (session_allocate_qps(session) ||
	    oob_receive(&session->oob, OOB_OFFER, &session->remote, sizeof(session->remote)) ||
	    oob_receive(&session->oob, OOB_QPNS, qpns, session->plan.qps * sizeof(*qpns)))
		return -1;
	for (uint32_t i = 0; i < session->plan.qps; i++) {
		if (qpns[i] > QPN_MASK)
			return fail("the %s sent a QP number that is out of range",
				    session->oob.peer);
		session->qps[i].peer_qpn = qpns[i];
	}
	return 0;
}

static int create_hint(struct session *session)
{
	struct mrc_qp_hint_init_attr hint = {
		.attr.num_qps_per_peer = (int)session->plan.qps,
		.attr.num_send_peers = (int)MAX(session->local.clients, 1),
		.attr.num_remote_recv_peers = (int)MAX(session->remote.clients, 1),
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
	struct in6_addr peer = offer_gid(&session->remote);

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

static int connect_qp(struct session *session, uint32_t qp_index)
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
	const struct qp_params *agreed = &session->agreed;
	struct in6_addr peer = offer_gid(&session->remote);
	struct ibv_qp_attr verbs = {
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = mtu_from_bytes(agreed->mtu),
		.dest_qp_num = session->qps[qp_index].peer_qpn,
		.rq_psn = session->remote.psn,
		.sq_psn = session->local.psn,
		.ah_attr = address_vector(session, &peer),
	};
	struct mrc_qp_attr mrc = {
		.mpr = { agreed->mpr, agreed->mpr },
		.wimm = { agreed->wimm, agreed->wimm },
		.timeout = options->timeout,
		.profile = { options->ev_profile, options->cc_profile },
		.retry = { options->linear_retries, options->exp_retries },
		.qp_hint = session->hint,
		.cap = agreed->qp_caps,
	};

	for (size_t i = 0; i < sizeof(transitions) / sizeof(transitions[0]); i++) {
		int err;

		verbs.qp_state = transitions[i].state;
		err = mrc_modify_qp(session->qps[qp_index].handle, &verbs,
				    IBV_QP_STATE | transitions[i].verbs_mask, &mrc,
				    transitions[i].mrc_mask);
		if (err)
			return explain_transition(session, transitions[i].name, err);
	}
	return traffic_post_receives(session, qp_index, plan_queue_depth(&session->plan));
}

/* Reports show the MTU that the QPs have, whatever was agreed. */
static int read_path_mtu(struct session *session)
{
	int err = query_path_mtu(session->qps[0].handle, &session->agreed.mtu);

	return err ? fail("cannot read a QP's path MTU: %s", strerror(err)) : 0;
}

int connect_qps(struct session *session)
{
	if (offer_agree(&session->local, &session->remote, &session->agreed) ||
	    create_hint(session))
		return -1;
	for (uint32_t i = 0; i < session->plan.qps; i++)
		if (connect_qp(session, i))
			return -1;
	return read_path_mtu(session);
}
