/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Posting work on an endpoint, and checking what comes of it. */
#ifndef TRAFFIC_H
#define TRAFFIC_H

#include "endpoint.h"

struct request {
	struct ibv_send_wr wr;
	struct ibv_sge sge;
};

/* A signalled Write from @offset in the source to @offset in the peer's target. */
void make_write(struct request *request, const struct endpoint *from, uint64_t id, size_t offset,
		uint32_t length);
/* The same as a Send. post() takes it that its receive is at @offset. */
void make_send(struct request *request, const struct endpoint *from, uint64_t id, size_t offset,
	       uint32_t length);
/* The immediate that goes with a work request's id, in network order. */
uint32_t immediate_of(uint64_t id);
void add_immediate(struct request *request);
/* For an immediate of the test's own choosing, in host order. */
void set_immediate(struct request *request, uint32_t immediate);

int try_post(struct endpoint *from, struct request *request);
/* Posts a request that should have no effect on the peer's target. */
void post_doomed(struct endpoint *from, struct request *request);
/* Links the first @count of @requests. */
void chain_requests(struct request *requests, size_t count);
/* Does to the models of both ends what one request should do to their targets. */
void apply_to_models(struct endpoint *from, const struct ibv_send_wr *wr);
/* Posts a chain of requests and applies them to the models. */
void post(struct endpoint *from, struct request *request);
void post_write(struct endpoint *from, uint64_t id, size_t offset, uint32_t length);
void post_write_imm(struct endpoint *from, uint64_t id, size_t offset, uint32_t length);
void post_message(struct endpoint *from, uint64_t id, size_t offset, uint32_t length);

/* Part of the target. */
struct ibv_sge target_sge(const struct endpoint *endpoint, size_t offset, uint32_t length);
int try_post_scatter(struct endpoint *endpoint, uint64_t id, struct ibv_sge *list, int count);
/* Posts a receive for that part of the target. */
void post_buffer(struct endpoint *endpoint, uint64_t id, size_t offset, uint32_t length);
/* These two post receives without a buffer. */
int try_post_receive(struct endpoint *endpoint, uint64_t id);
void post_receives(struct endpoint *endpoint, uint64_t first_id, unsigned int count);

struct ibv_wc next_completion(struct ibv_cq *cq);
struct ibv_wc wait_for_completion(struct endpoint *endpoint, poll_function *poll_cq);
/* Checks the fields that hold even for a request that failed. */
void check_outcome(const struct endpoint *endpoint, struct ibv_wc wc, uint64_t id,
		   enum ibv_wc_status status);
void check_send(const struct endpoint *endpoint, struct ibv_wc wc, uint64_t id,
		enum ibv_wc_status status);
/* The receive and the Write that consumed it must both have the id @id. */
void check_receive(const struct endpoint *endpoint, struct ibv_wc wc, uint64_t id, uint32_t length);
void expect_send(struct endpoint *endpoint, uint64_t id, enum ibv_wc_status status);
void expect_receive(struct endpoint *endpoint, uint64_t id, uint32_t length);
void expect_failed_receive(struct endpoint *endpoint, uint64_t id, enum ibv_wc_status status);
void expect_flushed_receive(struct endpoint *endpoint, uint64_t id);
void assert_no_completion(struct endpoint *endpoint);

/* A Send that succeeded, at each of its ends. @flags is 0 or IBV_WC_WITH_IMM. */
void expect_sent(struct endpoint *endpoint, uint64_t id);
void expect_message(struct endpoint *endpoint, uint64_t id, uint32_t length, unsigned int flags);

bool is_readable(int fd, int timeout_ms);
/* Waits for an asynchronous event, passing over those about the port. */
struct ibv_async_event expect_event(struct endpoint *endpoint, enum ibv_event_type type);
void assert_no_event(struct endpoint *endpoint);
/* The event must name the endpoint's QP, and leave it in ERR. */
void expect_qp_failure(struct endpoint *endpoint, enum ibv_event_type type);

/* The target and its guards match the model. */
void assert_target(const struct endpoint *endpoint);
/* A Write of several packets arrives and completes. */
void assert_can_write(struct endpoint *from);
/* So does a Send. */
void assert_can_send(struct endpoint *from);
/* So does a Write between two new endpoints, which replace the sender and receiver. */
void assert_devices_work(void);

#endif /* TRAFFIC_H */
