/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Verified traffic from a QP on h1 to one on h2. */
#ifndef STREAM_H
#define STREAM_H

#include "controller.h"

/* How the sender is made. The receiver has the default profiles. */
extern struct stream_setup {
	uint64_t ev_profile;
	uint64_t cc_profile;
	bool ipv6;
} stream_setup;

/* Makes a new sender and receiver. Returns the error of the first transition that fails, or 0. */
int stream_try_connect(void);
/* One Write, which must complete and arrive intact. */
void stream_write(void);
/* Connects, and writes from a thread until stream_stop(), which checks that it still can. */
void stream_start(void);
void stream_stop(void);
/* Waits until all that is in flight now has arrived. */
void stream_flush(void);

#endif /* STREAM_H */
