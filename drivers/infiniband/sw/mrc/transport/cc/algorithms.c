// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Maps an algorithm's name and settings to its implementation. */
#include <linux/stddef.h>
#include <linux/string.h>

#include "congestion.h"
#include "nscc_common.h"

const struct mrc_cc_ops *const mrc_cc_algorithms[] = { &mrc_cc_nscc, &mrc_cc_fixed, NULL };

/* Selects NSCC with @params: the published one if they give a base RTT, else the self-tuning. */
void mrc_nscc_configure(struct mrc_cc_config *config, const struct mrc_nscc_params *params)
{
	config->ops = params->base_rtt ? &mrc_cc_nscc_published : &mrc_cc_nscc;
	memcpy(config->settings, params, sizeof(*params));
}
