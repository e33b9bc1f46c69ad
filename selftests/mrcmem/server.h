/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* mrcmem on h2, and its orders and reports as h1 sees them. */
#ifndef SERVER_H
#define SERVER_H

#include "../packets/peer.h"

#define ORDER_PORT 18521
#define MEMORY_SIZE MIB
#define QPS 3

struct report {
	unsigned int index, qpn, psn, peer_qpn, rkey, mtu;
};

extern pid_t server_pid;

/* The peer must be connected. The server runs until the test ends, and owes QPS reports. */
void server_start(const char *options);

/* A UDP socket of this namespace, bound to @address and @port, and connected to the server. */
int order_socket(const char *address, int port);

void send_order(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The next report to the peer. One that tells of a new QP must also have been printed. */
struct report expect_report(const char *event, unsigned int index);
void expect_error(const char *message);
/* The next line on the server's standard output or error. */
void expect_output(const char *line);

#endif /* SERVER_H */
