// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "meter.h"

#include <string.h>
#include <time.h>

#include "report.h"
#include "util.h"

void meter_start(struct meter *meter, struct report *report, uint64_t size, uint32_t depth)
{
	struct timespec wall;

	memset(meter, 0, sizeof(*meter));
	meter->report = report;
	meter->size = size;
	meter->depth = depth;
	meter->interval_length = report->options->interval_ns;
	clock_gettime(CLOCK_REALTIME, &wall);
	meter->start_unix = (double)wall.tv_sec + (double)wall.tv_nsec / NS_PER_S;
	meter->start = now_ns();
}

static void end_interval(struct meter *meter, uint64_t length)
{
	meter->interval.length = length;
	report_interval(meter->report, meter);
	meter->interval = (struct period){ .start = meter->interval.start + length };
}

uint64_t meter_tick(struct meter *meter, uint64_t now)
{
	while (now - meter->start > meter->interval.start + meter->interval_length)
		end_interval(meter, meter->interval_length);
	return meter->start + meter->interval.start + meter->interval_length;
}

void meter_count(struct meter *meter, uint32_t qp_index, uint32_t messages, uint64_t now)
{
	uint64_t pause = now - meter->start - meter->last_completion;

	meter_tick(meter, now);
	if (pause > meter->total.longest_pause) {
		meter->total.longest_pause = pause;
		meter->longest_pause_start = meter->last_completion;
	}
	meter->interval.longest_pause = MAX(meter->interval.longest_pause, pause);
	meter->last_completion += pause;
	meter->interval.messages += messages;
	meter->total.messages += messages;
	meter->qp_messages[qp_index] += messages;
}

void meter_stop(struct meter *meter)
{
	meter->total.length = meter->last_completion;
	if (meter->interval.messages)
		end_interval(meter, meter->last_completion - meter->interval.start);
}
