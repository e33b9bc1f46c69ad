// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A datagram has no connection to learn about paths, so it takes the default
 * profile's EVs in turn, and goes by what the device's connections have learnt.
 */
#include "datagram_path.h"
#include "ev_profile.h"

/* How much an EV is wanted. */
enum { UNUSABLE, BAD_ON_OTHER_PORT, BAD, GOOD_ON_OTHER_PORT, GOOD };

static int mrc_datagram_path_rank(struct mrc_nic *nic, const struct mrc_wire_ev *ev, bool is_bad,
				  u32 ports, u32 other_ports)
{
	if (ev->denied || !((ports | other_ports) & BIT(ev->port)) ||
	    !READ_ONCE(mrc_nic_port(nic, ev->port)->active))
		return UNUSABLE;
	if (ports & BIT(ev->port))
		return is_bad ? BAD : GOOD;
	return is_bad ? BAD_ON_OTHER_PORT : GOOD_ON_OTHER_PORT;
}

/*
 * Sets @ev to the next EV after @turn on @ports, or on @other_ports if those have none that
 * works. Bit N is port N. Returns the EV's table, or NULL if there is none. Needs RCU.
 */
const struct mrc_ev_table *mrc_datagram_path_pick(struct mrc_control *control, u32 ports,
						  u32 other_ports, u32 *turn, u16 *ev)
{
	const struct mrc_ev_profile *profile = rcu_dereference(control->datagram_evs);
	const struct mrc_ev_table *table;
	int best = UNUSABLE;

	if (!profile)
		return NULL;

	/* Pairs with mrc_ev_profile_publish(). */
	table = smp_load_acquire(&profile->table);
	for (u32 step = 1; step <= table->count && best != GOOD; step++) {
		u16 index = (*turn + step) % table->count;
		int rank = mrc_datagram_path_rank(control->nic, &table->evs[index],
						  atomic_read(&profile->qps_assuming_bad[index]),
						  ports, other_ports);

		if (rank > best) {
			best = rank;
			*ev = index;
		}
	}
	if (best == UNUSABLE)
		return NULL;
	*turn = *ev;
	return table;
}
