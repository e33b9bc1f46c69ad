// SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
/* Do not edit directly, auto-generated from: */
/*	Documentation/netlink/specs/mrc.yaml */
/* YNL-GEN kernel source */

#include <net/netlink.h>
#include <net/genetlink.h>

#include "netlink_gen.h"

#include <uapi/rdma/mrc_netlink.h>

/* Integer value ranges */
static const struct netlink_range_validation mrc_a_ev_change_status_range = {
	.min	= 0ULL,
	.max	= U32_MAX,
};

static const struct netlink_range_validation mrc_a_nscc_gamma_range = {
	.max	= 65536ULL,
};

static const struct netlink_range_validation mrc_a_nscc_max_md_jump_range = {
	.max	= 65536ULL,
};

/* Common nested types */
const struct nla_policy mrc_ev_change_nl_policy[MRC_A_EV_CHANGE_ALL_COPIES + 1] = {
	[MRC_A_EV_CHANGE_OP] = NLA_POLICY_MAX(NLA_U32, 1),
	[MRC_A_EV_CHANGE_VALUE] = { .type = NLA_BINARY, },
	[MRC_A_EV_CHANGE_PORT] = { .type = NLA_U8, },
	[MRC_A_EV_CHANGE_NEW_VALUE] = { .type = NLA_BINARY, },
	[MRC_A_EV_CHANGE_NEW_PORT] = { .type = NLA_U8, },
	[MRC_A_EV_CHANGE_STATUS] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_ev_change_status_range),
	[MRC_A_EV_CHANGE_ALL_COPIES] = { .type = NLA_FLAG, },
};

const struct nla_policy mrc_field_nl_policy[MRC_A_FIELD_MASK + 1] = {
	[MRC_A_FIELD_WIDTH] = { .type = NLA_U32, },
	[MRC_A_FIELD_INIT] = { .type = NLA_U32, },
	[MRC_A_FIELD_MIN_VALUE] = { .type = NLA_U32, },
	[MRC_A_FIELD_MAX_VALUE] = { .type = NLA_U32, },
	[MRC_A_FIELD_MASK] = { .type = NLA_U32, },
};

const struct nla_policy mrc_fields_nl_policy[MRC_A_FIELDS_FIELD + 1] = {
	[MRC_A_FIELDS_FIELD] = NLA_POLICY_NESTED(mrc_field_nl_policy),
};

const struct nla_policy mrc_nscc_nl_policy[MRC_A_NSCC_DISABLE_FLOW_CONTROL + 1] = {
	[MRC_A_NSCC_BASE_RTT] = { .type = NLA_U32, },
	[MRC_A_NSCC_TARGET_DELAY] = { .type = NLA_U32, },
	[MRC_A_NSCC_MAX_CWND] = { .type = NLA_U32, },
	[MRC_A_NSCC_FI] = { .type = NLA_U32, },
	[MRC_A_NSCC_ETA] = { .type = NLA_U32, },
	[MRC_A_NSCC_FI_SCALE] = { .type = NLA_U32, },
	[MRC_A_NSCC_GAMMA] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_nscc_gamma_range),
	[MRC_A_NSCC_MAX_MD_JUMP] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_nscc_max_md_jump_range),
	[MRC_A_NSCC_ADJUST_BYTES_THRESHOLD] = { .type = NLA_U32, },
	[MRC_A_NSCC_ADJUST_PERIOD_THRESHOLD] = { .type = NLA_U32, },
	[MRC_A_NSCC_QA_THRESHOLD] = { .type = NLA_U32, },
	[MRC_A_NSCC_QA_GATE] = NLA_POLICY_MAX(NLA_U32, 31),
	[MRC_A_NSCC_DISABLE_QA] = NLA_POLICY_MAX(NLA_U32, 1),
	[MRC_A_NSCC_DISABLE_FLOW_CONTROL] = NLA_POLICY_MAX(NLA_U32, 1),
};

