// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Signs of trouble in a device's counters, which run from when it was added. */
#include <inttypes.h>
#include <string.h>

#include "doctor.h"
#include "kernel/rdma.h"

/* A sound program misses a receive now and then, so fewer than one in this many pass. */
#define TOLERANCE 100

enum total {
	TX_DATA,
	TX_DATAGRAMS,
	TX_RNR_NAKS,
	RX_DATA,
	RX_DATAGRAMS,
	RX_RNR_NAKS,
	RX_OTHER_REPLIES,
	RX_NOT_READY,
	RX_BAD_QKEY,
	TIMEOUTS,
	MTU_FAULTS,
	TOTALS,
};

static const struct {
	const char *name;
	enum total total;
} counters[] = {
	{ "tx_data_packets", TX_DATA },
	{ "tx_datagrams", TX_DATAGRAMS },
	{ "tx_rnr_naks", TX_RNR_NAKS },
	{ "rx_data_packets", RX_DATA },
	{ "rx_datagrams", RX_DATAGRAMS },
	{ "rx_rnr_naks", RX_RNR_NAKS },
	{ "rx_sacks", RX_OTHER_REPLIES },
	{ "rx_nacks", RX_OTHER_REPLIES },
	{ "rx_acks", RX_OTHER_REPLIES },
	{ "rx_naks", RX_OTHER_REPLIES },
	{ "rx_drop_not_ready", RX_NOT_READY },
	{ "rx_drop_bad_qkey", RX_BAD_QKEY },
	{ "timeouts", TIMEOUTS },
	{ "mtu_faults", MTU_FAULTS },
};

static void add_counter(const char *name, uint64_t value, void *totals)
{
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		if (!strcmp(name, counters[i].name))
			((uint64_t *)totals)[counters[i].total] += value;
}

/* Counters are not read at one instant, so a part can exceed its whole. */
static uint64_t excess(uint64_t whole, uint64_t part)
{
	return whole > part ? whole - part : 0;
}

static bool is_frequent(uint64_t count, uint64_t among)
{
	return count && count >= among / TOLERANCE;
}

/* Datagrams count as data, but draw no reply and start no timer. */
static bool check_connections(const struct check *check, const uint64_t *totals)
{
	bool fine = true;

	if (totals[TIMEOUTS] && !totals[RX_OTHER_REPLIES] && !totals[RX_RNR_NAKS]) {
		note(check, RESULT_WARNING,
		     "its QPs have timed out, and no peer has ever answered");
		fine = advise(check, "mrcctl probe %s PEER, and check the firewalls of both hosts",
			      quoted(check->device->name).chars);
	}
	if (totals[MTU_FAULTS]) {
		note(check, RESULT_WARNING,
		     "its QPs have found paths that carry only small packets: a link's MTU is too small");
		fine = advise(
			check,
			"mrcctl probe %s PEER names the paths; raise that MTU, or lower the route's",
			quoted(check->device->name).chars);
	}
	if (is_frequent(totals[TX_RNR_NAKS], excess(totals[RX_DATA], totals[RX_DATAGRAMS]))) {
		note(check, RESULT_WARNING,
		     "it has sent %" PRIu64 " RNR NAKs: programs here make their peers wait",
		     totals[TX_RNR_NAKS]);
		fine = advise(check, "have them keep more receives posted");
	}
	if (is_frequent(totals[RX_RNR_NAKS], excess(totals[TX_DATA], totals[TX_DATAGRAMS]))) {
		note(check, RESULT_WARNING,
		     "it has had %" PRIu64 " RNR NAKs: programs here wait for their peers",
		     totals[RX_RNR_NAKS]);
		fine = advise(
			check,
			"have the peers keep more receives posted; \"mrcctl qp show brief\" marks QPs with rnr-wait");
	}
	return fine;
}

static bool check_datagrams(const struct check *check, const uint64_t *totals)
{
	/* Each packet that an RC QP drops for want of a receive draws an RNR NAK. */
	uint64_t unreceived = excess(totals[RX_NOT_READY], totals[TX_RNR_NAKS]);
	bool fine = true;

	if (is_frequent(unreceived, totals[RX_DATAGRAMS])) {
		note(check, RESULT_WARNING,
		     "datagrams were lost because no receive was posted: %" PRIu64 " or more",
		     unreceived);
		fine = advise(check, "have programs keep more receives posted on their UD QPs");
	}
	if (is_frequent(totals[RX_BAD_QKEY], totals[RX_DATAGRAMS])) {
		note(check, RESULT_WARNING, "datagrams were dropped for a wrong Q_Key: %" PRIu64,
		     totals[RX_BAD_QKEY]);
		fine = advise(check, "have senders give the Q_Key of the UD QP that they send to");
	}
	return fine;
}

void check_traffic(json_object *findings, const struct device *device)
{
	const struct check *check = &(struct check){ findings, "traffic", device };
	uint64_t totals[TOTALS] = {};
	bool fine;

	if (!read_counters(device, add_counter, totals)) {
		note(check, RESULT_WARNING, "its counters cannot be read");
		advise(check, "\"rdma statistic show\" may say why");
		return;
	}
	fine = check_connections(check, totals);
	if (check_datagrams(check, totals) && fine)
		note(check, RESULT_OK, "its counters show no lack of answers or receives");
}
