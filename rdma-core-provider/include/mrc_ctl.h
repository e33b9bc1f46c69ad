/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The controller API of OCP Multipath Reliable Connection.
 *
 * A controller chooses the paths that QPs use and their congestion control.
 * See mrc_ctl(7), and the manual page of each call for its errors. Unless it
 * says otherwise here, a call needs CAP_NET_ADMIN and returns 0, or -1 with
 * errno set.
 */
#ifndef MRC_CTL_H
#define MRC_CTL_H

#include <stdint.h>

#include <infiniband/verbs.h>

#include "mrc.h"
#include "mrc_ctl_api_ver.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MRC_CTL_MAX_VENDOR_CFG_SIZE 128
#define MRC_CTL_EV_MAX_BYTES 32

enum mrc_ctl_protocol_version {
	MRC_CTL_PROTOCOL_VERSION_0 = 0,
	MRC_CTL_PROTOCOL_VERSION_1 = 1 << 0,
};

/* A profile moves one step at a time. An id that was never used is in INIT. */
enum mrc_ctl_profile_state {
	MRC_CTL_PROFILE_INIT,
	MRC_CTL_PROFILE_OFFLINE, /* being set up */
	MRC_CTL_PROFILE_ONLINE, /* usable */
};

/* Devices and ports */

enum mrc_ctl_attr_opt {
	MRC_CTL_OPT_CAP_EV_PROFILE_MODIFY_ONLINE = 1 << 0,
	MRC_CTL_OPT_CAP_CC_PROFILE_MODIFY_ONLINE = 1 << 1,
	MRC_CTL_OPT_CAP_EV_EVENT = 1 << 2,
	MRC_CTL_OPT_CAP_EV_EXPLICIT_RANGE = 1 << 3, /* a restriction: contiguous EVs only */
	MRC_CTL_OPT_CAP_EV_EVENT_PRECISE_DROP_CNT = 1 << 4,
	MRC_CTL_OPT_CAP_EP_OP_EV_PROBE = 1 << 5,
};

struct mrc_ctl_device_attr {
	uint32_t mrc_ctl_protocol_version; /* enum mrc_ctl_protocol_version */
	struct {
		uint32_t ev_max_fmt_profiles;
		uint32_t ev_max_profiles;
		uint32_t ev_max_count; /* in all profiles together */
		uint32_t ev_free_count;
		uint32_t ev_max_count_profile;
		uint32_t ev_count_align; /* a profile's count is a multiple of this */
		uint32_t ev_max_width; /* bits */
		uint32_t ev_fmt_mode_mask; /* enum mrc_ctl_ev_fmt_mode */
		uint32_t ev_mode_mask; /* enum mrc_ctl_ev_mode */
		uint32_t ev_op_max_entries; /* 0: no limit */
	} ev;
	struct {
		uint32_t cc_max_profiles;
		const char **algorithms; /* ends with NULL; the library owns it */
	} cc;
	uint32_t phy_port_mask; /* bit N is port N, and ports count from 1 */
	uint32_t opt_attr; /* enum mrc_ctl_attr_opt */
};

/* These three need no privilege. */
#if MRC_CTL_API_VER_USED >= MRC_CTL_API_VER(1, 0, 1)
int mrc_ctl_query_device_ex(struct ibv_context *context, struct mrc_context *mrc_ctx,
			    struct mrc_ctl_device_attr *attr, int *supported);
#endif
int mrc_ctl_query_device(struct ibv_context *context, struct mrc_ctl_device_attr *attr);
void mrc_ctl_query_version(uint32_t *current_version, uint32_t *last_supported_version,
			   uint32_t *vendor_current_version,
			   uint32_t *vendor_last_supported_version);

enum mrc_ctl_port_admin_state {
	MRC_CTL_PORT_ADMIN_DISABLED,
	MRC_CTL_PORT_ADMIN_ENABLED,
};

enum mrc_ctl_port_attr_mask {
	MRC_CTL_PORT_ADMIN_STATE = 1 << 0,
};

struct mrc_ctl_port_attr {
	enum mrc_ctl_port_admin_state port_admin_state;
};

