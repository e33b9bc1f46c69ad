// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "counters.h"
#include "nic.h"
#include "trace.h"

const struct rdma_stat_desc mrc_counter_names[MRC_COUNTERS] = {
	[MRC_TX_NO_MEMORY].name = "tx_no_memory",
	[MRC_TX_NO_ROUTE].name = "tx_no_route",
	[MRC_TX_DROPPED].name = "tx_dropped",
	[MRC_TX_DATA_PACKETS].name = "tx_data_packets",
	[MRC_TX_DATA_BYTES].name = "tx_data_bytes",
	[MRC_TX_RESENDS].name = "tx_resends",
	[MRC_TX_BURSTS].name = "tx_bursts",
	[MRC_TX_LENT_BATCHES].name = "tx_lent_batches",
	[MRC_TX_READS].name = "tx_reads",
	[MRC_TX_ATOMICS].name = "tx_atomics",
	[MRC_TX_DATAGRAMS].name = "tx_datagrams",
	[MRC_TX_PROBES].name = "tx_probes",
	[MRC_TX_SACKS].name = "tx_sacks",
	[MRC_TX_ACKS].name = "tx_acks",
	[MRC_TX_NAKS].name = "tx_naks",
	[MRC_TX_RNR_NAKS].name = "tx_rnr_naks",
	[MRC_TX_NACKS].name = "tx_nacks",
	[MRC_TX_ENDPOINT_REQUESTS].name = "tx_endpoint_requests",
	[MRC_TX_ENDPOINT_RESPONSES].name = "tx_endpoint_responses",
	[MRC_TIMEOUTS].name = "timeouts",
	[MRC_MTU_FAULTS].name = "mtu_faults",
	[MRC_RX_DATA_PACKETS].name = "rx_data_packets",
	[MRC_RX_DATA_BYTES].name = "rx_data_bytes",
	[MRC_RX_BURSTS].name = "rx_bursts",
	[MRC_RX_READS].name = "rx_reads",
	[MRC_RX_ATOMICS].name = "rx_atomics",
	[MRC_RX_DATAGRAMS].name = "rx_datagrams",
	[MRC_RX_DATAGRAM_COPIES].name = "rx_datagram_copies",
	[MRC_RX_DUPLICATES].name = "rx_duplicates",
	[MRC_RX_HELD].name = "rx_held",
	[MRC_RX_TRIMMED].name = "rx_trimmed",
	[MRC_RX_ECN_MARKED].name = "rx_ecn_marked",
	[MRC_RX_PROBES].name = "rx_probes",
	[MRC_RX_SACKS].name = "rx_sacks",
	[MRC_RX_ACKS].name = "rx_acks",
	[MRC_RX_NAKS].name = "rx_naks",
	[MRC_RX_RNR_NAKS].name = "rx_rnr_naks",
	[MRC_RX_NACKS].name = "rx_nacks",
	[MRC_RX_ENDPOINT_REQUESTS].name = "rx_endpoint_requests",
	[MRC_RX_ENDPOINT_RESPONSES].name = "rx_endpoint_responses",
	[MRC_RX_DROP_TRUNCATED].name = "rx_drop_truncated",
	[MRC_RX_DROP_BAD_ICRC].name = "rx_drop_bad_icrc",
	[MRC_RX_DROP_BAD_VERSION].name = "rx_drop_bad_version",
	[MRC_RX_DROP_BAD_OPCODE].name = "rx_drop_bad_opcode",
	[MRC_RX_DROP_BAD_LENGTH].name = "rx_drop_bad_length",
	[MRC_RX_DROP_NO_QP].name = "rx_drop_no_qp",
	[MRC_RX_DROP_QP_STATE].name = "rx_drop_qp_state",
	[MRC_RX_DROP_WRONG_PEER].name = "rx_drop_wrong_peer",
	[MRC_RX_DROP_UNCONFIRMED].name = "rx_drop_unconfirmed",
	[MRC_RX_DROP_BAD_PKEY].name = "rx_drop_bad_pkey",
	[MRC_RX_DROP_BAD_QKEY].name = "rx_drop_bad_qkey",
	[MRC_RX_DROP_OUT_OF_WINDOW].name = "rx_drop_out_of_window",
	[MRC_RX_DROP_NO_BUFFER].name = "rx_drop_no_buffer",
	[MRC_RX_DROP_NOT_READY].name = "rx_drop_not_ready",
	[MRC_RX_DROP_STALE_REPLY].name = "rx_drop_stale_reply",
	[MRC_RX_DROP_PORT_DISABLED].name = "rx_drop_port_disabled",
	[MRC_RX_DROP_RATE_LIMIT].name = "rx_drop_rate_limit",
	[MRC_RX_INVALID_REQUESTS].name = "rx_invalid_requests",
	[MRC_RX_ACCESS_ERRORS].name = "rx_access_errors",
	[MRC_RX_NO_RECEIVE].name = "rx_no_receive",
};

