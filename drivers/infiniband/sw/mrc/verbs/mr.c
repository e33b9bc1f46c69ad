// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Protection domains and memory regions. */
#include "mem/mr.h"
#include "verbs.h"

/* Libraries ask for the right to bind windows by habit; the windows are refused. */
#define ACCEPTED_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | \
			 IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_MW_BIND | \
			 IB_ACCESS_HUGETLB | IB_ACCESS_OPTIONAL)

int mrc_alloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	to_mrc_pd(pd)->mrs = &to_mrc_device(pd->device)->mrs;
	if (!udata)
		return 0;
	return mrc_udata_read(pd->device, udata, NULL, 0) ?:
	       mrc_object_charge(pd->device, MRC_OBJECT_PD);
}

int mrc_dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	if (pd->uobject)
		mrc_object_uncharge(pd->device, MRC_OBJECT_PD);
	return 0;
}

struct ib_mr *mrc_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
			      struct ib_dmah *dmah, struct ib_udata *udata)
{
	struct ib_device *ib = pd->device;
	struct ib_umem *umem;
	struct mrc_mr *mr;
	int err;

	if (access & ~ACCEPTED_ACCESS)
		err = mrc_refuse(ib, EOPNOTSUPP, "access: flags %#x are not supported",
				 access & ~ACCEPTED_ACCESS);
	else if (!length || iova + length - 1 < iova)
		err = mrc_refuse(ib, EINVAL, "length: 0, or the region wraps");
	else if (offset_in_page(start ^ iova))
		err = mrc_refuse(ib, EINVAL,
				 "iova: its offset in a page differs from the address's");
	else
		err = mrc_udata_read(ib, udata, NULL, 0) ?: mrc_object_charge(ib, MRC_OBJECT_MR);
	if (err)
		return ERR_PTR(err);

	umem = ib_umem_get_va(ib, start, length, access);
	if (IS_ERR(umem)) {
		err = mrc_refuse(ib, -PTR_ERR(umem),
				 "cannot pin %llu bytes (%pe): not mapped, or past RLIMIT_MEMLOCK",
				 length, umem);
		goto uncharge;
	}
	mr = mrc_mr_create(pd, umem, iova, access);
	if (!IS_ERR(mr))
		return &mr->ib;

	err = PTR_ERR(mr);
	ib_umem_release(umem);
uncharge:
	mrc_object_uncharge(ib, MRC_OBJECT_MR);
	return ERR_PTR(err);
}

struct ib_mr *mrc_get_dma_mr(struct ib_pd *pd, int access)
{
	struct mrc_mr *mr = mrc_mr_create_dma(pd, access);

	return IS_ERR(mr) ? ERR_CAST(mr) : &mr->ib;
}

struct ib_mr *mrc_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	struct mrc_mr *mr;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(mrc_refuse(pd->device, EOPNOTSUPP, "mr_type: %d is not supported",
					  type));
	mr = ERR_PTR(mrc_check_range(pd->device, max_pages, 0, MRC_MAX_FAST_PAGES)) ?:
	     mrc_mr_create_fast(pd, max_pages);
	return IS_ERR(mr) ? ERR_CAST(mr) : &mr->ib;
}

int mrc_dereg_mr(struct ib_mr *ib, struct ib_udata *udata)
{
	struct mrc_mr *mr = to_mrc_mr(ib);
	struct ib_device *device = ib->device;
	bool is_charged = mr->umem;

	mrc_mr_destroy(mr);
	if (is_charged)
		mrc_object_uncharge(device, MRC_OBJECT_MR);
	return 0;
}
