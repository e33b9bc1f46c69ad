// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "apply.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "change.h"
#include "config/rules.h"
#include "host.h"
#include "load.h"

/* Whether the profile can become what is wanted without leaving its state. */
static bool can_stay(const struct profile *old, const struct profile *new)
{
	if (!old || !new || old->state != new->state)
		return false;
	if (old->kind == FORMAT)
		return same_format(old, new);
	if (old->kind == CC_PROFILE)
		return old->algorithm == new->algorithm;
	return old->mode == new->mode && old->format == new->format && old->count == new->count &&
	       old->min_active == new->min_active && old->evs.count == new->evs.count;
}

static bool stays(const struct device *have, const struct device *want, enum profile_kind kind,
		  uint64_t id)
{
	const struct profile *old = find_profile(have, kind, id);

	if (!can_stay(old, find_profile(want, kind, id)))
		return false;
	return !is_online(old) || !has_format(old) ||
	       can_stay(find_profile(have, FORMAT, old->format),
			find_profile(want, FORMAT, old->format));
}

static bool setting_changes(const struct device *have, const struct device *want, unsigned int slot)
{
	return have->settings.values[slot] != want->settings.values[slot];
}

int check_change(const struct device *have, const struct device *want)
{
	if (check_device(want))
		return -1;
	for_each_profile(old, have) {
		const struct profile *new = find_entry(want, old->kind, old->id);

		if (!old->users)
			continue;
		if (setting_changes(have, want, MRC_A_DEV_UDP_PORT)) {
			set_failure("udp-port cannot change while a QP is connected");
			return blame_line(want->line);
		}
		if (!stays(have, want, old->kind, old->id)) {
			set_failure("it is in use by %u QP%s, and the change would take it down",
				    old->users, old->users == 1 ? "" : "s");
			if (new &&new->count &&new->count != old->count)
				prefix_failure("its count would go from %u to %u", old->count,
					       new->count);
			prefix_profile(old);
			return blame_line(new &&new->line ? new->line : want->line);
		}
	}
	return 0;
}

static int take_down(const struct device *device, const struct profile *profile)
{
	if (is_online(profile) &&
	    set_state(device, profile, MRC_PROFILE_STATE_ONLINE, MRC_PROFILE_STATE_OFFLINE))
		return -1;
	/* Even from init, where it forgets any settings that a controller left. */
	return set_state(device, profile, MIN(profile->state, MRC_PROFILE_STATE_OFFLINE),
			 MRC_PROFILE_STATE_INIT);
}

static bool same_slot(const struct ev *a, const struct ev *b)
{
	return a->port == b->port && !memcmp(a->raw, b->raw, MRC_EV_SIZE);
}

/* Replaces only the EVs that are not wanted, so that QPs keep what they know of the rest. */
static int apply_evs(const struct device *device, const struct ev_list *have,
		     const struct profile *profile)
{
	struct ev_list spare = ev_list_copy(have), surplus = {}, missing = {};
	size_t first = 0;
	int err;

	for_each(ev, profile->evs.items, profile->evs.count) {
		size_t i = first;

		while (i < spare.count && !same_slot(&spare.items[i], ev))
			i++;
		if (i == spare.count) {
			ev_list_add(&missing, ev);
			continue;
		}
		spare.items[i].port = 0;
		first += i == first;
	}
	for_each(ev, spare.items, spare.count)
		if (ev->port)
			ev_list_add(&surplus, ev);
	for_each(ev, missing.items, missing.count)
		ev->status = ev_is_named(ev, &profile->denied) ? MRC_EV_STATUS_DENIED :
								 MRC_EV_STATUS_GOOD;

	err = replace_evs(device, profile, &surplus, &missing);
	ev_list_clear(&spare);
	ev_list_clear(&surplus);
	ev_list_clear(&missing);
	return err;
}

/*
 * Only the kernel knows which EVs it makes up. They change with the MAC address
 * or the fields, and a denial that outlives its EV is no reason to stop.
 */
static void warn_of_stale_denials(const struct profile *profile, const struct ev_list *evs)
{
	for_each(name, profile->denied.items, profile->denied.count)
		if (name->line && !ev_list_has(evs, name))
			fprintf(stderr, "mrcctl: warning: line %u: there is no EV %s to deny\n",
				name->line, ev_text(name).chars);
}

/*
 * Adds to @changes what gives the copies of slot @first as many denials as they
 * have in @want. The kernel cannot be told which copy to change, and no QP can
 * tell them apart. That takes at most one change for each copy.
 */
static void plan_denials(const struct ev_list *have, const struct ev_list *want, size_t first,
			 struct ev_list *changes)
{
	size_t copies = 0, denied = 0, wanted = 0;
	struct ev change = have->items[first];

	for (size_t i = 0; i < have->count; i++) {
		if (!same_slot(&have->items[i], &change))
			continue;
		if (i < first)
			return;
		copies++;
		denied += have->items[i].status == MRC_EV_STATUS_DENIED;
		wanted += want->items[i].status == MRC_EV_STATUS_DENIED;
	}
	if (denied == wanted)
		return;

	change.status = wanted == copies ? MRC_EV_STATUS_DENIED : MRC_EV_STATUS_GOOD;
	ev_list_add(changes, &change);
	change.status = MRC_EV_STATUS_DENIED;
	change.copies = 1;
	for (size_t i = 0; wanted < copies && i < wanted; i++)
		ev_list_add(changes, &change);
}

