/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Everything that is printed about a run, as text or as JSON. */
#ifndef MRCPERF_REPORT_H
#define MRCPERF_REPORT_H

#include "meter.h"
#include "session.h"

struct json_object;

struct report {
	const struct options *options;
	bool progress; /* standard error is a terminal, and has a line to rewrite */
	bool has_heading;
	struct json_object *root;
	struct json_object *results;
	struct json_object *intervals;
};

void report_begin(struct report *report, const struct options *options);
void report_session(struct report *report, const struct session *session);
void report_interval(struct report *report, const struct meter *meter);
void report_result(struct report *report, const struct meter *meter);

/* Prints this thread's failure if @err is set. */
void report_end(struct report *report, int err, bool interrupted);

/* The server's account of one client. */
void report_client_done(const struct session *session, const char *client, uint64_t verified_bytes,
			int err);

#endif
