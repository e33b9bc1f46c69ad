// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every refusal says why, and points at the attribute that is to blame. */
#include <linux/genetlink.h>

#include "family.h"
#include "stream.h"

enum shape {
	END,
	U8,
	U16,
	U32,
	U64,
	TEXT,
	ZEROS,
	NEST,
	BARE_NEST,
	NEST_END
};

struct attribute {
	enum shape shape;
	uint16_t type;
	uint64_t value; /* of ZEROS, how many */
	const char *text;
	bool blamed;
};

#define A(shape_, name, value_) \
	{ \
		.shape = (shape_), .type = MRC_A_##name, .value = (value_) \
	}
#define BAD(shape_, name, value_) \
	{ \
		.shape = (shape_), .type = MRC_A_##name, .value = (value_), .blamed = true \
	}
#define BAD_TEXT(name, text_) \
	{ \
		.shape = TEXT, .type = MRC_A_##name, .text = (text_), .blamed = true \
	}
#define CLOSE \
	{ \
		.shape = NEST_END \
	}
#define NAME \
	{ \
		.shape = TEXT, .type = MRC_A_DEV_NAME, .text = "new0" \
	}
#define NEW_EV_PROFILE A(U64, EV_PROFILE_ID, OTHER_PROFILE)
#define OLD_EV_PROFILE A(U64, EV_PROFILE_ID, PROFILE)
#define PROBES A(U32, ENDPOINT_TYPE, MRC_ENDPOINT_TYPE_EV_PROBE), A(U32, ENDPOINT_TIMEOUT, 1)
#define LOOPBACK 1

/* Made to a device with FORMAT, PROFILE and CC online, and a QP that uses them. */
static const struct refusal {
	const char *name;
	uint8_t command;
	int error;
	struct attribute attributes[12];
	uint16_t missing;
} refusals[] = {
#define REFUSAL(name_, command_, error_, ...) \
	{ \
		.name = (name_), .command = MRC_CMD_##command_, .error = (error_), .attributes = { \
			__VA_ARGS__ \
		} \
	}
