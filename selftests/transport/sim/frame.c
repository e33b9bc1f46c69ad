// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "frame.h"

/* As it is stored, for a packet that ends at @end. */
static u32 icrc(const u8 *inner, const u8 *end)
{
	return htole32(~mrc_icrc_begin(inner, end - inner - MRC_ICRC_SIZE));
}

unsigned int frame_encode(u8 *frame, const struct mrc_envelope *envelope,
			  const struct mrc_packet *packet, const u8 *payload)
{
	u8 *bth = frame + mrc_envelope_size(envelope);
	u8 *body = bth + mrc_wire_header_size(packet);
	u8 *end = bth + mrc_wire_size(packet);
	u32 crc;

	mrc_envelope_encode(envelope, frame, mrc_wire_size(packet));
	mrc_wire_encode(packet, bth);
	if (packet->payload_length)
		memcpy(body, payload, packet->payload_length);
	memset(body + packet->payload_length, 0, mrc_wire_pad(packet));
	crc = icrc(frame + mrc_envelope_outer_size(envelope), end);
	memcpy(end - MRC_ICRC_SIZE, &crc, MRC_ICRC_SIZE);
	return end - frame;
}

bool frame_decode(const u8 *frame, unsigned int size, bool trimmed, struct mrc_packet *packet,
		  const u8 **payload)
{
	struct mrc_envelope envelope;
	struct mrc_layout layout;
	const u8 *bth, *end;
	u32 crc;

	if (mrc_envelope_decode(&envelope, &layout, frame, size) != MRC_ACCEPTED)
		return false;
	bth = frame + layout.bth;
	end = frame + layout.end;
	*payload = end;
	if (trimmed)
		return mrc_wire_decode_trimmed(packet, bth, end - bth) == MRC_ACCEPTED;
	if (mrc_wire_decode(packet, bth, end - bth) != MRC_ACCEPTED)
		return false;

	*payload = bth + mrc_wire_header_size(packet);
	crc = icrc(frame + layout.inner, end);
	return !memcmp(end - MRC_ICRC_SIZE, &crc, MRC_ICRC_SIZE);
}
