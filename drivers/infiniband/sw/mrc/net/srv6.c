// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Strips the outer header from MRC packets that arrive in one. The inner packet
 * starts again from the netdev, as out of any tunnel, so that the firewall,
 * IPsec policy and source checks see the addresses that the QP will believe.
 */
#include <net/dsfield.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "route_cache.h"
#include "srv6.h"
#include "stacking.h"

static bool mrc_srv6_is_for_us(const struct sk_buff *skb, const struct mrc_envelope *envelope)
{
	struct in6_addr address = mrc_address_to_in6(&envelope->destination);

	return ipv6_addr_v4mapped(&address) != envelope->ipv6 &&
	       mrc_address_is_local(dev_net(skb->dev), skb->dev, &address);
}

/* Switches mark and trim the outer header alone. The iCRC of a whole packet survives this. */
static void mrc_srv6_update_inner(struct sk_buff *skb, const struct mrc_envelope *envelope)
{
	if (envelope->ipv6) {
		struct ipv6hdr *ip = ipv6_hdr(skb);

		skb->protocol = htons(ETH_P_IPV6);
		ipv6_change_dsfield(ip, 0, envelope->tos);
		if (ntohs(ip->payload_len) > skb->len - sizeof(*ip))
			ip->payload_len = htons(skb->len - sizeof(*ip));
	} else {
		struct iphdr *ip = ip_hdr(skb);

		skb->protocol = htons(ETH_P_IP);
		ip->tos = envelope->tos;
		if (ntohs(ip->tot_len) > skb->len)
			ip->tot_len = htons(skb->len);
		ip_send_check(ip);
	}
}

/*
 * @skb is IPv6, for this host, and its data starts at that header. Returns
 * whether it was taken: anything else in a tunnel, even MRC on its way to
 * another host, is left alone.
 */
bool mrc_srv6_unwrap(struct sk_buff *skb, u16 udp_port)
{
	struct mrc_envelope envelope;
	u8 copy[MRC_MAX_ENVELOPE];
	struct mrc_layout layout;
	const u8 *headers;

	headers = skb_header_pointer(skb, 0, min_t(unsigned int, skb->len, sizeof(copy)), copy);
	if (!headers || skb_is_gso(skb) ||
	    mrc_envelope_decode(&envelope, &layout, headers, skb->len) != MRC_ACCEPTED ||
	    envelope.destination_port != udp_port ||
	    !mrc_srv6_is_for_us(skb, &envelope))
		return false;

	if (skb_ensure_writable(skb, layout.bth)) {
		kfree_skb_reason(skb, SKB_DROP_REASON_NOMEM);
		return true;
	}

	skb->dev = mrc_ingress_netdev(skb);
	__skb_pull(skb, layout.inner);
	skb_reset_network_header(skb);
	skb_reset_transport_header(skb);
	skb_mac_header_rebuild(skb);
	mrc_srv6_update_inner(skb, &envelope);
	skb->ip_summed = CHECKSUM_NONE;
	skb_clear_hash(skb);
	skb_scrub_packet(skb, false);
	netif_rx(skb);
	return true;
}
