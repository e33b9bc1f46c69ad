// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Moves packets through links and switches. */
#include "fabric.h"

#define TRIMMED_SIZE 64

static void offer(struct sim *sim, struct link *link, struct packet *packet);
static void start_sending(struct sim *sim, struct link *link);

static size_t packet_room(const struct sim *sim)
{
	return sizeof(struct packet) + (sim->real_bytes ? FRAME_MAX : 0);
}

struct packet *packet_new(struct sim *sim)
{
	struct packet *packet = sim->spare_packets;

	if (!packet)
		return sim_alloc(sim, packet_room(sim), NULL);
	sim->spare_packets = packet->next;
	return memset(packet, 0, sizeof(*packet));
}

void packet_free(struct sim *sim, struct packet *packet)
{
	packet->next = sim->spare_packets;
	sim->spare_packets = packet;
}

const u8 *packet_payload(const struct packet *packet)
{
	return packet->frame + packet->frame_size - MRC_ICRC_SIZE - mrc_wire_pad(&packet->header) -
	       packet->header.payload_length;
}

static bool is_host(const struct node *node)
{
	return !node->down_count;
}

static struct link *route(const struct node *node, const struct packet *packet)
{
	unsigned int below = packet->destination - node->first_host;
	u64 key = (u64)packet->source << 48 | (u64)packet->destination << 32 | packet->entropy;

	if (below < node->down_count * node->hosts_per_down)
		return node->down[below / node->hosts_per_down];
	return node->up[sim_hash(key ^ node->salt) % node->up_count];
}

bool fabric_path_crosses(const struct sim *sim, const struct packet *packet,
			 const struct link *link)
{
	const struct link *hop = fabric_host_link(sim, packet->source);

	while (hop != link && !is_host(hop->to))
		hop = route(hop->to, packet);
	return hop == link;
}

static void arrive(struct sim *sim, void *subject)
{
	struct packet *packet = subject;
	struct node *node = packet->next_node;

	if (node && !is_host(node))
		offer(sim, route(node, packet), packet);
	else if (node && sim->cpu)
		offer(sim, sim->cpu, packet);
	else
		packet->deliver(sim, packet);
}

static void propagate(struct sim *sim, const struct link *link, struct packet *packet)
{
	u64 jitter = link->config.jitter ? sim_between(sim, 0, link->config.jitter) : 0;

	if (sim_chance(sim, link->config.corruption)) {
		packet->corrupt = true;
		if (sim->real_bytes)
			packet->frame[sim_between(sim, 0, packet->frame_size - 1)] ^=
				sim_between(sim, 1, U8_MAX);
	}
	packet->next_node = link->to;
	sim_schedule(sim, sim->now + link->config.delay + jitter, arrive, packet);
}

static void finish_sending(struct sim *sim, void *subject)
{
	struct link *link = subject;
	struct packet *packet = link->sending;

	if (link->failed || sim_chance(sim, link->config.loss)) {
		packet_free(sim, packet);
	} else {
		if (sim_chance(sim, link->config.duplication))
			propagate(sim, link, memcpy(packet_new(sim), packet, packet_room(sim)));
		propagate(sim, link, packet);
	}

	link->sending = NULL;
	if (link->urgent.first || link->ordinary.first)
		start_sending(sim, link);
	else if (link->on_idle)
		link->on_idle(sim, link->idle_subject);
}

static bool should_mark(struct sim *sim, const struct link *link)
{
	const struct link_config *config = &link->config;

	return config->ecn_max && link->ordinary.bytes > config->ecn_min &&
	       link->ordinary.bytes >= sim_between(sim, config->ecn_min, config->ecn_max);
}

static void start_sending(struct sim *sim, struct link *link)
{
	struct queue *queue = link->urgent.first ? &link->urgent : &link->ordinary;
	const struct link_config *config = &link->config;
	struct packet *packet = queue->first;
	u64 time = config->packet_cost;

	queue->first = packet->next;
	queue->bytes -= packet->size;
	if (queue == &link->ordinary && mrc_op_is_data(packet->header.opcode))
		packet->marked |= should_mark(sim, link);

	if (config->rate)
		time += (SECOND * 8 * packet->size + config->rate / 2) / config->rate;
	if (config->stall && sim->now >= link->next_stall) {
		time += sim_between(sim, 0, config->stall);
		link->next_stall = sim->now + time + sim_between(sim, 0, 2 * config->stall_gap);
	}
	link->sending = packet;
	sim_schedule(sim, sim->now + time, finish_sending, link);
}

static bool has_room(const struct link *link, const struct queue *queue,
		     const struct packet *packet)
{
	return !link->config.queue_limit || queue->bytes + packet->size <= link->config.queue_limit;
}

static struct queue *queue_for(struct link *link, struct packet *packet)
{
	if (!link->config.trims)
		return &link->ordinary;
	if (packet->trim_reason || mrc_op_is_reply(packet->header.opcode))
		return &link->urgent;
	if (has_room(link, &link->ordinary, packet) || !mrc_op_is_data(packet->header.opcode))
		return &link->ordinary;

	packet->trim_reason = is_host(link->to) ? MRC_NACK_TRIMMED_LAST_HOP : MRC_NACK_TRIMMED;
	packet->size = TRIMMED_SIZE;
	return &link->urgent;
}

static void offer(struct sim *sim, struct link *link, struct packet *packet)
{
	struct queue *queue = queue_for(link, packet);

	if (!has_room(link, queue, packet) ||
	    (link->config.mtu && packet->size > link->config.mtu)) {
		packet_free(sim, packet);
		return;
	}

	packet->next = NULL;
	*(queue->first ? &queue->last->next : &queue->first) = packet;
	queue->last = packet;
	queue->bytes += packet->size;
	if (!link->sending)
		start_sending(sim, link);
}

void fabric_send(struct sim *sim, struct packet *packet)
{
	offer(sim, fabric_host_link(sim, packet->source), packet);
}
