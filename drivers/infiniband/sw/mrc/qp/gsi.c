// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * QP1, the General Services Interface (GSI). The core's MAD layer makes one on each
 * port, for RDMA CM. Its packets name no QP of ours, so they are delivered by address.
 */
#include <linux/if_vlan.h>
#include <linux/jhash.h>
#include <net/ipv6.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include "net/gids.h"
#include "net/rate_limit.h"
#include "qp.h"

#define REMEMBERED_MADS	1024
/* The CM queues without limit, so we admit 10,000 MADs a second, and 4,000 at once. */
#define NS_PER_MAD		(100 * NSEC_PER_USEC)
#define MADS_AT_ONCE		4000
/* To answer a sender whose next hop is not known, the CM stands still for up to a second. */
#define NS_PER_UNRESOLVED	(4ULL * NSEC_PER_SEC)
#define UNRESOLVED_AT_ONCE	8

/*
 * A peer sends each MAD on several EVs. The CM tolerates most duplicates, but would take
 * a late one of some requests for a new request. So this keeps hashes of the latest MADs.
 */
struct mrc_gsi {
	u32 seen[REMEMBERED_MADS];
	/* The times up to which each rate limit is used up. */
	atomic64_t spent;
	atomic64_t unresolved_spent;
};

/* Makes @qp the QP1 of the port in @qp->ib.port. */
int mrc_gsi_publish(struct mrc_qp *qp)
{
	struct mrc_device *device = mrc_qp_device(qp);
	struct mrc_qp __rcu **slot = &device->gsi_qps[qp->ib.port - 1];

	guard(mrc_control)(&device->control);

	if (rcu_access_pointer(*slot))
		return -EEXIST;
	qp->gsi = kzalloc(sizeof(*qp->gsi), GFP_KERNEL);
	if (!qp->gsi)
		return -ENOMEM;
	qp->attr.port = qp->ib.port;
	rcu_assign_pointer(*slot, qp);
	return 0;
}

/* The caller frees @qp->gsi after a grace period. */
void mrc_gsi_unpublish(struct mrc_qp *qp)
{
	RCU_INIT_POINTER(mrc_qp_device(qp)->gsi_qps[qp->ib.port - 1], NULL);
}

/*
 * Copies share their source and PSN, and the CM's repeats do not. The MAD's header, with
 * its transaction id, tells apart the ports of a peer, or its runs before and after a reboot.
 */
static u32 mrc_gsi_hash(const struct mrc_incoming *in)
{
	struct {
		struct mrc_address source;
		u8 mad[sizeof(struct ib_mad_hdr) + 8];	/* with the CM's ids for both ends */
	} key = { .source = in->envelope.source };

	mrc_payload_read(&in->payload, key.mad, sizeof(key.mad));
	return jhash(&key, sizeof(key), in->packet.psn) ?: 1;
}

/* These three need the QP's lock. */
bool mrc_gsi_has_seen(const struct mrc_gsi *gsi, const struct mrc_incoming *in)
{
	u32 hash = mrc_gsi_hash(in);

	return gsi->seen[hash % REMEMBERED_MADS] == hash;
}

static bool mrc_gsi_can_answer_at_once(const struct mrc_incoming *in)
{
	const struct mrc_envelope answer = {
		.source = in->envelope.destination,
		.destination = in->envelope.source,
		.ipv6 = in->envelope.ipv6,
	};
	struct dst_entry *dst = mrc_route_lookup(NULL, dev_net(in->skb->dev), NULL, &answer,
						 in->ingress.netdev->ifindex);
	struct in6_addr sender = mrc_address_to_in6(&answer.destination);
	bool resolved = dst && mrc_route_is_resolved(dst, answer.ipv6 ? sender.s6_addr32 :
									&sender.s6_addr32[3]);

	dst_release(dst);
	return resolved;
}

/* Any host can reach QP1, so its MADs are rate-limited. */
bool mrc_gsi_admit(struct mrc_qp *qp, const struct mrc_incoming *in)
{
	return mrc_rate_allows(&qp->gsi->spent, NS_PER_MAD, MADS_AT_ONCE * NS_PER_MAD) &&
	       (mrc_gsi_can_answer_at_once(in) ||
		mrc_rate_allows(&qp->gsi->unresolved_spent, NS_PER_UNRESOLVED,
				UNRESOLVED_AT_ONCE * NS_PER_UNRESOLVED));
}

void mrc_gsi_remember(struct mrc_gsi *gsi, const struct mrc_incoming *in)
{
	u32 hash = mrc_gsi_hash(in);

	gsi->seen[hash % REMEMBERED_MADS] = hash;
}