const struct nla_policy mrc_request_nl_policy[MRC_A_REQUEST_PORT_STATUS + 1] = {
	[MRC_A_REQUEST_ID] = { .type = NLA_U16, },
	[MRC_A_REQUEST_SOURCE] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_REQUEST_DESTINATION] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_REQUEST_FORMAT_MODE] = NLA_POLICY_RANGE(NLA_U32, 1, 3),
	[MRC_A_REQUEST_WIRE_VALUE] = { .type = NLA_BINARY, },
	[MRC_A_REQUEST_PORT] = { .type = NLA_U8, },
	[MRC_A_REQUEST_PORT_STATUS] = { .type = NLA_U32, },
};

/* MRC_CMD_DEV_GET - do */
static const struct nla_policy mrc_dev_get_nl_policy[MRC_A_DEV_INDEX + 1] = {
	[MRC_A_DEV_INDEX] = { .type = NLA_U32, },
};

/* MRC_CMD_DEV_NEW - do */
static const struct nla_policy mrc_dev_new_nl_policy[MRC_A_DEV_UDP_PORT + 1] = {
	[MRC_A_DEV_NAME] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_DEV_IFINDEX] = { .type = NLA_U32, },
	[MRC_A_DEV_UDP_PORT] = NLA_POLICY_MIN(NLA_U16, 1),
};

/* MRC_CMD_DEV_DEL - do */
static const struct nla_policy mrc_dev_del_nl_policy[MRC_A_DEV_INDEX + 1] = {
	[MRC_A_DEV_INDEX] = { .type = NLA_U32, },
};

/* MRC_CMD_DEV_SET - do */
static const struct nla_policy mrc_dev_set_nl_policy[MRC_A_DEV_BURSTS + 1] = {
	[MRC_A_DEV_INDEX] = { .type = NLA_U32, },
	[MRC_A_DEV_UDP_PORT] = NLA_POLICY_MIN(NLA_U16, 1),
	[MRC_A_DEV_CHECK_ICRC] = NLA_POLICY_MAX(NLA_U8, 1),
	[MRC_A_DEV_DSCP_NO_TRIM] = NLA_POLICY_MAX(NLA_U8, 63),
	[MRC_A_DEV_DSCP_TRIMMABLE] = NLA_POLICY_MAX(NLA_U8, 63),
	[MRC_A_DEV_DSCP_TRIMMABLE_RESEND] = NLA_POLICY_MAX(NLA_U8, 63),
	[MRC_A_DEV_DSCP_CONTROL] = NLA_POLICY_MAX(NLA_U8, 63),
	[MRC_A_DEV_DSCP_TRIMMED] = NLA_POLICY_MAX(NLA_U8, 63),
	[MRC_A_DEV_DSCP_TRIMMED_LAST_HOP] = NLA_POLICY_MAX(NLA_U8, 63),
	[MRC_A_DEV_BURSTS] = NLA_POLICY_MAX(NLA_U32, 2),
};

/* MRC_CMD_PORT_GET - do */
static const struct nla_policy mrc_port_get_do_nl_policy[MRC_A_PORT_NUMBER + 1] = {
	[MRC_A_PORT_DEV] = { .type = NLA_U32, },
	[MRC_A_PORT_NUMBER] = { .type = NLA_U8, },
};

/* MRC_CMD_PORT_GET - dump */
static const struct nla_policy mrc_port_get_dump_nl_policy[MRC_A_PORT_DEV + 1] = {
	[MRC_A_PORT_DEV] = { .type = NLA_U32, },
};

/* MRC_CMD_PORT_SET - do */
static const struct nla_policy mrc_port_set_nl_policy[MRC_A_PORT_ENABLED + 1] = {
	[MRC_A_PORT_DEV] = { .type = NLA_U32, },
	[MRC_A_PORT_NUMBER] = { .type = NLA_U8, },
	[MRC_A_PORT_ENABLED] = NLA_POLICY_MAX(NLA_U8, 1),
};

/* MRC_CMD_FORMAT_GET - do */
static const struct nla_policy mrc_format_get_do_nl_policy[MRC_A_FORMAT_ID + 1] = {
	[MRC_A_FORMAT_DEV] = { .type = NLA_U32, },
	[MRC_A_FORMAT_ID] = { .type = NLA_U64, },
};

/* MRC_CMD_FORMAT_GET - dump */
static const struct nla_policy mrc_format_get_dump_nl_policy[MRC_A_FORMAT_DEV + 1] = {
	[MRC_A_FORMAT_DEV] = { .type = NLA_U32, },
};

