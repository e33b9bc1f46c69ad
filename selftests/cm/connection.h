/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Connects the sender to the receiver through librdmacm, each from its host's namespace. */
#ifndef CONNECTION_H
#define CONNECTION_H

#include <rdma/rdma_cma.h>

#include "rd_atomic.h"

/* The listener is on h2, and shares its event channel with the server. */
extern struct rdma_cm_id *listener, *server, *client;

/* What an event said. It has been acknowledged. */
struct cm_event {
	struct rdma_cm_id *id;
	int status;
	uint8_t tag; /* the first byte of its private data */
};

struct cm_event expect_cm_event(struct rdma_cm_id *id, enum rdma_cm_event_type type);

void start_listening(void);
/* A new client asks to connect, and @server is made for the request that bears @tag. */
void request_connection(uint8_t tag);
void accept_connection(void);
void assert_connection_works(void);

#endif /* CONNECTION_H */
