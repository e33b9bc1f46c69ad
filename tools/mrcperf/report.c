// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "report.h"

#include <inttypes.h>
#include <json-c/json.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tcp.h"
#include "util.h"

/* Raised only if a key is removed or changes its meaning. */
#define JSON_FORMAT 1

static const struct {
	const char *name;
	unsigned int per_mille;
} quantiles[] = {
	{ "min", 0 },	{ "p50", 500 },	 { "p90", 900 },
	{ "p99", 990 }, { "p999", 999 }, { "max", 1000 },
};

#define QUANTILE_COUNT (sizeof(quantiles) / sizeof(quantiles[0]))

static double seconds(uint64_t ns)
{
	return (double)ns / NS_PER_S;
}

static double message_rate(const struct period *period)
{
	return period->length ? (double)period->messages / seconds(period->length) : 0;
}

static double bit_rate(const struct meter *meter, const struct period *period)
{
	return message_rate(period) * 8 * (double)meter->size;
}

/* Latency is half a round trip, in microseconds. */
static double latency_quantile(const struct meter *meter, size_t index)
{
	return (double)histogram_quantile(&meter->round_trips, quantiles[index].per_mille) / 2e3;
}

static double latency_mean(const struct meter *meter)
{
	return (double)meter->round_trips.sum / (double)MAX(meter->round_trips.count, 1) / 2e3;
}

static void put_count(json_object *object, const char *key, uint64_t value)
{
	json_object_object_add(object, key, json_object_new_uint64(value));
}

static void put_real(json_object *object, const char *key, double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.6f", value);
	json_object_object_add(object, key, json_object_new_double_s(value, text));
}

static void put_text(json_object *object, const char *key, const char *value)
{
	json_object_object_add(object, key, json_object_new_string(value));
}

static void put_flag(json_object *object, const char *key, bool value)
{
	json_object_object_add(object, key, json_object_new_boolean(value));
}

static json_object *new_document(void)
{
	json_object *root = json_object_new_object();

	put_count(root, "format", JSON_FORMAT);
	return root;
}

