// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A datagram has no connection to learn about paths, so it takes the default
 * profile's EVs in turn, and goes by what the device's connections have learnt.
 */
#include "datagram_path.h"
#include "ev_profile.h"

/*
 * Sets @ev to the next usable EV after @turn, preferably one that no QP assumes bad.
 * Returns its table, or NULL if there is none. Needs RCU.
 */
const struct mrc_ev_table *mrc_datagram_path_pick(struct mrc_control *control, u16 busy_ports,
						  u32 *turn, u16 *ev)
{
	const struct mrc_ev_profile *profile = rcu_dereference(control->datagram_evs);
	const struct mrc_ev_table *table, *found = NULL;

	if (!profile)
		return NULL;

	/* Pairs with mrc_ev_profile_publish(). */
	table = smp_load_acquire(&profile->table);
	for (u32 step = 1; step <= table->count; step++) {
		u16 index = (*turn + step) % table->count;
		const struct mrc_wire_ev *next = &table->evs[index];
		bool good = !atomic_read(&profile->qps_assuming_bad[index]);

		if (next->denied || (busy_ports & BIT(next->port)) || (found && !good) ||
		    !READ_ONCE(mrc_nic_port(control->nic, next->port)->active))
			continue;
		found = table;
		*ev = index;
		if (good)
			break;
	}
	if (found)
		*turn = *ev;
	return found;
}
