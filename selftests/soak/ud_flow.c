// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Datagrams of random lengths. They may be lost or repeated, but each that arrives is intact. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "datagram.h"
#include "flow.h"

#define ARRIVALS 64
#define MOST_SENT 20000
#define MAX_LENGTH 4096

/* Each is the start of the source, and its immediate is its length. */
static void send_datagram(struct ibv_ah *ah)
{
	uint32_t length = random() % (MAX_LENGTH + 1);
	struct request request;

	make_datagram(&request, &sender, ah, 0, length);
	set_immediate(&request, length);
	post_doomed(&sender, &request);
	expect_sent(&sender, 0);
}

int main(int argc, char **argv)
{
	uint64_t arrived = 0, bytes = 0;
	struct ibv_ah *ah;
	struct ibv_wc wc;

	flow_start(argc, argv);
	setup.qp_type = IBV_QPT_UD;
	setup.size = ARRIVALS * DATAGRAM_SLOT;
	setup.cap.max_recv_wr = ARRIVALS;
	flow_connect(argv);
	ah = peer_ah(&sender);
	for (uint64_t id = 0; id < ARRIVALS; id++)
		post_slot(&receiver, id);

	for (int sent = 0; arrived < ARRIVALS; sent++) {
		ASSERT_LT(sent, MOST_SENT);
		send_datagram(ah);
		usleep(2000);
		while (ibv_poll_cq(receiver.recv_cq, 1, &wc) == 1) {
			const uint8_t *slot = receiver.target + arrived * DATAGRAM_SLOT;
			uint32_t length = be32toh(wc.imm_data);

			check_outcome(&receiver, wc, arrived, IBV_WC_SUCCESS);
			ASSERT_EQ(wc.byte_len, GRH_SIZE + length);
			ASSERT_BYTES(slot + GRH_SIZE, sender.source, length);
			arrived++;
			bytes += length;
		}
	}
	printf("%lu %lu\n", arrived, bytes);
	return EXIT_SUCCESS;
}