#define LACKS(type, command_, ...) \
	{ \
		.name = "no " #type, .command = MRC_CMD_##command_, .error = EINVAL, \
		.attributes = { __VA_ARGS__ }, .missing = MRC_A_##type \
	}
	/* clang-format off */
	REFUSAL("UDP port 0", DEV_SET, ERANGE, BAD(U16, DEV_UDP_PORT, 0)),
	REFUSAL("UDP port in use", DEV_SET, EBUSY, BAD(U16, DEV_UDP_PORT, 5000)),
	REFUSAL("DSCP too large", DEV_SET, ERANGE, BAD(U8, DEV_DSCP_CONTROL, 64)),
	REFUSAL("DSCP of trimmed packets", DEV_SET, EINVAL, BAD(U8, DEV_DSCP_CONTROL, 47)),
	REFUSAL("read-only attribute", DEV_SET, EINVAL, BAD(U8, DEV_PORTS, 2)),
	REFUSAL("bad name", DEV_NEW, EINVAL, BAD_TEXT(DEV_NAME, "a/b"), A(U32, DEV_IFINDEX, LOOPBACK)),
	REFUSAL("unterminated name", DEV_NEW, EINVAL, BAD(U32, DEV_NAME, 0x61616161)),
	REFUSAL("no such netdev", DEV_NEW, ENODEV, NAME, BAD(U32, DEV_IFINDEX, 9999)),
	REFUSAL("netdev twice", DEV_NEW, EINVAL, NAME, A(U32, DEV_IFINDEX, LOOPBACK),
		BAD(U32, DEV_IFINDEX, LOOPBACK)),
	LACKS(DEV_IFINDEX, DEV_NEW, NAME),
	REFUSAL("port 0", PORT_GET, EINVAL, BAD(U8, PORT_NUMBER, 0)),
	REFUSAL("no such port", PORT_SET, EINVAL, BAD(U8, PORT_NUMBER, 2), A(U8, PORT_ENABLED, 0)),
	LACKS(PORT_ENABLED, PORT_SET, A(U8, PORT_NUMBER, 1)),
	LACKS(FORMAT_ID, FORMAT_GET, {}),
	REFUSAL("short id", FORMAT_GET, EINVAL, BAD(U32, FORMAT_ID, 1)),
	LACKS(FORMAT_MODE, FORMAT_SET, A(U64, FORMAT_ID, 1), A(U32, FORMAT_STATE, OFFLINE)),
	REFUSAL("unknown format mode", FORMAT_SET, ERANGE, A(U64, FORMAT_ID, 1), BAD(U32, FORMAT_MODE, 4)),
	REFUSAL("too many widths", FORMAT_SET, E2BIG, A(U64, FORMAT_ID, 1), BAD(ZEROS, FORMAT_WIDTHS, 33)),
	REFUSAL("too wide", FORMAT_SET, EINVAL, A(U64, FORMAT_ID, 1),
		A(U32, FORMAT_MODE, MRC_FORMAT_MODE_UDP), BAD(U8, FORMAT_WIDTHS, 17)),
	REFUSAL("online format", FORMAT_SET, EINVAL, A(U64, FORMAT_ID, FORMAT), BAD(U8, FORMAT_WIDTHS, 8)),
	REFUSAL("busy format", FORMAT_SET, EBUSY, A(U64, FORMAT_ID, FORMAT),
		BAD(U32, FORMAT_STATE, OFFLINE)),
	REFUSAL("skipped state", EV_PROFILE_SET, EINVAL, NEW_EV_PROFILE, BAD(U32, EV_PROFILE_STATE, ONLINE)),
	REFUSAL("unexpected state", EV_PROFILE_SET, EINVAL, OLD_EV_PROFILE,
		BAD(U32, EV_PROFILE_EXPECTED_STATE, OFFLINE)),
	REFUSAL("busy profile", EV_PROFILE_SET, EBUSY, OLD_EV_PROFILE, BAD(U32, EV_PROFILE_STATE, OFFLINE)),
	REFUSAL("online count", EV_PROFILE_SET, EINVAL, OLD_EV_PROFILE, BAD(U32, EV_PROFILE_COUNT, 9)),
	REFUSAL("too many EVs", EV_PROFILE_SET, E2BIG, NEW_EV_PROFILE, BAD(U32, EV_PROFILE_COUNT, 4097)),
	REFUSAL("unknown event", EV_PROFILE_SET, EINVAL, OLD_EV_PROFILE, BAD(U32, EV_PROFILE_EVENT_MASK, 4)),
	REFUSAL("too many active", EV_PROFILE_SET, EINVAL, NEW_EV_PROFILE, A(U32, EV_PROFILE_STATE, OFFLINE),
		A(U32, EV_PROFILE_MODE, MRC_EV_MODE_AUTO), A(U32, EV_PROFILE_COUNT, 2),
		BAD(U32, EV_PROFILE_MIN_ACTIVE, 3)),
	LACKS(EV_PROFILE_FORMAT, EV_PROFILE_SET, NEW_EV_PROFILE, A(U32, EV_PROFILE_STATE, OFFLINE),
	      A(U32, EV_PROFILE_MODE, MRC_EV_MODE_EXPLICIT), A(U32, EV_PROFILE_COUNT, 2)),
	REFUSAL("bad second field", EV_PROFILE_SET, EINVAL, NEW_EV_PROFILE, A(NEST, EV_PROFILE_FIELDS, 0),
		A(NEST, FIELDS_FIELD, 0), CLOSE,
		BAD(NEST, FIELDS_FIELD, 0), A(U32, FIELD_WIDTH, 33), CLOSE, CLOSE),
	REFUSAL("nest without its flag", EV_PROFILE_SET, EINVAL, NEW_EV_PROFILE,
		BAD(BARE_NEST, EV_PROFILE_FIELDS, 0), CLOSE),
	REFUSAL("unknown algorithm", CC_PROFILE_SET, EINVAL, A(U64, CC_PROFILE_ID, 1),
		BAD_TEXT(CC_PROFILE_ALGORITHM, "reno")),
	REFUSAL("online algorithm", CC_PROFILE_SET, EINVAL, A(U64, CC_PROFILE_ID, CC),
		BAD_TEXT(CC_PROFILE_ALGORITHM, "none")),
	REFUSAL("ratio above 1", CC_PROFILE_SET, ERANGE, A(U64, CC_PROFILE_ID, CC),
		A(NEST, CC_PROFILE_NSCC, 0), BAD(U32, NSCC_GAMMA, 65537), CLOSE),
	REFUSAL("unknown setting", CC_PROFILE_SET, EINVAL, A(U64, CC_PROFILE_ID, CC),
		A(NEST, CC_PROFILE_NSCC, 0), BAD(U32, NSCC_MAX + 1, 1), CLOSE),
	REFUSAL("EVs of no profile", EV_GET, EINVAL, BAD(U64, EV_PROFILE, 1)),
	REFUSAL("no such EV", EV_GET, ENOENT, A(U64, EV_PROFILE, PROFILE), BAD(U16, EV_VALUE, 1),
		A(U8, EV_PORT, 1)),
	REFUSAL("long value", EV_GET, ERANGE, A(U64, EV_PROFILE, PROFILE), BAD(ZEROS, EV_VALUE, 33)),
	REFUSAL("change of no such EV", EV_SET, ENOENT, A(U64, EV_PROFILE, PROFILE), BAD(NEST, EV_CHANGE, 0),
		A(U32, EV_CHANGE_OP, MRC_EV_OP_SET_STATUS), A(U8, EV_CHANGE_PORT, 1), CLOSE),
	REFUSAL("status of the device's own", EV_SET, EINVAL, A(U64, EV_PROFILE, PROFILE),
		A(NEST, EV_CHANGE, 0), A(U32, EV_CHANGE_OP, MRC_EV_OP_SET_STATUS),
		BAD(U32, EV_CHANGE_STATUS, MRC_EV_STATUS_SKIP), CLOSE),
	REFUSAL("replacing an automatic EV", EV_SET, EINVAL, A(U64, EV_PROFILE, 0), A(NEST, EV_CHANGE, 0),
		BAD(U32, EV_CHANGE_OP, MRC_EV_OP_REPLACE), CLOSE),
	LACKS(EV_CHANGE_OP, EV_SET, A(U64, EV_PROFILE, PROFILE), A(NEST, EV_CHANGE, 0), CLOSE),
	REFUSAL("no such QP", QP_GET, ENOENT, BAD(U32, QP_QPN, 1)),
	LACKS(ENDPOINT_REQUEST, ENDPOINT_SEND, PROBES),
	REFUSAL("short GID", ENDPOINT_SEND, ERANGE, PROBES, A(NEST, ENDPOINT_REQUEST, 0),
		BAD(ZEROS, REQUEST_SOURCE, 4), CLOSE),
	REFUSAL("foreign GID", ENDPOINT_SEND, EINVAL, PROBES, A(NEST, ENDPOINT_REQUEST, 0),
		A(U16, REQUEST_ID, 1), BAD(ZEROS, REQUEST_SOURCE, 16), A(ZEROS, REQUEST_DESTINATION, 16),
		A(U32, REQUEST_FORMAT_MODE, MRC_FORMAT_MODE_UDP), A(U16, REQUEST_WIRE_VALUE, 1),
		A(U8, REQUEST_PORT, 1), CLOSE),
	/* clang-format on */
};