/* MRC_CMD_FORMAT_SET - do */
static const struct nla_policy mrc_format_set_nl_policy[MRC_A_FORMAT_WIDTHS + 1] = {
	[MRC_A_FORMAT_DEV] = { .type = NLA_U32, },
	[MRC_A_FORMAT_ID] = { .type = NLA_U64, },
	[MRC_A_FORMAT_STATE] = NLA_POLICY_MAX(NLA_U32, 2),
	[MRC_A_FORMAT_EXPECTED_STATE] = NLA_POLICY_MAX(NLA_U32, 2),
	[MRC_A_FORMAT_MODE] = NLA_POLICY_RANGE(NLA_U32, 1, 3),
	[MRC_A_FORMAT_WIDTHS] = { .type = NLA_BINARY, },
};

/* MRC_CMD_EV_PROFILE_GET - do */
static const struct nla_policy mrc_ev_profile_get_do_nl_policy[MRC_A_EV_PROFILE_ID + 1] = {
	[MRC_A_EV_PROFILE_DEV] = { .type = NLA_U32, },
	[MRC_A_EV_PROFILE_ID] = { .type = NLA_U64, },
};

/* MRC_CMD_EV_PROFILE_GET - dump */
static const struct nla_policy mrc_ev_profile_get_dump_nl_policy[MRC_A_EV_PROFILE_DEV + 1] = {
	[MRC_A_EV_PROFILE_DEV] = { .type = NLA_U32, },
};

/* MRC_CMD_EV_PROFILE_SET - do */
static const struct nla_policy mrc_ev_profile_set_nl_policy[MRC_A_EV_PROFILE_FIELDS + 1] = {
	[MRC_A_EV_PROFILE_DEV] = { .type = NLA_U32, },
	[MRC_A_EV_PROFILE_ID] = { .type = NLA_U64, },
	[MRC_A_EV_PROFILE_STATE] = NLA_POLICY_MAX(NLA_U32, 2),
	[MRC_A_EV_PROFILE_EXPECTED_STATE] = NLA_POLICY_MAX(NLA_U32, 2),
	[MRC_A_EV_PROFILE_MODE] = NLA_POLICY_RANGE(NLA_U32, 1, 3),
	[MRC_A_EV_PROFILE_FORMAT] = { .type = NLA_U64, },
	[MRC_A_EV_PROFILE_COUNT] = NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_EV_PROFILE_MIN_ACTIVE] = { .type = NLA_U32, },
	[MRC_A_EV_PROFILE_EVENT_MASK] = NLA_POLICY_MASK(NLA_U32, 0x3),
	[MRC_A_EV_PROFILE_FIELDS] = NLA_POLICY_NESTED(mrc_fields_nl_policy),
};

/* MRC_CMD_CC_PROFILE_GET - do */
static const struct nla_policy mrc_cc_profile_get_do_nl_policy[MRC_A_CC_PROFILE_ID + 1] = {
	[MRC_A_CC_PROFILE_DEV] = { .type = NLA_U32, },
	[MRC_A_CC_PROFILE_ID] = { .type = NLA_U64, },
};

/* MRC_CMD_CC_PROFILE_GET - dump */
static const struct nla_policy mrc_cc_profile_get_dump_nl_policy[MRC_A_CC_PROFILE_DEV + 1] = {
	[MRC_A_CC_PROFILE_DEV] = { .type = NLA_U32, },
};

/* MRC_CMD_CC_PROFILE_SET - do */
static const struct nla_policy mrc_cc_profile_set_nl_policy[MRC_A_CC_PROFILE_NSCC + 1] = {
	[MRC_A_CC_PROFILE_DEV] = { .type = NLA_U32, },
	[MRC_A_CC_PROFILE_ID] = { .type = NLA_U64, },
	[MRC_A_CC_PROFILE_STATE] = NLA_POLICY_MAX(NLA_U32, 2),
	[MRC_A_CC_PROFILE_EXPECTED_STATE] = NLA_POLICY_MAX(NLA_U32, 2),
	[MRC_A_CC_PROFILE_ALGORITHM] = { .type = NLA_NUL_STRING, },
	[MRC_A_CC_PROFILE_NSCC] = NLA_POLICY_NESTED(mrc_nscc_nl_policy),
};

