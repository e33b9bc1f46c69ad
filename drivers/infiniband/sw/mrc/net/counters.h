/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A port's counters, as "rdma statistic" and sysfs show them. */
#ifndef MRC_NET_COUNTERS_H
#define MRC_NET_COUNTERS_H

#include "port.h"
#include "transport/wire.h"

/*
 * Users depend on the names. Documentation/counters.md explains each. The order matters to
 * mrc_counter_is_drop() and to verbs/sysfs.c, which take ranges.
 */
enum mrc_counter {
	MRC_TX_NO_MEMORY,
	MRC_TX_NO_ROUTE,
	MRC_TX_DROPPED,
	MRC_TX_DATA_PACKETS,
	MRC_TX_DATA_BYTES,
	MRC_TX_RESENDS,
	MRC_TX_BURSTS,
	MRC_TX_LENT_BATCHES,
	MRC_TX_READS,
	MRC_TX_ATOMICS,
	MRC_TX_DATAGRAMS,
	MRC_TX_PROBES,
	MRC_TX_SACKS,
	MRC_TX_ACKS,
	MRC_TX_NAKS,
	MRC_TX_RNR_NAKS,
	MRC_TX_NACKS,
	MRC_TX_ENDPOINT_REQUESTS,
	MRC_TX_ENDPOINT_RESPONSES,
	MRC_TIMEOUTS,
	MRC_MTU_FAULTS,
	MRC_RX_DATA_PACKETS,
	MRC_RX_DATA_BYTES,
	MRC_RX_BURSTS,
	MRC_RX_READS,
	MRC_RX_ATOMICS,
	MRC_RX_DATAGRAMS,
	MRC_RX_DATAGRAM_COPIES,
	MRC_RX_DUPLICATES,
	MRC_RX_HELD,
	MRC_RX_TRIMMED,
	MRC_RX_ECN_MARKED,
	MRC_RX_PROBES,
	MRC_RX_SACKS,
	MRC_RX_ACKS,
	MRC_RX_NAKS,
	MRC_RX_RNR_NAKS,
	MRC_RX_NACKS,
	MRC_RX_ENDPOINT_REQUESTS,
	MRC_RX_ENDPOINT_RESPONSES,
	MRC_RX_DROP_TRUNCATED,
	MRC_RX_DROP_BAD_ICRC,
	MRC_RX_DROP_BAD_VERSION,
	MRC_RX_DROP_BAD_OPCODE,
	MRC_RX_DROP_BAD_LENGTH,
	MRC_RX_DROP_NO_QP,
	MRC_RX_DROP_QP_STATE,
	MRC_RX_DROP_WRONG_PEER,
	MRC_RX_DROP_UNCONFIRMED,
	MRC_RX_DROP_BAD_PKEY,
	MRC_RX_DROP_BAD_QKEY,
	MRC_RX_DROP_OUT_OF_WINDOW,
	MRC_RX_DROP_NO_BUFFER,
	MRC_RX_DROP_NOT_READY,
	MRC_RX_DROP_STALE_REPLY,
	MRC_RX_DROP_PORT_DISABLED,
	MRC_RX_DROP_RATE_LIMIT,
	MRC_RX_INVALID_REQUESTS,
	MRC_RX_ACCESS_ERRORS,
	MRC_RX_NO_RECEIVE,
	MRC_COUNTERS,
};

struct mrc_counters {
	u64 values[MRC_COUNTERS];
};

static inline bool mrc_counter_is_drop(enum mrc_counter counter)
{
	return counter <= MRC_TX_DROPPED ||
	       (counter >= MRC_RX_DROP_TRUNCATED && counter <= MRC_RX_DROP_RATE_LIMIT);
}

extern const struct rdma_stat_desc mrc_counter_names[MRC_COUNTERS];

void mrc_trace_drop(const struct mrc_port *port, enum mrc_counter counter);

static inline void mrc_count_many(const struct mrc_port *port, enum mrc_counter counter, u32 count)
{
	if (mrc_counter_is_drop(counter))
		mrc_trace_drop(port, counter);
	this_cpu_add(port->counters->values[counter], count);
}

static inline void mrc_count(const struct mrc_port *port, enum mrc_counter counter)
{
	mrc_count_many(port, counter, 1);
}

void mrc_count_sent(const struct mrc_port *port, const struct mrc_packet *packet, u32 count);
void mrc_count_accepted(const struct mrc_port *port, const struct mrc_packet *packet);
u64 mrc_counter_read(const struct mrc_port *port, enum mrc_counter counter);

#endif /* MRC_NET_COUNTERS_H */
