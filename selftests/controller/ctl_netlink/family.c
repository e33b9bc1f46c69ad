// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "family.h"

struct mrc_nl nl;
struct mrc_nl_request request;
uint32_t device;

void family_start(void)
{
	controller_start();
	device = ibv_get_device_index(verbs->device);
	SUCCEEDS(mrc_nl_open(&nl));
}

void begin(uint8_t command)
{
	mrc_nl_begin(&request, command);
	put_u32(A_DEVICE, device);
}

void put_u8(uint16_t type, uint8_t value)
{
	mrc_nl_put_u8(&request, type, value);
}

void put_u32(uint16_t type, uint32_t value)
{
	mrc_nl_put_u32(&request, type, value);
}

void put_u64(uint16_t type, uint64_t value)
{
	mrc_nl_put_u64(&request, type, value);
}

static int keep_reply(const struct mrc_nl_attrs *attrs, void *kept)
{
	static struct {
		struct nlattr nest;
		char payload[8192];
	} copy;
	size_t size = attrs->end - attrs->start;

	ASSERT_LE(size, sizeof(copy.payload));
	copy.nest.nla_len = NLA_HDRLEN + size;
	memcpy(copy.payload, attrs->start, size);
	mrc_nl_parse_nest(&copy.nest, kept);
	return 0;
}

const struct mrc_nl_attrs *get(void)
{
	static struct mrc_nl_attrs reply;
	int err;

	reply = (struct mrc_nl_attrs){};
	err = mrc_nl_do(&nl, &request, keep_reply, &reply);
	if (err)
		FAIL("refused with %d: %s", err, nl.reason);
	return &reply;
}
