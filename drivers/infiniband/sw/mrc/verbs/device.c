// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What the device tells the RDMA core about itself. The core refuses verbs that
 * have no operation here with EOPNOTSUPP.
 */
#include <linux/etherdevice.h>
#include <net/addrconf.h>
#include <rdma/ib_mad.h>

#include "mem/mr.h"
#include "net/gids.h"
#include "qp/ah.h"
#include "qp/qp.h"
#include "verbs.h"

#include "compat/device_ops.h"

/* No IEEE OUI is ours. Soft-RoCE reports the same. */
#define VENDOR_ID	0xffffff
/* 4.096 us * 2^12, or 17 ms: a softirq may wait so long for its CPU. The CM adds it to timeouts. */
#define ACK_DELAY	12

/* Counts one more object of its kind, unless the device has its limit of them. */
int mrc_object_charge(struct ib_device *ib, enum mrc_object kind)
{
	static const struct {
		const char *name;
		int most;
	} limits[MRC_OBJECTS] = {
		[MRC_OBJECT_PD] = { "PDs", MRC_MAX_PD },
		[MRC_OBJECT_MR] = { "MRs", MRC_MAX_MR },
		[MRC_OBJECT_CQ] = { "CQs", MRC_MAX_CQ },
		[MRC_OBJECT_QP] = { "QPs", MRC_MAX_QP },
		[MRC_OBJECT_SRQ] = { "SRQs", MRC_MAX_SRQ },
		[MRC_OBJECT_AH] = { "AHs", MRC_MAX_AH },
	};

	if (atomic_add_unless(&to_mrc_device(ib)->objects[kind], 1, limits[kind].most))
		return 0;
	return mrc_refuse(ib, ENOMEM, "the device has its limit of %d %s", limits[kind].most,
			  limits[kind].name);
}

void mrc_object_uncharge(struct ib_device *ib, enum mrc_object kind)
{
	atomic_dec(&to_mrc_device(ib)->objects[kind]);
}

static int mrc_query_device(struct ib_device *ib, struct ib_device_attr *attr,
			    struct ib_udata *udata)
{
	*attr = (struct ib_device_attr){
		.sys_image_guid = ib->node_guid,
		.vendor_id = VENDOR_ID,
		.max_mr_size = U64_MAX,
		.page_size_cap = PAGE_MASK,
		.device_cap_flags = IB_DEVICE_CURR_QP_STATE_MOD | IB_DEVICE_PORT_ACTIVE_EVENT |
				    IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_RC_RNR_NAK_GEN |
				    IB_DEVICE_SRQ_RESIZE | IB_DEVICE_BAD_PKEY_CNTR |
				    IB_DEVICE_BAD_QKEY_CNTR | IB_DEVICE_MEM_MGT_EXTENSIONS,
		.kernel_cap_flags = IBK_ALLOW_USER_UNREG,
		.max_pd = MRC_MAX_PD,
		.max_mr = MRC_MAX_MR,
		.max_fast_reg_page_list_len = MRC_MAX_FAST_PAGES,
		.max_cq = MRC_MAX_CQ,
		.max_cqe = MRC_MAX_CQE,
		.max_qp = MRC_MAX_QP,
		.max_qp_wr = MRC_MAX_WR,
		.max_send_sge = MRC_MAX_SGE,
		.max_recv_sge = MRC_MAX_SGE,
		.max_srq = MRC_MAX_SRQ,
		.max_srq_wr = MRC_MAX_WR,
		.max_srq_sge = MRC_MAX_SGE,
		.max_pkeys = 1,
		.max_ah = MRC_MAX_AH,
		.max_sge_rd = MRC_MAX_SGE,
		.max_qp_rd_atom = MRC_MAX_RD_ATOMIC,
		.max_qp_init_rd_atom = MRC_MAX_RD_ATOMIC,
		.max_res_rd_atom = MRC_MAX_RD_ATOMIC * MRC_MAX_QP,
		.atomic_cap = IB_ATOMIC_HCA,
		.local_ca_ack_delay = ACK_DELAY,
	};
	/* The core calls this without udata as the device registers. */
	return udata ? mrc_udata_read(ib, udata, NULL, 0) : 0;
}

static int mrc_query_port(struct ib_device *ib, u32 number, struct ib_port_attr *attr)
{
	const struct mrc_port *port = mrc_nic_port(&to_mrc_device(ib)->nic, number);

	if (READ_ONCE(port->active)) {
		attr->state = IB_PORT_ACTIVE;
		attr->phys_state = IB_PORT_PHYS_STATE_LINK_UP;
	} else {
		attr->state = IB_PORT_DOWN;
		rcu_read_lock();
		attr->phys_state = READ_ONCE(port->enabled) &&
				   netif_running(mrc_port_netdev(port)) ?
				   IB_PORT_PHYS_STATE_POLLING : IB_PORT_PHYS_STATE_DISABLED;
		rcu_read_unlock();
	}
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = mrc_port_mtu(port, 0);
	attr->max_msg_sz = MRC_MAX_MESSAGE_SIZE;
	attr->gid_tbl_len = MRC_GID_TABLE_SIZE;
	attr->pkey_tbl_len = 1;
	attr->max_vl_num = 1;
	attr->ip_gids = true;
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->bad_pkey_cntr = min_t(u64, mrc_counter_read(port, MRC_RX_DROP_BAD_PKEY), U32_MAX);
	attr->qkey_viol_cntr = min_t(u64, mrc_counter_read(port, MRC_RX_DROP_BAD_QKEY), U32_MAX);

	/* ib_get_eth_speed() logs a warning for an unknown speed, and any user can get here. */
	if (attr->state != IB_PORT_ACTIVE || !READ_ONCE(port->speed) ||
	    ib_get_eth_speed(ib, number, &attr->active_speed, &attr->active_width)) {
		attr->active_speed = IB_SPEED_SDR;
		attr->active_width = IB_WIDTH_1X;
	}
	return 0;
}