/* Whether a packet is for the address on @netdev, and not for the same address elsewhere. */
static bool mrc_gsi_is_for_netdev(const struct mrc_nic *nic, struct net_device *netdev,
				  const void *incoming)
{
	const struct mrc_incoming *in = incoming;
	struct in6_addr address = mrc_address_to_in6(&in->envelope.destination);
	struct mrc_scope ours = mrc_scope_of(nic, netdev);
	struct mrc_scope theirs = mrc_scope_of(nic, in->ingress.netdev);

	/* A link-local address names a different host on every link. */
	if (ipv6_addr_type(&address) & IPV6_ADDR_LINKLOCAL &&
	    !mrc_netdev_loops_back(in->ingress.netdev))
		return netdev == in->ingress.netdev;
	return mrc_scopes_equal(&ours, &theirs);
}

static bool mrc_gsi_is_in_vlan(const struct mrc_nic *nic, struct net_device *netdev,
			       const void *vlan)
{
	return mrc_netdev_vlan(netdev) == *(const u16 *)vlan;
}

/*
 * The core is told only the address and the VLAN, and takes the first GID that has both.
 * If that is not @gid, it would hand the MAD to another container or VRF.
 */
static bool mrc_gsi_core_finds(const struct mrc_port *port, const struct ib_gid_attr *gid, u16 vlan)
{
	const struct ib_gid_attr *first = mrc_gid_find(port, &gid->gid, mrc_gsi_is_in_vlan, &vlan);

	if (first)
		rdma_put_gid_attr(first);
	return first == gid;
}

/* Delivers to the first port that has the destination and is as @active. False if there is none. */
static bool mrc_gsi_receive_on(struct mrc_nic *nic, struct mrc_incoming *in, bool active)
{
	struct mrc_device *device = to_mrc_device(nic->ib);

	for (struct mrc_port *port = nic->ports; port < mrc_nic_ports_end(nic); port++) {
		/* While it exists, so does the core's table of GIDs. */
		struct mrc_qp *qp = rcu_dereference(device->gsi_qps[port->number - 1]);
		const struct ib_gid_attr *gid;
		u16 vlan = VLAN_N_VID;
		bool unambiguous;

		if (!qp || READ_ONCE(port->active) != active)
			continue;
		gid = mrc_gid_find(port, &in->envelope.destination, mrc_gsi_is_for_netdev, in);
		if (!gid)
			continue;
		rdma_read_gid_l2_fields(gid, &vlan, NULL);
		/* The core has its own value for "none". */
		vlan = min_t(u16, vlan, VLAN_N_VID);
		unambiguous = mrc_gsi_core_finds(port, gid, vlan);
		rdma_put_gid_attr(gid);
		if (!unambiguous)
			continue;
		mrc_datagram_receive(qp, in, vlan);
		return true;
	}
	return false;
}

/* The MAD layer logs any other MAD, or answers it slowly, and the CM is its only user on RoCE. */
static bool mrc_gsi_is_for_cm(const struct mrc_incoming *in)
{
	struct ib_mad_hdr header;

	return !mrc_payload_read(&in->payload, &header, sizeof(header)) &&
	       header.base_version == IB_MGMT_BASE_VERSION &&
	       header.mgmt_class == IB_MGMT_CLASS_CM && header.method == IB_MGMT_METHOD_SEND;
}

/* The packet may have come by any port of any device. Needs RCU. */
void mrc_gsi_receive(struct mrc_incoming *in)
{
	enum mrc_counter drop = MRC_RX_DROP_NO_QP;
	struct mrc_nic *nic = NULL;

	/* The MAD layer never replaces a receive that has failed. */
	if (in->packet.payload_length != sizeof(struct ib_mad))
		drop = MRC_RX_DROP_BAD_LENGTH;
	else if (!mrc_gsi_is_for_cm(in))
		drop = MRC_RX_DROP_BAD_OPCODE;
	else if (!mrc_envelope_is_unicast(&in->envelope, in->skb))
		drop = MRC_RX_DROP_WRONG_PEER;

	while (drop == MRC_RX_DROP_NO_QP &&
	       (nic = mrc_nics_next(dev_net(in->skb->dev), in->envelope.destination_port, nic))) {
		/* The core answers by the port that it is given, so one that is up comes first. */
		if (mrc_gsi_receive_on(nic, in, true) || mrc_gsi_receive_on(nic, in, false))
			return;
	}
	mrc_incoming_count(in, drop);
}
