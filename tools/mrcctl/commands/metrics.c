// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The metrics command. Labels are named as the keys of the show commands' JSON. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "kernel/rdma.h"
#include "prometheus.h"

#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define DROP_PREFIX "rx_drop_"

/* A metric that is the number or flag under @key, in the rows that have one. */
struct metric {
	const char *key;
	const char *name;
	const char *help;
};

static const struct metric port_metrics[] = {
	{ "enabled", "mrc_port_enabled", "1 unless an administrator has disabled the port." },
	{ "active", "mrc_port_active", "1 if the port is enabled and has a carrier." },
	{},
};

static const struct metric qp_metrics[] = {
	{ "tx_bytes", "mrc_qp_tx_bytes_total", "Payload sent, without resends." },
	{ "rx_bytes", "mrc_qp_rx_bytes_total", "Payload received, without duplicates." },
	{ "window", "mrc_qp_window_bytes", "The congestion window." },
	{ "in_flight", "mrc_qp_in_flight_bytes", "Sent and not yet acknowledged." },
	{ "rtt_ns", "mrc_qp_rtt_seconds", "The smoothed round-trip time." },
	{ "evs", "mrc_qp_evs", "The paths that the QP has." },
	{ "active_evs", "mrc_qp_active_evs", "The paths that the QP is using." },
	{},
};

static const struct metric qp_path_metrics[] = {
	{ "packets", "mrc_qp_path_packets_total", "Data packets that the QP sent on the path." },
	{ "losses", "mrc_qp_path_losses_total", "Those that were lost, trimmed or refused." },
	{ "marks", "mrc_qp_path_marks_total", "ECN marks, and trims before the last hop." },
	{ "rtt_ns", "mrc_qp_path_rtt_seconds", "The path's smoothed round-trip time." },
	{},
};

/* Where samples go, and the labels of the object that they describe. */
struct scope {
	struct exposition *out;
	char *labels;
};

/* A scope within @outer, for @row. The caller frees its labels. */
static struct scope enter(const struct scope *outer, json_object *row, const char *const *keys)
{
	return (struct scope){ outer->out, format_labels(outer->labels, row, keys) };
}

static void add(const struct scope *scope, const char *name, const char *help, uint64_t value)
{
	add_sample(scope->out, name, help, scope->labels, value);
}

/* A sample with further labels. */
static void add_with(const struct scope *scope, json_object *row, const char *const *keys,
		     const char *name, const char *help, uint64_t value)
{
	struct scope inner = enter(scope, row, keys);

	add(&inner, name, help, value);
	free(inner.labels);
}

static void add_all(const struct scope *scope, json_object *row, const struct metric *metrics)
{
	for (const struct metric *metric = metrics; metric->key; metric++)
		if (json_object_object_get(row, metric->key))
			add(scope, metric->name, metric->help, get_number(row, metric->key));
}

static bool has_text(json_object *row, const char *key, const char *text)
{
	return !strcmp(get_text(row, key), text);
}

/* The driver names its counters, so a newer one's are passed on too. */
static void add_counter(const char *counter, uint64_t value, void *port)
{
	struct text name, help;
	json_object *row;

	if (strncmp(counter, DROP_PREFIX, strlen(DROP_PREFIX)) != 0) {
		snprintf(name.chars, sizeof(name.chars), "mrc_port_%s_total", counter);
		snprintf(help.chars, sizeof(help.chars), "The port's counter %s.", counter);
		add(port, name.chars, help.chars, value);
		return;
	}
	row = new_object();
	put_text(row, "reason", counter + strlen(DROP_PREFIX));
	add_with(port, row, KEYS("reason"), "mrc_port_rx_drops_total",
		 "Received packets that were dropped.", value);
	json_object_put(row);
}

static int add_port(const struct scope *outer, const struct device *device, const struct port *port)
{
	unsigned int number = port_number(device, port);
	json_object *row = new_object();
	struct scope scope;
	bool counted;

	put_port(row, number, port);
	scope = enter(outer, row, KEYS("port"));
	add_with(&scope, row, KEYS("netdev"), "mrc_port_info", "A port, and its netdev.", 1);
	add_all(&scope, row, port_metrics);
	counted = read_port_counters(device, number, add_counter, &scope);
	free(scope.labels);
	json_object_put(row);
	return counted ? 0 : fail("cannot read the counters of %s", quoted(device->name).chars);
}

