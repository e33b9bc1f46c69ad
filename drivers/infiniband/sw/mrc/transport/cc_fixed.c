// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* No congestion control: a window that never moves. */
#include <linux/minmax.h>

#include "congestion.h"

#define FIXED_WINDOW_PACKETS	128

static void fixed_init(struct mrc_cc *cc, u64 now)
{
	cc->window = max_t(u32, FIXED_WINDOW_PACKETS / cc->config.sharers, 1) * cc->packet_size;
}

const struct mrc_cc_ops mrc_cc_fixed = {
	.name = "none",
	.init = fixed_init,
};
