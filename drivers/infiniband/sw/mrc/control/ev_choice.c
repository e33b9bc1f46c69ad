// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/jhash.h>
#include <linux/unaligned.h>

#include "ev_choice.h"

/*
 * Distinct source ports. They follow from the MAC address and the profile, so
 * that hosts differ and yet a saved denial names the same EV after a reboot.
 */
static void mrc_evs_choose_source_port(const struct mrc_nic *nic, u64 id, u32 count, u32 index,
				       struct mrc_ev_value *value)
{
	u32 seed = jhash(&nic->ib->node_guid, sizeof(nic->ib->node_guid), id);
	u32 slice = MRC_DYNAMIC_PORTS / count;
	u32 offset = index * slice + jhash_1word(index, seed) % slice;

	put_unaligned_be16(MRC_FIRST_DYNAMIC_PORT + offset, value->bytes);
}

/* What @value is on the wire. Until the format is online, the fields' own widths stand in. */
static struct mrc_ev_value mrc_evs_wire_value(struct mrc_control *control,
					      const struct mrc_ev_settings *settings,
					      const struct mrc_ev_value *value)
{
	struct mrc_ev_format format = { .count = settings->fields.count };
	struct mrc_profile *base;
	struct mrc_ev_value wire;

	if (settings->mode == MRC_EV_MODE_AUTO)
		return *value;

	for (unsigned int i = 0; i < format.count; i++)
		format.widths[i] = settings->fields.field[i].width;
	base = mrc_profile_find_online(control, MRC_FORMAT_PROFILE, settings->format);
	if (base) {
		const struct mrc_ev_format *online = &to_mrc_format_profile(base)->settings.format;

		if (mrc_ev_fields_fit(&settings->fields, online))
			format = *online;
	}
	mrc_ev_expand(&wire, value, &settings->fields, &format);
	return wire;
}

/*
 * A denial belongs to a path, which new fields or a new count can move to another
 * slot. Copies of a path are paired in order, and extra ones follow the last old copy.
 */
static noinline_for_stack void mrc_evs_inherit_denials(struct mrc_control *control,
						       struct mrc_ev_profile *profile,
						       const struct mrc_ev_settings *settings,
						       struct mrc_ev_slot *slots)
{
	DECLARE_BITMAP(paired, MRC_MAX_PROFILE_EVS) = {};
	struct mrc_ev_slot *old = profile->slots;
	u32 old_count = profile->settings.count;
	bool any_denied = false;

	for (unsigned int i = 0; i < old_count; i++)
		any_denied |= old[i].denied;
	if (!any_denied)
		return;

	for (unsigned int i = 0; i < old_count; i++)
		old[i].value = mrc_evs_wire_value(control, &profile->settings, &old[i].value);
	for (unsigned int i = 0; i < settings->count; i++) {
		const struct mrc_ev_slot path = {
			.value = mrc_evs_wire_value(control, settings, &slots[i].value),
			.port = slots[i].port,
		};

		for (unsigned int j = 0; j < old_count; j++) {
			if (!mrc_ev_slots_match(&old[j], &path))
				continue;
			slots[i].denied = old[j].denied;
			if (!__test_and_set_bit(j, paired))
				break;
		}
		cond_resched();
	}
}

/* Fills the @slots that are to replace @profile's, whose values this may overwrite. */
void mrc_evs_choose(struct mrc_control *control, struct mrc_ev_profile *profile,
		    const struct mrc_ev_settings *settings, struct mrc_ev_slot *slots)
{
	u32 ports = control->nic->port_count;

	for (unsigned int i = 0; i < settings->count; i++) {
		if (settings->mode == MRC_EV_MODE_AUTO)
			mrc_evs_choose_source_port(control->nic, profile->base.id, settings->count,
						   i, &slots[i].value);
		else
			mrc_ev_generate(&slots[i].value, &settings->fields, i / ports);
		slots[i].port = 1 + i % ports;
	}
	if (profile->slots && profile->settings.mode == settings->mode)
		mrc_evs_inherit_denials(control, profile, settings, slots);
}
