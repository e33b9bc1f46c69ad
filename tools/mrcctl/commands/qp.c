// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "commands.h"
#include "kernel/host.h"
#include "kernel/process.h"

#define MAX_QPN 0xffffff

static const struct names qp_states = { { "reset", "init", "rtr", "rts", "sqd", "sqe", "error" } };
static const struct names causes = {
	{ "none", "requested", "retries-exceeded", "remote-invalid-request", "remote-access",
	  "remote-operation", "local-length", "local-protection", "local-operation",
	  "invalid-request", "access", "no-receive", "cq-overrun", "rnr-retries-exceeded",
	  "receive-length", "receive-protection", "bad-response", "MTU-too-small" }
};

struct qp_search {
	const struct qp_filter *filter;
	const struct device *device;
	json_object *qps;
};

static void put_gid(json_object *object, const char *key, const struct mrc_nl_attrs *attrs,
		    uint16_t type)
{
	struct in6_addr gid;

	mrc_nl_bytes(attrs, type, &gid, sizeof(gid));
	put_text(object, key, gid_text(&gid).chars);
}

static void put_peer(json_object *object, const struct device *device,
		     const struct mrc_nl_attrs *attrs)
{
	json_object *down;

	put_gid(object, "source", attrs, MRC_A_QP_SOURCE);
	put_gid(object, "peer", attrs, MRC_A_QP_PEER);
	put_number(object, "peer_qpn", mrc_nl_uint(attrs, MRC_A_QP_PEER_QPN));
	down = put_array(object, "peer_ports_down");
	for (unsigned int port = 1; port <= device->port_count; port++)
		if (!(mrc_nl_uint(attrs, MRC_A_QP_PEER_PORTS) & BIT(port)))
			push(down, json_object_new_int(port));
}

/* Text leaves out what is 0 or off, as these are on most QPs. */
static void put_rc_work(json_object *object, const struct mrc_nl_attrs *attrs)
{
	uint64_t reads_out = mrc_nl_uint(attrs, MRC_A_QP_READS_OUT);
	uint64_t reads_in = mrc_nl_uint(attrs, MRC_A_QP_READS_IN);
	bool rnr_wait = mrc_nl_has(attrs, MRC_A_QP_RNR_WAIT);

	if (reads_out || output_options.json)
		put_number(object, "reads_out", reads_out);
	if (reads_in || output_options.json)
		put_number(object, "reads_in", reads_in);
	if (rnr_wait || output_options.json)
		put_flag(object, "rnr_wait", rnr_wait);
}

static void put_creator(json_object *object, const struct mrc_nl_attrs *attrs)
{
	uint32_t pid = mrc_nl_uint(attrs, MRC_A_QP_PID);
	struct text name;

	if (mrc_nl_has(attrs, MRC_A_QP_MODULE))
		put_text(object, "module", mrc_nl_string(attrs, MRC_A_QP_MODULE));
	if (!pid)
		return;
	put_number(object, "pid", pid);
	if (read_process_name(pid, &name))
		put_text(object, "comm", name.chars);
}