static int mrc_get_port_immutable(struct ib_device *ib, u32 number,
				  struct ib_port_immutable *immutable)
{
	*immutable = (struct ib_port_immutable){
		.core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP,
		.max_mad_size = IB_MGMT_MAD_SIZE,
		.gid_tbl_len = MRC_GID_TABLE_SIZE,
		.pkey_tbl_len = 1,
	};
	return 0;
}

static int mrc_query_pkey(struct ib_device *ib, u32 number, u16 index, u16 *pkey)
{
	if (index)
		return mrc_refuse(ib, EINVAL, "P_Key index %u: there is only index 0", index);
	*pkey = MRC_DEFAULT_PKEY;
	return 0;
}

static enum rdma_link_layer mrc_get_link_layer(struct ib_device *ib, u32 number)
{
	return IB_LINK_LAYER_ETHERNET;
}

/*
 * ib_device_set_netdev() would also make the core find us by the netdev. It
 * passes a netdev's events to just one device, and that must be the NIC's own.
 */
static struct net_device *mrc_get_netdev(struct ib_device *ib, u32 number)
{
	struct net_device *netdev;

	guard(rcu)();

	netdev = mrc_port_netdev(mrc_nic_port(&to_mrc_device(ib)->nic, number));
	if (netdev == blackhole_netdev)
		return NULL;
	dev_hold(netdev);
	return netdev;
}

static const struct ib_device_ops mrc_ops = {
	.owner = THIS_MODULE,
	.driver_id = MRC_ABI_DRIVER_ID,
	.uverbs_abi_ver = MRC_ABI_VERSION,
	.device_group = &mrc_device_group,
	.port_groups = mrc_port_groups,

	.alloc_hw_port_stats = mrc_alloc_port_stats,
	.alloc_mr = mrc_alloc_mr,
	.alloc_pd = mrc_alloc_pd,
	.alloc_ucontext = mrc_alloc_ucontext,
	.create_ah = mrc_create_ah,
	.create_cq = compat_create_cq,
	.create_qp = mrc_create_qp,
	.create_srq = mrc_create_srq,
	.create_user_ah = mrc_create_ah,
	.dealloc_pd = mrc_dealloc_pd,
	.dealloc_ucontext = mrc_dealloc_ucontext,
	.dereg_mr = mrc_dereg_mr,
	.destroy_ah = mrc_destroy_ah,
	.destroy_cq = mrc_destroy_cq,
	.destroy_qp = mrc_destroy_qp,
	.destroy_srq = mrc_destroy_srq,
	.disassociate_ucontext = mrc_disassociate_ucontext,
	.fill_res_qp_entry = mrc_fill_res_qp_entry,
	.get_dma_mr = mrc_get_dma_mr,
	.get_hw_stats = mrc_get_stats,
	.get_link_layer = mrc_get_link_layer,
	.get_netdev = mrc_get_netdev,
	.get_port_immutable = mrc_get_port_immutable,
	.map_mr_sg = mrc_mr_map,
	.mmap = mrc_mmap,
	.mmap_free = mrc_mmap_free,
	.modify_qp = mrc_modify_qp,
	.modify_srq = mrc_modify_srq,
	.poll_cq = mrc_poll_cq,
	.post_recv = mrc_post_recv,
	.post_send = mrc_post_send,
	.post_srq_recv = mrc_post_srq_recv,
	.query_device = mrc_query_device,
	.query_pkey = mrc_query_pkey,
	.query_port = mrc_query_port,
	.query_qp = mrc_query_qp,
	.query_srq = mrc_query_srq,
	.reg_user_mr = compat_reg_user_mr,
	.req_notify_cq = mrc_req_notify_cq,
	.resize_user_cq = compat_resize_cq,

	INIT_RDMA_OBJ_SIZE(ib_ah, mrc_ah, ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, mrc_cq, ib),
	INIT_RDMA_OBJ_SIZE(ib_pd, mrc_pd, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, mrc_qp, ib),
	INIT_RDMA_OBJ_SIZE(ib_srq, mrc_srq, ib),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, mrc_context, ib),
};

/* The device takes its GUID from @netdev's MAC address. Without one, it gets a random GUID. */
void mrc_verbs_attach(struct mrc_device *device, const struct net_device *netdev)
{
	struct ib_device *ib = &device->ib;
	u8 mac[ETH_ALEN];

	if (netdev->type == ARPHRD_ETHER)
		memcpy(mac, netdev->dev_addr, sizeof(mac));
	else
		eth_random_addr(mac);

	ib->phys_port_cnt = device->nic.port_count;
	ib->node_type = RDMA_NODE_IB_CA;
	strscpy(ib->node_desc, "Soft-MRC", sizeof(ib->node_desc));
	addrconf_addr_eui48((u8 *)&ib->node_guid, mac);
	ib->num_comp_vectors = num_possible_cpus();
	ib->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
			       BIT_ULL(IB_USER_VERBS_CMD_POST_RECV) |
			       BIT_ULL(IB_USER_VERBS_CMD_POLL_CQ) |
			       BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	ib_set_device_ops(ib, &mrc_ops);
}