static void print_document(json_object *root, int err)
{
	put_flag(root, "ok", !err);
	if (err)
		put_text(root, "error", failure());
	puts(json_object_to_json_string_ext(root, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(root);
}

static void clear_progress(const struct report *report)
{
	if (report->progress)
		fputs("\r\033[K", stderr);
}

void report_begin(struct report *report, const struct options *options)
{
	*report = (struct report){
		.options = options,
		.progress = !options->print_intervals && isatty(STDERR_FILENO),
	};
	if (!options->json)
		return;
	report->root = new_document();
	report->results = json_object_new_array();
	report->intervals = json_object_new_array();
	put_text(report->root, "test", options->plan.latency ? "latency" : "bandwidth");
	put_flag(report->root, "verify", options->plan.verify);
	put_count(report->root, "qps", options->plan.qps);
}

void report_session(struct report *report, const struct session *session)
{
	const char *device = ibv_get_device_name(session->device.verbs->device);
	struct in6_addr peer = offer_gid(&session->remote);
	const struct qp_params *agreed = &session->agreed;
	json_object *root = report->root;

	if (!root) {
		printf("%s: %s -> %s, %" PRIu64 " QP%s, MTU %u, MPR %u, %s\n", device,
		       address_text(&session->device.gid).text, address_text(&peer).text,
		       session->plan.qps, session->plan.qps > 1 ? "s" : "", agreed->mtu,
		       agreed->mpr,
		       session->plan.verify ? "verifying every byte" : "not verifying");
		return;
	}
	put_text(root, "device", device);
	put_count(root, "gid_index", session->device.gid_index);
	put_text(root, "local_address", address_text(&session->device.gid).text);
	put_text(root, "peer_address", address_text(&peer).text);
	put_count(root, "mtu", agreed->mtu);
	put_count(root, "mpr", agreed->mpr);
	put_count(root, "wimm", agreed->wimm);
	put_count(root, "ev_profile", report->options->ev_profile);
	put_count(root, "cc_profile", report->options->cc_profile);
}

static json_object *period_to_json(const struct meter *meter, const struct period *period)
{
	json_object *object = json_object_new_object();

	put_real(object, "seconds", seconds(period->length));
	put_count(object, "messages", period->messages);
	put_count(object, "bytes", period->messages * meter->size);
	put_real(object, "bits_per_second", bit_rate(meter, period));
	put_real(object, "messages_per_second", message_rate(period));
	put_real(object, "longest_pause_seconds", seconds(period->longest_pause));
	return object;
}

void report_interval(struct report *report, const struct meter *meter)
{
	const struct period *period = &meter->interval;

	if (report->root) {
		json_object *object = period_to_json(meter, period);

		put_real(object, "start_seconds", seconds(period->start));
		json_object_array_add(report->intervals, object);
	}
	if (!report->progress && !report->options->print_intervals)
		return;
	clear_progress(report);
	fprintf(report->progress || report->root ? stderr : stdout,
		"%10.3f s %12.2f Mb/s %12.0f msg/s %10" PRIu64 " bytes%s",
		seconds(period->start + period->length), bit_rate(meter, period) / 1e6,
		message_rate(period), meter->size, report->progress ? "" : "\n");
}

static void add_json_result(struct report *report, const struct meter *meter)
{
	json_object *result = period_to_json(meter, &meter->total);
	json_object *qps = json_object_new_array();

	put_count(result, "size", meter->size);
	put_count(result, "depth", meter->depth);
	put_real(result, "start_unix_seconds", meter->start_unix);
	put_real(result, "longest_pause_start_seconds", seconds(meter->longest_pause_start));
	put_count(result, "verified_messages", meter->verified);
	for (uint32_t i = 0; i < report->options->plan.qps; i++)
		json_object_array_add(qps, json_object_new_uint64(meter->qp_messages[i]));
	json_object_object_add(result, "qp_messages", qps);
	if (report->options->plan.latency) {
		json_object *latency = json_object_new_object();

		for (size_t i = 0; i < QUANTILE_COUNT; i++)
			put_real(latency, quantiles[i].name, latency_quantile(meter, i));
		put_real(latency, "mean", latency_mean(meter));
		json_object_object_add(result, "latency_us", latency);
	}
	json_object_object_add(result, "intervals", report->intervals);
	report->intervals = json_object_new_array();
	json_object_array_add(report->results, result);
}

static void print_heading(const struct plan *plan)
{
	printf("%10s %9s", "bytes", "messages");
	if (plan->latency) {
		for (size_t i = 0; i < QUANTILE_COUNT; i++)
			printf(" %6s us", quantiles[i].name);
		printf(" %6s us", "mean");
	} else {
		printf(" %9s %11s %11s %12s", "seconds", "Mb/s", "msg/s", "max pause ms");
	}
	puts(plan->verify ? "  verified" : "");
}

static void print_result(const struct plan *plan, const struct meter *meter)
{
	const struct period *total = &meter->total;

	printf("%10" PRIu64 " %9" PRIu64, meter->size, total->messages);
	if (plan->latency) {
		for (size_t i = 0; i < QUANTILE_COUNT; i++)
			printf(" %9.2f", latency_quantile(meter, i));
		printf(" %9.2f", latency_mean(meter));
	} else {
		printf(" %9.3f %11.2f %11.0f %12.2f", seconds(total->length),
		       bit_rate(meter, total) / 1e6, message_rate(total),
		       seconds(total->longest_pause) * 1e3);
	}
	if (plan->verify)
		printf(" %9" PRIu64, meter->verified);
	putchar('\n');
}

void report_result(struct report *report, const struct meter *meter)
{
	if (report->root) {
		add_json_result(report, meter);
		return;
	}
	clear_progress(report);
	if (!report->has_heading || report->options->print_intervals)
		print_heading(&report->options->plan);
	report->has_heading = true;
	print_result(&report->options->plan, meter);
}

void report_end(struct report *report, int err, bool interrupted)
{
	clear_progress(report);
	if (err)
		fprintf(stderr, "mrcperf: %s\n", failure());
	if (!report->root)
		return;
	json_object_put(report->intervals);
	json_object_object_add(report->root, "results", report->results);
	put_flag(report->root, "interrupted", interrupted);
	print_document(report->root, err);
}

void report_client_done(const struct session *session, const char *client, uint64_t verified_bytes,
			int err)
{
	uint64_t verified = 0;

	for (uint32_t i = 0; session->qps && session->plan.verify && i < session->plan.qps; i++)
		verified += session->qps[i].received;
	if (err)
		fprintf(stderr, "mrcperf: %s: %s\n", client, failure());
	if (session->options->json) {
		json_object *root = new_document();

		put_text(root, "client", client);
		put_count(root, "verified_messages", verified);
		put_count(root, "verified_bytes", verified_bytes);
		print_document(root, err);
	} else if (!err && session->plan.verify) {
		printf("%s: finished; verified %" PRIu64 " bytes in %" PRIu64 " messages\n", client,
		       verified_bytes, verified);
	} else if (!err) {
		printf("%s: finished\n", client);
	}
}
