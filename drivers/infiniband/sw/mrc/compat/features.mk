# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Tells compat.h what the kernel's headers declare. Distributions backport, so a
# version number would not say. Kbuild includes this, and so DKMS needs no step
# of its own.

# $(call mrc-have,NAME,HEADER,PATTERN): -DHAVE_NAME on a match, which may span lines.
mrc-have = $(shell grep -Ezqs '$(3)' $(srctree)/include/$(2) && echo -DHAVE_$(1))

mrc-features := \
	$(call mrc-have,BH_WORKQUEUE,linux/workqueue.h,system_bh_wq;) \
	$(call mrc-have,CONST_NLA_RANGE,net/netlink.h,const struct netlink_range_validation \*range;) \
	$(call mrc-have,CRC32_OPTIMIZATIONS,linux/crc32.h,crc32_optimizations) \
	$(call mrc-have,CREATE_CQ_BUNDLE,rdma/ib_verbs.h,\*create_cq[^;]*uverbs_attr_bundle) \
	$(call mrc-have,DFL_WORKQUEUE,linux/workqueue.h,system_dfl_wq;) \
	$(call mrc-have,DROP_QUEUE_PURGE,net/dropreason-core.h,REASON_QUEUE_PURGE) \
	$(call mrc-have,DST_RCUREF,net/dst.h,__rcuref;) \
	$(call mrc-have,FLOWI4_DSCP,net/flow.h,define flowi4_dscp) \
	$(call mrc-have,FREE_BITMAP,linux/bitmap.h,DEFINE_FREE.bitmap) \
	$(call mrc-have,FREE_KVFREE,linux/slab.h,DEFINE_FREE.kvfree) \
	$(call mrc-have,GENL_INFO_DUMP,net/genetlink.h,genl_info_dump) \
	$(call mrc-have,GENL_SPLIT_OPS,net/genetlink.h,struct genl_split_ops) \
	$(call mrc-have,GRO_NETWORK_FLUSH,net/gro.h,gro_receive_network_flush) \
	$(call mrc-have,GUARD_SPINLOCK_BH,linux/spinlock.h,GUARD_1.spinlock_bh) \
	$(call mrc-have,HRTIMER_SETUP,linux/hrtimer.h,void hrtimer_setup.struct) \
	$(call mrc-have,IB_UMEM_GET_VA,rdma/ib_umem.h,ib_umem_get_va) \
	$(call mrc-have,LIST_COUNT_NODES,linux/list.h,size_t list_count_nodes) \
	$(call mrc-have,REG_MR_DMAH,rdma/ib_verbs.h,\*reg_user_mr[^;]*ib_dmah) \
	$(call mrc-have,RESIZE_USER_CQ,rdma/ib_verbs.h,\*resize_user_cq) \
	$(call mrc-have,UDP_TUNNEL_SK,net/udp_tunnel.h,udp_tunnel_sock_release.struct sock \*) \
	$(call mrc-have,VM_FLAGS_SET,linux/mm.h,void vm_flags_set)

# A header in this directory is found only if the kernel has none of its name.
ccflags-y += $(mrc-features) -idirafter $(src)/compat
