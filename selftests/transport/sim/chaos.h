/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Runs drawn at random from the seed, with real bytes. */
#ifndef SIM_CHAOS_H
#define SIM_CHAOS_H

#include "flow.h"

/* Draws a fabric, its faults and some QPs, and runs them to the end or to a violation. */
void chaos_run(struct sim *sim);

#endif /* SIM_CHAOS_H */
