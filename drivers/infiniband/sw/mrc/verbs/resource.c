// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The driver's part of "rdma resource show qp -dd". */
#include <linux/inet.h>
#include <net/netlink.h>

#include "qp.h"

/* Needs the QP's lock. All zero unless it is in RTS. */
struct mrc_qp_load mrc_qp_load(const struct mrc_qp *qp)
{
	if (qp->state != IB_QPS_RTS)
		return (struct mrc_qp_load){};
	return (struct mrc_qp_load){
		.window = qp->requester.cc.window,
		.in_flight = qp->requester.board.in_flight,
		.rtt = min_t(u64, qp->requester.rtt.mean, U32_MAX),
	};
}

static int put_peer(struct sk_buff *skb, const struct mrc_qp_attr *attr)
{
	struct in6_addr address = mrc_address_to_in6(&attr->peer.destination);
	char text[INET6_ADDRSTRLEN];

	if (attr->peer.ipv6)
		snprintf(text, sizeof(text), "%pI6c", &address);
	else
		snprintf(text, sizeof(text), "%pI4", &address.s6_addr32[3]);
	return rdma_nl_put_driver_string(skb, "peer", text) ||
	       rdma_nl_put_driver_u32(skb, "peer_qpn", attr->dest_qpn);
}

/* Can be called during mrc_destroy_qp(), so it follows no pointer. */
int mrc_fill_res_qp_entry(struct sk_buff *skb, struct ib_qp *ib)
{
	struct nlattr *nest = nla_nest_start_noflag(skb, RDMA_NLDEV_ATTR_DRIVER);
	struct mrc_qp *qp = to_mrc_qp(ib);
	struct mrc_qp_load load;
	int err;

	if (!nest)
		return -EMSGSIZE;

	spin_lock_bh(&qp->lock);
	load = mrc_qp_load(qp);
	err = qp->attr.has_peer && put_peer(skb, &qp->attr);
	spin_unlock_bh(&qp->lock);

	if (err || rdma_nl_put_driver_u32(skb, "window", load.window) ||
	    rdma_nl_put_driver_u32(skb, "in_flight", load.in_flight) ||
	    rdma_nl_put_driver_u32(skb, "rtt_ns", load.rtt)) {
		nla_nest_cancel(skb, nest);
		return -EMSGSIZE;
	}
	nla_nest_end(skb, nest);
	return 0;
}
