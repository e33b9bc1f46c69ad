/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Endpoints whose CQ and QP are made through mrc.h. A test opens them, changes
 * the members of "mrc" that it is about, and connects them. traffic.h works on
 * them as on any endpoint.
 */
#ifndef MRC_ENDPOINT_H
#define MRC_ENDPOINT_H

#include <string.h>

#include "traffic.h"

#define BUFFER_SIZE (256 << 10)
#define USUAL_DEPTH 128
#define USUAL_CQ_SIZE 1024

/* The API's three ways to fail. Each also sets errno. */
#define ASSERT_FAILS(call, result, error) \
	do { \
		errno = 0; \
		ASSERT((call) == (result)); \
		ASSERT_EQ(errno, error); \
	} while (0)
#define ASSERT_ERRNO(call, error) ASSERT_FAILS(call, error, error)
#define ASSERT_MINUS_ONE(call, error) ASSERT_FAILS(call, -1, error)
#define ASSERT_NULL(call, error) ASSERT_FAILS(call, NULL, error)

/* Leaves the QP to be created. Of "setup", only the addressing and the MTU apply. */
void open_mrc_endpoint(struct endpoint *endpoint, const struct host *host);
/* Opens the sender and the receiver. */
void open_mrc_pair_on(const struct host *sender_host, const struct host *receiver_host);
void open_mrc_pair(void);
/* Gives QPs that are yet to be created a new CQ, for both queues. */
void use_cq(struct endpoint *endpoint, int size, struct mrc_comp_channel *channel);
void create_qp(struct endpoint *endpoint);

/* Makes @peer the endpoint's peer, and the destination in its attributes. */
void aim(struct endpoint *endpoint, struct endpoint *peer);
/* The usual transition into INIT, RTR or RTS. Returns what mrc_modify_qp() did. */
int try_step(struct endpoint *endpoint, enum ibv_qp_state state);
void step(struct endpoint *endpoint, enum ibv_qp_state state);
/* Passes the state and nothing else. */
int set_state(struct endpoint *endpoint, enum ibv_qp_state state);
void connect_to(struct endpoint *endpoint, struct endpoint *peer);
/* Creates whichever QP is missing, and takes both to RTS. */
void connect_mrc_endpoints(struct endpoint *one, struct endpoint *other);
/* Connects the sender and the receiver, which are already open. */
void connect_mrc_pair(void);

/* From the sender. Its id is @offset, and it has no SGE if it is empty. */
void post_immediate(size_t offset, uint32_t length, uint32_t immediate);
/* The sender refuses @request with @error, and points at it. */
void expect_refusal(struct request *request, int error);

/* These take the next completion, whichever queue it is from. */
struct ibv_wc expect_completion(struct endpoint *endpoint, enum ibv_wc_status status);
void expect_successes(struct endpoint *endpoint, unsigned int count);
struct ibv_wc expect_immediate(struct endpoint *endpoint, uint32_t immediate);
/* That part of the receiver's target matches the sender's source. */
void expect_placed(size_t offset, size_t length);
/* Takes and acknowledges the next asynchronous event, which must name the endpoint's QP. */
void expect_qp_event(struct endpoint *endpoint, enum ibv_event_type type);

/* Moves a message of several packets with an immediate, and checks it. */
void transfer(struct endpoint *from);

#endif /* MRC_ENDPOINT_H */
