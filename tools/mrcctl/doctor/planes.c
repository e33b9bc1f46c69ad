// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A QP has one source address. It can use a plane only if that address works there. */
#include <stdlib.h>
#include <string.h>

#include "doctor.h"
#include "kernel/host.h"
#include "kernel/routes.h"

#define RP_FILTER_STRICT 1

static bool is_candidate(const struct gid_entry *gid)
{
	return !IN6_IS_ADDR_LINKLOCAL(&gid->address) && netdev_has(gid->netdev, &gid->address);
}

static const struct gid_entry *find_on_port(const struct gid_table *gids, unsigned int port,
					    const struct in6_addr *address)
{
	for_each(gid, gids->items, gids->count)
		if (gid->port == port && is_candidate(gid) &&
		    (!address || IN6_ARE_ADDR_EQUAL(&gid->address, address)))
			return gid;
	return NULL;
}

/* The address that the most ports have, or NULL if there is none. */
static const struct gid_entry *most_shared(const struct device *device,
					   const struct gid_table *gids)
{
	const struct gid_entry *best = NULL;
	size_t most = 0;

	for_each(gid, gids->items, gids->count) {
		size_t ports = 0;

		for (unsigned int port = 1; is_candidate(gid) && port <= device->port_count; port++)
			ports += !!find_on_port(gids, port, &gid->address);
		if (ports > most) {
			most = ports;
			best = gid;
		}
	}
	return best;
}

static long rp_filter_of(const char *netdev)
{
	char text[16];

	if (!read_first_line(text, sizeof(text), "/proc/sys/net/ipv4/conf/%s/rp_filter", netdev))
		return 0;
	return strtol(text, NULL, 10);
}

static bool report_missing_address(const struct check *check, const struct port *port,
				   const struct gid_table *gids, const struct gid_entry *shared)
{
	unsigned int number = port_number(check->device, port);
	const struct gid_entry *own = find_on_port(gids, number, NULL);
	struct text address = gid_text(&shared->address);

	if (own)
		note(check, RESULT_WARNING,
		     "plane %u is unusable: it has %s but not %s, and a QP has one address on all planes",
		     number, gid_text(&own->address).chars, address.chars);
	else
		note(check, RESULT_WARNING,
		     "plane %u may be unusable: it lacks %s, and a QP has one address on all planes",
		     number, address.chars);
	return advise(check, "ip address add %s dev %s, and have that plane route the address here",
		      address.chars, quoted(own ? own->netdev : port->netdev).chars);
}

static bool check_plane(const struct check *check, const struct port *port,
			const struct gid_table *gids, const struct gid_entry *shared)
{
	unsigned int number = port_number(check->device, port);
	const struct gid_entry *gid = find_on_port(gids, number, &shared->address);
	bool ipv4 = IN6_IS_ADDR_V4MAPPED(&shared->address);
	struct text netdev;

	if (!gid)
		return report_missing_address(check, port, gids, shared);
	/* The address is on a VRF or a bridge over several ports, so its routes prove nothing. */
	for_each(other, gids->items, gids->count)
		if (other->port != number && !strcmp(other->netdev, gid->netdev))
			return true;

	netdev = quoted(gid->netdev);
	if (lacks_routes(gid->netdev, ipv4 ? AF_INET : AF_INET6)) {
		note(check, RESULT_WARNING, "plane %u is unusable: no %s route leaves by %s",
		     number, ipv4 ? "IPv4" : "IPv6", netdev.chars);
		return advise(check, "ip route add PEERS via GATEWAY dev %s metric %u",
			      netdev.chars, number);
	}
	if (ipv4 && MAX(rp_filter_of("all"), rp_filter_of(gid->netdev)) == RP_FILTER_STRICT) {
		note(check, RESULT_WARNING,
		     "plane %u may be unusable: strict rp_filter on %s drops packets from peers whose best route is by another plane",
		     number, netdev.chars);
		return advise(check, "sysctl net/ipv4/conf/%s/rp_filter=2", netdev.chars);
	}
	return true;
}

/* Other checks report a port that is down, and a device with no address. */
void check_planes(json_object *findings, const struct device *device)
{
	const struct check *check = &(struct check){ findings, "plane", device };
	struct gid_table gids = load_gid_table(device->name, device->port_count);
	const struct gid_entry *shared = most_shared(device, &gids);
	bool fine = shared;

	for_each_port(port, device)
		if (shared && port->active)
			fine &= check_plane(check, port, &gids, shared);
	if (fine)
		note(check, RESULT_OK, "%s can use every plane that is up",
		     gid_text(&shared->address).chars);
	free(gids.items);
}
