/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The measurements of one message size. Times are in nanoseconds. */
#ifndef MRCPERF_METER_H
#define MRCPERF_METER_H

#include "histogram.h"
#include "plan.h"

struct report;

struct period {
	uint64_t start; /* from the start of the size */
	uint64_t length;
	uint64_t messages;
	uint64_t longest_pause; /* among the pauses that ended in this period */
};

struct meter {
	struct report *report;
	uint64_t size;
	uint32_t depth;
	uint64_t interval_length;
	uint64_t start;
	double start_unix;
	uint64_t last_completion; /* from @start */
	uint64_t longest_pause_start;
	struct period total;
	struct period interval;
	uint64_t verified;
	uint64_t qp_messages[PLAN_MAX_QPS];
	struct histogram round_trips;
};

void meter_start(struct meter *meter, struct report *report, uint64_t size, uint32_t depth);

/* Reports each interval that has ended, and returns when the next one will. */
uint64_t meter_tick(struct meter *meter, uint64_t now);
void meter_count(struct meter *meter, uint32_t qp_index, uint32_t messages, uint64_t now);

/* Ends the measurement at the last completion. */
void meter_stop(struct meter *meter);

#endif