int mrc_ctl_query_port(struct mrc_context *mrc_ctx, uint8_t port_num,
		       struct mrc_ctl_port_attr *attr, int attr_mask);
int mrc_ctl_modify_port(struct mrc_context *mrc_ctx, uint8_t port_num,
			struct mrc_ctl_port_attr *attr, int attr_mask);

/* Format profiles: where in a packet an EV goes, and how it divides into fields */

enum mrc_ctl_ev_fmt_mode {
	MRC_CTL_EV_FMT_MODE_STEV = 1 << 0, /* IPv6 flow label and UDP source port */
	MRC_CTL_EV_FMT_MODE_SRV6 = 1 << 1, /* outer destination, then an SRH segment */
	MRC_CTL_EV_FMT_MODE_UDP = 1 << 2, /* source port */
};

enum mrc_ctl_ev_fmt_op {
	MRC_CTL_EV_FMT_OP_MODIFY_FIELDS,
	MRC_CTL_EV_FMT_OP_QUERY_FIELDS,
};

enum mrc_ctl_ev_fmt_profile_attr_mask {
	MRC_CTL_EV_FMT_PROFILE_STATE = 1 << 0,
	MRC_CTL_EV_FMT_PROFILE_CUR_STATE = 1 << 1,
	MRC_CTL_EV_FMT_PROFILE_MODE = 1 << 2,
	MRC_CTL_EV_FMT_PROFILE_OP = 1 << 3,
	MRC_CTL_EV_FMT_VENDOR_CFG = INT32_MIN, /* bit 31 */
};

struct mrc_ctl_ev_fmt_field {
	uint8_t width; /* bits */
};

struct mrc_ctl_ev_fmt_profile_attr {
	enum mrc_ctl_profile_state profile_state;
	enum mrc_ctl_profile_state cur_profile_state; /* modify fails unless it is so */
	enum mrc_ctl_ev_fmt_mode ev_fmt_mode;
	struct {
		enum mrc_ctl_ev_fmt_op op;
		struct mrc_ctl_ev_fmt_field *fmt_fields;
		int fmt_field_count; /* query: room in, number out */
	} ev_fmt_op;
	uint8_t vendor_cfg[MRC_CTL_MAX_VENDOR_CFG_SIZE];
};

int mrc_ctl_modify_ev_fmt_profile(struct mrc_context *mrc_ctx, uint64_t profile_id,
				  struct mrc_ctl_ev_fmt_profile_attr *attr, int attr_mask);
int mrc_ctl_query_ev_fmt_profile(struct mrc_context *mrc_ctx, uint64_t profile_id,
				 struct mrc_ctl_ev_fmt_profile_attr *attr, int attr_mask);

/* EV profiles: the entropy values, or paths, that a QP sprays over */

/* Read from the top bit of byte 0. Compact if the profile has fields, else as sent. */
typedef uint8_t mrc_ctl_ev_t[MRC_CTL_EV_MAX_BYTES];

struct mrc_ctl_ev {
	mrc_ctl_ev_t val;
	uint8_t port;
};

/* What each slot of an explicit profile holds at first. */
#define MRC_CTL_EV_UNPOPULATED ((struct mrc_ctl_ev){ { 0 }, 0 })

enum mrc_ctl_ev_state {
	MRC_CTL_EV_GOOD = 1 << 0,
	MRC_CTL_EV_ASSUMED_BAD = 1 << 1, /* by the device */
	MRC_CTL_EV_DENIED = 1 << 2, /* by a controller */
	MRC_CTL_EV_UNKNOWN = INT32_MIN, /* bit 31 */
};

enum mrc_ctl_ev_mode {
	MRC_CTL_EV_MODE_AUTO = 1 << 0, /* the device chooses them */
	MRC_CTL_EV_MODE_EXP = 1 << 1, /* the controller lists them */
	MRC_CTL_EV_MODE_GEN = 1 << 2, /* drawn from the ranges of the fields */
};

