/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the three kinds of profile share: an id, a state and the two mask bits for it. */
#ifndef MRC_CTL_PROFILE_H
#define MRC_CTL_PROFILE_H

#include "call.h"

#define MRC_PROFILE_STATE_BITS (MRC_CTL_EV_PROFILE_STATE | MRC_CTL_EV_PROFILE_CUR_STATE)

/* The arguments of a query or a modify. */
struct mrc_profile_call {
	struct mrc_call call;
	struct mrc_context *context;
	uint64_t id;
	int mask;
	/* The API's attribute struct for this kind of profile. */
	void *attr;
};

typedef int mrc_profile_action(struct mrc_profile_call *profile);

/* Checks the arguments and runs @action, unless @mask is 0. Returns 0, or -1 with errno set. */
int mrc_profile_run(mrc_profile_action *action, struct mrc_context *context, uint64_t id,
		    void *attr, int mask, int known);

void mrc_profile_begin(const struct mrc_profile_call *profile, struct mrc_nl_request *request,
		       uint8_t command);
/* Puts the states that @mask selects. */
void mrc_profile_put_states(struct mrc_nl_request *request, int mask,
			    enum mrc_ctl_profile_state next, enum mrc_ctl_profile_state current);

/* The handler's data is @profile. */
int mrc_profile_get(struct mrc_profile_call *profile, uint8_t command, mrc_nl_handler *handler);
/* Fills both states if either is asked for. Fails if more is asked of a profile in INIT. */
int mrc_profile_read_states(const struct mrc_nl_attrs *attrs, int mask,
			    enum mrc_ctl_profile_state *next, enum mrc_ctl_profile_state *current);

#endif /* MRC_CTL_PROFILE_H */
