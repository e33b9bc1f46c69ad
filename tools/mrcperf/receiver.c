// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "receiver.h"

#include <endian.h>
#include <inttypes.h>
#include <poll.h>

#include "pattern.h"
#include "tcp.h"
#include "traffic.h"
#include "util.h"

struct receiver {
	struct session *session;
	unsigned int step;
	bool finished;
	uint64_t verified_bytes;
};

static int handle_message(struct receiver *receiver, const struct ibv_wc *wc)
{
	struct session *session = receiver->session;
	const struct plan *plan = &session->plan;
	uint32_t qp_index = traffic_qp_index(wc), immediate = be32toh(wc->imm_data);
	struct qp *qp = &session->qps[qp_index];
	const struct pattern pattern = { plan->seed, qp_index, qp->received };
	unsigned int step = receiver->step;

	if (immediate == IMM_FINISH) {
		receiver->finished = true;
		return 0;
	}
	/* The client starts the next size only when every message has had its reply. */
	if (immediate >> IMM_STEP_SHIFT == step + 1 && step + 1 < plan->steps)
		step = ++receiver->step;
	if (immediate != plan_immediate(step, qp->received))
		return fail("verification failed: message %" PRIu64
			    " on QP %u has immediate 0x%08x, "
			    "not 0x%08x: one was lost, repeated or reordered",
			    qp->received, qp_index, immediate, plan_immediate(step, qp->received));
	if (wc->byte_len != plan->size[step])
		return fail("verification failed: message %" PRIu64
			    " on QP %u has %u bytes, not %u",
			    qp->received, qp_index, wc->byte_len, (uint32_t)plan->size[step]);
	if (plan->verify) {
		uint64_t offset = plan_offset(plan, step, qp_index,
					      plan_slot(plan, step, qp->received));

		if (pattern_check(&pattern, session->buffer + offset, wc->byte_len))
			return -1;
		receiver->verified_bytes += wc->byte_len;
	}
	qp->received++;
	return 0;
}

/* One reply covers all messages so far. In a latency run it carries the message back. */
static int send_reply(const struct receiver *receiver, uint32_t qp_index)
{
	struct session *session = receiver->session;
	const struct plan *plan = &session->plan;
	struct qp *qp = &session->qps[qp_index];
	struct message message = { .has_immediate = true, .immediate = qp->received };

	/* If there is no room, this runs again when an earlier reply completes. */
	if (qp->replied == qp->received || !traffic_immediate_room(session, qp) ||
	    qp->posted - qp->completed > plan_depth(plan, receiver->step))
		return 0;
	if (plan->latency) {
		message.size = plan->size[receiver->step];
		message.local_offset = plan_offset(plan, receiver->step, qp_index, SLOT_PING);
		message.remote_offset = plan_offset(plan, receiver->step, qp_index, SLOT_PONG);
	}
	qp->replied = qp->received;
	return traffic_post(session, qp_index, &message, 1);
}

static int poll_once(struct receiver *receiver)
{
	struct session *session = receiver->session;
	struct ibv_wc wcs[TRAFFIC_MAX_POLL];
	int count = traffic_poll(session, wcs, NO_DEADLINE);

	if (session->oob_readable || (count < 0 && tcp_await(session->oob.fd, POLLIN, 0))) {
		receiver->finished = true;
		return oob_receive(&session->oob, OOB_FINISH, NULL, 0);
	}
	for (int i = 0; i < count; i++)
		if (!traffic_send_count(&wcs[i]) && handle_message(receiver, &wcs[i]))
			return -1;
	for (int i = 0; i < count; i++)
		if (send_reply(receiver, traffic_qp_index(&wcs[i])))
			return -1;
	return count < 0 ? -1 : 0;
}

int receiver_run(struct session *session, uint64_t *verified_bytes)
{
	struct receiver receiver = { .session = session };
	int err = 0;

	while (!err && !receiver.finished)
		err = poll_once(&receiver);
	*verified_bytes = receiver.verified_bytes;
	return err;
}
