// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* NSCC against worked examples of the published algorithm, and its self-tuning rules. */
#include "cc/nscc_common.h"
#include "ktap.h"
#include "sim/sim.h"

#define M 4096
#define R 12000
#define START 100000

static struct mrc_cc cc = {
	.config = { .link_rate = 100 * GBPS, .concurrent_flows = 1 },
	.packet_size = M,
	.window_limit = 4096 * M,
};
static struct mrc_nscc *const nscc = (struct mrc_nscc *)cc.priv;
static struct mrc_nscc_params settings;
static u64 now = SECOND;

static void start(void)
{
	mrc_nscc_configure(&cc.config, &settings);
	cc.config.ops->init(&cc, now);
}

static void start_published(void)
{
	settings.base_rtt = R;
	start();
	cc.window = START;
	nscc->decreased_at = 0;
	nscc->qa_end = now + SECOND;
}

static void sack(u64 rtt, u32 bytes, bool marked)
{
	cc.config.ops->on_sack(&cc, &(struct mrc_cc_sack){ .now = now,
							   .rtt = rtt,
							   .received = bytes,
							   .in_flight = cc.window,
							   .marked = marked });
}

static void lose(enum mrc_loss_cause cause)
{
	cc.config.ops->on_loss(&cc, &(struct mrc_cc_loss){ .now = now,
							   .size = M,
							   .in_flight = cc.window - M,
							   .cause = cause });
}

KTAP_TEST(the_defaults_are_as_published)
{
	const struct mrc_nscc_params *params = &nscc->effective;

	start_published();
	ASSERT(params->max_cwnd == 225000 && params->target_delay == R && nscc->gain == 16384);
	ASSERT(params->fi == 20480 && params->eta == 614 && params->fi_scale == MRC_NSCC_ONE / 4);
	ASSERT(params->adjust_bytes_threshold == 8 * M && params->adjust_period_threshold == R);
	ASSERT(params->qa_threshold == 4 * R && params->qa_gate == 3);
	lose(MRC_LOSS_TRIMMED);
	ASSERT(params->target_delay == R * 3 / 4 && params->qa_threshold == U32_MAX);
}

static const struct example {
	const char *name;
	bool marked;
	u32 delay;
	u32 bytes;
	u32 since_adjustment;
	u32 fast_bytes;
	u32 window;
} examples[] = {
	{ "too few bytes to adjust", false, 6000, 32768, 0, 0, 100000 },
	{ "proportional increase", false, 6000, 36864, 0, 0, 103019 },
	{ "the same after a period", false, 6000, 36864, R, 0, 103633 },
	{ "fair increase", false, 15000, 36864, 0, 0, 107549 },
	{ "marked without delay", true, 6000, 36864, 0, 0, 100000 },
	{ "decrease", true, 18000, 4096, 0, 0, 73333 },
	{ "the deepest decrease", true, 40000, 4096, 0, 0, 50000 },
	{ "fast increase", false, 0, 8192, 0, 100000, 102048 },
};

static void a_sack_gives(const struct example *example)
{
	start_published();
	now += example->since_adjustment;
	nscc->scaled_delay = (u64)example->delay << MRC_NSCC_SHIFT;
	nscc->fast_bytes = example->fast_bytes;
	sack(R + example->delay, example->bytes, example->marked);
	ASSERT_EQ(cc.window, example->window);
	if (example == examples)
		ASSERT_EQ(nscc->increase, 1 << 28);
	if (!example->marked)
		return;
	sack(R + example->delay, example->bytes, true);
	ASSERT_EQ(cc.window, example->window);
}
KTAP_TABLE(a_sack_gives, examples)

static const struct loss_example {
	const char *name;
	enum mrc_loss_cause cause;
	u32 achieved;
	bool disable_qa;
	u32 window;
} loss_examples[] = {
	{ "quick adapt", MRC_LOSS_TRIMMED, 20000, false, 20000 },
	{ "quick adapt disabled", MRC_LOSS_TRIMMED, 20000, true, 95904 },
	{ "too much achieved", MRC_LOSS_TRIMMED, 30000, false, 95904 },
	{ "a timeout", MRC_LOSS_INFERRED, 20000, false, 95904 },
	{ "another NACK", MRC_LOSS_REFUSED, 20000, false, 100000 },
};

static void a_loss_gives(const struct loss_example *example)
{
	settings.disable_qa = example->disable_qa;
	start_published();
	nscc->qa_end = now;
	nscc->achieved = example->achieved;
	lose(example->cause);
	ASSERT_EQ(cc.window, example->window);
}
KTAP_TABLE(a_loss_gives, loss_examples)

KTAP_TEST(great_delay_fires_quick_adapt_which_ignores_the_old_windows_marks)
{
	start_published();
	nscc->qa_end = now;
	nscc->scaled_delay = (5ULL * R) << MRC_NSCC_SHIFT;
	sack(6 * R, 20000, false);
	ASSERT_EQ(cc.window, 20000);
	sack(6 * R, START - 1, true);
	ASSERT_EQ(cc.window, 20000);
	sack(6 * R, 1, true);
	ASSERT_EQ(cc.window, 10000);
}

