/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The plan of a run: the client makes it and the server is sent a copy. Both
 * derive the same queue depths and buffer layout from it, so that nothing need
 * cross the TCP connection once the run has begun. That connection takes one
 * path only, and a run has to survive the loss of any.
 */
#ifndef MRCPERF_PLAN_H
#define MRCPERF_PLAN_H

#include <stdbool.h>
#include <stdint.h>

#define PLAN_MAX_STEPS 63
#define PLAN_MAX_SIZE (1ULL << 30)
#define PLAN_MAX_QPS 4096
#define PLAN_MAX_DEPTH 8192

/* A client's immediate holds the step above the low bits of the message's number on its QP. */
#define IMM_STEP_SHIFT 26
#define IMM_NUMBER_MASK ((1U << IMM_STEP_SHIFT) - 1)
/* Ends the run. Its step number is never a real one. */
#define IMM_FINISH ((uint32_t)PLAN_MAX_STEPS << IMM_STEP_SHIFT)

/* In a latency run, each QP has a slot for either direction. */
enum {
	SLOT_PING,
	SLOT_PONG,
	LATENCY_SLOTS
};

/* Sent as it is, so every member is 64 bits wide. */
struct plan {
	uint64_t latency;
	uint64_t verify;
	uint64_t seed;
	uint64_t qps;
	uint64_t depth; /* 0: chosen for each size */
	uint64_t steps; /* a step is the part of the run that uses one size */
	uint64_t size[PLAN_MAX_STEPS];
};

int plan_check(const struct plan *plan);

/* How many messages a QP may have outstanding. */
uint32_t plan_depth(const struct plan *plan, unsigned int step);
/* The size of each work queue. */
uint32_t plan_queue_depth(const struct plan *plan);

uint64_t plan_buffer_size(const struct plan *plan);
uint64_t plan_offset(const struct plan *plan, unsigned int step, uint32_t qp_index, uint32_t slot);

/* The slot that a QP's message @number is written to. */
uint32_t plan_slot(const struct plan *plan, unsigned int step, uint64_t number);

/* Whether messages carry immediates, to which the server replies. */
static inline bool plan_has_replies(const struct plan *plan)
{
	return plan->latency || plan->verify;
}

static inline uint32_t plan_immediate(unsigned int step, uint64_t number)
{
	return step << IMM_STEP_SHIFT | (number & IMM_NUMBER_MASK);
}

#endif