u64 mrc_counter_read(const struct mrc_port *port, enum mrc_counter counter)
{
	u64 total = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		total += READ_ONCE(per_cpu_ptr(port->counters, cpu)->values[counter]);
	return total;
}

void mrc_trace_drop(const struct mrc_port *port, enum mrc_counter counter)
{
	trace_mrc_drop(port->nic->ib->index, port->number, mrc_counter_names[counter].name);
}

static void mrc_count_data(const struct mrc_port *port, const struct mrc_packet *packet, u32 count,
			   enum mrc_counter packets, enum mrc_counter bytes)
{
	mrc_count_many(port, packets, count);
	mrc_count_many(port, bytes, count * packet->payload_length);
}

static void mrc_count_opcode(const struct mrc_port *port, const struct mrc_packet *packet,
			     bool sent)
{
	switch (packet->opcode) {
	case MRC_OP_READ:
		mrc_count(port, sent ? MRC_TX_READS : MRC_RX_READS);
		break;
	case MRC_OP_COMPARE_SWAP:
	case MRC_OP_FETCH_ADD:
		mrc_count(port, sent ? MRC_TX_ATOMICS : MRC_RX_ATOMICS);
		break;
	case MRC_OP_UD_SEND:
	case MRC_OP_UD_SEND_IMM:
		mrc_count(port, sent ? MRC_TX_DATAGRAMS : MRC_RX_DATAGRAMS);
		break;
	case MRC_OP_PROBE:
		mrc_count(port, sent ? MRC_TX_PROBES : MRC_RX_PROBES);
		break;
	case MRC_OP_SACK:
		mrc_count(port, sent ? MRC_TX_SACKS : MRC_RX_SACKS);
		break;
	case MRC_OP_NACK:
		mrc_count(port, sent ? MRC_TX_NACKS : MRC_RX_NACKS);
		break;
	case MRC_OP_ENDPOINT_REQUEST:
		mrc_count(port, sent ? MRC_TX_ENDPOINT_REQUESTS : MRC_RX_ENDPOINT_REQUESTS);
		break;
	case MRC_OP_ENDPOINT_RESPONSE:
		mrc_count(port, sent ? MRC_TX_ENDPOINT_RESPONSES : MRC_RX_ENDPOINT_RESPONSES);
		break;
	case MRC_OP_ACK:
		if (packet->ack.syndrome <= MRC_SYNDROME_ACK)
			mrc_count(port, sent ? MRC_TX_ACKS : MRC_RX_ACKS);
		else if (mrc_syndrome_is_rnr(packet->ack.syndrome))
			mrc_count(port, sent ? MRC_TX_RNR_NAKS : MRC_RX_RNR_NAKS);
		else
			mrc_count(port, sent ? MRC_TX_NAKS : MRC_RX_NAKS);
		break;
	}
}

/* @count is how many packets of its run have been sent. */
void mrc_count_sent(const struct mrc_port *port, const struct mrc_packet *packet, u32 count)
{
	bool is_data = mrc_op_is_data(packet->opcode);

	if (is_data || mrc_op_is_datagram(packet->opcode))
		mrc_count_data(port, packet, count, MRC_TX_DATA_PACKETS, MRC_TX_DATA_BYTES);
	if (is_data && packet->resend)
		mrc_count(port, MRC_TX_RESENDS);
	else
		mrc_count_opcode(port, packet, true);
}

void mrc_count_accepted(const struct mrc_port *port, const struct mrc_packet *packet)
{
	if (mrc_op_is_data(packet->opcode) || mrc_op_is_datagram(packet->opcode))
		mrc_count_data(port, packet, mrc_run_packets(packet), MRC_RX_DATA_PACKETS,
			       MRC_RX_DATA_BYTES);
	mrc_count_opcode(port, packet, false);
}
