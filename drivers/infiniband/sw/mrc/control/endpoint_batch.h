/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A controller's batch of endpoint requests, and their responses. */
#ifndef MRC_CONTROL_ENDPOINT_BATCH_H
#define MRC_CONTROL_ENDPOINT_BATCH_H

#include "endpoint.h"

struct mrc_endpoint_request {
	struct mrc_peer peer;
	struct mrc_wire_ev ev;
	enum mrc_format_mode mode;
	u32 port_status;
	u16 id;			/* the controller's */

	/* Set as it is sent. */
	struct mrc_endpoint_batch *batch;
	u32 wire_id;
	u64 sent_at;

	/* Set by its response. */
	struct list_head node;
	u32 rtt;
	u8 response_port;
	bool service_time_removed;
};

/* While requests are in flight, the lock of the control's xarray of requests protects this. */
struct mrc_endpoint_batch {
	enum mrc_endpoint_op op;
	enum mrc_padding padding;
	unsigned int count;
	unsigned int unanswered;
	struct list_head answered;	/* in order of arrival */
	struct completion done;
	struct mrc_endpoint_request requests[] __counted_by(count);
};

struct mrc_endpoint_batch *mrc_endpoint_batch_alloc(enum mrc_endpoint_op op, unsigned int count);
int mrc_endpoint_batch_run(struct mrc_control *control, struct mrc_endpoint_batch *batch,
			   u32 timeout_ns);
bool mrc_endpoint_batch_answer(struct mrc_control *control, const struct mrc_incoming *in);

#endif /* MRC_CONTROL_ENDPOINT_BATCH_H */
