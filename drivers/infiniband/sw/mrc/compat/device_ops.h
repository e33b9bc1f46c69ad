/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Older kernels' signatures for some device operations. Include it after their prototypes. */
#ifndef MRC_COMPAT_DEVICE_OPS_H
#define MRC_COMPAT_DEVICE_OPS_H

#ifdef HAVE_CREATE_CQ_BUNDLE
#define compat_create_cq	mrc_create_cq
#else
static inline int compat_create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr,
				   struct ib_udata *udata)
{
	return mrc_create_cq(ib, attr,
			     container_of(udata, struct uverbs_attr_bundle, driver_udata));
}
#endif

#ifdef HAVE_REG_MR_DMAH
#define compat_reg_user_mr	mrc_reg_user_mr
#else
static inline struct ib_mr *compat_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
					       int access, struct ib_udata *udata)
{
	return mrc_reg_user_mr(pd, start, length, iova, access, NULL, udata);
}
#endif

#ifdef HAVE_RESIZE_USER_CQ
#define compat_resize_cq	mrc_resize_cq
#else
#define resize_user_cq		resize_cq

static inline int compat_resize_cq(struct ib_cq *ib, int cqe, struct ib_udata *udata)
{
	return mrc_resize_cq(ib, cqe, udata);
}
#endif

#endif /* MRC_COMPAT_DEVICE_OPS_H */
