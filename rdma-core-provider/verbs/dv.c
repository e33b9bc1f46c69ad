// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The calls of mrcdv.h. */
#include <mrcdv.h>

#include "cq.h"
#include "device.h"
#include "fail.h"
#include "qp.h"
#include "srq.h"

#define KNOWN_MASK (MRCDV_QP_EV_PROFILE | MRCDV_QP_CC_PROFILE | MRCDV_QP_RECV)

_Static_assert((int)MRCDV_RECV_BARE_IMM == MRC_ABI_RECV_BARE_IMMEDIATES &&
		       (int)MRCDV_RECV_PACKED == MRC_ABI_RECV_PACKED,
	       "receive flags are passed on as they are");
_Static_assert((int)MRCDV_WC_PACKED == MRC_ABI_WC_PACKED &&
		       (int)MRCDV_WC_RELEASED == MRC_ABI_WC_RELEASED &&
		       (int)MRCDV_WC_IMM == MRC_ABI_WC_IMMEDIATE,
	       "opcodes are passed on as they are");

/* A caller with a newer header gets zeros in the members that we lack. */
static int copy_out(void *to, uint32_t inlen, const void *from, size_t size)
{
	if (!to || inlen < size)
		return fail_errno(EINVAL);
	memcpy(to, from, size);
	memset((char *)to + size, 0, inlen - size);
	return 0;
}

int mrcdv_query_device(struct ibv_context *context, struct mrcdv_device_attr *attr, uint32_t inlen)
{
	const struct mrc_abi_alloc_context_resp *limits = mrc_device_limits(context);
	struct mrcdv_device_attr result = {};

	if (!limits)
		return fail_errno(EOPNOTSUPP);
	result.recv_flags = limits->recv_flags;
	result.max_pack_align = 1U << limits->max_pack_shift;
	return copy_out(attr, inlen, &result, sizeof(result));
}

static bool is_zero(const char *bytes, size_t size)
{
	return !size || (!bytes[0] && !memcmp(bytes, bytes + 1, size - 1));
}

/* The kernel checks the range of the alignment. */
static int take_recv(struct mrc_abi_qp_settings *settings, const struct mrcdv_qp_attr *attr,
		     uint32_t supported)
{
	bool packs = attr->recv_flags & MRCDV_RECV_PACKED;
	uint32_t align = attr->pack_align ?: 1;

	if (attr->recv_flags & ~supported)
		return EOPNOTSUPP;
	if (align & (align - 1) || (align > 1 && !packs))
		return EINVAL;
	settings->recv_flags = attr->recv_flags | (packs ? MRC_ABI_RECV_BARE_IMMEDIATES : 0);
	settings->pack_shift = __builtin_ctz(align);
	return 0;
}

static int take_attr(struct mrc_abi_modify_qp *change, const struct mrcdv_qp_attr *attr,
		     uint32_t inlen, uint32_t supported)
{
	if (!attr || inlen < sizeof(*attr) || !attr->comp_mask)
		return EINVAL;
	if (attr->comp_mask & ~(uint64_t)KNOWN_MASK ||
	    !is_zero((const char *)(attr + 1), inlen - sizeof(*attr)))
		return EOPNOTSUPP;

	if (attr->comp_mask & MRCDV_QP_EV_PROFILE) {
		change->mask |= MRC_ABI_SET_EV_PROFILE;
		change->settings.ev_profile = attr->ev_profile;
	}
	if (attr->comp_mask & MRCDV_QP_CC_PROFILE) {
		change->mask |= MRC_ABI_SET_CC_PROFILE;
		change->settings.cc_profile = attr->cc_profile;
	}
	if (!(attr->comp_mask & MRCDV_QP_RECV))
		return 0;
	change->mask |= MRC_ABI_SET_RECV;
	return take_recv(&change->settings, attr, supported);
}

int mrcdv_modify_qp(struct ibv_qp *qp, const struct mrcdv_qp_attr *attr, uint32_t inlen)
{
	const struct mrc_abi_alloc_context_resp *limits = mrc_device_limits(qp->context);
	struct mrc_abi_modify_qp change = {};
	struct mrc_abi_qp_settings unused;
	int err;

	if (!limits)
		return fail_errno(EOPNOTSUPP);
	err = take_attr(&change, attr, inlen, limits->recv_flags);
	if (!err)
		err = mrc_base_qp_modify(to_base_qp(qp), &(struct ibv_qp_attr){}, 0, &change,
					 &unused);
	return err ? fail_errno(err) : 0;
}

int mrcdv_query_room(struct ibv_qp *ibqp, struct mrcdv_room *room, uint32_t inlen)
{
	struct mrc_base_qp *qp = to_base_qp(ibqp);
	struct mrcdv_room result = {};

	if (!mrc_device_limits(ibqp->context))
		return fail_errno(EOPNOTSUPP);
	/* The rings that can be resized are also marked dead when that happens. */
	if (mrc_ring_dead(&qp->sq))
		return fail_errno(EIO);

	result.send_queue = mrc_ring_room(&qp->sq);
	result.recv_queue = mrc_ring_room(ibqp->srq ? &to_mrc_srq(ibqp->srq)->ring : &qp->rq);
	result.send_cq = mrc_ring_room(&to_base_cq(ibqp->send_cq)->ring);
	result.recv_cq = mrc_ring_room(&to_base_cq(ibqp->recv_cq)->ring);
	return copy_out(room, inlen, &result, sizeof(result));
}
