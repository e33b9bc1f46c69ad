// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The input is a packet from its first IP header on. The decoders get copies of
 * just the bytes that they promise to keep to, and the encoders must undo them.
 */
#include "envelope.h"
#include "fuzz.h"

/* Bytes that hold a constant on sending, whatever was received. */
#define WRITE_STAMP_FORMAT 19
#define NACK_CC_TYPE 28

static void check_envelope_round_trip(const struct mrc_envelope *envelope,
				      const struct mrc_layout *layout)
{
	struct mrc_layout layout_again;
	struct mrc_envelope again;
	u8 encoded[MRC_MAX_ENVELOPE];

	memset(&again, 0, sizeof(again));
	mrc_envelope_encode(envelope, encoded, layout->end - layout->bth);
	CHECK(mrc_envelope_decode(&again, &layout_again, encoded, layout->end) == MRC_ACCEPTED);
	if (!envelope->udp_length)
		again.udp_length = 0;
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): both had their padding cleared */
	CHECK(!memcmp(&again, envelope, sizeof(again)));
	CHECK(!memcmp(&layout_again, layout, sizeof(*layout)));
}

/* Encoding drops reserved bits, but invents none, and drops nothing the second time. */
static void check_headers_round_trip(const struct mrc_packet *packet, const u8 *original)
{
	unsigned int size = mrc_wire_header_size(packet);
	u8 *first = exact_copy(original, size), *second = exact_copy(original, size);
	struct mrc_packet again;

	mrc_wire_encode(packet, first);
	for (unsigned int i = 0; i < size; i++)
		CHECK(!(first[i] & ~original[i]) ||
		      (i == NACK_CC_TYPE && packet->opcode == MRC_OP_NACK) ||
		      (i == WRITE_STAMP_FORMAT && mrc_op_is_data(packet->opcode) &&
		       packet->stamp.valid));
	CHECK(mrc_wire_decode(&again, first, mrc_wire_size(packet)) == MRC_ACCEPTED);
	mrc_wire_encode(&again, second);
	CHECK(!memcmp(first, second, size));
	free(first);
	free(second);
}

/* The host trusts these without looking again. */
static void check_promises(const struct mrc_packet *packet)
{
	CHECK(mrc_wire_header_size(packet) <= MRC_MAX_HEADERS);
	CHECK(packet->response_stream || !mrc_op_is_response(packet->opcode));
	CHECK(!packet->bth_only || mrc_op_is_send(packet->opcode) ||
	      mrc_op_is_rd_atomic(packet->opcode));
	if (mrc_op_is_atomic(packet->opcode) && !packet->bth_only)
		CHECK(packet->write.message_length == MRC_ATOMIC_SIZE);
}

static void check_headers(const u8 *data, unsigned int size)
{
	u8 *bth = exact_copy(data, min(size, MRC_MAX_HEADERS + 0U));
	struct mrc_packet whole, trimmed;
	enum mrc_verdict as_trimmed = mrc_wire_decode_trimmed(&trimmed, bth, size);

	if (mrc_wire_decode(&whole, bth, size) == MRC_ACCEPTED) {
		CHECK(mrc_wire_size(&whole) == size);
		check_promises(&whole);
		check_headers_round_trip(&whole, bth);
		CHECK(whole.bth_only ||
		      (as_trimmed == MRC_ACCEPTED) == mrc_op_is_data(whole.opcode));
		if (as_trimmed == MRC_ACCEPTED && !whole.bth_only)
			CHECK(trimmed.psn == whole.psn && trimmed.dest_qp == whole.dest_qp &&
			      trimmed.stamp.value == whole.stamp.value &&
			      trimmed.response_stream == whole.response_stream);
	}
	free(bth);
}

/* Any one bit after the BTH must count. */
static void check_icrc(const u8 *data, const struct mrc_layout *layout)
{
	unsigned int size = layout->end - layout->inner;
	u8 *inner = exact_copy(data + layout->inner, size);
	u32 crc = mrc_icrc_begin(inner, size);

	inner[size - 1] ^= 1;
	CHECK(mrc_icrc_begin(inner, size) != crc);
	free(inner);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	u8 *ip = exact_copy(data, min(size, (size_t)MRC_MAX_ENVELOPE));
	struct mrc_envelope envelope;
	struct mrc_layout layout;

	memset(&envelope, 0, sizeof(envelope));
	if (mrc_envelope_decode(&envelope, &layout, ip, size) == MRC_ACCEPTED) {
		CHECK(layout.inner < layout.bth && layout.bth <= layout.end && layout.end <= size);
		check_envelope_round_trip(&envelope, &layout);
		check_headers(data + layout.bth, layout.end - layout.bth);
		if (layout.end >= layout.bth + MRC_BTH_SIZE)
			check_icrc(data, &layout);
	}
	free(ip);

	/* Without an envelope, a mutation can change the length and still get this far. */
	check_headers(data, size);
	return 0;
}
