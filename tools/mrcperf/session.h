/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One end of a run: its TCP connection, buffer, CQ and QPs. */
#ifndef MRCPERF_SESSION_H
#define MRCPERF_SESSION_H

#include "offer.h"
#include "oob.h"

/* A QP, and its message counts since the start of the run. */
struct qp {
	struct mrc_qp *handle;
	uint64_t peer_qpn;
	uint64_t posted;
	uint64_t completed;
	uint64_t received; /* on the server */
	uint64_t replied; /* messages that a reply has covered */
	uint64_t step_start; /* @posted when the client began this size */
};

struct session {
	const struct options *options;
	struct plan plan;
	struct oob oob;
	struct offer local;
	struct offer remote;
	struct qp_params agreed;

	struct device device;
	struct mrc_context *context;
	struct ibv_pd *pd;
	struct mrc_comp_channel *channel;
	int channel_fd;
	struct mrc_cq *cq;
	struct mrc_qp_hint *hint;
	char *buffer;
	struct ibv_mr *mr;
	struct qp *qps;

	bool sleeps; /* waits on the channel rather than spinning */
	bool armed;
	bool oob_readable; /* set by traffic_poll() */
	uint64_t next_oob_check;
};

/* The session takes over the socket @fd. */
void session_init(struct session *session, const struct options *options, int fd);

/* Creates what the plan needs. The server must have the client's offer first. */
int session_open(struct session *session);

/* Allocates @session->qps, unless it exists already. */
int session_allocate_qps(struct session *session);

void session_close(struct session *session);

#endif
