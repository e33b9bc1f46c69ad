/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Endpoints with receive flags, and their completions. */
#ifndef STREAMING_H
#define STREAMING_H

#include <mrcdv.h>

#include "counters.h"
#include "traffic.h"

/* Short for mrcdv_modify_qp(), with the members of the attributes as last arguments. */
#define MODIFY(endpoint, ...) \
	mrcdv_modify_qp((endpoint)->qp, &(struct mrcdv_qp_attr){ __VA_ARGS__ }, \
			sizeof(struct mrcdv_qp_attr))

/* Connects two endpoints that are in RESET. Only @to gets the flags. */
void connect_with_flags(struct endpoint *from, struct endpoint *to, uint32_t flags, uint32_t align);
/* Opens the sender and the receiver, and does the same. */
void connect_pair_with_flags(uint32_t flags, uint32_t align);
/* Copies the sender and the receiver, and gives the copies new QPs on the same CQs and memory. */
void add_pair(struct endpoint *from, struct endpoint *to, uint32_t flags);

void expect_packed(struct endpoint *endpoint, uint64_t id, uint32_t offset, uint32_t length);
void expect_released(struct endpoint *endpoint, uint64_t id);
/* The Write had the id @id. */
void expect_bare_imm(struct endpoint *endpoint, uint64_t id, uint32_t length);

/* Waits until h2 has refused a request, and refused it again. Needs counters_start(). */
void await_refusals(void);
struct mrcdv_room room_of(const struct endpoint *endpoint);

#endif /* STREAMING_H */
