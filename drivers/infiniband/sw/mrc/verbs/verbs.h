/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The operations that the RDMA core calls, by object. */
#ifndef MRC_VERBS_VERBS_H
#define MRC_VERBS_VERBS_H

#include <rdma/uverbs_ioctl.h>

#include "debug.h"
#include "device.h"
#include "mem/cq.h"
#include "qp/lending.h"

struct mrc_context {
	struct ib_ucontext ib;
	struct mrc_lenders *lenders;
	struct rdma_user_mmap_entry *lending_page;
};

static inline struct mrc_context *to_mrc_context(struct ib_ucontext *ib)
{
	return container_of(ib, struct mrc_context, ib);
}

/* NULL for a kernel client. */
static inline struct ib_ucontext *mrc_udata_context(struct ib_udata *udata)
{
	return udata ? &rdma_udata_to_drv_context(udata, struct mrc_context, ib)->ib : NULL;
}

/* device.c */
void mrc_verbs_attach(struct mrc_device *device, const struct net_device *netdev);
int mrc_object_charge(struct ib_device *ib, enum mrc_object kind);
void mrc_object_uncharge(struct ib_device *ib, enum mrc_object kind);

/* context.c */
int mrc_udata_read(struct ib_device *ib, struct ib_udata *udata, void *command, size_t size);
int mrc_udata_respond(struct ib_udata *udata, const void *response, size_t size);
int mrc_alloc_ucontext(struct ib_ucontext *ib, struct ib_udata *udata);
void mrc_dealloc_ucontext(struct ib_ucontext *ib);
void mrc_disassociate_ucontext(struct ib_ucontext *ib);

/* mr.c */
int mrc_alloc_pd(struct ib_pd *pd, struct ib_udata *udata);
int mrc_dealloc_pd(struct ib_pd *pd, struct ib_udata *udata);
struct ib_mr *mrc_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
			      struct ib_dmah *dmah, struct ib_udata *udata);
struct ib_mr *mrc_get_dma_mr(struct ib_pd *pd, int access);
struct ib_mr *mrc_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages);
int mrc_dereg_mr(struct ib_mr *ib, struct ib_udata *udata);

/* cq.c */
int mrc_create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr,
		  struct uverbs_attr_bundle *attrs);
int mrc_destroy_cq(struct ib_cq *ib, struct ib_udata *udata);
int mrc_resize_cq(struct ib_cq *ib, unsigned int cqe, struct ib_udata *udata);
int mrc_poll_cq(struct ib_cq *ib, int count, struct ib_wc *wc);
int mrc_req_notify_cq(struct ib_cq *ib, enum ib_cq_notify_flags flags);

/* ev_cq.c */
int mrc_ev_cq_attach(struct mrc_cq *cq);
void mrc_ev_cq_detach(struct mrc_cq *cq);

/* qp.c */
int mrc_create_qp(struct ib_qp *ib, struct ib_qp_init_attr *init, struct ib_udata *udata);
int mrc_destroy_qp(struct ib_qp *ib, struct ib_udata *udata);
int mrc_query_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_qp_init_attr *init);

/* post.c */
int mrc_post_send(struct ib_qp *ib, const struct ib_send_wr *wr, const struct ib_send_wr **bad_wr);
int mrc_post_recv(struct ib_qp *ib, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr);
int mrc_post_srq_recv(struct ib_srq *ib, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr);

/* qp_modify.c */
int mrc_modify_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);

/* ah.c */
int mrc_create_ah(struct ib_ah *ib, struct rdma_ah_init_attr *init, struct ib_udata *udata);
int mrc_destroy_ah(struct ib_ah *ib, u32 flags);

/* srq.c */
int mrc_create_srq(struct ib_srq *ib, struct ib_srq_init_attr *init, struct ib_udata *udata);
int mrc_destroy_srq(struct ib_srq *ib, struct ib_udata *udata);
int mrc_modify_srq(struct ib_srq *ib, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		   struct ib_udata *udata);
int mrc_query_srq(struct ib_srq *ib, struct ib_srq_attr *attr);

/* resource.c */
struct rdma_hw_stats *mrc_alloc_port_stats(struct ib_device *ib, u32 port);
int mrc_get_stats(struct ib_device *ib, struct rdma_hw_stats *stats, u32 port, int index);
int mrc_fill_res_qp_entry(struct sk_buff *skb, struct ib_qp *ib);

/* sysfs.c */
extern const struct attribute_group mrc_device_group;
extern const struct attribute_group *mrc_port_groups[];

#endif /* MRC_VERBS_VERBS_H */
