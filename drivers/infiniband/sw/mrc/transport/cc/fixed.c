// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* No congestion control: a fixed window. */
#include <linux/minmax.h>

#include "congestion.h"

#define FIXED_WINDOW_PACKETS	128

static void mrc_cc_fixed_init(struct mrc_cc *cc, u64 now)
{
	u32 packets = FIXED_WINDOW_PACKETS / cc->config.concurrent_flows;

	cc->window = max_t(u32, packets, 1) * cc->packet_size;
}

const struct mrc_cc_ops mrc_cc_fixed = {
	.name = "none",
	.init = mrc_cc_fixed_init,
};