/* Returns the offset of the attribute that is to blame, or 0. */
static size_t put_attributes(const struct attribute *attribute)
{
	static const uint8_t zeros[64];
	size_t nests[4] = {}, depth = 0, blamed = 0;

	for (; attribute->shape != END; attribute++) {
		if (attribute->blamed)
			blamed = mrc_nl_offset(&request);
		switch (attribute->shape) {
		case U8:
			put_u8(attribute->type, attribute->value);
			break;
		case U16:
			mrc_nl_put_u16(&request, attribute->type, attribute->value);
			break;
		case U32:
			put_u32(attribute->type, attribute->value);
			break;
		case U64:
			put_u64(attribute->type, attribute->value);
			break;
		case TEXT:
			mrc_nl_put_string(&request, attribute->type, attribute->text);
			break;
		case ZEROS:
			mrc_nl_put(&request, attribute->type, zeros, attribute->value);
			break;
		case NEST:
		case BARE_NEST:
			nests[depth++] = mrc_nl_offset(&request);
			mrc_nl_put_flag(&request,
					attribute->type |
						(attribute->shape == NEST ? NLA_F_NESTED : 0));
			break;
		default:
			ASSERT_GT(depth, 0);
			mrc_nl_nest_end(&request, nests[--depth]);
		}
	}
	return blamed;
}

static void assert_explained(int result, int error, size_t blamed, uint16_t missing)
{
	if (result != -error || !nl.reason[0] || nl.bad_offset != blamed ||
	    nl.missing_type != missing)
		FAIL("got %d \"%s\" at %u lacking %u, expected %d with a reason at %zu lacking %u",
		     result, nl.reason, nl.bad_offset, nl.missing_type, -error, blamed, missing);
}

static int send_request(void)
{
	return mrc_nl_do(&nl, &request, NULL, NULL);
}

static void refused(const struct refusal *refusal)
{
	size_t blamed;

	family_start();
	make_udp_profile(4);
	make_nscc_profile(NULL);
	if (refusal->error == EBUSY) {
		stream_setup = (struct stream_setup){ .ev_profile = PROFILE, .cc_profile = CC };
		SUCCEEDS(stream_try_connect());
	}
	if (refusal->command == MRC_CMD_DEV_NEW)
		mrc_nl_begin(&request, refusal->command);
	else
		begin(refusal->command);
	blamed = put_attributes(refusal->attributes);
	assert_explained(send_request(), refusal->error, blamed, refusal->missing);
}
KTAP_TABLE(refused, refusals)

