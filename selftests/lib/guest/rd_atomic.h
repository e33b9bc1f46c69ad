/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Reads and atomics. Their results go to the target of the endpoint that posts them. */
#ifndef RD_ATOMIC_H
#define RD_ATOMIC_H

#include "traffic.h"

#define REMOTE_RIGHTS (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC)

/* For lab_drop(): responses, or at the other host the replies to them. */
#define RESPONSE_STREAM "@th,132,1 1"

/* Changes the setup: sources and targets can be read, and targets take atomics. */
void allow_rd_atomic(void);

/* A signalled Read from @offset in the peer's source to @offset in the target. */
void make_read(struct request *request, const struct endpoint *from, uint64_t id, size_t offset,
	       uint32_t length);
/* The same from the peer's target. */
void make_read_back(struct request *request, const struct endpoint *from, uint64_t id,
		    size_t offset, uint32_t length);
/* These work on the word at @offset in the peer's target. The result goes to word @id. */
void make_fetch_add(struct request *request, const struct endpoint *from, uint64_t id,
		    size_t offset, uint64_t add);
void make_compare_swap(struct request *request, const struct endpoint *from, uint64_t id,
		       size_t offset, uint64_t compare, uint64_t swap);
/* A request that reads the first word of the peer's target, or changes it from UNTOUCHED. */
void make_rd_atomic(struct request *request, const struct endpoint *from, uint64_t id,
		    enum ibv_wr_opcode opcode);
/* Sets the fields that the request's opcode uses. */
void aim_request(struct request *request, uint64_t address, uint32_t rkey);

void post_read(struct endpoint *from, uint64_t id, size_t offset, uint32_t length);

/* The request succeeded. */
void expect_answer(struct endpoint *endpoint, uint64_t id, enum ibv_wc_opcode opcode,
		   uint32_t length);
void expect_read(struct endpoint *endpoint, uint64_t id, uint32_t length);

uint64_t target_word(const struct endpoint *endpoint, size_t index);
/* A Read of several packets completes with the peer's bytes. */
void assert_can_read(struct endpoint *from);

#endif /* RD_ATOMIC_H */