enum mrc_ctl_ev_op {
	MRC_CTL_EV_OP_REPLACE_EV,
	MRC_CTL_EV_OP_MODIFY_EV_STATE,
	MRC_CTL_EV_OP_QUERY_EV_STATE,
	MRC_CTL_EV_OP_QUERY_EV_ARRAY,
};

enum mrc_ctl_ev_fields_op {
	MRC_CTL_EV_FIELDS_OP_MODIFY_FIELDS,
	MRC_CTL_EV_FIELDS_OP_QUERY_FIELDS,
};

enum mrc_ctl_ev_profile_attr_mask {
	MRC_CTL_EV_PROFILE_STATE = 1 << 0,
	MRC_CTL_EV_PROFILE_CUR_STATE = 1 << 1,
	MRC_CTL_EV_PROFILE_MODE = 1 << 2,
	MRC_CTL_EV_PROFILE_FMT_ID = 1 << 3,
	MRC_CTL_EV_PROFILE_COUNT = 1 << 4,
	MRC_CTL_EV_PROFILE_MIN_ACTIVE = 1 << 5,
	MRC_CTL_EV_PROFILE_EVENT_MASK = 1 << 6,
	MRC_CTL_EV_PROFILE_EV_OP = 1 << 7,
	MRC_CTL_EV_PROFILE_EV_FIELDS_OP = 1 << 8, /* not with EV_OP */
	MRC_CTL_EV_PROFILE_VENDOR_CFG = INT32_MIN, /* bit 31 */
};

/* A field starts as init_val, and the bits of its mask come from the compact EV. */
struct mrc_ctl_ev_field {
	uint32_t width; /* bits */
	uint32_t init_val;
	uint32_t min_val; /* of the compact bits; 0 to 0 is their whole range */
	uint32_t max_val;
	uint32_t mask;
};

enum mrc_ctl_ev_op_flags {
	MRC_CTL_EV_OP_F_ALL_COPIES = 1 << 0,
};

struct mrc_ctl_ev_op_entry {
	struct mrc_ctl_ev ev;
	struct mrc_ctl_ev ev_new; /* only for REPLACE_EV */
	enum mrc_ctl_ev_state state;
	uint32_t flags; /* enum mrc_ctl_ev_op_flags */
};

struct mrc_ctl_ev_profile_attr {
	enum mrc_ctl_profile_state profile_state;
	enum mrc_ctl_profile_state cur_profile_state; /* modify fails unless it is so */
	enum mrc_ctl_ev_mode ev_mode;
	uint64_t ev_fmt_profile_id;
	uint32_t ev_count;
	uint32_t ev_min_active; /* a QP keeps this many in use, however bad */
	int ev_event_mask; /* MRC_CTL_EV_GOOD, MRC_CTL_EV_ASSUMED_BAD */
	struct {
		enum mrc_ctl_ev_op op;
		struct mrc_ctl_ev_op_entry *entries;
		int entry_count; /* QUERY_EV_ARRAY: room in, number out */
	} ev_op;
	struct {
		enum mrc_ctl_ev_fields_op op;
		struct mrc_ctl_ev_field *fields;
		int field_count; /* query: room in, number out */
	} ev_fields_op;
	uint8_t vendor_cfg[MRC_CTL_MAX_VENDOR_CFG_SIZE];
};

int mrc_ctl_modify_ev_profile(struct mrc_context *mrc_ctx, uint64_t profile_id,
			      struct mrc_ctl_ev_profile_attr *attr, int attr_mask);
int mrc_ctl_query_ev_profile(struct mrc_context *mrc_ctx, uint64_t profile_id,
			     struct mrc_ctl_ev_profile_attr *attr, int attr_mask);

/* Congestion control profiles */

enum mrc_ctl_cc_profile_attr_mask {
	MRC_CTL_CC_PROFILE_STATE = 1 << 0,
	MRC_CTL_CC_PROFILE_CUR_STATE = 1 << 1,
	MRC_CTL_CC_PROFILE_ALGORITHM = 1 << 2,
	MRC_CTL_CC_PROFILE_CONFIG = 1 << 3,
	MRC_CTL_CC_PROFILE_VENDOR_CFG = INT32_MIN, /* bit 31 */
};

