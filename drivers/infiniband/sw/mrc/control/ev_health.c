// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ev_health.h"

enum mrc_ev_status mrc_ev_status(const struct mrc_ev_profile *profile, u32 index)
{
	if (profile->slots[index].denied)
		return MRC_EV_STATUS_DENIED;
	if (profile->doubters && atomic_read(&profile->doubters[index]))
		return MRC_EV_STATUS_ASSUMED_BAD;
	return MRC_EV_STATUS_GOOD;
}

int mrc_ev_fill(struct sk_buff *skb, struct mrc_device *device, const void *object)
{
	const struct mrc_ev_view *view = object;
	const struct mrc_ev_slot *slot = &view->profile->slots[view->index];
	const struct mrc_ev_table *table = view->profile->table;

	return nla_put_u64_64bit(skb, MRC_A_EV_PROFILE, view->profile->base.id, MRC_A_EV_PAD) ||
	       nla_put_u32(skb, MRC_A_EV_INDEX, view->index) ||
	       nla_put(skb, MRC_A_EV_VALUE, sizeof(slot->value), &slot->value) ||
	       nla_put_u8(skb, MRC_A_EV_PORT, slot->port) ||
	       nla_put_u32(skb, MRC_A_EV_STATUS, view->status) ||
	       (table && (nla_put(skb, MRC_A_EV_WIRE_VALUE, sizeof(slot->value),
				  &table->evs[view->index].value) ||
			  nla_put_u32(skb, MRC_A_EV_FORMAT_MODE, table->mode)));
}

/* Called from the data path by a QP that uses @profile; a worker sends the event. */
void mrc_ev_health_doubt(struct mrc_device *device, struct mrc_ev_profile *profile, u16 index,
			 bool bad)
{
	atomic_t *doubters = &profile->doubters[index];

	if (bad ? atomic_inc_return(doubters) == 1 : atomic_dec_and_test(doubters))
		queue_work(system_dfl_wq, &device->control.health_work);
}

static bool is_wanted(const struct mrc_ev_view *view)
{
	u32 mask = view->profile->settings.event_mask;

	return (view->status == MRC_EV_STATUS_GOOD && (mask & MRC_EVENT_MASK_GOOD)) ||
	       (view->status == MRC_EV_STATUS_ASSUMED_BAD && (mask & MRC_EVENT_MASK_ASSUMED_BAD));
}

static int fill_event(struct sk_buff *skb, struct mrc_device *device, const void *view)
{
	return mrc_ev_fill(skb, device, view) ||
	       (is_wanted(view) &&
		nla_put_u32(skb, MRC_A_EV_SEQUENCE, device->control.event_sequence));
}

/* Sends an event for each EV of an online profile whose status is news. */
void mrc_ev_health_report(struct mrc_device *device, struct mrc_ev_profile *profile)
{
	lockdep_assert_held(&device->control.lock);

	for (u32 i = 0; i < profile->settings.count; i++) {
		const struct mrc_ev_view view = { profile, i, mrc_ev_status(profile, i) };

		if (view.status == profile->slots[i].reported)
			continue;
		profile->slots[i].reported = view.status;
		device->control.event_sequence += is_wanted(&view);
		mrc_netlink_notify(device, MRC_CMD_EV_NTF, fill_event, &view);
		cond_resched();
	}
}

void mrc_ev_health_work(struct work_struct *work)
{
	struct mrc_device *device = container_of(work, struct mrc_device, control.health_work);
	struct mrc_profile *profile;

	guard(mutex)(&device->control.lock);

	list_for_each_entry(profile, &device->control.profiles[MRC_EV_PROFILE], node)
		if (profile->state == MRC_PROFILE_STATE_ONLINE)
			mrc_ev_health_report(device, to_mrc_ev_profile(profile));
}
