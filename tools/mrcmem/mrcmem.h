/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A memory server for a sender that never resends; mrcmem.8 describes the protocol.
 *
 * Calls that return an int give 0, or -1 with the reason in failure(). What is set up
 * lasts as long as the process, so only QPs are ever freed.
 */
#ifndef MRCMEM_H
#define MRCMEM_H

#include <infiniband/verbs.h>
#include <netinet/in.h>

#include "mrcperf/util.h"
#include "netlink/netlink.h"

#define ANY_NODE UINT64_MAX
#define MAX_NODES 1024
#define MAX_QPS 1024
#define MAX_24_BITS 0xffffffU

union address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

struct options {
	const char *device;
	const char *peer_name;
	union address peer; /* without the port */
	uint64_t size;
	uint64_t node;
	uint64_t qps;
	uint64_t peer_qpn; /* of the first QP */
	uint64_t port;
	uint64_t stall_ms; /* 0 for no limit */
};

/* What the sender knows as one QP. Restoring it puts a new QP in the old one's place. */
struct slot {
	struct ibv_qp *qp;
	uint32_t first_psn;
	uint32_t mtu;
	bool restore_failed; /* and that has been logged */
};

struct server {
	struct options options;
	int socket; /* connected to the peer */
	union ibv_gid local_gid, peer_gid;
	struct ibv_context *verbs;
	struct mrc_nl netlink;
	enum ibv_mtu path_mtu;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct slot slots[MAX_QPS];
};

/* options.c */
bool parse_number(const char *text, uint64_t max, uint64_t *value);
void options_parse(struct options *options, int argc, char **argv);

/* device.c */
int device_open(struct server *server);
int device_find_gid(const struct server *server, struct ibv_gid_entry *gid);
void device_begin_request(const struct server *server, struct mrc_nl_request *request,
			  uint8_t command, uint16_t device_attribute);

/* preconditions.c */
int preconditions_check(struct server *server);

/* memory.c */
int memory_register(struct server *server);

/* qp.c */
int qp_replace(struct server *server, unsigned int index);

/* restore.c */
void restore_qp(struct server *server, unsigned int index, const char *event);
int restore_stalled_qps(struct server *server);

/* peer.c */
int peer_connect(struct server *server);
void peer_send(const struct server *server, const char *line);

/* report.c */
void report_to_peer(const struct server *server, unsigned int index, const char *event);
int report_to_all(const struct server *server, unsigned int index, const char *event);
void report_error(const struct server *server, const char *message);

/* orders.c */
void orders_take_one(struct server *server);

#endif /* MRCMEM_H */