/* MRC_CMD_EV_GET - do */
static const struct nla_policy mrc_ev_get_do_nl_policy[MRC_A_EV_PORT + 1] = {
	[MRC_A_EV_DEV] = { .type = NLA_U32, },
	[MRC_A_EV_PROFILE] = { .type = NLA_U64, },
	[MRC_A_EV_VALUE] = { .type = NLA_BINARY, },
	[MRC_A_EV_PORT] = { .type = NLA_U8, },
};

/* MRC_CMD_EV_GET - dump */
static const struct nla_policy mrc_ev_get_dump_nl_policy[MRC_A_EV_PROFILE + 1] = {
	[MRC_A_EV_DEV] = { .type = NLA_U32, },
	[MRC_A_EV_PROFILE] = { .type = NLA_U64, },
};

/* MRC_CMD_EV_SET - do */
static const struct nla_policy mrc_ev_set_nl_policy[MRC_A_EV_CHANGE + 1] = {
	[MRC_A_EV_DEV] = { .type = NLA_U32, },
	[MRC_A_EV_PROFILE] = { .type = NLA_U64, },
	[MRC_A_EV_CHANGE] = NLA_POLICY_NESTED(mrc_ev_change_nl_policy),
};

/* MRC_CMD_QP_GET - do */
static const struct nla_policy mrc_qp_get_do_nl_policy[MRC_A_QP_QPN + 1] = {
	[MRC_A_QP_DEV] = { .type = NLA_U32, },
	[MRC_A_QP_QPN] = { .type = NLA_U32, },
};

/* MRC_CMD_QP_GET - dump */
static const struct nla_policy mrc_qp_get_dump_nl_policy[MRC_A_QP_DEV + 1] = {
	[MRC_A_QP_DEV] = { .type = NLA_U32, },
};

/* MRC_CMD_QP_EV_GET - dump */
static const struct nla_policy mrc_qp_ev_get_nl_policy[MRC_A_EV_QPN + 1] = {
	[MRC_A_EV_DEV] = { .type = NLA_U32, },
	[MRC_A_EV_QPN] = { .type = NLA_U32, },
};

/* MRC_CMD_ENDPOINT_SEND - do */
static const struct nla_policy mrc_endpoint_send_nl_policy[MRC_A_ENDPOINT_PADDING + 1] = {
	[MRC_A_ENDPOINT_DEV] = { .type = NLA_U32, },
	[MRC_A_ENDPOINT_TYPE] = NLA_POLICY_MAX(NLA_U32, 1),
	[MRC_A_ENDPOINT_DSCP] = NLA_POLICY_MAX(NLA_U8, 63),
	[MRC_A_ENDPOINT_TIMEOUT] = { .type = NLA_U32, },
	[MRC_A_ENDPOINT_REQUEST] = NLA_POLICY_NESTED(mrc_request_nl_policy),
	[MRC_A_ENDPOINT_PADDING] = NLA_POLICY_MAX(NLA_U32, 2),
};

