/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause) */
/* Do not edit directly, auto-generated from: */
/*	Documentation/netlink/specs/mrc.yaml */
/* YNL-GEN kernel header */

#ifndef _LINUX_MRC_GEN_H
#define _LINUX_MRC_GEN_H

#include <net/netlink.h>
#include <net/genetlink.h>

#include <uapi/rdma/mrc_netlink.h>

/* Common nested types */
extern const struct nla_policy mrc_ev_change_nl_policy[MRC_A_EV_CHANGE_ALL_COPIES + 1];
extern const struct nla_policy mrc_field_nl_policy[MRC_A_FIELD_MASK + 1];
extern const struct nla_policy mrc_fields_nl_policy[MRC_A_FIELDS_FIELD + 1];
extern const struct nla_policy mrc_nscc_nl_policy[MRC_A_NSCC_DISABLE_FLOW_CONTROL + 1];
extern const struct nla_policy mrc_request_nl_policy[MRC_A_REQUEST_PORT_STATUS + 1];

/* Ops table for mrc */
extern const struct genl_split_ops mrc_nl_ops[24];

int mrc_nl_dev_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_dev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_dev_new_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_dev_del_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_dev_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_port_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_port_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_port_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_format_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_format_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_format_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_ev_profile_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_ev_profile_get_dumpit(struct sk_buff *skb,
				 struct netlink_callback *cb);
int mrc_nl_ev_profile_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_cc_profile_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_cc_profile_get_dumpit(struct sk_buff *skb,
				 struct netlink_callback *cb);
int mrc_nl_cc_profile_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_ev_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_ev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_ev_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_qp_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_qp_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_qp_ev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_endpoint_send_doit(struct sk_buff *skb, struct genl_info *info);

enum {
	MRC_NLGRP_EVENTS,
};

#endif /* _LINUX_MRC_GEN_H */
