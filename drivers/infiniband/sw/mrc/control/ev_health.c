// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ev_health.h"

enum mrc_ev_status mrc_ev_status(const struct mrc_ev_profile *profile, u32 index)
{
	if (profile->slots[index].denied)
		return MRC_EV_STATUS_DENIED;
	if (profile->qps_assuming_bad && atomic_read(&profile->qps_assuming_bad[index]))
		return MRC_EV_STATUS_ASSUMED_BAD;
	return MRC_EV_STATUS_GOOD;
}

/* A QP starts or stops assuming an EV bad. This is the data path, so a worker sends the event. */
void mrc_ev_health_assume_bad(struct mrc_control *control, struct mrc_ev_profile *profile,
			      u16 index, bool bad)
{
	atomic_t *count = &profile->qps_assuming_bad[index];

	if (bad ? atomic_inc_return(count) == 1 : atomic_dec_and_test(count))
		queue_work(system_dfl_wq, &control->health_work);
}

static bool mrc_ev_event_is_selected(const struct mrc_ev_view *view)
{
	u32 mask = view->profile->settings.event_mask;

	return (view->status == MRC_EV_STATUS_GOOD && (mask & MRC_EVENT_MASK_GOOD)) ||
	       (view->status == MRC_EV_STATUS_ASSUMED_BAD && (mask & MRC_EVENT_MASK_ASSUMED_BAD));
}

static void mrc_ev_notify_listeners(struct mrc_control *control, const struct mrc_ev_view *view)
{
	struct mrc_ev_listener *listener;

	list_for_each_entry(listener, &control->ev_listeners, node) {
		listener->notify(listener, view);
		cond_resched();
	}
}

/* Sends an event for each EV of an online profile whose status has changed. */
void mrc_ev_health_report(struct mrc_control *control, struct mrc_ev_profile *profile)
{
	lockdep_assert_held(&control->lock);

	for (u32 i = 0; i < profile->settings.count; i++) {
		const struct mrc_ev_view view = { profile, i, mrc_ev_status(profile, i) };
		bool selected = mrc_ev_event_is_selected(&view);

		if (view.status == profile->slots[i].reported)
			continue;
		profile->slots[i].reported = view.status;
		if (selected) {
			control->event_sequence++;
			mrc_ev_notify_listeners(control, &view);
		}
		control->ev_event(control, &view, selected ? &control->event_sequence : NULL);
		cond_resched();
	}
}

void mrc_ev_health_work(struct work_struct *work)
{
	struct mrc_control *control = container_of(work, struct mrc_control, health_work);
	struct mrc_profile *profile;

	guard(mrc_control)(control);

	list_for_each_entry(profile, &control->profiles[MRC_EV_PROFILE], node)
		if (profile->state == MRC_PROFILE_STATE_ONLINE)
			mrc_ev_health_report(control, to_mrc_ev_profile(profile));
}
