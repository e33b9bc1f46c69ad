// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

#include "commands.h"
#include "kernel/host.h"

/* A burst that queues on the way can hold. */
#define BATCH 512
#define FULL_SIZE_BATCH 32
#define PADDING_TRIALS 4
#define MAX_ROUNDS 1000
#define RATE_LIMIT_PAUSE_MS 50
#define RATE_LIMIT_PAUSES 100

struct tally {
	uint32_t sent, received, least_rtt;
	bool drops_full;
};

struct probe {
	uint64_t profile;
	struct in6_addr source, peer;
	uint32_t count, attempts, timeout, dscp;
	const struct device *device;
	struct ev_list evs;
	/* One for each EV, whose index is also the id of its requests. */
	struct tally *tallies;
	enum mrc_padding padding; /* of the probes that are being sent */
	bool takes_padding; /* the peer has answered a padded probe; MRC does not require that */
};

static int take_option(struct words *words, struct probe *probe)
{
	if (match(words, "profile"))
		return take_id(words, &probe->profile);
	if (match(words, "source"))
		return take_gid(words, &probe->source);
	if (match(words, "count"))
		return take_u32(words, 1, MAX_ROUNDS, &probe->count);
	if (match(words, "attempts"))
		return take_u32(words, 1, MAX_ROUNDS, &probe->attempts);
	if (match(words, "timeout"))
		return take_time(words, NS_PER_MS, &probe->timeout);
	if (match(words, "dscp"))
		return take_u32(words, 0, MAX_DSCP, &probe->dscp);
	return unexpected(words);
}

/* The one that routing would choose, or else one of this namespace, or else the first. */
static int choose_source(struct probe *probe)
{
	struct gid_table gids = load_gid_table(probe->device->name, probe->device->port_count);
	struct in6_addr routed = routed_source(&probe->peer);
	int best = 0;

	for_each(gid, gids.items, gids.count) {
		const struct in6_addr *address = &gid->address;
		int rank;

		if (IN6_IS_ADDR_V4MAPPED(address) != IN6_IS_ADDR_V4MAPPED(&probe->peer) ||
		    IN6_IS_ADDR_LINKLOCAL(address) != IN6_IS_ADDR_LINKLOCAL(&probe->peer))
			continue;
		rank = IN6_ARE_ADDR_EQUAL(address, &routed) ? 3 :
							      1 + netdev_has(gid->netdev, address);
		if (rank > best) {
			best = rank;
			probe->source = *address;
		}
	}
	free(gids.items);
	if (!best)
		return fail("%s has no address of the same kind as %s",
			    quoted(probe->device->name).chars, gid_text(&probe->peer).chars);
	return 0;
}

static int count_responses(const struct mrc_nl_attrs *attrs, void *data)
{
	struct mrc_nl_attrs response;
	struct probe *probe = data;

	mrc_nl_for_each(attr, attrs, MRC_A_ENDPOINT_RESPONSE) {
		struct tally *tally;
		uint32_t id, rtt;

		mrc_nl_parse_nest(attr, &response);
		id = mrc_nl_uint(&response, MRC_A_RESPONSE_ID);
		rtt = mrc_nl_uint(&response, MRC_A_RESPONSE_RTT);
		if (id >= probe->evs.count)
			return fail("the kernel answered a probe that was not sent");
		tally = &probe->tallies[id];
		probe->takes_padding |= probe->padding != MRC_PADDING_NONE;
		if (probe->padding == MRC_PADDING_FULL)
			tally->drops_full = false;
		else if (!probe->padding && (!tally->received++ || rtt < tally->least_rtt))
			tally->least_rtt = rtt;
	}
	return 0;
}

static int try_batch(struct probe *probe, const uint16_t *ids, size_t count)
{
	struct mrc_nl_request request;

	begin(&request, MRC_CMD_ENDPOINT_SEND, probe->device);
	mrc_nl_put_u32(&request, MRC_A_ENDPOINT_TYPE, MRC_ENDPOINT_TYPE_EV_PROBE);
	mrc_nl_put_u8(&request, MRC_A_ENDPOINT_DSCP, probe->dscp);
	mrc_nl_put_u32(&request, MRC_A_ENDPOINT_TIMEOUT, probe->timeout);
	mrc_nl_put_u32(&request, MRC_A_ENDPOINT_PADDING, probe->padding);
	for_each(id, ids, count) {
		size_t nest = mrc_nl_nest_begin(&request, MRC_A_ENDPOINT_REQUEST);
		const struct ev *ev = &probe->evs.items[*id];

		mrc_nl_put_u16(&request, MRC_A_REQUEST_ID, *id);
		mrc_nl_put(&request, MRC_A_REQUEST_SOURCE, &probe->source, sizeof(probe->source));
		mrc_nl_put(&request, MRC_A_REQUEST_DESTINATION, &probe->peer, sizeof(probe->peer));
		mrc_nl_put_u32(&request, MRC_A_REQUEST_FORMAT_MODE, ev->mode);
		mrc_nl_put(&request, MRC_A_REQUEST_WIRE_VALUE, ev->wire, sizeof(ev->wire));
		mrc_nl_put_u8(&request, MRC_A_REQUEST_PORT, ev->port);
		mrc_nl_nest_end(&request, nest);
	}
	return ask(&request, count_responses, probe);
}

