/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A sender that does what mrcmem.8 says and no more: it computes no iCRC, never resends,
 * and sends nothing but Writes and Reads.
 */
#ifndef SENDER_H
#define SENDER_H

#include "server.h"

#define READ_DEPTH 128

/* All that it keeps for a QP. */
struct lane {
	struct report report;
	uint32_t next_psn;
	uint32_t last_response;
};

extern struct lane lanes[QPS];

/* Starts mrcmem with further @options, and sets up each lane. */
void sender_start(enum addressing addressing, const char *options);
/* Moves a lane to the new QP that the next report, an @event, must announce. */
void expect_restored(struct lane *lane, const char *event);

/* These take the lane's next PSN. To lose a request, do not send it. */
struct packet next_write(struct lane *lane, uint64_t address, uint32_t length);
struct packet next_read(struct lane *lane, uint64_t address, uint32_t length);
void send_request(const struct packet *request);

/* Sends a Write that must take effect, and applies it to the test's model of the memory. */
void send_good_write(const struct packet *write);
void write_random(struct lane *lane, uint64_t address, uint32_t length);
/* Sends @count Reads of adjacent pieces at once, and checks each response against the model. */
void read_back(struct lane *lane, uint64_t address, uint32_t length, unsigned int count);

#endif /* SENDER_H */
