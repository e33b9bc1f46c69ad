// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "plan.h"

#include "util.h"

#define SLOT_ALIGN 64

/* The default depth fills a fast link, yet drains soon and fits the usual memlock limit. */
#define DEFAULT_BYTES_OUTSTANDING (4ULL << 20)
#define DEFAULT_MIN_DEPTH 2
#define DEFAULT_MAX_DEPTH 128

int plan_check(const struct plan *plan)
{
	bool valid = plan->latency <= 1 && plan->verify <= 1 && plan->qps >= 1 &&
		     plan->qps <= PLAN_MAX_QPS && plan->depth <= PLAN_MAX_DEPTH &&
		     plan->steps >= 1 && plan->steps <= PLAN_MAX_STEPS;

	for (unsigned int step = 0; valid && step < plan->steps; step++)
		valid = plan->size[step] <= PLAN_MAX_SIZE;
	return valid ? 0 : fail("the client asked for a run that is out of range");
}

static uint64_t slot_size(const struct plan *plan, unsigned int step)
{
	return roundup(MAX(plan->size[step], 1), SLOT_ALIGN);
}

uint32_t plan_depth(const struct plan *plan, unsigned int step)
{
	uint64_t depth;

	if (plan->latency)
		return 1;
	if (plan->depth)
		return plan->depth;
	depth = DEFAULT_BYTES_OUTSTANDING / (slot_size(plan, step) * plan->qps);
	return MIN(MAX(depth, DEFAULT_MIN_DEPTH), DEFAULT_MAX_DEPTH);
}

uint32_t plan_queue_depth(const struct plan *plan)
{
	uint32_t max = 1;

	for (unsigned int step = 0; step < plan->steps; step++)
		max = MAX(max, plan_depth(plan, step));
	/* One more for the immediate that ends the run. */
	return max + 1;
}

static uint64_t slots_per_qp(const struct plan *plan, unsigned int step)
{
	return plan->latency ? LATENCY_SLOTS : plan_depth(plan, step);
}

uint32_t plan_slot(const struct plan *plan, unsigned int step, uint64_t number)
{
	return number % plan_depth(plan, step);
}

/* Messages that nobody reads all share one slot. */
uint64_t plan_offset(const struct plan *plan, unsigned int step, uint32_t qp_index, uint32_t slot)
{
	if (!plan->verify)
		return 0;
	return (qp_index * slots_per_qp(plan, step) + slot) * slot_size(plan, step);
}

uint64_t plan_buffer_size(const struct plan *plan)
{
	uint64_t max = 0;

	for (unsigned int step = 0; step < plan->steps; step++) {
		uint64_t slots = plan->verify ? plan->qps * slots_per_qp(plan, step) : 1;

		max = MAX(max, slots * slot_size(plan, step));
	}
	return max;
}