#define FIRST_ATTRIBUTE (NLMSG_HDRLEN + GENL_HDRLEN)

/* Sends the request as its command can be sent. */
static int send_or_dump(uint8_t command)
{
	return command == MRC_CMD_QP_EV_GET ? mrc_nl_dump(&nl, &request, NULL, NULL) :
					      send_request();
}

KTAP_TEST(every_command_needs_a_device_that_exists)
{
	family_start();
	device = UINT32_MAX;
	for (int command = MRC_CMD_DEV_GET; command <= MRC_CMD_ENDPOINT_SEND; command++) {
		bool text_only = command == MRC_CMD_QP_EV_GET && linux_is_before(6, 10);

		if (command == MRC_CMD_DEV_NEW)
			continue;
		begin(command);
		assert_explained(send_or_dump(command), ENODEV, text_only ? 0 : FIRST_ATTRIBUTE, 0);
		mrc_nl_begin(&request, command);
		assert_explained(send_or_dump(command), EINVAL, 0, text_only ? 0 : A_DEVICE);
	}
}

KTAP_TEST(an_ordinary_user_may_read_but_change_nothing)
{
	const uint8_t changes[] = { MRC_CMD_DEV_DEL,	    MRC_CMD_DEV_SET,
				    MRC_CMD_PORT_SET,	    MRC_CMD_FORMAT_SET,
				    MRC_CMD_EV_PROFILE_SET, MRC_CMD_CC_PROFILE_SET,
				    MRC_CMD_EV_SET,	    MRC_CMD_ENDPOINT_SEND };
	const uint8_t dumps[] = { MRC_CMD_PORT_GET, MRC_CMD_FORMAT_GET, MRC_CMD_EV_PROFILE_GET,
				  MRC_CMD_CC_PROFILE_GET, MRC_CMD_QP_GET };

	family_start();
	become_ordinary_user();
	/* First on the socket that root opened, then on the user's own. */
	for (int pass = 0; pass < 2; pass++) {
		mrc_nl_begin(&request, MRC_CMD_DEV_NEW);
		assert_explained(send_request(), EPERM, 0, 0);
		for (size_t i = 0; i < sizeof(changes); i++) {
			begin(changes[i]);
			assert_explained(send_request(), EPERM, 0, 0);
		}
		mrc_nl_begin(&request, MRC_CMD_DEV_GET);
		SUCCEEDS(mrc_nl_dump(&nl, &request, NULL, NULL));
		for (size_t i = 0; i < sizeof(dumps); i++) {
			begin(dumps[i]);
			SUCCEEDS(mrc_nl_dump(&nl, &request, NULL, NULL));
		}
		SUCCEEDS(mrc_nl_open(&nl));
	}
	SUCCEEDS(mrc_nl_subscribe(&nl));
}

KTAP_TEST(a_batch_past_the_limit_changes_nothing)
{
	const struct mrc_ctl_ev ev = udp_ev(FIRST_PORT);
	size_t nest = 0;

	family_start();
	make_udp_profile(2);
	begin(MRC_CMD_EV_SET);
	put_u64(MRC_A_EV_PROFILE, PROFILE);
	for (int i = 0; i <= MRC_MAX_BATCH; i++) {
		nest = mrc_nl_nest_begin(&request, MRC_A_EV_CHANGE);
		put_u32(MRC_A_EV_CHANGE_OP, MRC_EV_OP_SET_STATUS);
		mrc_nl_put(&request, MRC_A_EV_CHANGE_VALUE, ev.val, 2);
		put_u8(MRC_A_EV_CHANGE_PORT, ev.port);
		put_u32(MRC_A_EV_CHANGE_STATUS, MRC_EV_STATUS_DENIED);
		mrc_nl_nest_end(&request, nest);
	}
	assert_explained(send_request(), E2BIG, nest, 0);
	ASSERT_EQ(ev_state(FIRST_PORT), MRC_CTL_EV_GOOD);
}