/* After a query, the library owns what the pointers point to. */
struct mrc_ctl_cc_profile_attr {
	enum mrc_ctl_profile_state profile_state;
	enum mrc_ctl_profile_state cur_profile_state; /* modify fails unless it is so */
	const char *algorithm; /* one of cc.algorithms, or NULL for none */
	const void *cc_config; /* the algorithm's own struct */
	uint8_t vendor_cfg[MRC_CTL_MAX_VENDOR_CFG_SIZE];
};

/* For "uet-1.0-nscc". A member that is 0 is left to the algorithm. */
struct mrc_ctl_cc_nscc_cfg {
	uint8_t disable_qa; /* turns quick adapt off */
	uint32_t adjust_bytes_threshold;
	uint32_t adjust_period_threshold; /* ns */
	uint32_t base_rtt; /* ns */
	float eta; /* bytes */
	float fi; /* bytes */
	float fi_scale;
	float gamma;
	float max_md_jump;
	uint32_t max_cwnd; /* bytes */
	uint8_t qa_gate; /* a shift */
	uint32_t qa_threshold; /* ns */
	uint32_t target_delay; /* ns */
};

int mrc_ctl_modify_cc_profile(struct mrc_context *mrc_ctx, uint64_t profile_id,
			      struct mrc_ctl_cc_profile_attr *attr, int attr_mask);
int mrc_ctl_query_cc_profile(struct mrc_context *mrc_ctx, uint64_t profile_id,
			     struct mrc_ctl_cc_profile_attr *attr, int attr_mask);

/* EV events */

/* A program built for version 1.0.0 must give that version to mrc_create_context(). */
struct mrc_ctl_ev_event {
	uint64_t profile_id;
	struct mrc_ctl_ev ev;
	uint32_t drop_count; /* events lost between the one before and this */
#if MRC_CTL_API_VER_USED >= MRC_CTL_API_VER(1, 0, 1)
	enum mrc_ctl_ev_state state;
#endif
};

/* Returns NULL on failure. mrc_destroy_cq() frees it. channel may be NULL. */
struct mrc_cq *mrc_ctl_create_ev_event_cq(struct mrc_context *mrc_ctx, int cqe, void *cq_context,
					  struct mrc_comp_channel *channel, int comp_vector);
/* Returns the number of events taken, or a negative errno value. */
int mrc_ctl_poll_ev_event(struct mrc_cq *cq, int num_entries, struct mrc_ctl_ev_event *events);

/* Endpoint operations: requests to another device, with no QP */

enum mrc_ctl_ep_op_type {
	MRC_CTL_EP_OP_EV_PROBE,
	MRC_CTL_EP_OP_PORT_STATUS_UPDATE,
};

struct mrc_ctl_ep_req {
	uint16_t req_id; /* unique in the batch */
	union ibv_gid sgid;
	union ibv_gid dgid;
	enum mrc_ctl_ev_fmt_mode ev_fmt_mode;
	struct mrc_ctl_ev req_ev; /* as sent, never compact */
	union {
		struct {
			uint32_t port_status; /* bit N says that port N is usable */
		} port_status_update;
	} op;
};

struct mrc_ctl_ep_rsp {
	uint16_t req_id;
	uint8_t port; /* where it came in */
	unsigned int rtt; /* ns */
	uint8_t adj_svc_time; /* the responder's own time is not in rtt */
};

/*
 * req_tc is a DSCP, and timeout is in ns. rsp has room for num_req responses. If
 * some are missing the call fails with ETIMEDOUT, but still gives the others.
 */
int mrc_ctl_ep_batch_send_wait(struct mrc_context *mrc_ctx, uint8_t req_tc,
			       enum mrc_ctl_ep_op_type op_type, struct mrc_ctl_ep_req *req,
			       int num_req, uint32_t timeout, struct mrc_ctl_ep_rsp *rsp,
			       int *num_rsp);

#ifdef __cplusplus
}
#endif

#endif /* MRC_CTL_H */
