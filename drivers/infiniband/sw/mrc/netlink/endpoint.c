// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <rdma/ib_cache.h>

#include "control/endpoint_batch.h"
#include "family.h"
#include "net/gids.h"

static bool mrc_nl_netdev_is_in(const struct mrc_nic *nic, struct net_device *netdev,
				const void *net)
{
	return net_eq(dev_net(netdev), net);
}

static const struct ib_gid_attr *mrc_nl_find_gid(struct mrc_nic *nic, const union ib_gid *address,
						 const struct net *net)
{
	const struct ib_gid_attr *gid = NULL;

	for (struct mrc_port *port = nic->ports; !gid && port < mrc_nic_ports_end(nic); port++)
		gid = mrc_gid_find(port, address, mrc_nl_netdev_is_in, net);
	return gid;
}

static int mrc_nl_resolve_request(struct mrc_device *device, struct mrc_endpoint_request *request,
				  struct nlattr **attrs, struct genl_info *info)
{
	struct rdma_ah_attr address = {};
	const struct ib_gid_attr *gid;
	union ib_gid source;
	int err;

	nla_memcpy(&source, attrs[MRC_A_REQUEST_SOURCE], sizeof(source));
	gid = mrc_nl_find_gid(&device->nic, &source, genl_info_net(info)) ?:
	      mrc_nl_find_gid(&device->nic, &source, device->nic.net);
	if (!gid)
		return mrc_nl_refuse(info, attrs[MRC_A_REQUEST_SOURCE], EINVAL,
				     "the source is not a GID of this device");

	address.port_num = gid->port_num;
	address.grh.sgid_attr = gid;
	nla_memcpy(&address.grh.dgid, attrs[MRC_A_REQUEST_DESTINATION], sizeof(address.grh.dgid));
	err = mrc_peer_resolve(&request->peer, &device->nic, &address);
	rdma_put_gid_attr(gid);
	if (err == -EADDRNOTAVAIL)
		return mrc_nl_refuse(info, attrs[MRC_A_REQUEST_SOURCE], EADDRNOTAVAIL,
				     "something else has the UDP port in this namespace");
	if (err)
		return mrc_nl_refuse(info, attrs[MRC_A_REQUEST_DESTINATION], EINVAL,
				     "the destination must be unicast, and of the source's family");
	if (request->mode == MRC_FORMAT_MODE_SRV6 && !request->peer.ipv6)
		return mrc_nl_refuse(info, attrs[MRC_A_REQUEST_FORMAT_MODE], EINVAL,
				     "SRv6 needs IPv6 addresses");
	return 0;
}

static int mrc_nl_read_request(struct mrc_device *device, struct mrc_endpoint_request *request,
			       enum mrc_endpoint_op op, const struct nlattr *nest,
			       struct genl_info *info)
{
	struct nlattr *attrs[ARRAY_SIZE(mrc_request_nl_policy)];
	int err;

	err = nla_parse_nested(attrs, ARRAY_SIZE(attrs) - 1, nest, mrc_request_nl_policy,
			       info->extack);
	if (err)
		return err;
	if (mrc_nl_lacks_nested(info, nest, attrs, MRC_A_REQUEST_ID) ||
	    mrc_nl_lacks_nested(info, nest, attrs, MRC_A_REQUEST_SOURCE) ||
	    mrc_nl_lacks_nested(info, nest, attrs, MRC_A_REQUEST_DESTINATION) ||
	    mrc_nl_lacks_nested(info, nest, attrs, MRC_A_REQUEST_FORMAT_MODE) ||
	    mrc_nl_lacks_nested(info, nest, attrs, MRC_A_REQUEST_WIRE_VALUE) ||
	    mrc_nl_lacks_nested(info, nest, attrs, MRC_A_REQUEST_PORT) ||
	    mrc_nl_check_port(device, info, attrs[MRC_A_REQUEST_PORT]))
		return -EINVAL;

	if (op == MRC_ENDPOINT_PORT_STATUS) {
		if (mrc_nl_lacks_nested(info, nest, attrs, MRC_A_REQUEST_PORT_STATUS))
			return -EINVAL;
		request->port_status = nla_get_u32(attrs[MRC_A_REQUEST_PORT_STATUS]);
	}
	request->id = nla_get_u16(attrs[MRC_A_REQUEST_ID]);
	request->mode = nla_get_u32(attrs[MRC_A_REQUEST_FORMAT_MODE]);
	request->ev.port = nla_get_u8(attrs[MRC_A_REQUEST_PORT]);
	return mrc_nl_read_ev_value(&request->ev.value, attrs[MRC_A_REQUEST_WIRE_VALUE], info) ?:
	       mrc_nl_resolve_request(device, request, attrs, info);
}

