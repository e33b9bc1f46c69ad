// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>
#include <string.h>

#include "doctor.h"
#include "kernel/host.h"
#include "kernel/load.h"

#define DEFAULT_UDP_PORT 4971
#define ROCE_UDP_PORT 4791
#define LEAST_PATH_MTU 256
#define BEST_PATH_MTU 4096
/* IPv6, UDP, the largest MRC headers and the iCRC. */
#define PACKET_OVERHEAD (40 + 8 + 40 + 4)
/* An outer IPv6 header and an SRH. */
#define SRV6_OVERHEAD (40 + 24)
#define AMPLE_MTU (BEST_PATH_MTU + PACKET_OVERHEAD + SRV6_OVERHEAD)

static void check_ports(json_object *findings, const struct device *device)
{
	const struct check *check = &(struct check){ findings, "port", device };
	enum result result = RESULT_FAULT;
	bool all_active = true;

	for_each_port(port, device)
		if (port->active)
			result = RESULT_WARNING;
	for_each_port(port, device) {
		unsigned int number = port_number(device, port);

		all_active &= port->active;
		if (!port->enabled) {
			note(check, result, "port %u is disabled", number);
			advise(check, "mrcctl port set %s/%u up", quoted(device->name).chars,
			       number);
		} else if (!port->active) {
			note(check, result, "port %u has no carrier", number);
			advise(check, "ip link set %s up, and check its cable and switch",
			       quoted(port->netdev).chars);
		}
	}
	if (all_active)
		note(check, RESULT_OK, "every port is active");
}

static void check_gids(json_object *findings, const struct device *device)
{
	const struct check *check = &(struct check){ findings, "gid", device };
	struct gid_table gids = load_gid_table(device->name, device->port_count);
	const struct in6_addr *routable = NULL;

	for_each(gid, gids.items, gids.count)
		if (!routable && !IN6_IS_ADDR_LINKLOCAL(&gid->address))
			routable = &gid->address;
	if (routable) {
		note(check, RESULT_OK, "%s is among its GIDs", gid_text(routable).chars);
	} else {
		note(check, RESULT_FAULT, "it has no GID that can be routed");
		advise(check, "ip address add ADDRESS dev %s", quoted(device->ports->netdev).chars);
	}
	free(gids.items);
}

static void check_mtu(json_object *findings, const struct device *device)
{
	const struct check *check = &(struct check){ findings, "mtu", device };
	bool fine = true;

	for_each_port(port, device) {
		int mtu = netdev_mtu(port->netdev), path_mtu = BEST_PATH_MTU;
		struct text name = quoted(port->netdev);

		while (path_mtu >= LEAST_PATH_MTU && path_mtu + PACKET_OVERHEAD > mtu)
			path_mtu /= 2;
		if (path_mtu == BEST_PATH_MTU)
			continue;
		if (path_mtu < LEAST_PATH_MTU)
			note(check, RESULT_FAULT, "the MTU of %s, %d, is too small for any packet",
			     name.chars, mtu);
		else
			note(check, RESULT_WARNING,
			     "the MTU of %s, %d, holds packets of only %d bytes, which is slower",
			     name.chars, mtu, path_mtu);
		fine = advise(check, "ip link set %s mtu %d, if the whole path allows it",
			      name.chars, AMPLE_MTU);
	}
	if (fine)
		note(check, RESULT_OK, "every port holds packets of %d bytes", BEST_PATH_MTU);
}

static bool check_default(const struct check *check, enum profile_kind kind)
{
	const struct profile *profile = find_profile(check->device, kind, 0);
	const char *object = name_of(&profile_kinds, kind);

	if (is_online(profile))
		return true;
	note(check, RESULT_FAULT, "%s 0 is not online, so QPs that name no other cannot connect",
	     object);
	return advise(check, "mrcctl %s %s %s 0 state online", object, profile ? "set" : "add",
		      quoted(check->device->name).chars);
}

static bool check_usable_evs(const struct check *check)
{
	struct ev_list evs;
	size_t usable = 0;

	if (load_evs(check->device, find_profile(check->device, EV_PROFILE, 0), &evs))
		return note(check, RESULT_FAULT, "cannot read the EVs: %s", failure());
	for_each(ev, evs.items, evs.count)
		usable += ev->status != MRC_EV_STATUS_DENIED;
	ev_list_clear(&evs);
	if (usable)
		return true;
	note(check, RESULT_FAULT, "every EV of ev-profile 0 is denied");
	return advise(check, "mrcctl ev allow %s EV", quoted(check->device->name).chars);
}

static void check_profiles(json_object *findings, struct device *device)
{
	const struct check *check = &(struct check){ findings, "profile", device };
	bool fine;

	if (load_profiles(device)) {
		note(check, RESULT_FAULT, "cannot read the profiles: %s", failure());
		return;
	}
	fine = check_default(check, EV_PROFILE) && check_usable_evs(check);
	if (check_default(check, CC_PROFILE) && fine)
		note(check, RESULT_OK, "the default profiles are usable");
}

static void check_udp_port(json_object *findings, const struct device *device)
{
	const struct check *check = &(struct check){ findings, "udp-port", device };
	uint32_t port = device->settings.values[MRC_A_DEV_UDP_PORT];

	if (port != ROCE_UDP_PORT) {
		note(check, RESULT_OK, "it listens on %u, as its peers must", port);
		return;
	}
	note(check, RESULT_WARNING, "%u is RoCE's: a RoCE NIC would take the packets", port);
	advise(check, "mrcctl dev set %s udp-port %u, on every host", quoted(device->name).chars,
	       DEFAULT_UDP_PORT);
}

void check_setup(json_object *findings, struct device *device)
{
	check_ports(findings, device);
	check_gids(findings, device);
	if (device->port_count > 1)
		check_planes(findings, device);
	if (is_local(device))
		check_mtu(findings, device);
	else
		note(&(struct check){ findings, "mtu", device }, RESULT_OK,
		     "not checked: its netdevs are in another network namespace");
	check_profiles(findings, device);
	check_udp_port(findings, device);
}

/* Binding the port to find out could make a device's creation fail. */
static bool lists_port(const char *table, unsigned long port)
{
	FILE *file = fopen(table, "re");
	char line[512], address[64];
	bool found = false;

	if (!file)
		return false;
	while (!found && fgets(line, sizeof(line), file))
		found = sscanf(line, "%*s %63s", address) == 1 && strchr(address, ':') &&
			strtoul(strchr(address, ':') + 1, NULL, 16) == port;
	fclose(file);
	return found;
}

void check_free_port(json_object *findings)
{
	const struct check *check = &(struct check){ findings, "udp-port", NULL };

	if (!lists_port("/proc/net/udp", DEFAULT_UDP_PORT) &&
	    !lists_port("/proc/net/udp6", DEFAULT_UDP_PORT)) {
		note(check, RESULT_OK, "%u is free for a new device", DEFAULT_UDP_PORT);
		return;
	}
	note(check, RESULT_FAULT, "something else has UDP port %u", DEFAULT_UDP_PORT);
	advise(check,
	       "stop what \"ss -uanp sport = :%u\" shows, or give every host another udp-port",
	       DEFAULT_UDP_PORT);
}
