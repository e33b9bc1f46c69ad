/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A socket of the mrc family, and a request that tests build up and send. */
#ifndef FAMILY_H
#define FAMILY_H

#include "controller.h"
#include "netlink.h"

/* Every attribute set gives the device this type. */
#define A_DEVICE MRC_A_DEV_INDEX

extern struct mrc_nl nl;
extern struct mrc_nl_request request;
extern uint32_t device;

/* controller_start(), and a socket. */
void family_start(void);
/* Begins a request about the device. */
void begin(uint8_t command);
void put_u8(uint16_t type, uint8_t value);
void put_u32(uint16_t type, uint32_t value);
void put_u64(uint16_t type, uint64_t value);

/* Sends the request, which must succeed. The reply is good until the next call. */
const struct mrc_nl_attrs *get(void);

#endif /* FAMILY_H */
