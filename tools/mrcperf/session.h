/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One end of a run: its TCP connection, buffer, CQ and QPs. */
#ifndef MRCPERF_SESSION_H
#define MRCPERF_SESSION_H

#include "offer.h"
#include "oob.h"

/* A QP, and its message counts since the start of the run. */
struct lane {
	struct mrc_qp *qp;
	uint64_t peer_qpn;
	uint64_t posted;
	uint64_t completed;
	uint64_t received; /* on the server */
	uint64_t answered; /* received, and the client told so */
	uint64_t step_start; /* @posted when the client began this size */
};

struct session {
	const struct options *options;
	struct plan plan;
	struct oob oob;
	struct offer ours;
	struct offer theirs;
	struct terms terms;

	struct device device;
	struct mrc_context *context;
	struct ibv_pd *pd;
	struct mrc_comp_channel *channel;
	int channel_fd;
	struct mrc_cq *cq;
	struct mrc_qp_hint *hint;
	char *buffer;
	struct ibv_mr *mr;
	struct lane *lanes;

	bool sleeps; /* waits on the channel rather than spinning */
	bool armed;
	bool oob_readable; /* set by traffic_poll() */
	uint64_t next_oob_check;
};

/* The session takes over the socket @fd. */
void session_init(struct session *session, const struct options *options, int fd);

/* Creates what the plan needs. The server must have the client's offer first. */
int session_open(struct session *session);

int session_send_offer(struct session *session);
int session_receive_offer(struct session *session);

/* Takes the QPs to RTS. */
int session_connect(struct session *session);
void session_close(struct session *session);

#endif