KTAP_TEST(a_penalty_holds_until_restored)
{
	struct mrc_cc_sack news = { .now = now,
				    .rtt = R + 6000,
				    .received = 8192,
				    .in_flight = START - 8192,
				    .penalty = 64 };

	start_published();
	cc.config.ops->on_sack(&cc, &news);
	ASSERT(cc.window == 87712 && !nscc->increase);
	news.penalty = news.received = 0;
	cc.config.ops->on_sack(&cc, &news);
	ASSERT_EQ(cc.window, 87712);
	news.restore = true;
	cc.config.ops->on_sack(&cc, &news);
	ASSERT_EQ(cc.window, START);
}

KTAP_TEST(a_penalty_is_ignored_without_flow_control)
{
	const struct mrc_cc_sack news = {
		.now = now, .rtt = R + 6000, .received = 8192, .in_flight = START, .penalty = 64
	};

	settings.disable_flow_control = true;
	start_published();
	cc.config.ops->on_sack(&cc, &news);
	ASSERT_GE(cc.window, START);
}

KTAP_TEST(a_lower_base_lowers_the_ceiling_but_not_without_limit)
{
	start_published();
	sack(R / 2, 0, false);
	ASSERT_EQ(nscc->effective.max_cwnd, 112500);
	sack(1, 0, false);
	ASSERT_EQ(cc.window, 225000 / 4);
}

KTAP_TEST(concurrent_flows_divide_the_starting_window)
{
	cc.config.concurrent_flows = 4;
	start();
	ASSERT_EQ(cc.window, 16 * M);
	cc.config.concurrent_flows = 1000;
	start();
	ASSERT_EQ(cc.window, M);
}

KTAP_TEST(self_tuned_an_unused_window_does_not_grow)
{
	start();
	for (int i = 0; i < 1000; i++, now += MS)
		cc.config.ops->on_sack(&cc, &(struct mrc_cc_sack){
						    .now = now, .rtt = MS, .received = M });
	ASSERT_EQ(cc.window, 64 * M);
	for (int i = 0; i < 100; i++, now += MS)
		sack(MS, 8 * M, false);
	ASSERT_GT(cc.window, 128 * M);
}

KTAP_TEST(self_tuned_a_false_loss_is_given_back)
{
	start();
	lose(MRC_LOSS_INFERRED);
	ASSERT_EQ(cc.window, 63 * M);
	cc.config.ops->on_sack(&cc, &(struct mrc_cc_sack){ .now = now, .spuriously_lost = M });
	ASSERT_EQ(cc.window, 64 * M);
}

static void sack_while_host_limited(bool marked)
{
	now += R;
	cc.config.ops->on_sack(&cc, &(struct mrc_cc_sack){ .now = now,
							   .rtt = R,
							   .received = 16 * M,
							   .marked = marked,
							   .host_limited = true });
}

KTAP_TEST(self_tuned_the_window_grows_for_bursts_unless_the_network_objects)
{
	u32 window;

	start();
	sack_while_host_limited(true);
	window = cc.window;
	sack_while_host_limited(false);
	ASSERT_EQ(cc.window, window);
	for (int i = 0; i < 100; i++)
		sack_while_host_limited(false);
	ASSERT_EQ(cc.window, MRC_CC_BURST_WINDOW);
}

static u64 extreme(struct sim *sim)
{
	u64 bits = sim_chance(sim, 0.5) ? U64_MAX : sim_random(sim);

	return sim_chance(sim, 0.3) ? 0 : bits >> sim_between(sim, 0, 63);
}

/* The sanitizers catch any division by zero, bad shift or signed overflow. */
KTAP_TEST(any_parameters_and_any_news_keep_the_window_in_bounds)
{
	struct sim sim;

	sim_init(&sim, 1);
	for (int round = 0; round < 10000; round++) {
		u32 numbers[11];

		for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
			numbers[i] = extreme(&sim);
		memcpy(&settings, numbers, sizeof(numbers));
		settings.qa_gate = extreme(&sim);
		cc.config.link_rate = extreme(&sim);
		cc.jitter = extreme(&sim);
		start();
		for (int i = 0; i < 100; i++) {
			struct mrc_cc_sack news = { .now = now += (u32)extreme(&sim) };

			news.rtt = extreme(&sim);
			news.received = extreme(&sim);
			news.spuriously_lost = extreme(&sim);
			news.in_flight = extreme(&sim);
			news.penalty = i % 8 ? 0 : extreme(&sim) % 128;
			news.restore = i % 3;
			news.marked = i % 2;
			if (i % 5)
				cc.config.ops->on_sack(&cc, &news);
			else
				lose(sim_between(&sim, MRC_LOSS_INFERRED, MRC_LOSS_REFUSED));
			ASSERT(cc.window >= M && cc.window <= cc.window_limit);
		}
	}
}

int main(int argc, char **argv)
{
	return ktap_main(argc, argv);
}
