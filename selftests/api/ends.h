/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Two ends of a connection in one process, built from the public API alone.
 * A test opens them, changes what it is about, and connects them.
 */
#ifndef API_ENDS_H
#define API_ENDS_H

#include <errno.h>
#include <mrc.h>
#include <stdbool.h>
#include <string.h>

#include "ktap.h"

#define BUFFER_SIZE (256 << 10)
#define USUAL_DEPTH 128
#define USUAL_CQ_SIZE 1024
#define USUAL_ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE)
#define NS_PER_MS 1000000ULL
#define PATIENCE_NS (30000 * NS_PER_MS * ktap_slowdown())

struct end {
	struct ibv_context *verbs;
	struct mrc_context *context;
	struct mrc_device_attr limits;
	struct ibv_pd *pd;
	union ibv_gid gid;
	uint8_t *buffer; /* the sender's is filled, with no zero byte; the receiver's is zero */
	struct ibv_mr *mr;
	struct mrc_cq *cq;
	struct mrc_qp *qp;
	uint32_t qpn;

	/* What create_qp() and advance() will ask for. */
	struct mrc_qp_init_attr init;
	struct ibv_qp_attr attr;
	int extra_mask[IBV_QPS_RTS + 1];
	struct mrc_qp_attr mrc;
	int mrc_mask[IBV_QPS_RTS + 1];
};

extern struct end sender, receiver;

/* Runs while a test waits. By default it sleeps a little. */
extern void (*while_waiting)(void);

uint64_t now_ns(void);

#define AWAIT(condition) \
	for (uint64_t deadline_ = now_ns() + PATIENCE_NS; !(condition); while_waiting()) \
	ASSERT(now_ns() < deadline_ && "timed out: " #condition)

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

struct ibv_device *find_device(const char *name);
struct ibv_context *open_device(const char *name);
void open_end(struct end *end, const char *device);
/* Opens devices @prefix1 and @prefix2. */
void open_ends_on(const char *prefix);
void open_ends(void);
/* Replaces the buffer with a zeroed one. */
void register_buffer(struct end *end, size_t size, int access);
void fill(uint8_t *data, size_t size);
bool is_zero(const uint8_t *data, size_t size);
/* Gives QPs that are yet to be created a new CQ. */
void use_cq(struct end *end, int size, struct mrc_comp_channel *channel);

void create_qp(struct end *end);
/* Points @end's address attributes at @peer. */
void aim(struct end *end, const struct end *peer);
/* The usual step into INIT, RTR or RTS. */
int try_advance(struct end *end, enum ibv_qp_state state);
void advance(struct end *end, enum ibv_qp_state state);
void connect_end(struct end *end, const struct end *peer);
/* Creates whichever QP is missing, and takes both to RTS. */
void connect_pair(struct end *one, struct end *other);
void connect_ends(void);
/* Passes the state and nothing else. */
int set_state(struct end *end, enum ibv_qp_state state);
enum ibv_qp_state state_of(struct end *end);

struct request {
	struct ibv_send_wr wr;
	struct ibv_sge sge;
};

/* A signalled Write between the same offsets of both buffers. Its wr_id is @offset. */
void init_write(struct request *request, const struct end *from, const struct end *to,
		size_t offset, uint32_t length);
void add_immediate(struct request *request, uint32_t immediate);
void post(struct end *end, struct request *request);

/* From the sender to the receiver. */
void post_write(size_t offset, uint32_t length);
void post_immediate(size_t offset, uint32_t length, uint32_t immediate);
/* The sender refuses @request with @error, and points at it. */
void expect_refusal(struct request *request, int error);
/* Their wr_ids count from 0. */
void post_receives(struct end *end, unsigned int count);

struct ibv_wc expect_completion(struct end *end, enum ibv_wc_status status);
void expect_successes(struct end *end, unsigned int count);
struct ibv_wc expect_immediate(struct end *end, uint32_t immediate);
void expect_no_completion(struct end *end);
void expect_placed(size_t offset, size_t length);
/* Takes and acknowledges the next asynchronous event, which must be about @end's QP. */
void expect_qp_event(struct end *end, enum ibv_event_type type);

/* Moves a message of several packets with an immediate, and checks it. */
void transfer(struct end *from, struct end *to);

#endif