/* Ops table for mrc */
const struct genl_split_ops mrc_nl_ops[24] = {
	{
		.cmd		= MRC_CMD_DEV_GET,
		.doit		= mrc_nl_dev_get_doit,
		.policy		= mrc_dev_get_nl_policy,
		.maxattr	= MRC_A_DEV_INDEX,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd	= MRC_CMD_DEV_GET,
		.dumpit	= mrc_nl_dev_get_dumpit,
		.flags	= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_DEV_NEW,
		.doit		= mrc_nl_dev_new_doit,
		.policy		= mrc_dev_new_nl_policy,
		.maxattr	= MRC_A_DEV_UDP_PORT,
		.flags		= GENL_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_DEV_DEL,
		.doit		= mrc_nl_dev_del_doit,
		.policy		= mrc_dev_del_nl_policy,
		.maxattr	= MRC_A_DEV_INDEX,
		.flags		= GENL_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_DEV_SET,
		.doit		= mrc_nl_dev_set_doit,
		.policy		= mrc_dev_set_nl_policy,
		.maxattr	= MRC_A_DEV_BURSTS,
		.flags		= GENL_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_PORT_GET,
		.doit		= mrc_nl_port_get_doit,
		.policy		= mrc_port_get_do_nl_policy,
		.maxattr	= MRC_A_PORT_NUMBER,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_PORT_GET,
		.dumpit		= mrc_nl_port_get_dumpit,
		.policy		= mrc_port_get_dump_nl_policy,
		.maxattr	= MRC_A_PORT_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_PORT_SET,
		.doit		= mrc_nl_port_set_doit,
		.policy		= mrc_port_set_nl_policy,
		.maxattr	= MRC_A_PORT_ENABLED,
		.flags		= GENL_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_FORMAT_GET,
		.doit		= mrc_nl_format_get_doit,
		.policy		= mrc_format_get_do_nl_policy,
		.maxattr	= MRC_A_FORMAT_ID,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_FORMAT_GET,
		.dumpit		= mrc_nl_format_get_dumpit,
		.policy		= mrc_format_get_dump_nl_policy,
		.maxattr	= MRC_A_FORMAT_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_FORMAT_SET,
		.doit		= mrc_nl_format_set_doit,
		.policy		= mrc_format_set_nl_policy,
		.maxattr	= MRC_A_FORMAT_WIDTHS,
		.flags		= GENL_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_EV_PROFILE_GET,
		.doit		= mrc_nl_ev_profile_get_doit,
		.policy		= mrc_ev_profile_get_do_nl_policy,
		.maxattr	= MRC_A_EV_PROFILE_ID,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_EV_PROFILE_GET,
		.dumpit		= mrc_nl_ev_profile_get_dumpit,
		.policy		= mrc_ev_profile_get_dump_nl_policy,
		.maxattr	= MRC_A_EV_PROFILE_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_EV_PROFILE_SET,
		.doit		= mrc_nl_ev_profile_set_doit,
		.policy		= mrc_ev_profile_set_nl_policy,
		.maxattr	= MRC_A_EV_PROFILE_FIELDS,
		.flags		= GENL_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_CC_PROFILE_GET,
		.doit		= mrc_nl_cc_profile_get_doit,
		.policy		= mrc_cc_profile_get_do_nl_policy,
		.maxattr	= MRC_A_CC_PROFILE_ID,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_CC_PROFILE_GET,
		.dumpit		= mrc_nl_cc_profile_get_dumpit,
		.policy		= mrc_cc_profile_get_dump_nl_policy,
		.maxattr	= MRC_A_CC_PROFILE_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_CC_PROFILE_SET,
		.doit		= mrc_nl_cc_profile_set_doit,
		.policy		= mrc_cc_profile_set_nl_policy,
		.maxattr	= MRC_A_CC_PROFILE_NSCC,
		.flags		= GENL_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_EV_GET,
		.doit		= mrc_nl_ev_get_doit,
		.policy		= mrc_ev_get_do_nl_policy,
		.maxattr	= MRC_A_EV_PORT,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_EV_GET,
		.dumpit		= mrc_nl_ev_get_dumpit,
		.policy		= mrc_ev_get_dump_nl_policy,
		.maxattr	= MRC_A_EV_PROFILE,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_EV_SET,
		.doit		= mrc_nl_ev_set_doit,
		.policy		= mrc_ev_set_nl_policy,
		.maxattr	= MRC_A_EV_CHANGE,
		.flags		= GENL_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_QP_GET,
		.doit		= mrc_nl_qp_get_doit,
		.policy		= mrc_qp_get_do_nl_policy,
		.maxattr	= MRC_A_QP_QPN,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_QP_GET,
		.dumpit		= mrc_nl_qp_get_dumpit,
		.policy		= mrc_qp_get_dump_nl_policy,
		.maxattr	= MRC_A_QP_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_QP_EV_GET,
		.dumpit		= mrc_nl_qp_ev_get_dumpit,
		.policy		= mrc_qp_ev_get_nl_policy,
		.maxattr	= MRC_A_EV_QPN,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_ENDPOINT_SEND,
		.doit		= mrc_nl_endpoint_send_doit,
		.policy		= mrc_endpoint_send_nl_policy,
		.maxattr	= MRC_A_ENDPOINT_PADDING,
		.flags		= GENL_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
};

static const struct genl_multicast_group mrc_nl_mcgrps[] = {
	[MRC_NLGRP_EVENTS] = { "events", },
};