KTAP_TEST(a_batch_with_a_bad_change_changes_nothing)
{
	size_t nest = 0;

	family_start();
	make_udp_profile(2);
	begin(MRC_CMD_EV_SET);
	put_u64(MRC_A_EV_PROFILE, PROFILE);
	for (int i = 0; i < 3; i++) {
		const struct mrc_ctl_ev ev = udp_ev(FIRST_PORT + i);

		nest = mrc_nl_nest_begin(&request, MRC_A_EV_CHANGE);
		put_u32(MRC_A_EV_CHANGE_OP, MRC_EV_OP_SET_STATUS);
		mrc_nl_put(&request, MRC_A_EV_CHANGE_VALUE, ev.val, 2);
		put_u8(MRC_A_EV_CHANGE_PORT, ev.port);
		put_u32(MRC_A_EV_CHANGE_STATUS, MRC_EV_STATUS_DENIED);
		mrc_nl_nest_end(&request, nest);
	}
	assert_explained(send_request(), ENOENT, nest, 0);
	ASSERT_EQ(ev_state(FIRST_PORT), MRC_CTL_EV_GOOD);
	ASSERT_EQ(ev_state(FIRST_PORT + 1), MRC_CTL_EV_GOOD);
}

KTAP_TEST(nscc_settings_that_are_not_named_stay)
{
	const struct mrc_ctl_cc_nscc_cfg *config;
	struct mrc_ctl_cc_profile_attr attr;
	size_t nest;

	family_start();
	make_nscc_profile(&(struct mrc_ctl_cc_nscc_cfg){ .base_rtt = 12000, .max_cwnd = 65536 });
	begin(MRC_CMD_CC_PROFILE_SET);
	put_u64(MRC_A_CC_PROFILE_ID, CC);
	nest = mrc_nl_nest_begin(&request, MRC_A_CC_PROFILE_NSCC);
	put_u32(MRC_A_NSCC_MAX_CWND, 32768);
	mrc_nl_nest_end(&request, nest);
	SUCCEEDS(send_request());

	SUCCEEDS(mrc_ctl_query_cc_profile(mrc, CC, &attr, MRC_CTL_CC_PROFILE_CONFIG));
	config = attr.cc_config;
	ASSERT_EQ(config->max_cwnd, 32768);
	ASSERT_EQ(config->base_rtt, 12000);
}

KTAP_TEST(commands_that_do_not_exist_are_refused)
{
	const uint8_t commands[] = { 0, MRC_CMD_QP_EV_GET, MRC_CMD_EV_NTF, MRC_CMD_MAX + 1,
				     UINT8_MAX };

	family_start();
	for (size_t i = 0; i < sizeof(commands); i++) {
		begin(commands[i]);
		ASSERT_EQ(send_request(), -EOPNOTSUPP);
	}
	begin(MRC_CMD_DEV_DEL);
	ASSERT_EQ(mrc_nl_dump(&nl, &request, NULL, NULL), -EOPNOTSUPP);
}

/* Whole, it would set a field of an offline profile. Returns where the outer nest is. */
static size_t begin_nested_request(void)
{
	static const struct attribute attributes[] = {
		OLD_EV_PROFILE,
		BAD(NEST, EV_PROFILE_FIELDS, 0),
		A(NEST, FIELDS_FIELD, 0),
		A(U32, FIELD_WIDTH, 8),
		CLOSE,
		CLOSE,
		{},
	};

	begin(MRC_CMD_EV_PROFILE_SET);
	return put_attributes(attributes);
}

static bool has_fields(void)
{
	begin(MRC_CMD_EV_PROFILE_GET);
	put_u64(MRC_A_EV_PROFILE_ID, PROFILE);
	return mnl_attr_get_payload_len(get()->table[MRC_A_EV_PROFILE_FIELDS]);
}

KTAP_TEST(malformed_messages_change_nothing)
{
	size_t nest, size;

	family_start();
	SUCCEEDS(create_explicit(PROFILE, 1));
	nest = begin_nested_request();
	size = mrc_nl_offset(&request);
	SUCCEEDS(send_request());
	ASSERT(has_fields());
	SUCCEEDS(set_fields(PROFILE, NULL, 0));

	/* Cut short at every byte but the one that leaves a whole request without the nest. */
	for (size_t length = NLMSG_HDRLEN; length < size; length++) {
		begin_nested_request();
		request.header->nlmsg_len = length;
		ASSERT_EQ(send_request(), length == nest ? 0 : -EINVAL);
	}
	/* Each of the three nested attributes claims too little, or more than there is. */
	for (size_t depth = 0; depth < 3; depth++) {
		const uint16_t lengths[] = { 0, 3, size, UINT16_MAX };

		for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
			begin_nested_request();
			memcpy((char *)request.header + nest + depth * NLA_HDRLEN, &lengths[i],
			       sizeof(lengths[i]));
			ASSERT_EQ(send_request(), -EINVAL);
			ASSERT(nl.reason[0]);
		}
	}
	ASSERT(!has_fields());
}
