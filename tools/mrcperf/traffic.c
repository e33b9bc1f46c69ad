// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "traffic.h"

#include <endian.h>
#include <errno.h>
#include <poll.h>
#include <rdma/mrc_netlink.h>
#include <string.h>

#include "tcp.h"
#include "util.h"

#define OOB_CHECK_INTERVAL_NS (50 * NS_PER_MS)

static uint64_t make_wr_id(uint32_t qp_index, uint32_t sent)
{
	return (uint64_t)qp_index << 32 | sent;
}

int traffic_post_receives(struct session *session, uint32_t qp_index, uint32_t count)
{
	struct ibv_recv_wr wr = { .wr_id = make_wr_id(qp_index, 0) }, *bad;

	while (count--) {
		int err = mrc_post_recv(session->qps[qp_index].handle, &wr, &bad);

		if (err)
			return fail("cannot post a receive: %s", strerror(err > 0 ? err : errno));
	}
	return 0;
}

int traffic_post(struct session *session, uint32_t qp_index, const struct message *messages,
		 uint32_t count)
{
	struct ibv_send_wr wrs[TRAFFIC_MAX_CHAIN], *bad;
	struct ibv_sge sges[TRAFFIC_MAX_CHAIN];
	int err;

	for (uint32_t i = 0; i < count; i++) {
		const struct message *message = &messages[i];
		bool last = i + 1 == count;

		sges[i] = (struct ibv_sge){ (uintptr_t)session->buffer + message->local_offset,
					    message->size, session->mr->lkey };
		wrs[i] = (struct ibv_send_wr){
			.wr_id = make_wr_id(qp_index, count),
			.next = last ? NULL : &wrs[i + 1],
			.sg_list = &sges[i],
			.num_sge = message->size > 0,
			.opcode = message->has_immediate ? IBV_WR_RDMA_WRITE_WITH_IMM :
							   IBV_WR_RDMA_WRITE,
			.send_flags = last ? IBV_SEND_SIGNALED : 0,
			.imm_data = htobe32(message->immediate),
			.wr.rdma.remote_addr = session->remote.address + message->remote_offset,
			.wr.rdma.rkey = session->remote.rkey,
		};
		if (message->size && message->size <= session->options->inline_size)
			wrs[i].send_flags |= IBV_SEND_INLINE;
	}
	err = mrc_post_send(session->qps[qp_index].handle, wrs, &bad);
	if (err)
		return fail("cannot post a write of %u bytes: %s", messages->size, strerror(err));
	session->qps[qp_index].posted += count;
	return 0;
}

static int explain_completion(const struct session *session, const struct ibv_wc *wc)
{
	struct in6_addr peer = offer_gid(&session->remote);

	if (wc->status == IBV_WC_RETRY_EXC_ERR && wc->vendor_err == MRC_QP_CAUSE_MTU)
		return fail("MTU too small: small packets reach %s, but not those of %u bytes; "
			    "raise the MTU of the links on the way, or try --mtu 1024",
			    address_text(&peer).text, session->agreed.mtu);
	if (wc->status == IBV_WC_RETRY_EXC_ERR)
		return fail("peer unreachable: %s stopped acknowledging MRC packets on QP %u; "
			    "check the routes and any firewall on MRC's UDP port",
			    address_text(&peer).text, traffic_qp_index(wc));
	if (wc->status == IBV_WC_WR_FLUSH_ERR)
		return fail("QP %u went into the error state", traffic_qp_index(wc));
	return fail("QP %u failed: %s", traffic_qp_index(wc), ibv_wc_status_str(wc->status));
}

static int sleep_on_channel(struct session *session, uint64_t deadline)
{
	struct pollfd fds[] = {
		{ .fd = session->channel_fd, .events = POLLIN },
		{ .fd = session->oob.fd, .events = POLLIN },
	};
	struct mrc_cq *cq;
	void *context;
	int err;

	/* The caller polls again before we sleep: a completion may have come before the arming. */
	if (!session->armed) {
		session->armed = true;
		err = mrc_req_notify_cq(session->cq, 0);
		return err ? fail("cannot arm the CQ: %s", strerror(err)) : 0;
	}
	if (poll(fds, 2, poll_timeout(deadline)) < 0)
		return errno == EINTR ? 0 : fail("cannot wait: %s", strerror(errno));
	session->oob_readable = fds[1].revents;
	if (!fds[0].revents)
		return 0;
	if (mrc_get_cq_event(session->channel, &cq, &context))
		return fail("cannot read the completion channel: %s", strerror(errno));
	mrc_ack_cq_events(cq, 1);
	session->armed = false;
	return 0;
}

static int idle(struct session *session, uint64_t deadline)
{
	uint64_t now;

	if (session->sleeps)
		return sleep_on_channel(session, deadline);
	now = now_ns();
	if (now >= session->next_oob_check) {
		session->next_oob_check = now + OOB_CHECK_INTERVAL_NS;
		session->oob_readable = tcp_await(session->oob.fd, POLLIN, 0);
	}
	return 0;
}

int traffic_poll(struct session *session, struct ibv_wc *wcs, uint64_t deadline)
{
	int count = mrc_poll_cq(session->cq, TRAFFIC_MAX_POLL, wcs);

	if (count < 0)
		return fail("cannot poll the CQ; was the device removed?");
	if (!count)
		return idle(session, deadline);
	for (int i = 0; i < count; i++) {
		const struct ibv_wc *wc = &wcs[i];

		if (wc->status != IBV_WC_SUCCESS)
			return explain_completion(session, wc);
		session->qps[traffic_qp_index(wc)].completed += traffic_send_count(wc);
		if (!traffic_send_count(wc) &&
		    traffic_post_receives(session, traffic_qp_index(wc), 1))
			return -1;
	}
	return count;
}