static int add_path(const struct mrc_nl_attrs *attrs, void *outer)
{
	json_object *row = new_object();
	struct scope scope;
	struct ev ev;

	decode_ev(attrs, &ev);
	put_number(row, "profile", mrc_nl_uint(attrs, MRC_A_EV_PROFILE));
	put_ev(row, &ev);
	scope = enter(outer, row, KEYS("profile", "index", "ev", "port"));
	add(&scope, "mrc_path_assumed_bad", "1 if some QP has found the path bad.",
	    ev.status == MRC_EV_STATUS_ASSUMED_BAD);
	add(&scope, "mrc_path_denied", "1 if a controller has denied the path.",
	    ev.status == MRC_EV_STATUS_DENIED);
	free(scope.labels);
	json_object_put(row);
	return 0;
}

static int add_paths(struct scope *scope, struct device *device)
{
	struct mrc_nl_request request;

	if (load_profiles(device))
		return -1;
	for_each_profile(profile, device) {
		if (profile->kind != EV_PROFILE || !is_online(profile))
			continue;
		begin(&request, MRC_CMD_EV_GET, device);
		mrc_nl_put_u64(&request, MRC_A_EV_PROFILE, profile->id);
		if (unless_gone(dump(&request, add_path, scope)))
			return -1;
	}
	return 0;
}

static void add_qp_path(const struct scope *qp, json_object *path)
{
	struct scope scope = enter(qp, path, KEYS("index", "ev", "port"));

	add(&scope, "mrc_qp_path_active", "1 if the QP is using the path.",
	    has_text(path, "status", "good") || has_text(path, "status", "skip"));
	add_all(&scope, path, qp_path_metrics);
	free(scope.labels);
}

static void add_qp(const struct scope *device, json_object *qp)
{
	json_object *paths = json_object_object_get(qp, "paths");
	struct scope scope = enter(device, qp, KEYS("qpn"));

	add_with(&scope, qp,
		 KEYS("type", "state", "cause", "pid", "comm", "module", "source", "peer",
		      "peer_qpn", "ev_profile", "cc_profile"),
		 "mrc_qp_info", "A connected QP, with its process and its peer.", 1);
	add(&scope, "mrc_qp_failed", "1 if the QP is in the error state.",
	    has_text(qp, "state", "error"));
	add_all(&scope, qp, qp_metrics);
	if (paths)
		for_each_element(path, paths)
			add_qp_path(&scope, path);
	free(scope.labels);
}

static int add_qps(const struct scope *scope, const struct device *device, bool brief)
{
	struct qp_filter filter = { .brief = brief };
	json_object *qps = new_array();
	int err = collect_device_qps(device, &filter, qps);

	add(scope, "mrc_device_qps", "Connected QPs.", json_object_array_length(qps));
	for_each_element(qp, qps)
		add_qp(scope, qp);
	json_object_put(qps);
	return err;
}

static bool is_gone(const struct device *device)
{
	struct mrc_nl_request request;

	begin(&request, MRC_CMD_DEV_GET, device);
	return ask(&request, NULL, NULL) == -ENODEV;
}

static int add_device(struct exposition *out, struct device *device, bool brief)
{
	json_object *row = new_record(device);
	struct scope scope = enter(&(struct scope){ out, NULL }, row, KEYS("dev"));
	int err = 0;

	put_number(row, "udp_port", device->settings.values[MRC_A_DEV_UDP_PORT]);
	add_with(&scope, row, KEYS("udp_port"), "mrc_device_info", "A Soft-MRC device.", 1);
	add(&scope, "mrc_device_free_evs", "EVs that profiles may still take.", device->free_evs);
	for_each_port(port, device)
		err = err ?: add_port(&scope, device, port);
	err = err ?: add_paths(&scope, device) ?: add_qps(&scope, device, brief);
	free(scope.labels);
	json_object_put(row);
	return err && !is_gone(device) ? -1 : 0;
}

int metrics(struct call *call)
{
	static const struct names keywords = { { "brief" } };
	struct exposition out = {};
	char name[DEVICE_NAME_SIZE];
	bool brief;
	int err;

	if (output_options.json)
		return set_failure("metrics has no JSON form"), STATUS_USAGE;
	if (take_optional_device(&call->words, &keywords, name))
		return STATUS_USAGE;
	brief = match(&call->words, "brief");
	if (expect_end(&call->words))
		return STATUS_USAGE;

	/* Rows for JSON have numbers where those for text have times with units. */
	output_options.json = true;
	err = load_devices(name, &call->config);
	for_each_device(device, &call->config)
		err = err ?: add_device(&out, device, brief);
	if (!err)
		print_exposition(&out);
	free_exposition(&out);
	return err;
}
