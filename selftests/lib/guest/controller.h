/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A controller of h1's device, and short ways to set up its profiles. Each test
 * is a process of its own and need free nothing.
 */
#ifndef CONTROLLER_H
#define CONTROLLER_H

#include <mrc_ctl.h>

#include "mrc_endpoint.h"

#define SUCCEEDS(call) ASSERT_EQ(call, 0)
#define FAILS ASSERT_MINUS_ONE

#define INIT MRC_CTL_PROFILE_INIT
#define OFFLINE MRC_CTL_PROFILE_OFFLINE
#define ONLINE MRC_CTL_PROFILE_ONLINE

#define NSCC "uet-1.0-nscc"
#define MAX_EVS 4096
#define FIRST_PORT 50000

/* The ids that controller_start() returns to INIT. */
#define FORMAT 13
#define PROFILE 0x100000002ULL
#define OTHER_PROFILE 2
#define CC 7

extern struct ibv_context *verbs;
extern struct mrc_context *mrc;

void controller_open(void);
/* Also undoes what the test before did to the profiles above. */
void controller_start(void);
/* To be called before a change to h1's device that controller_start() does not undo. */
void replace_device_afterwards(void);
void become_ordinary_user(void);
union ibv_gid gid_of(const struct host *host, bool ipv6);

/* Short for mrc_ctl_modify_*(), with the members of the attributes as last arguments. */
#define SET_FORMAT(id, mask, ...) \
	mrc_ctl_modify_ev_fmt_profile(mrc, id, \
				      &(struct mrc_ctl_ev_fmt_profile_attr){ __VA_ARGS__ }, mask)
#define SET_PROFILE(id, mask, ...) \
	mrc_ctl_modify_ev_profile(mrc, id, &(struct mrc_ctl_ev_profile_attr){ __VA_ARGS__ }, mask)
#define SET_CC(id, mask, ...) \
	mrc_ctl_modify_cc_profile(mrc, id, &(struct mrc_ctl_cc_profile_attr){ __VA_ARGS__ }, mask)

/* The three kinds of profile have the same state machine. */
struct kind {
	const char *name;
	uint64_t id;
	/* Gives it all that ONLINE needs, and moves it to OFFLINE. */
	int (*create)(uint64_t id);
	/* These two take a mask of the EV profile's STATE and CUR_STATE bits. */
	int (*modify)(uint64_t id, int mask, enum mrc_ctl_profile_state next,
		      enum mrc_ctl_profile_state current);
	int (*query)(uint64_t id, int mask, enum mrc_ctl_profile_state *next,
		     enum mrc_ctl_profile_state *current);
};

extern const struct kind kinds[3];
#define EV_KIND (&kinds[0])
#define FORMAT_KIND (&kinds[1])
#define CC_KIND (&kinds[2])

int move(const struct kind *kind, uint64_t id, enum mrc_ctl_profile_state state);
enum mrc_ctl_profile_state profile_state(const struct kind *kind, uint64_t id);

/* Makes FORMAT, ONLINE. The widths end with 0. */
void make_format(enum mrc_ctl_ev_fmt_mode mode, const uint8_t *widths);
void make_udp_format(void);
/* These make a profile on FORMAT, OFFLINE. */
int create_explicit(uint64_t id, uint32_t count);
int create_generated(uint64_t id, uint32_t count, struct mrc_ctl_ev_field *fields, int field_count);
/* Makes FORMAT, and an ONLINE PROFILE of the source ports from FIRST_PORT up. */
void make_udp_profile(uint32_t count);
void make_nscc_profile(const struct mrc_ctl_cc_nscc_cfg *config);

struct mrc_ctl_ev udp_ev(uint16_t source_port);
uint16_t source_port_of(const struct mrc_ctl_ev *ev);
/* Entries that put the source ports from FIRST_PORT up in empty slots. */
struct mrc_ctl_ev_op_entry *udp_entries(uint32_t count);

int change_evs(uint64_t id, enum mrc_ctl_ev_op op, struct mrc_ctl_ev_op_entry *entries, int count);
int replace_ev(uint64_t id, struct mrc_ctl_ev old, struct mrc_ctl_ev new);
int set_fields(uint64_t id, struct mrc_ctl_ev_field *fields, int count);
/* The profile must have @count EVs. The array is good until the next call. */
struct mrc_ctl_ev_op_entry *list_evs(uint64_t id, int count);

/* These are for PROFILE. */
int set_ev_state(uint16_t source_port, enum mrc_ctl_ev_state state);
enum mrc_ctl_ev_state ev_state(uint16_t source_port);
void set_event_mask(int mask);

#endif /* CONTROLLER_H */