void put_qp(json_object *object, const struct device *device, const struct mrc_nl_attrs *attrs)
{
	put_number(object, "qpn", mrc_nl_uint(attrs, MRC_A_QP_QPN));
	put_text(object, "type", mrc_nl_has(attrs, MRC_A_QP_IN_ORDER) ? "rc" : "mrc");
	put_text(object, "state", name_of(&qp_states, mrc_nl_uint(attrs, MRC_A_QP_STATE)));
	if (mrc_nl_uint(attrs, MRC_A_QP_CAUSE))
		put_text(object, "cause", name_of(&causes, mrc_nl_uint(attrs, MRC_A_QP_CAUSE)));
	put_creator(object, attrs);
	if (mrc_nl_has(attrs, MRC_A_QP_PEER))
		put_peer(object, device, attrs);
	put_number(object, "tx_bytes", mrc_nl_uint(attrs, MRC_A_QP_TX_BYTES));
	put_number(object, "rx_bytes", mrc_nl_uint(attrs, MRC_A_QP_RX_BYTES));
	put_number(object, "ev_profile", mrc_nl_uint(attrs, MRC_A_QP_EV_PROFILE));
	put_number(object, "cc_profile", mrc_nl_uint(attrs, MRC_A_QP_CC_PROFILE));
	put_number(object, "mtu", mrc_nl_uint(attrs, MRC_A_QP_MTU));
	put_number(object, "window", mrc_nl_uint(attrs, MRC_A_QP_WINDOW));
	put_number(object, "in_flight", mrc_nl_uint(attrs, MRC_A_QP_IN_FLIGHT));
	put_rtt(object, mrc_nl_uint(attrs, MRC_A_QP_RTT));
	put_number(object, "evs", mrc_nl_uint(attrs, MRC_A_QP_EVS));
	put_number(object, "active_evs", mrc_nl_uint(attrs, MRC_A_QP_ACTIVE_EVS));
	if (mrc_nl_has(attrs, MRC_A_QP_IN_ORDER))
		put_rc_work(object, attrs);
}

static int add_path(const struct mrc_nl_attrs *attrs, void *paths)
{
	json_object *path = new_object();
	struct ev ev;

	decode_ev(attrs, &ev);
	put_ev(path, &ev);
	put_number(path, "packets", mrc_nl_uint(attrs, MRC_A_EV_PACKETS));
	put_number(path, "losses", mrc_nl_uint(attrs, MRC_A_EV_LOSSES));
	put_number(path, "marks", mrc_nl_uint(attrs, MRC_A_EV_MARKS));
	put_rtt(path, mrc_nl_uint(attrs, MRC_A_EV_RTT));
	push(paths, path);
	return 0;
}

static int add_qp(const struct mrc_nl_attrs *attrs, void *data)
{
	uint32_t qpn = mrc_nl_uint(attrs, MRC_A_QP_QPN);
	const struct qp_search *search = data;
	struct mrc_nl_request request;
	json_object *qp;
	int err = 0;

	if (search->filter->qpn && search->filter->qpn != qpn)
		return 0;
	qp = new_record(search->device);
	put_qp(qp, search->device, attrs);
	if (!search->filter->brief) {
		begin(&request, MRC_CMD_QP_EV_GET, search->device);
		mrc_nl_put_u32(&request, MRC_A_EV_QPN, qpn);
		err = dump(&request, add_path, put_array(qp, "paths"));
	}
	if (err)
		json_object_put(qp);
	else
		push(search->qps, qp);
	return unless_gone(err);
}

int collect_device_qps(const struct device *device, const struct qp_filter *filter,
		       json_object *qps)
{
	struct mrc_nl_request request;

	begin(&request, MRC_CMD_QP_GET, device);
	return unless_gone(dump(&request, add_qp, &(struct qp_search){ filter, device, qps }));
}

int collect_qps(const struct qp_filter *filter, json_object *qps)
{
	struct config config;
	int err = load_devices(filter->device, &config);

	for_each_device(device, &config)
		err = err ?: collect_device_qps(device, filter, qps);
	free_config(&config);
	return err;
}

int take_qpn(struct words *words, struct qp_filter *filter)
{
	if (!*filter->device)
		return fail("qpn needs a device before it");
	return take_u32(words, 1, MAX_QPN, &filter->qpn);
}

int qp_show(struct call *call)
{
	static const struct names keywords = { { "qpn", "brief" } };
	struct words *words = &call->words;
	struct qp_filter filter = {};

	if (take_optional_device(words, &keywords, filter.device))
		return STATUS_USAGE;
	while (more(words)) {
		if (match(words, "brief"))
			filter.brief = true;
		else if (match(words, "qpn") ? take_qpn(words, &filter) : unexpected(words))
			return STATUS_USAGE;
	}
	if (collect_qps(&filter, call->rows))
		return -1;
	if (filter.qpn && !json_object_array_length(call->rows))
		return fail("%s has no connected QP %u", quoted(filter.device).chars, filter.qpn);
	return 0;
}
