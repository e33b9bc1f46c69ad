// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "translate.h"

#include <ccan/array_size.h>

const struct mrc_translation mrc_format_modes = { {
	[MRC_FORMAT_MODE_UDP] = MRC_CTL_EV_FMT_MODE_UDP,
	[MRC_FORMAT_MODE_STEV] = MRC_CTL_EV_FMT_MODE_STEV,
	[MRC_FORMAT_MODE_SRV6] = MRC_CTL_EV_FMT_MODE_SRV6,
} };

const struct mrc_translation mrc_ev_modes = { {
	[MRC_EV_MODE_AUTO] = MRC_CTL_EV_MODE_AUTO,
	[MRC_EV_MODE_EXPLICIT] = MRC_CTL_EV_MODE_EXP,
	[MRC_EV_MODE_GENERATED] = MRC_CTL_EV_MODE_GEN,
} };

const struct mrc_translation mrc_ev_states = { {
	[MRC_EV_STATUS_GOOD] = MRC_CTL_EV_GOOD,
	[MRC_EV_STATUS_ASSUMED_BAD] = MRC_CTL_EV_ASSUMED_BAD,
	[MRC_EV_STATUS_DENIED] = MRC_CTL_EV_DENIED,
} };

uint32_t mrc_to_kernel(const struct mrc_translation *table, int value)
{
	for (uint32_t i = 1; i < ARRAY_SIZE(table->api); i++)
		if (table->api[i] == value)
			return i;
	return 0;
}

int mrc_from_kernel(const struct mrc_translation *table, uint32_t value)
{
	return value < ARRAY_SIZE(table->api) ? table->api[value] : 0;
}

void mrc_read_ev(const struct mrc_nl_attrs *attrs, struct mrc_ctl_ev *ev,
		 enum mrc_ctl_ev_state *state)
{
	int known = mrc_from_kernel(&mrc_ev_states, mrc_nl_uint(attrs, MRC_A_EV_STATUS));

	mrc_nl_bytes(attrs, MRC_A_EV_VALUE, ev->val, sizeof(ev->val));
	ev->port = mrc_nl_uint(attrs, MRC_A_EV_PORT);
	*state = known && ev->port ? known : MRC_CTL_EV_UNKNOWN;
}