static int mrc_nl_read_batch(struct mrc_device *device, struct mrc_endpoint_batch *batch,
			     struct genl_info *info)
{
	unsigned long *ids __free(bitmap) = bitmap_zalloc(U16_MAX + 1, GFP_KERNEL);
	const struct nlattr *dscp_attr = info->attrs[MRC_A_ENDPOINT_DSCP];
	u8 dscp = dscp_attr ? nla_get_u8(dscp_attr) : 0;
	struct mrc_endpoint_request *request = batch->requests;
	const struct nlattr *attr = NULL;

	if (!ids)
		return -ENOMEM;

	if (batch->op == MRC_ENDPOINT_EV_PROBE &&
	    mrc_nic_trim_reason(&device->nic, dscp << MRC_DSCP_SHIFT))
		return mrc_nl_refuse(info, dscp_attr, EINVAL,
				     "only trimmed packets may have their DSCP");

	while ((attr = mrc_nl_next_attr(info, MRC_A_ENDPOINT_REQUEST, attr))) {
		int err;

		err = mrc_nl_read_request(device, request, batch->op, attr, info);
		if (err)
			return err;
		request->peer.has_dscp = true;
		request->peer.dscp = dscp;
		if (__test_and_set_bit(request++->id, ids))
			return mrc_nl_refuse(info, attr, EINVAL, "two requests have the same id");
	}
	return 0;
}

static int mrc_nl_fill_responses(struct sk_buff *skb, struct mrc_device *device, const void *object)
{
	const struct mrc_endpoint_batch *batch = object;
	const struct mrc_endpoint_request *request;

	list_for_each_entry(request, &batch->answered, node) {
		struct nlattr *nest = nla_nest_start(skb, MRC_A_ENDPOINT_RESPONSE);

		if (!nest || nla_put_u16(skb, MRC_A_RESPONSE_ID, request->id) ||
		    nla_put_u8(skb, MRC_A_RESPONSE_PORT, request->response_port) ||
		    nla_put_u32(skb, MRC_A_RESPONSE_RTT, request->rtt) ||
		    (request->service_time_removed &&
		     nla_put_flag(skb, MRC_A_RESPONSE_SERVICE_TIME_REMOVED)))
			return -EMSGSIZE;
		nla_nest_end(skb, nest);
	}
	return 0;
}

/* Runs without the control lock, since it waits for the responses. */
int mrc_nl_endpoint_send_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_device *device __free(mrc_nl_put) = mrc_nl_get_device(info);
	const size_t response_size = 2 * nla_total_size(0) + 3 * nla_total_size(sizeof(u32));
	struct mrc_endpoint_batch *batch __free(kvfree) = NULL;
	bool probes;
	int count, err;

	if (IS_ERR(device))
		return PTR_ERR(device);
	if (mrc_nl_lacks(info, MRC_A_ENDPOINT_TYPE) || mrc_nl_lacks(info, MRC_A_ENDPOINT_TIMEOUT) ||
	    mrc_nl_lacks(info, MRC_A_ENDPOINT_REQUEST))
		return -EINVAL;
	count = mrc_nl_count_batch(info, MRC_A_ENDPOINT_REQUEST);
	if (count < 0)
		return count;

	probes = nla_get_u32(info->attrs[MRC_A_ENDPOINT_TYPE]) == MRC_ENDPOINT_TYPE_EV_PROBE;
	batch = mrc_endpoint_batch_alloc(probes ? MRC_ENDPOINT_EV_PROBE : MRC_ENDPOINT_PORT_STATUS,
					 count);
	if (!batch)
		return -ENOMEM;

	if (probes && info->attrs[MRC_A_ENDPOINT_PADDING])
		batch->padding = nla_get_u32(info->attrs[MRC_A_ENDPOINT_PADDING]);
	err = mrc_nl_read_batch(device, batch, info);
	if (err)
		return err;
	err = mrc_endpoint_batch_run(&device->control, batch,
				     nla_get_u32(info->attrs[MRC_A_ENDPOINT_TIMEOUT]));
	if (err == -EAGAIN)
		return mrc_nl_refuse(info, NULL, EAGAIN,
				     "too many endpoint requests; try again soon");
	return err ?: mrc_nl_reply(info, device, mrc_nl_fill_responses, batch,
				   (count - batch->unanswered) * response_size);
}
