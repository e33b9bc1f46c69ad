// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Port status updates are best effort. So a device repeats its own for as long
 * as a port is down and a little longer, and forgets a peer's that stop coming.
 */
#include <linux/jhash.h>

#include "endpoint.h"
#include "net/transmit.h"
#include "port_status.h"
#include "verbs/qp.h"

#define REPEAT_JIFFIES		(HZ / 4)
#define EXPIRY_JIFFIES		HZ
#define REPEATS_WHEN_ALL_UP	3
#define ALL_PORTS		U32_MAX

static u32 hash_of(const struct mrc_device *device, const struct mrc_address *destination)
{
	return jhash(destination, sizeof(*destination), device->control.remote_seed);
}

/* Needs RCU or the control lock. */
struct mrc_remote *mrc_remote_find(struct mrc_device *device, const struct mrc_address *source,
				   const struct mrc_address *destination)
{
	struct mrc_remote *remote;

	hash_for_each_possible_rcu(device->control.remotes, remote, node,
				   hash_of(device, destination),
				   lockdep_is_held(&device->control.lock))
		if (!memcmp(&remote->destination, destination, sizeof(*destination)) &&
		    !memcmp(&remote->source, source, sizeof(*source)))
			return remote;
	return NULL;
}

int mrc_remote_join(struct mrc_qp *qp)
{
	struct mrc_device *device = mrc_qp_device(qp);
	const struct mrc_peer *peer = &qp->flow.peer;
	struct mrc_remote *remote = mrc_remote_find(device, &peer->source, &peer->destination);

	if (!remote) {
		remote = kzalloc(sizeof(*remote), GFP_KERNEL_ACCOUNT);
		if (!remote)
			return -ENOMEM;
		remote->source = peer->source;
		remote->destination = peer->destination;
		remote->usable_ports = ALL_PORTS;
		remote->heard_ports = ALL_PORTS;
		INIT_LIST_HEAD(&remote->qps);
		hash_add_rcu(device->control.remotes, &remote->node,
			     hash_of(device, &peer->destination));
	}
	qp->connection.remote = remote;
	list_add_rcu(&qp->connection.remote_node, &remote->qps);
	return 0;
}

void mrc_remote_leave(struct mrc_qp *qp)
{
	struct mrc_remote *remote = qp->connection.remote;

	list_del_rcu(&qp->connection.remote_node);
	qp->connection.remote = NULL;
	if (list_empty(&remote->qps)) {
		hash_del_rcu(&remote->node);
		kfree_rcu(remote, rcu);
	}
}

/* Borrows an EV of @qp, unless that is no longer a working connection to @remote. */
static bool send_by(struct mrc_remote *remote, struct mrc_qp *qp, const struct mrc_packet *packet)
{
	struct sk_buff_head batch;
	bool usable;

	__skb_queue_head_init(&batch);
	local_bh_disable();
	rcu_read_lock();
	spin_lock(&qp->lock);
	usable = (qp->state == IB_QPS_RTR || qp->state == IB_QPS_RTS) &&
		 qp->connection.remote == remote && qp->paths.active;
	if (usable)
		mrc_transmit_control(&batch, &qp->flow, mrc_paths_pick(&qp->paths), packet, 0);
	spin_unlock(&qp->lock);
	mrc_transmit_batch(&batch);
	rcu_read_unlock();
	local_bh_enable();
	return usable;
}

/* Needs RCU. False if the packet must go another way. */
bool mrc_remote_send_any(struct mrc_remote *remote, const struct mrc_packet *packet)
{
	struct mrc_qp *qp = list_first_or_null_rcu(&remote->qps, struct mrc_qp,
						   connection.remote_node);

	return qp && send_by(remote, qp, packet);
}

/* Makes the worker run now. */
void mrc_port_status_changed(struct mrc_device *device)
{
	mod_delayed_work(system_dfl_wq, &device->control.port_work, 0);
}

void mrc_port_status_heard(struct mrc_device *device, struct mrc_remote *remote, u32 ports)
{
	/* With all our planes up there is nothing to avoid, and nothing to expire. */
	if (!(mrc_device_port_mask(device) & ~ports))
		ports = ALL_PORTS;
	WRITE_ONCE(remote->heard_at, jiffies);
	if (xchg(&remote->heard_ports, ports) != ports)
		mrc_port_status_changed(device);
}

static u32 active_ports(struct mrc_device *device)
{
	u32 ports = 0;

	for (struct mrc_port *port = device->ports; port < mrc_ports_end(device); port++)
		if (READ_ONCE(port->active))
			ports |= BIT(port->number);
	return ports;
}

static void announce(struct mrc_remote *remote, u32 ports)
{
	const struct mrc_packet update = {
		.opcode = MRC_OP_ENDPOINT_REQUEST,
		.pkey = MRC_DEFAULT_PKEY,
		.dest_qp = MRC_ENDPOINT_QPN,
		.psn = MRC_UNAWAITED_REQUEST,
		.endpoint = { .op = MRC_ENDPOINT_PORT_STATUS, .port_mask = ports },
	};
	struct mrc_qp *qp;

	list_for_each_entry(qp, &remote->qps, connection.remote_node)
		if (send_by(remote, qp, &update))
			return;
}

/* Returns whether the peer's status has changed. */
static bool refresh(struct mrc_remote *remote)
{
	/* Pairs with the exchange in mrc_port_status_heard(), which follows the time. */
	u32 ports = smp_load_acquire(&remote->heard_ports);

	if (time_after(jiffies, READ_ONCE(remote->heard_at) + EXPIRY_JIFFIES)) {
		/* If another status has come just now, the worker will run again. */
		cmpxchg(&remote->heard_ports, ports, ALL_PORTS);
		ports = ALL_PORTS;
	}
	if (ports == remote->usable_ports)
		return false;
	WRITE_ONCE(remote->usable_ports, ports);
	return true;
}

void mrc_port_status_work(struct work_struct *work)
{
	struct mrc_device *device = container_of(work, struct mrc_device, control.port_work.work);
	struct mrc_control *control = &device->control;
	bool own_news, announcing, again;
	struct mrc_remote *remote;
	struct mrc_qp *qp;
	unsigned int slot;
	u32 ports;

	guard(mutex)(&control->lock);

	ports = active_ports(device);
	own_news = ports != control->usable_ports;
	control->usable_ports = ports;
	/* A device with one port has no other by which to say that it is down. */
	if (device->ib.phys_port_cnt > 1 && (own_news || ports != mrc_device_port_mask(device)))
		control->announcements_left = REPEATS_WHEN_ALL_UP;
	/* Peers' news runs this too, and must not make us speak more often. */
	announcing = control->announcements_left &&
		     (own_news || time_after_eq(jiffies, control->announced_at + REPEAT_JIFFIES));
	if (announcing) {
		control->announced_at = jiffies;
		control->announcements_left--;
	}
	again = control->announcements_left;

	hash_for_each(control->remotes, slot, remote, node) {
		if (refresh(remote) || own_news)
			list_for_each_entry(qp, &remote->qps, connection.remote_node)
				mrc_connection_follow_ports(qp);
		if (announcing)
			announce(remote, ports);
		again |= remote->usable_ports != ALL_PORTS;
		cond_resched();
	}

	if (again)
		queue_delayed_work(system_dfl_wq, &control->port_work, REPEAT_JIFFIES);
}
