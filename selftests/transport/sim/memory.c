// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "memory.h"

/* What a message leaves in the target's memory. */
struct effect {
	const u8 *bytes;
	u64 offset;
	u32 length;
};

static u64 offset_of(const struct ledger_entry *entry)
{
	return entry->message.remote_address - LEDGER_TARGET_ADDRESS;
}

static struct effect effect_of(const struct ledger *ledger, const struct ledger_entry *entry)
{
	return (struct effect){
		.bytes = mrc_message_is_rd_atomic(&entry->message) ? (const u8 *)&entry->after :
								     ledger->source + entry->start,
		.offset = offset_of(entry),
		.length = entry->message.kind == MRC_READ ? 0 : entry->message.length,
	};
}

/* Half of the compares succeed. */
static void plan_atomic(struct sim *sim, struct ledger_entry *entry, u64 *words)
{
	u64 index = sim_between(sim, 0, MEMORY_ATOMIC_WORDS - 1);
	bool matches = sim_chance(sim, 0.5);

	entry->message.remote_address = LEDGER_TARGET_ADDRESS + index * MRC_ATOMIC_SIZE;
	entry->before = words[index];
	entry->swap_add = sim_random(sim);
	if (entry->message.kind == MRC_FETCH_ADD) {
		entry->after = entry->before + entry->swap_add;
	} else {
		entry->compare = matches ? entry->before : ~entry->before;
		entry->after = matches ? entry->swap_add : entry->before;
	}
	words[index] = entry->after;
}

/* It reads the atomics' words, or around where its neighbours write. */
static void plan_read(struct sim *sim, struct ledger_entry *entry, u64 size)
{
	u64 length = entry->message.length;
	u64 offset = sim_between(sim, entry->start - min(entry->start, 2 * length),
				 entry->start + 2 * length);

	if (sim_chance(sim, 0.3))
		offset %= MRC_ATOMIC_SIZE;
	entry->message.remote_address = LEDGER_TARGET_ADDRESS + min(offset, size - length);
}

void memory_init(struct ledger *ledger, u64 size)
{
	struct sim *sim = ledger->sim;
	u64 words[MEMORY_ATOMIC_WORDS];

	/* Every Write then changes every byte that it touches. */
	for (u64 i = 0; i < size; i++)
		ledger->target[i] = ~ledger->source[i];
	ledger->model = memcpy(sim_alloc(sim, size, NULL), ledger->target, size);
	ledger->results = sim_alloc(sim, size, NULL);

	memcpy(words, ledger->model, sizeof(words));
	for (u32 i = 0; i < ledger->count; i++) {
		struct ledger_entry *entry = &ledger->entries[i];

		if (entry->message.kind == MRC_READ)
			plan_read(sim, entry, size);
		else if (mrc_message_is_rd_atomic(&entry->message))
			plan_atomic(sim, entry, words);
	}
}

u64 memory_execute(struct ledger *ledger, const struct mrc_packet *request)
{
	struct ledger_entry *entry = &ledger->entries[min(ledger->whole, ledger->count - 1)];
	u8 *word = ledger_target(ledger, request->write.address);
	u64 found, stored;

	if (request->write.msn != (u16)(ledger->whole + 1) || entry->executed) {
		sim_violate(ledger->sim, "a request was executed twice or out of order, before %u",
			    ledger->whole);
		return 0;
	}
	entry->executed = true;
	if (request->opcode == MRC_OP_READ)
		return 0;

	memcpy(&found, word, sizeof(found));
	if (request->opcode == MRC_OP_FETCH_ADD)
		stored = found + request->write.swap_add;
	else
		stored = found == request->write.compare ? request->write.swap_add : found;
	memcpy(word, &stored, sizeof(stored));
	return found;
}

void memory_store_response(struct ledger *ledger, u32 number, const struct packet *packet)
{
	const struct mrc_packet *header = &packet->header;
	struct ledger_entry *entry = &ledger->entries[number];
	bool is_atomic = header->opcode == MRC_OP_ATOMIC_RESPONSE;
	u32 length = is_atomic ? MRC_ATOMIC_SIZE : header->payload_length;

	if (!entry->executed || entry->answered ||
	    (is_atomic ? 0 : header->write.address) != entry->returned ||
	    length != min(entry->message.length - entry->returned, ledger->mtu)) {
		sim_violate(ledger->sim, "a response was misplaced in message %u", number);
		return;
	}
	memcpy(ledger->results + entry->start + entry->returned,
	       is_atomic ? (const u8 *)&header->write.address : packet_payload(packet), length);
	entry->returned += length;
	entry->answered = entry->returned == entry->message.length;
	ledger->answered += entry->answered;
	ledger->response_packets++;
}

/* RC lets a Read see what later messages do, up to the next one that has a fence. */
static bool may_see(const struct ledger *ledger, u32 read, u64 offset, u8 byte)
{
	for (u32 i = read + 1; i < ledger->count && !ledger->entries[i].message.fence; i++) {
		struct effect effect = effect_of(ledger, &ledger->entries[i]);

		if (offset - effect.offset < effect.length)
			if (effect.bytes[offset - effect.offset] == byte)
				return true;
	}
	return false;
}

static void check_read(struct ledger *ledger, u32 number)
{
	const struct ledger_entry *entry = &ledger->entries[number];
	const u8 *result = ledger->results + entry->start;

	for (u64 i = 0, offset = offset_of(entry); i < entry->message.length; i++, offset++) {
		if (result[i] == ledger->model[offset])
			continue;
		if (!may_see(ledger, number, offset, result[i])) {
			sim_violate(ledger->sim, "Read %u returned a byte that it could not see",
				    number);
			return;
		}
		ledger->later_bytes_read++;
	}
}

void memory_complete(struct ledger *ledger, u32 number)
{
	const struct ledger_entry *entry = &ledger->entries[number];
	struct effect effect = effect_of(ledger, entry);

	if (mrc_message_is_rd_atomic(&entry->message)) {
		if (!entry->answered)
			sim_violate(ledger->sim, "message %u completed unanswered", number);
		else if (entry->message.kind == MRC_READ)
			check_read(ledger, number);
		else if (memcmp(ledger->results + entry->start, &entry->before, MRC_ATOMIC_SIZE) !=
			 0)
			sim_violate(ledger->sim, "atomic %u found the wrong value", number);
	}
	memcpy(ledger->model + effect.offset, effect.bytes, effect.length);

	if (number + 1 == ledger->count &&
	    memcmp(ledger->model, ledger->target, entry->start + entry->message.length) != 0)
		sim_violate(ledger->sim, "the target's memory ended unlike the model");
}
