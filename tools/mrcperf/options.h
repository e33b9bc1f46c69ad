/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The command line. */
#ifndef MRCPERF_OPTIONS_H
#define MRCPERF_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "plan.h"

#define ANY_GID_INDEX UINT64_MAX
#define MAX_CLIENTS 256

struct options {
	bool server;
	const char *host; /* the server to reach, or the address to listen on */
	uint64_t port;
	uint64_t wait_ns;
	bool retry;
	bool events;
	bool json;

	const char *device;
	uint64_t gid_index;
	uint64_t ev_profile;
	uint64_t cc_profile;
	uint64_t timeout;
	uint64_t linear_retries;
	uint64_t exp_retries;
	uint64_t inline_size;
	/* Agreed with the peer; 0 when not given. */
	uint64_t mtu;
	uint64_t mpr;
	uint64_t wimm;

	uint64_t clients; /* 0: serve for ever */
	uint64_t max_memory;

	struct plan plan;
	uint64_t count; /* 0: run for @time_ns */
	uint64_t time_ns;
	uint64_t interval_ns;
	bool print_intervals;
};

/* Exits after --help, and with status 2 after a mistake. */
void options_parse(struct options *options, int argc, char **argv);

#endif
