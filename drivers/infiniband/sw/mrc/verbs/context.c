// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* User contexts, and the driver data of uverbs commands. */
#include <uapi/rdma/mrc-abi.h>

#include "transport/wire.h"
#include "verbs.h"

/*
 * A shorter command reads as zero at its end; a longer one must be zero there.
 * A kernel client has no @udata, which reads as all zero.
 */
int mrc_udata_read(struct ib_device *ib, struct ib_udata *udata, void *command, size_t size)
{
	if (udata && udata->inlen > size && !ib_is_udata_cleared(udata, size, udata->inlen - size))
		return mrc_refuse(ib, EOPNOTSUPP, "driver data: unknown bytes after the first %zu",
				  size);
	if (!size)
		return 0;
	memset(command, 0, size);
	return udata ? ib_copy_from_udata(command, udata, min(size, udata->inlen)) : 0;
}

/* Fills the whole response buffer, which some commands, such as plain MODIFY_QP, leave empty. */
int mrc_udata_respond(struct ib_udata *udata, const void *response, size_t size)
{
	if (!udata)
		return 0;
	if (udata->outlen > size && clear_user(udata->outbuf + size, udata->outlen - size))
		return -EFAULT;
	return copy_to_user(udata->outbuf, response, min(size, udata->outlen)) ? -EFAULT : 0;
}

static int mrc_context_describe(const struct mrc_context *context, struct ib_udata *udata)
{
	const struct mrc_abi_alloc_context_resp response = {
		.lending_offset = rdma_user_mmap_get_offset(context->lending_page),
		.caps = MRC_ABI_DEVICE_TRIM_NACK | MRC_ABI_DEVICE_DYNAMIC_MPR |
			MRC_ABI_DEVICE_SERVICE_TIME,
		.max_inline_data = MRC_MAX_INLINE,
		.max_wimm = MRC_MAX_WIMM,
		.max_mpr = MRC_MAX_MPR,
		.recv_flags = MRC_ABI_RECV_BARE_IMMEDIATES | MRC_ABI_RECV_PACKED,
		.max_pack_shift = MRC_MAX_PACK_SHIFT,
	};

	return mrc_udata_respond(udata, &response, sizeof(response));
}

int mrc_alloc_ucontext(struct ib_ucontext *ib, struct ib_udata *udata)
{
	struct mrc_context *context = to_mrc_context(ib);
	int err = mrc_udata_read(ib->device, udata, NULL, 0);

	if (err)
		return err;

	context->lenders = mrc_lenders_join();
	if (!context->lenders)
		return -ENOMEM;
	context->lending_page = mrc_mmap_offer_page(ib, context->lenders->page);
	if (IS_ERR(context->lending_page)) {
		mrc_lenders_leave(context->lenders);
		return PTR_ERR(context->lending_page);
	}

	err = mrc_context_describe(context, udata);
	if (err)
		mrc_dealloc_ucontext(ib);
	return err;
}

/* The core has destroyed the context's objects. */
void mrc_dealloc_ucontext(struct ib_ucontext *ib)
{
	struct mrc_context *context = to_mrc_context(ib);

	rdma_user_mmap_entry_remove(context->lending_page);
	mrc_lenders_leave(context->lenders);
}

/* Having this operation is what lets the core remove a device without waiting for programs. */
void mrc_disassociate_ucontext(struct ib_ucontext *ib)
{
}
