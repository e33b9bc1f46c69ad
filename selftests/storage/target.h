/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A scripted NVMe target on h2, to which the kernel's nvme-rdma connects from h1. Only a
 * kernel client has keys that can be invalidated, and this one hands us a key for each command.
 */
#ifndef TARGET_H
#define TARGET_H

#include "rd_atomic.h"

#define BUFFER_SIZE (2 * PAGE)

extern struct endpoint target;

/* A command that the host is waiting on, and the host's buffer for it. */
struct command {
	uint16_t id;
	uint64_t address;
	uint32_t key;
};

/* The pages behind the key of start_command(). At first they are UNTOUCHED. */
extern uint8_t *host_buffer;

/* Returns once the host's controller is live. */
void target_start(void);
/* Has the host send a command with @host_buffer. */
struct command start_command(void);
/* Waits until the host has returned the buffer to its caller. */
void finish_command(void);

/* A Send that completes @command. The caller may make it invalidate a key. */
void make_response(struct request *request, uint64_t id, const struct command *command);
void add_invalidation(struct request *request, uint32_t key);

#endif /* TARGET_H */