static int apply_denials(const struct device *device, const struct profile *profile)
{
	struct ev_list have, want, changes = {};
	int err;

	if (load_evs(device, profile, &have))
		return -1;
	warn_of_stale_denials(profile, &have);
	want = ev_list_copy(&have);
	ev_list_deny(&want, &profile->denied);
	for (size_t i = 0; i < have.count; i++)
		if (have.items[i].port)
			plan_denials(&have, &want, i, &changes);
	err = set_statuses(device, profile, &changes);
	ev_list_clear(&changes);
	ev_list_clear(&want);
	ev_list_clear(&have);
	return err;
}

static int bring_up(const struct device *device, const struct profile *profile)
{
	if (set_up_profile(device, profile) || apply_evs(device, &(struct ev_list){}, profile))
		return -1;
	if (is_online(profile) &&
	    set_state(device, profile, MRC_PROFILE_STATE_OFFLINE, MRC_PROFILE_STATE_ONLINE))
		return -1;
	return profile->denied.count ? apply_denials(device, profile) : 0;
}

static int update(const struct device *device, const struct profile *old, const struct profile *new)
{
	bool fields = !same_fields(old, new);
	bool tuning = old->events != new->events ||
		      memcmp(old->nscc.values, new->nscc.values, sizeof(new->nscc.values)) != 0;

	if ((fields || tuning) && tune_profile(device, new, fields))
		return -1;
	if (apply_evs(device, &old->evs, new))
		return -1;
	return old->denied.count || new->denied.count ? apply_denials(device, new) : 0;
}

static int apply_profiles(const struct device *have, const struct device *want)
{
	/* Backwards, so that EV profiles let go of their formats first. */
	for (size_t i = have->profile_count; i--;) {
		const struct profile *old = &have->profiles[i];

		if (old->state == MRC_PROFILE_STATE_INIT ? !find_profile(want, old->kind, old->id) :
							   stays(have, want, old->kind, old->id))
			continue;
		if (take_down(have, old))
			return prefix_profile(old), blame_line(want->line);
	}
	for_each_profile(new, want) {
		if (new->state == MRC_PROFILE_STATE_INIT)
			continue;
		if (stays(have, want, new->kind, new->id) ?
			    update(want, find_profile(have, new->kind, new->id), new) :
			    bring_up(want, new))
			return blame_profile(new);
	}
	return 0;
}

static int switch_ports(const struct device *have, const struct device *want, bool enabled)
{
	for (size_t i = 0; i < want->port_count; i++)
		if (want->ports[i].enabled == enabled && have->ports[i].enabled != enabled &&
		    set_port(want, i + 1, enabled))
			return blame_line(want->line);
	return 0;
}

/* A change takes several requests. From the first on, the program runs to its end. */
static void block_interruptions(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM };
	sigset_t signals;

	sigemptyset(&signals);
	for_each(number, numbers, ARRAY_SIZE(numbers))
		sigaddset(&signals, *number);
	sigprocmask(SIG_BLOCK, &signals, NULL);
}

int apply_change(const struct device *have, const struct device *want)
{
	struct device differences = *want;

	block_interruptions();
	for (unsigned int slot = 0; slot < SETTING_SLOTS; slot++)
		if (!setting_changes(have, want, slot))
			differences.settings.given &= ~BIT(slot);
	if (differences.settings.given && set_device(&differences))
		return blame_line(want->line);
	/* Ports come up first and go down last, so that traffic always has a way. */
	return switch_ports(have, want, true)	  ?:
		       apply_profiles(have, want) ?:
						    switch_ports(have, want, false);
}

static int load_one(const char *name, struct config *config)
{
	return load_devices(name, config) ?: load_configuration(config->devices);
}

static int revert(const struct device *old)
{
	struct config now;
	int err = load_one(old->name, &now) ?: apply_change(now.devices, old);

	free_config(&now);
	return err;
}

static void undo(int (*action)(const struct device *), const struct device *device)
{
	char *reason = must(strdup(failure()));

	if (action(device))
		fprintf(stderr, "mrcctl: cannot undo the changes to %s: %s\n",
			quoted(device->name).chars, failure());
	set_failure("%s", reason);
	free(reason);
}

void undo_change(const struct device *old)
{
	undo(revert, old);
}

void undo_add(const struct device *device)
{
	undo(delete_device, device);
}

int check_new_device(struct device *want, const struct config *present)
{
	if (rdma_device_exists(want->name))
		return fail("an RDMA device named %s exists already", quoted(want->name).chars);
	for_each_port(port, want) {
		struct text name = quoted(port->netdev);

		port->ifindex = if_nametoindex(port->netdev);
		if (!port->ifindex)
			return fail("there is no netdev %s", name.chars);
		for_each_device(other, present)
			if (has_netdev(other, port->netdev) && is_local(other))
				return fail("netdev %s belongs to %s already", name.chars,
					    quoted(other->name).chars);
	}
	return check_device(want);
}

void inherit_device(struct device *want, const struct device *have)
{
	want->index = have->index;
	inherit_settings(&want->settings, &have->settings);
	for (size_t i = 0; i < want->port_count; i++)
		if (!want->ports[i].given)
			want->ports[i].enabled = have->ports[i].enabled;
	for_each_profile(profile, have)
		if (is_default(profile) && !find_entry(want, profile->kind, profile->id))
			put_profile(want, profile);
}

int add_device(struct device *want)
{
	struct config fresh;
	int err;

	block_interruptions();
	if (create_device(want))
		return blame_line(want->line);
	err = load_one(want->name, &fresh);
	if (!err) {
		inherit_device(want, fresh.devices);
		err = check_change(fresh.devices, want) ?: apply_change(fresh.devices, want);
	}
	if (err)
		undo_add(want);
	free_config(&fresh);
	return err;
}
