/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the transport costs on the real CPU. */
#ifndef MRCSIM_SPEED_H
#define MRCSIM_SPEED_H

#include "shim/kernel.h"

/* CPU time in ns for each packet, both ends together, with @window packets in flight. */
double speed_measure(unsigned int window, bool reordered);

#endif /* MRCSIM_SPEED_H */
