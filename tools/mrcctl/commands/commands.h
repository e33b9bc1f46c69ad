/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Each command checks all its words before it asks the kernel for anything. */
#ifndef MRCCTL_COMMANDS_H
#define MRCCTL_COMMANDS_H

#include "config/parse.h"
#include "kernel/load.h"
#include "output.h"

/* What a command returns, besides 0 and -1. */
#define STATUS_USAGE 2
#define STATUS_FINDING 3

struct call {
	struct words words;
	/* For the three objects that share the profile commands. */
	enum profile_kind kind;
	/* The devices that the command loaded, and what it has to print. Freed for it. */
	struct config config;
	json_object *rows;
};

typedef int command(struct call *call);

command dev_add, dev_set, dev_del, dev_show, port_set, port_show;
command profile_add, profile_set, profile_del, profile_show;
command ev_show, ev_deny, ev_allow, qp_show;
command monitor, top, metrics, probe, save, restore, doctor;

/* Leaves @name empty if the words end, or go on with one of @keywords. */
int take_optional_device(struct words *words, const struct names *keywords,
			 char name[DEVICE_NAME_SIZE]);

typedef int profile_visitor(struct call *call, const struct device *device,
			    const struct profile *profile);

/* Visits profiles of the call's kind. An empty @name and a NULL @id mean all. */
int select_profiles(struct call *call, const char *name, const uint64_t *id,
		    profile_visitor *visit);
/* Loads one device and returns its EV profile, or fails with NULL. */
const struct profile *load_ev_profile(struct call *call, const char *name, uint64_t id);

void put_port(json_object *object, unsigned int number, const struct port *port);
void put_qp(json_object *object, const struct device *device, const struct mrc_nl_attrs *attrs);

struct qp_filter {
	char device[DEVICE_NAME_SIZE];
	/* 0 for all. */
	uint32_t qpn;
	bool brief;
};

int take_qpn(struct words *words, struct qp_filter *filter);
int collect_device_qps(const struct device *device, const struct qp_filter *filter,
		       json_object *qps);
int collect_qps(const struct qp_filter *filter, json_object *qps);

#endif
