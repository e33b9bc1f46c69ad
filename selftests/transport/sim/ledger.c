// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ledger.h"
#include "memory.h"

/* Small sizes and those around a packet's edge are where the mistakes are. */
static u32 draw_size(struct sim *sim, u32 most, u32 mtu)
{
	u32 size = sim_between(sim, 0, most);

	if (sim_chance(sim, 0.2))
		return size % 6;
	if (size >= mtu && sim_chance(sim, 0.2))
		return size - size % mtu - 1 + sim_between(sim, 0, 2);
	return size;
}

static bool takes_receive(const struct mrc_message *message)
{
	return message->kind == MRC_SEND || message->has_immediate;
}

static struct mrc_message draw_message(const struct ledger *ledger, const struct workload *workload)
{
	struct sim *sim = ledger->sim;
	struct mrc_message message = { .length = workload->size };

	if (workload->vary_size)
		message.length = draw_size(sim, workload->size, ledger->mtu);
	message.fence = sim_chance(sim, workload->fences);
	if (!sim_chance(sim, workload->rd_atomics)) {
		message.has_immediate = sim_chance(sim, workload->immediates);
		message.kind = ledger->rc && sim_chance(sim, workload->sends) ? MRC_SEND :
										MRC_WRITE;
	} else if (sim_chance(sim, 0.5)) {
		message.kind = MRC_READ;
	} else {
		message.kind = sim_between(sim, MRC_COMPARE_SWAP, MRC_FETCH_ADD);
		message.length = MRC_ATOMIC_SIZE;
	}
	return message;
}

void ledger_init(struct ledger *ledger, struct sim *sim, const struct workload *workload, u32 mtu,
		 bool in_order, bool rc)
{
	u32 count = workload->messages, packets = 0;
	bool has_rd_atomics = workload->rd_atomics > 0;
	u64 bytes = has_rd_atomics ? MEMORY_ATOMIC_WORDS * MRC_ATOMIC_SIZE : 0;

	*ledger = (struct ledger){
		.sim = sim,
		.count = count,
		.mtu = mtu,
		.in_order = in_order,
		.rc = rc,
	};
	ledger->entries = sim_alloc(sim, count * sizeof(*ledger->entries), NULL);
	for (u32 i = 0; i < count; i++) {
		struct ledger_entry *entry = &ledger->entries[i];

		entry->message = draw_message(ledger, workload);
		entry->message.remote_address = LEDGER_TARGET_ADDRESS + bytes;
		entry->message.rkey = sim_hash(i);
		entry->message.immediate = i;
		entry->message.solicited = i % 3 == 0;
		entry->message.signaled = i + 1 == count || (i + 1) % workload->signal_every == 0;
		entry->start = bytes;
		entry->first_packet = packets;
		entry->packets_left = (mrc_message_payload(&entry->message) + mtu - 1) / mtu ?: 1;
		bytes += entry->message.length;
		packets += entry->packets_left;
	}

	ledger->placed = sim_alloc(sim, packets, NULL);
	if (!sim->real_bytes)
		return;
	ledger->source = sim_alloc(sim, bytes + sizeof(u64), NULL);
	ledger->target = sim_alloc(sim, bytes, NULL);
	for (u64 i = 0; i < bytes; i += sizeof(u64))
		put_unaligned_be64(sim_random(sim), ledger->source + i);
	if (has_rd_atomics)
		memory_init(ledger, bytes);
}

void ledger_claim(struct ledger *ledger)
{
	if (ledger->claimed)
		sim_violate(ledger->sim, "message %u claimed a second receive", ledger->whole);
	ledger->claimed = true;
}

void ledger_place(struct ledger *ledger, const struct packet *packet)
{
	struct ledger_entry *entry = &ledger->entries[packet->message];
	u32 index = entry->first_packet + packet->offset / ledger->mtu;
	const struct mrc_write *write = &packet->header.write;
	u32 length = packet->header.payload_length;
	bool is_send = entry->message.kind == MRC_SEND;
	bool needs_receive = is_send || (ledger->rc && mrc_op_has_immediate(packet->header.opcode));

	if (mrc_op_is_send(packet->header.opcode) != is_send ||
	    mrc_op_is_rd_atomic(packet->header.opcode) != entry->executed ||
	    write->address != (is_send ? 0 : entry->message.remote_address) + packet->offset ||
	    write->rkey != (is_send ? 0 : entry->message.rkey) || packet->offset % ledger->mtu ||
	    packet->offset >= max(entry->message.length, 1U) ||
	    length != min(mrc_message_payload(&entry->message) - packet->offset, ledger->mtu)) {
		sim_violate(ledger->sim, "message %u was misplaced at offset %u", packet->message,
			    packet->offset);
		return;
	}
	if (ledger->placed[index] || (ledger->in_order && index != ledger->placed_packets)) {
		sim_violate(ledger->sim, "packet %u was placed twice or out of order", index);
		return;
	}
	if (ledger->claimed != needs_receive) {
		sim_violate(ledger->sim, "packet %u was placed %s a receive", index,
			    needs_receive ? "without" : "with");
		return;
	}

	if (ledger->target)
		memcpy(ledger_target(ledger, entry->message.remote_address + packet->offset),
		       packet_payload(packet), length);
	ledger->placed[index] = true;
	ledger->placed_packets++;
	ledger->placed_bytes += length;
	entry->packets_left--;
	while (ledger->whole < ledger->count && !ledger->entries[ledger->whole].packets_left)
		ledger->whole++;
}

void ledger_deliver(struct ledger *ledger, const struct mrc_delivery *delivery)
{
	const struct mrc_message *message;
	u32 due = ledger->delivered;

	while (due < ledger->whole && !takes_receive(&ledger->entries[due].message))
		due++;
	if (due >= ledger->whole) {
		sim_violate(ledger->sim, "a delivery came twice or before the data of message %u",
			    due);
		return;
	}

	message = &ledger->entries[due].message;
	if (delivery->is_send != (message->kind == MRC_SEND) ||
	    delivery->has_immediate != message->has_immediate ||
	    (message->has_immediate && delivery->immediate != message->immediate) ||
	    delivery->solicited != message->solicited ||
	    delivery->message_length != message->length || ledger->claimed != ledger->rc)
		sim_violate(ledger->sim, "message %u was delivered wrongly", due);
	ledger->delivered = due + 1;
	ledger->claimed = false;
}

void ledger_complete_next(struct ledger *ledger)
{
	u32 number = ledger->completed++;
	const struct ledger_entry *entry = &ledger->entries[number];

	if (number >= ledger->whole ||
	    (takes_receive(&entry->message) && number >= ledger->delivered))
		sim_violate(ledger->sim, "message %u completed before it had arrived", number);
	else if (ledger->target &&
		 memcmp(ledger->target + entry->start, ledger->source + entry->start,
			mrc_message_payload(&entry->message)) != 0)
		sim_violate(ledger->sim, "message %u arrived with wrong bytes", number);
	else if (ledger->completed == ledger->count && ledger->claimed)
		sim_violate(ledger->sim, "a receive was claimed for no message");
	else if (ledger->model)
		memory_complete(ledger, number);
}
