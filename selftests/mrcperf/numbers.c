// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* mrcperf's arithmetic, against answers worked out beforehand. */
#include <string.h>

#include "histogram.h"
#include "ktap.h"
#include "pattern.h"
#include "report.h"
#include "util.h"

static struct period intervals[8];
static size_t interval_count;

void report_interval(struct report *report, const struct meter *meter)
{
	(void)report;
	ASSERT_LT(interval_count, ARRAY_SIZE(intervals));
	intervals[interval_count++] = meter->interval;
}

KTAP_TEST(meter_finds_the_pause_and_reports_empty_intervals)
{
	static struct meter meter;
	const struct options options = { .interval_ns = 100 };
	struct report report = { .options = &options };
	const struct period want[] = {
		{ .start = 0, .length = 100, .messages = 3, .longest_pause = 60 },
		{ .start = 100, .length = 100 },
		{ .start = 200, .length = 100 },
		{ .start = 300, .length = 50, .messages = 12, .longest_pause = 240 },
	};

	meter_start(&meter, &report, 1000, 4);
	meter_count(&meter, 0, 1, meter.start + 10);
	meter_count(&meter, 1, 2, meter.start + 70);
	ASSERT_EQ(meter_tick(&meter, meter.start + 150), meter.start + 200);
	meter_count(&meter, 0, 4, meter.start + 310);
	meter_count(&meter, 1, 8, meter.start + 350);
	meter_stop(&meter);
	ASSERT_EQ(interval_count, ARRAY_SIZE(want));
	ASSERT_BYTES(intervals, want, sizeof(want));
	ASSERT_EQ(meter.total.length, 350);
	ASSERT_EQ(meter.total.messages, 15);
	ASSERT_EQ(meter.total.longest_pause, 240);
	ASSERT_EQ(meter.longest_pause_start, 70);
	ASSERT_EQ(meter.qp_messages[1], 10);
}

KTAP_TEST(quantiles_are_within_0_4_percent_at_any_scale)
{
	static struct histogram histogram;

	for (uint64_t unit = 1; unit < 1ULL << 52; unit *= 7) {
		memset(&histogram, 0, sizeof(histogram));
		for (uint64_t i = 1000; i; i--)
			histogram_add(&histogram, i * unit);
		ASSERT_EQ(histogram_quantile(&histogram, 0), unit);
		ASSERT_EQ(histogram_quantile(&histogram, 1000), 1000 * unit);
		for (unsigned int rank = 1; rank < 1000; rank++) {
			uint64_t want = rank * unit, got = histogram_quantile(&histogram, rank);

			ASSERT_LE(MAX(got, want) - MIN(got, want), want / 250);
		}
	}
}

KTAP_TEST(pattern_check_covers_every_byte_and_no_more)
{
	const struct pattern pattern = { .seed = 1, .qp_index = 2, .number = 3 };
	uint64_t words[20];
	uint8_t *bytes = (uint8_t *)words;

	for (size_t size = 0; size < sizeof(words); size++) {
		bytes[size] = 0x5a;
		pattern_fill(&pattern, words, size);
		ASSERT_EQ(bytes[size], 0x5a);
		ASSERT_EQ(pattern_check(&pattern, words, size), 0);
		for (size_t i = 0; i < size; i++) {
			bytes[i] ^= 4;
			ASSERT_EQ(pattern_check(&pattern, words, size), -1);
			bytes[i] ^= 4;
		}
	}
}

KTAP_TEST(pattern_differs_by_run_qp_message_and_offset)
{
	const struct pattern pattern = { 1, 2, 3 };
	const struct pattern others[] = { { 2, 2, 3 }, { 1, 3, 3 }, { 1, 2, 4 } };
	uint64_t words[2];

	pattern_fill(&pattern, words, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		ASSERT_EQ(pattern_check(&others[i], words, 8), -1);
	ASSERT_EQ(pattern_check(&pattern, words + 1, 8), -1);
}

int main(int argc, char **argv)
{
	return ktap_main(argc, argv);
}
