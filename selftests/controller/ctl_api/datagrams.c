// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Datagrams take the default profile's EVs in turn. */
#include "datagram.h"
#include "wire.h"

#define EVS 128

/* Sends a datagram for each EV, and counts them by source port. */
static void send_a_round(int wire, struct ibv_ah *ah, uint8_t *uses)
{
	for (int i = 0; i < EVS; i++) {
		post_datagram(&sender, ah, 0, 8);
		expect_sent(&sender, 0);
		uses[wire_next(wire).source_port]++;
	}
}

KTAP_TEST(each_datagram_takes_a_fresh_ev_that_is_not_denied)
{
	static uint8_t before[UINT16_MAX + 1], after[UINT16_MAX + 1];
	struct mrc_ctl_ev_op_entry *evs;
	struct ibv_ah *ah;
	int wire;

	controller_start();
	replace_device_afterwards();
	open_datagram_pair();
	ah = peer_ah(&sender);
	wire = wire_open();
	send_a_round(wire, ah, before);

	evs = list_evs(0, EVS);
	for (int i = 0; i < EVS / 2; i++)
		evs[i].state = MRC_CTL_EV_DENIED;
	SUCCEEDS(change_evs(0, MRC_CTL_EV_OP_MODIFY_EV_STATE, evs, EVS / 2));
	send_a_round(wire, ah, after);
	for (int i = 0; i < EVS; i++) {
		ASSERT_EQ(before[source_port_of(&evs[i].ev)], 1);
		ASSERT_EQ(after[source_port_of(&evs[i].ev)], i < EVS / 2 ? 0 : 2);
	}
}
