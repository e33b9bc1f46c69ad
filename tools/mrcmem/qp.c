// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Makes the QPs. They are RC QPs, since MRC QPs have no Reads, and they stay in RTR,
 * which is enough to answer requests.
 */
#include <errno.h>
#include <string.h>
#include <sys/random.h>

#include "mrcmem.h"

/* The device's limit, and the size of the fixed window in packets. */
#define READ_DEPTH 128

static int connect_qp(struct server *server, const struct slot *slot, unsigned int index)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
		.path_mtu = server->path_mtu,
		.dest_qp_num = server->options.peer_qpn + index,
		.rq_psn = slot->first_psn,
		.max_dest_rd_atomic = READ_DEPTH,
		.ah_attr = { .is_global = 1, .grh.dgid = server->peer_gid },
	};
	struct ibv_gid_entry gid;
	int err;

	if (device_find_gid(server, &gid))
		return -1;
	attr.port_num = gid.port_num;
	attr.ah_attr.port_num = gid.port_num;
	attr.ah_attr.grh.sgid_index = gid.gid_index;

	err = ibv_modify_qp(slot->qp, &attr,
			    IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
	attr.qp_state = IBV_QPS_RTR;
	if (!err)
		err = ibv_modify_qp(slot->qp, &attr,
				    IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
					    IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
					    IBV_QP_MIN_RNR_TIMER);
	if (err)
		return fail("cannot connect a QP to %s: %s", server->options.peer_name,
			    strerror(err));
	return 0;
}

static int take_mtu(const struct mrc_nl_attrs *qp, void *data)
{
	struct slot *slot = data;

	slot->mtu = mrc_nl_uint(qp, MRC_A_QP_MTU);
	return 0;
}

/* The route may have made the QP's packets smaller than its path MTU. */
static int query_mtu(struct server *server, struct slot *slot)
{
	struct mrc_nl_request request;
	int err;

	device_begin_request(server, &request, MRC_CMD_QP_GET, MRC_A_QP_DEV);
	mrc_nl_put_u32(&request, MRC_A_QP_QPN, slot->qp->qp_num);
	err = mrc_nl_do(&server->netlink, &request, take_mtu, slot);
	return err ? fail("cannot query a QP: %s", strerror(-err)) : 0;
}

/*
 * Puts a new QP in a slot, or fails and leaves the slot as it was. Unlike a reset, this
 * changes the QP's number, so no packet that was meant for the old one can be carried out.
 */
int qp_replace(struct server *server, unsigned int index)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC,
		.send_cq = server->cq,
		.recv_cq = server->cq,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1 },
	};
	struct slot *slot = &server->slots[index], new = {};

	if (getrandom(&new.first_psn, sizeof(new.first_psn), 0) < 0)
		return fail("cannot choose a PSN: %s", strerror(errno));
	new.first_psn &= MAX_24_BITS;

	new.qp = ibv_create_qp(server->pd, &init);
	if (!new.qp)
		return fail("cannot make a QP: %s", strerror(errno));
	if (connect_qp(server, &new, index) || query_mtu(server, &new)) {
		ibv_destroy_qp(new.qp);
		return -1;
	}

	if (slot->qp)
		ibv_destroy_qp(slot->qp);
	*slot = new;
	return 0;
}
