// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The codec against known answers, and against packets that are cut or malformed. */
#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>

#include "ktap.h"
#include "sim/frame.h"

#define VECTOR_ROWS 50

struct vector {
	char *fields;
	u8 bytes[FRAME_MAX];
	unsigned int size;
	struct mrc_envelope envelope;
	struct mrc_packet packet;
	u8 payload[FRAME_MAX];
	bool trimmed;
};

static struct vector vectors[VECTOR_ROWS];
static unsigned int rows;

static const char *field(const struct vector *vector, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = vector->fields; at; at = strchr(at, ' ')) {
		at += *at == ' ';
		if (!strncmp(at, name, length) && at[length] == '=')
			return at + length + 1;
	}
	return NULL;
}

static u64 number(const struct vector *vector, const char *name)
{
	const char *text = field(vector, name);

	return text ? strtoull(text, NULL, 0) : 0;
}

static unsigned int parse_hex(const char *text, u8 *bytes)
{
	size_t size = text ? strspn(text, "0123456789abcdef") / 2 : 0;

	for (size_t i = 0; i < size; i++)
		bytes[i] = strtoul((char[]){ text[2 * i], text[2 * i + 1], 0 }, NULL, 16);
	return size;
}

/* Returns whether the field holds an IPv6 address. */
static bool parse_address(const struct vector *vector, const char *name, struct mrc_address *to)
{
	const char *text = field(vector, name);
	char address[INET6_ADDRSTRLEN];
	int length;
	bool ipv6;

	if (!text)
		return false;
	length = strcspn(text, " ");
	ipv6 = memchr(text, ':', length);
	snprintf(address, sizeof(address), "%s%.*s", ipv6 ? "" : "::ffff:", length, text);
	return inet_pton(AF_INET6, address, to) == 1 && ipv6;
}

static void parse_envelope(struct vector *v)
{
	struct mrc_envelope *envelope = &v->envelope;

	envelope->ipv6 = parse_address(v, "src", &envelope->source);
	parse_address(v, "dst", &envelope->destination);
	if (parse_address(v, "outer_dst", &envelope->outer_destination))
		envelope->encapsulation = MRC_ENCAP_SRV6;
	if (parse_address(v, "segment", &envelope->segment))
		envelope->encapsulation = MRC_ENCAP_SRV6_SRH;
	envelope->segments_left = number(v, "segments_left");
	envelope->flow_label = number(v, "label");
	envelope->source_port = number(v, "sport");
	envelope->destination_port = MRC_DEFAULT_UDP_PORT;
	envelope->udp_length = number(v, "udp_len");
	envelope->tos = number(v, "tos");
	envelope->hop_limit = 64;
}

static void parse_sack(const struct vector *v, struct mrc_sack *sack)
{
	sack->bitmap = number(v, "bitmap");
	sack->entropy = number(v, "entropy");
	sack->cack = number(v, "cack");
	sack->received = number(v, "rcvd");
	sack->trigger_offset = number(v, "ack_offset");
	sack->bitmap_offset = number(v, "sack_offset");
	sack->out_of_order = number(v, "ooo");
	sack->mark = number(v, "m");
	sack->mpr = number(v, "mpr");
	sack->penalty = number(v, "penalty");
	sack->restore = number(v, "restore");
	sack->probe_reply = number(v, "pr");
}

static void parse_rd_atomic(const struct vector *v, struct mrc_write *request)
{
	request->response_cack = number(v, "cack");
	request->swap_add = number(v, "swap_add");
	request->compare = number(v, "compare");
	if (mrc_op_is_atomic(v->packet.opcode))
		request->message_length = MRC_ATOMIC_SIZE;
}

static void parse_packet(struct vector *v)
{
	struct mrc_packet *packet = &v->packet;

	packet->opcode = number(v, "opcode");
	packet->solicited = number(v, "se");
	packet->ack_request = number(v, "ar");
	packet->resend = number(v, "rtx");
	packet->response_stream = number(v, "stream");
	packet->pkey = MRC_DEFAULT_PKEY;
	packet->payload_length = parse_hex(field(v, "payload"), v->payload);
	packet->dest_qp = number(v, "dqp");
	packet->psn = number(v, "psn");
	packet->requester_id = number(v, "spdcid");
	packet->responder_id = number(v, "dpdcid");
	packet->stamp.value = number(v, "stamp");
	packet->stamp.private_unit = number(v, "tsr");
	packet->stamp.valid = number(v, "ftype");

	if (mrc_op_is_data(packet->opcode)) {
		packet->write.address = number(v, "va");
		packet->write.rkey = number(v, "rkey");
		packet->write.message_length = number(v, "dma_len");
		packet->write.immediate = number(v, "imm");
		packet->write.rqmsn = number(v, "rqmsn");
		packet->write.msn = number(v, "msn");
		if (mrc_op_is_rd_atomic(packet->opcode))
			parse_rd_atomic(v, &packet->write);
	} else if (mrc_op_is_datagram(packet->opcode)) {
		packet->datagram.qkey = number(v, "qkey");
		packet->datagram.source_qp = number(v, "sqp");
		packet->datagram.immediate = number(v, "imm");
	} else if (packet->opcode == MRC_OP_ACK) {
		packet->ack.msn = number(v, "msn");
		packet->ack.syndrome = number(v, "syndrome");
	} else if (packet->opcode == MRC_OP_SACK) {
		parse_sack(v, &packet->sack);
	} else if (packet->opcode == MRC_OP_NACK) {
		packet->nack.entropy = number(v, "entropy");
		packet->nack.psn = number(v, "nack_psn");
		packet->nack.reason = number(v, "reason");
		packet->nack.vendor = number(v, "vendor");
	} else if (packet->opcode == MRC_OP_PROBE) {
		packet->probe.id = number(v, "probe_id");
	} else {
		packet->endpoint.port_mask = number(v, "port_mask");
		packet->endpoint.op = number(v, "op");
	}
}

