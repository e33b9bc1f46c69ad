// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The driver's part of what "rdma statistic" and "rdma resource show qp -dd" print. */
#include <linux/inet.h>
#include <net/netlink.h>

#include "qp/qp.h"
#include "verbs.h"

struct rdma_hw_stats *mrc_alloc_port_stats(struct ib_device *ib, u32 port)
{
	return rdma_alloc_hw_stats_struct(mrc_counter_names, MRC_COUNTERS, 0);
}

int mrc_get_stats(struct ib_device *ib, struct rdma_hw_stats *stats, u32 port, int index)
{
	for (unsigned int i = 0; i < MRC_COUNTERS; i++)
		stats->value[i] = mrc_counter_read(mrc_nic_port(&to_mrc_device(ib)->nic, port), i);

	/*
	 * The core asks for all counters with an index of 0 or MRC_COUNTERS. Any other
	 * index comes from sysfs, which would cache an answer that claims to have all.
	 */
	return index % MRC_COUNTERS ? 1 : MRC_COUNTERS;
}

static int mrc_res_put_peer(struct sk_buff *skb, const struct mrc_qp_attr *attr)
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
	load = mrc_sender_load(qp);
	err = qp->attr.has_peer && mrc_res_put_peer(skb, &qp->attr);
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
