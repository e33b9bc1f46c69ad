/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Each of the soak's programs is run as PROGRAM FROM TO SEED, with the numbers of two
 * hosts. It prints how many messages and bytes it checked.
 */
#ifndef FLOW_H
#define FLOW_H

#include "traffic.h"

/* Seeds random(), and picks the IP version. */
void flow_start(int argc, char **argv);
/* Opens and connects the sender and the receiver. */
void flow_connect(char **argv);

#endif /* FLOW_H */
