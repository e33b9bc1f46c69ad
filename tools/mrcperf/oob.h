/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Out-of-band messages. Each is a header and then big-endian 64-bit words,
 * except that FAILURE, which may take the place of any other, carries text.
 *
 *	client				server
 *	PLAN, OFFER, QPNS	->
 *				<-	OFFER, QPNS, once its QPs are in RTS
 *	READY, likewise		->
 *				<-	START, once every client is ready
 *	FINISH			->
 */
#ifndef MRCPERF_OOB_H
#define MRCPERF_OOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum oob_type {
	OOB_FAILURE = 1,
	OOB_PLAN,
	OOB_OFFER,
	OOB_QPNS,
	OOB_READY,
	OOB_START,
	OOB_FINISH,
};

struct oob {
	int fd;
	const char *peer; /* "server" or "client" */
	uint64_t wait_ns; /* for one message; may be NO_DEADLINE */
	bool recognised; /* the peer has shown that it speaks this protocol */
};

int oob_send(struct oob *oob, enum oob_type type, const void *words, size_t size);

/* Fails unless the next message has this type and size. */
int oob_receive(struct oob *oob, enum oob_type type, void *words, size_t size);

/* Tells the peer this thread's failure, if it is still listening. */
void oob_send_failure(struct oob *oob);

#endif