static int send_batch(struct probe *probe, const uint16_t *ids, size_t count)
{
	int err, pauses = RATE_LIMIT_PAUSES;

	while ((err = try_batch(probe, ids, count)) == -EAGAIN && pauses--)
		poll(NULL, 0, RATE_LIMIT_PAUSE_MS);
	return err ? -1 : 0;
}

/* Once the count is done, only paths that have stayed silent are tried. */
static bool is_due(const struct probe *probe, const struct tally *tally, uint32_t round)
{
	if (probe->padding == MRC_PADDING_FULL)
		return tally->drops_full;
	if (probe->padding == MRC_PADDING_LEAST)
		return tally->received && !probe->takes_padding;
	return round < probe->count || !tally->received;
}

static int send_round(struct probe *probe, uint32_t round)
{
	uint16_t ids[BATCH];
	size_t count = 0;

	for (size_t i = 0; i < probe->evs.count; i++) {
		if (is_due(probe, &probe->tallies[i], round)) {
			probe->tallies[i].sent += !probe->padding;
			ids[count++] = i;
		}
		if (count == (probe->padding == MRC_PADDING_FULL ? FULL_SIZE_BATCH : BATCH) ||
		    (count && i + 1 == probe->evs.count)) {
			if (send_batch(probe, ids, count))
				return -1;
			count = 0;
		}
	}
	return 0;
}

static const char *result_of(const struct tally *tally)
{
	if (!tally->received)
		return "dead";
	return tally->drops_full ? "MTU-too-small" : "alive";
}

static int report(const struct probe *probe)
{
	json_object *result = new_record(probe->device), *paths;
	size_t alive = 0, small = 0;
	int status = 0;

	for_each(tally, probe->tallies, probe->evs.count) {
		alive += !!tally->received;
		small += tally->drops_full;
	}
	put_number(result, "profile", probe->profile);
	put_text(result, "source", gid_text(&probe->source).chars);
	put_text(result, "peer", gid_text(&probe->peer).chars);
	put_number(result, "alive", alive);
	put_number(result, "dead", probe->evs.count - alive);
	if (probe->takes_padding)
		put_number(result, "mtu_too_small", small);
	paths = put_array(result, "paths");

	for (size_t i = 0; i < probe->evs.count; i++) {
		const struct tally *tally = &probe->tallies[i];
		json_object *path = new_object();

		put_ev(path, &probe->evs.items[i]);
		put_text(path, "result", result_of(tally));
		put_number(path, "sent", tally->sent);
		put_number(path, "received", tally->received);
		put_rtt(path, tally->least_rtt);
		push(paths, path);
		if ((!tally->received || tally->drops_full) &&
		    probe->evs.items[i].status != MRC_EV_STATUS_DENIED)
			status = STATUS_FINDING;
	}
	print_result(result, LAYOUT_RECORDS);
	/* The first line has scrolled away by now. */
	if (status && small && !output_options.json)
		printf("%zu of %zu paths drop full-size packets: a link's MTU is too small\n",
		       small, probe->evs.count);
	if (alive && !probe->takes_padding && !output_options.json)
		printf("the MTU was not tested: the peer ignores padded probes\n");
	if (status && alive < probe->evs.count && !output_options.json)
		printf("%zu of %zu paths are dead\n", probe->evs.count - alive, probe->evs.count);
	return status;
}

static int send_padded(struct probe *probe, enum mrc_padding padding, uint32_t rounds)
{
	int err = 0;

	probe->padding = padding;
	for (uint32_t round = 0; !err && round < rounds; round++)
		err = send_round(probe, round);
	return err;
}

static int test_mtu(struct probe *probe)
{
	if (send_padded(probe, MRC_PADDING_LEAST, MIN(probe->attempts, PADDING_TRIALS)))
		return -1;
	for_each(tally, probe->tallies, probe->evs.count)
		tally->drops_full = tally->received && probe->takes_padding;
	return send_padded(probe, MRC_PADDING_FULL, probe->attempts);
}

static int run(struct probe *probe)
{
	int err = 0;

	probe->tallies = must(calloc(probe->evs.count + 1, sizeof(*probe->tallies)));
	for (uint32_t round = 0; !err && round < MAX(probe->count, probe->attempts); round++)
		err = send_round(probe, round);
	err = err ?: test_mtu(probe) ?: report(probe);
	free(probe->tallies);
	ev_list_clear(&probe->evs);
	return err;
}

int probe(struct call *call)
{
	struct probe probe = {
		.count = 3,
		.attempts = 16,
		.timeout = 250 * NS_PER_MS,
		.dscp = UINT32_MAX,
	};
	const struct profile *profile;
	char name[DEVICE_NAME_SIZE];

	if (take_device_name(&call->words, name) || take_gid(&call->words, &probe.peer))
		return STATUS_USAGE;
	while (more(&call->words))
		if (take_option(&call->words, &probe))
			return STATUS_USAGE;

	profile = load_ev_profile(call, name, probe.profile);
	if (!profile)
		return -1;
	if (!is_online(profile))
		return fail("ev-profile %" PRIu64 " is not online", probe.profile);
	probe.device = call->config.devices;
	if (probe.dscp > MAX_DSCP)
		probe.dscp = probe.device->settings.values[MRC_A_DEV_DSCP_CONTROL];
	if (IN6_IS_ADDR_UNSPECIFIED(&probe.source) && choose_source(&probe))
		return -1;
	return load_evs(probe.device, profile, &probe.evs) ?: run(&probe);
}