static void decodes(const void *row)
{
	const struct vector *vector = row;
	struct mrc_envelope envelope, expected;
	struct mrc_packet packet;
	struct mrc_layout layout;
	const u8 *payload;

	memset(&envelope, 0, sizeof(envelope));
	memset(&packet, 0, sizeof(packet));
	ASSERT_EQ(mrc_envelope_decode(&envelope, &layout, vector->bytes, vector->size),
		  MRC_ACCEPTED);
	memcpy(&expected, &vector->envelope, sizeof(expected));
	expected.udp_length = expected.udp_length ?: vector->size - layout.bth + MRC_UDP_SIZE;
	ASSERT_BYTES(&envelope, &expected, sizeof(expected));

	ASSERT(frame_decode(vector->bytes, vector->size, vector->trimmed, &packet, &payload));
	ASSERT_BYTES(&packet, &vector->packet, sizeof(packet));
	ASSERT_BYTES(payload, vector->payload, packet.payload_length);
}

static void encodes(const void *row)
{
	const struct vector *vector = row;
	u8 bytes[FRAME_MAX];

	ASSERT_EQ(frame_encode(bytes, &vector->envelope, &vector->packet, vector->payload),
		  vector->size);
	ASSERT_BYTES(bytes, vector->bytes, vector->size);
}

static const struct vector *first_with_opcode(u8 opcode)
{
	for (unsigned int i = 0; i < rows; i++)
		if (vectors[i].packet.opcode == opcode)
			return &vectors[i];
	FAIL("no vector has opcode %#x", opcode);
}

KTAP_TEST(the_table_is_whole)
{
	ASSERT_EQ(rows, VECTOR_ROWS);
}

/* Each copy is exactly as long as it claims, so the sanitizer sees any overread. */
KTAP_TEST(a_packet_cut_anywhere_is_refused)
{
	for (const struct vector *vector = vectors; vector < vectors + rows; vector++) {
		for (unsigned int size = 1; size < vector->size; size++) {
			u8 *copy = memcpy(malloc(size), vector->bytes, size);
			struct mrc_packet packet;
			const u8 *payload;

			ASSERT(!frame_decode(copy, size, vector->trimmed, &packet, &payload));
			/* Again, with an IP length that admits the cut. */
			if (size >= MRC_IPV6_SIZE && copy[0] >> 4 == 6)
				put_unaligned_be16(size - MRC_IPV6_SIZE, copy + 4);
			else if (size >= MRC_IPV4_SIZE)
				put_unaligned_be16(size, copy + 2);
			ASSERT(!frame_decode(copy, size, vector->trimmed, &packet, &payload));
			free(copy);
		}
	}
}

KTAP_TEST(the_icrc_covers_all_but_what_changes_on_the_way)
{
	const struct vector *vector = first_with_opcode(MRC_OP_WRITE_LAST_IMM);

	for (unsigned int i = 0; i < vector->size; i++) {
		/* TOS, TTL, both checksums and the BTH's fifth byte. */
		bool variant = i == 1 || i == 8 || i == 10 || i == 11 || i == 26 || i == 27 ||
			       i == 32;
		struct vector copy = *vector;
		const u8 *payload;

		copy.bytes[i] ^= 4;
		ASSERT_EQ(frame_decode(copy.bytes, copy.size, false, &copy.packet, &payload),
			  variant);
	}
}

