// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Port status updates can be lost. So a device repeats its own for as long as a
 * port is down and a little longer, and forgets a peer's once they stop coming.
 */
#include "connection.h"
#include "endpoint.h"
#include "port_status.h"

#define REPEAT_JIFFIES		(HZ / 4)
#define EXPIRY_JIFFIES		HZ
#define REPEATS_WHEN_ALL_UP	3

/* Makes the worker run now. */
void mrc_port_status_changed(struct mrc_control *control)
{
	mod_delayed_work(system_dfl_wq, &control->port_work, 0);
}

/* Takes a peer's update, in softirq. */
void mrc_port_status_heard(struct mrc_control *control, struct mrc_remote *remote, u32 ports)
{
	/* MRC has no port 0, so a peer that sets that bit numbers its ports from there. */
	if (ports & BIT(0))
		WRITE_ONCE(remote->counts_from_0, true);
	ports <<= READ_ONCE(remote->counts_from_0);

	/* If it has all of our planes up, there is nothing to avoid and nothing to expire. */
	if (!(mrc_nic_port_mask(control->nic) & ~ports))
		ports = MRC_ALL_PORTS;
	WRITE_ONCE(remote->heard_at, jiffies);
	if (xchg(&remote->heard_ports, ports) != ports)
		mrc_port_status_changed(control);
}

static u32 mrc_port_status_own(struct mrc_nic *nic)
{
	u32 ports = 0;

	for (struct mrc_port *port = nic->ports; port < mrc_nic_ports_end(nic); port++)
		if (READ_ONCE(port->active))
			ports |= BIT(port->number);
	return ports;
}

static void mrc_port_status_announce(struct mrc_remote *remote, u32 ports)
{
	const struct mrc_packet update = {
		.opcode = MRC_OP_ENDPOINT_REQUEST,
		.pkey = MRC_DEFAULT_PKEY,
		.dest_qp = MRC_ENDPOINT_QPN,
		.psn = MRC_UNAWAITED_REQUEST,
		.endpoint.op = MRC_ENDPOINT_PORT_STATUS,
		.endpoint.port_mask = ports >> READ_ONCE(remote->counts_from_0),
	};
	struct mrc_connection *connection;

	list_for_each_entry(connection, &remote->connections, remote_node)
		if (connection->ops->send(connection, remote, &update))
			return;
}

/* Adopts the peer's latest update, unless it has expired. Returns whether that is a change. */
static bool mrc_port_status_adopt(struct mrc_remote *remote)
{
	/* Pairs with the xchg() in mrc_port_status_heard(), which follows its store of the time. */
	u32 ports = smp_load_acquire(&remote->heard_ports);

	if (time_after(jiffies, READ_ONCE(remote->heard_at) + EXPIRY_JIFFIES)) {
		/* If another update has come just now, the worker will run again. */
		cmpxchg(&remote->heard_ports, ports, MRC_ALL_PORTS);
		ports = MRC_ALL_PORTS;
	}
	if (ports == remote->usable_ports)
		return false;
	WRITE_ONCE(remote->usable_ports, ports);
	return true;
}

static void mrc_port_status_tell_qps(struct mrc_remote *remote)
{
	struct mrc_connection *connection;

	list_for_each_entry(connection, &remote->connections, remote_node) {
		connection->ops->ports_changed(connection);
		cond_resched();
	}
}

void mrc_port_status_work(struct work_struct *work)
{
	struct mrc_control *control = container_of(work, struct mrc_control, port_work.work);
	struct mrc_nic *nic = control->nic;
	bool own_changed, announcing, again;
	struct mrc_remote *remote;
	unsigned int bucket;
	u32 ports;

	guard(mrc_control)(control);

	ports = mrc_port_status_own(nic);
	own_changed = ports != control->usable_ports;
	control->usable_ports = ports;
	/* A device with one port has no other by which to say that it is down. */
	if (nic->port_count > 1 && (own_changed || ports != mrc_nic_port_mask(nic)))
		control->announcements_left = REPEATS_WHEN_ALL_UP;
	/* Peers' updates run this worker too, and must not make us announce more often. */
	announcing = control->announcements_left &&
		     (own_changed ||
		      time_after_eq(jiffies, control->announced_at + REPEAT_JIFFIES));
	if (announcing) {
		control->announced_at = jiffies;
		control->announcements_left--;
	}
	again = control->announcements_left;

	hash_for_each(control->remotes, bucket, remote, node) {
		if (mrc_port_status_adopt(remote) || own_changed)
			mrc_port_status_tell_qps(remote);
		if (announcing)
			mrc_port_status_announce(remote, ports);
		again |= remote->usable_ports != MRC_ALL_PORTS;
		cond_resched();
	}

	if (again)
		queue_delayed_work(system_dfl_wq, &control->port_work, REPEAT_JIFFIES);
}
