/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The client's side of the traffic. */
#ifndef MRCPERF_SENDER_H
#define MRCPERF_SENDER_H

#include <signal.h>

#include "report.h"

/* Set to end the run early, but cleanly. */
extern volatile sig_atomic_t sender_interrupted;

/* Runs and reports one size. On success, nothing is left outstanding. */
int sender_run_step(struct session *session, unsigned int step, struct report *report);

/* Tells the server that the run is over. */
void sender_finish(struct session *session);

#endif