static const struct malformed {
	const char *name;
	u8 bth[2];
	unsigned int size;
	enum mrc_verdict verdict;
} malformed[] = {
	{ "a RoCE opcode", { 0x0a }, 36, MRC_DROP_BAD_OPCODE },
	{ "a later version", { MRC_OP_WRITE_ONLY, 0x01 }, 36, MRC_DROP_BAD_VERSION },
	{ "no room for the iCRC", { MRC_OP_WRITE_ONLY }, 35, MRC_DROP_TRUNCATED },
	{ "padding without payload", { MRC_OP_WRITE_ONLY, 0x10 }, 36, MRC_DROP_BAD_LENGTH },
	{ "payload without padding", { MRC_OP_WRITE_ONLY }, 37, MRC_DROP_BAD_LENGTH },
	{ "an ACK with a payload", { MRC_OP_ACK }, 24, MRC_DROP_BAD_LENGTH },
	{ "an ACK with a pad count", { MRC_OP_ACK, 0x30 }, 20, MRC_ACCEPTED },
	{ "a padded probe", { MRC_OP_PROBE }, 48, MRC_ACCEPTED },
	{ "reserved opcode 0xd5, for the responder to refuse", { 0xd5 }, 16, MRC_ACCEPTED },
	{ "reserved opcode 0xda", { 0xda }, 16, MRC_ACCEPTED },
	{ "reserved opcode 0xdb", { 0xdb }, 16, MRC_ACCEPTED },
	{ "reserved opcode 0xdf", { 0xdf }, 16, MRC_ACCEPTED },
	{ "a Send, for the responder to refuse", { 0xc4 }, 20, MRC_ACCEPTED },
	{ "a response among the requests", { MRC_OP_READ_RESPONSE_ONLY }, 36, MRC_DROP_BAD_OPCODE },
	{ "a datagram without its DETH", { MRC_OP_UD_SEND }, 20, MRC_DROP_TRUNCATED },
	{ "a datagram without its immediate", { MRC_OP_UD_SEND_IMM }, 24, MRC_DROP_TRUNCATED },
};

static void gets_its_verdict(const struct malformed *row)
{
	u8 bth[MRC_MAX_HEADERS] = { row->bth[0], row->bth[1] };
	struct mrc_packet packet;

	ASSERT_EQ(mrc_wire_decode(&packet, bth, row->size), row->verdict);
}
KTAP_TABLE(gets_its_verdict, malformed)

KTAP_TEST(a_send_has_the_headers_of_a_write)
{
	for (int opcode = MRC_OP_SEND_FIRST; opcode <= MRC_OP_SEND_ONLY_IMM; opcode++) {
		struct vector send = *first_with_opcode(opcode + 6);
		u8 expected[MRC_MAX_HEADERS] = { 0 }, bth[MRC_MAX_HEADERS] = { 0 };
		struct mrc_packet packet;

		mrc_wire_encode(&send.packet, expected);
		expected[0] = send.packet.opcode = opcode;
		mrc_wire_encode(&send.packet, bth);
		ASSERT_BYTES(bth, expected, sizeof(bth));

		memset(&packet, 0, sizeof(packet));
		ASSERT_EQ(mrc_wire_decode(&packet, bth, mrc_wire_size(&send.packet)), MRC_ACCEPTED);
		ASSERT_BYTES(&packet, &send.packet, sizeof(packet));
	}
}

static const struct shortest {
	const char *name;
	u8 opcode;
	unsigned int size;
} shortest[] = {
	{ "a Send", MRC_OP_SEND_ONLY, 36 },
	{ "a Read", MRC_OP_READ, 40 },
	{ "an atomic", MRC_OP_FETCH_ADD, 52 },
};

static void a_request_too_short_for_our_headers_has_only_its_bth_parsed(const struct shortest *row)
{
	const u8 bth[MRC_MAX_HEADERS] = { row->opcode };
	struct mrc_packet packet;

	for (unsigned int size = 16; size <= row->size; size += 4) {
		ASSERT_EQ(mrc_wire_decode(&packet, bth, size), MRC_ACCEPTED);
		ASSERT_EQ(packet.bth_only, size < row->size);
		ASSERT_EQ(mrc_wire_size(&packet), size);
	}
}
KTAP_TABLE(a_request_too_short_for_our_headers_has_only_its_bth_parsed, shortest)

static void add_vector(char *line)
{
	struct vector *vector = &vectors[rows++];
	const char *name = strsep(&line, "\t");

	vector->fields = strdup(strsep(&line, "\t"));
	vector->size = parse_hex(line, vector->bytes);
	vector->trimmed = strstr(name, "trimmed-write");
	parse_envelope(vector);
	parse_packet(vector);
	ktap_add(decodes, vector, "decodes: %s", name);
	if (!vector->trimmed)
		ktap_add(encodes, vector, "encodes: %s", name);
}

static void add_table(const char *path)
{
	FILE *table = fopen(path, "r");
	char line[4 * FRAME_MAX];

	if (!table)
		err(EXIT_FAILURE, "%s", path);
	for (bool heading = true; fgets(line, sizeof(line), table); heading = false)
		if (!heading && rows < VECTOR_ROWS)
			add_vector(line);
	fclose(table);
}

int main(int argc, char **argv)
{
	add_table(WIRE_VECTORS);
	add_table(EXTENSION_VECTORS);
	return ktap_main(argc, argv);
}
