/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The checks of "mrcctl doctor". Each adds findings to an array. */
#ifndef MRCCTL_DOCTOR_H
#define MRCCTL_DOCTOR_H

#include "output.h"

enum result {
	RESULT_OK,
	RESULT_WARNING,
	RESULT_FAULT,
};

struct check {
	json_object *findings;
	const char *name;
	/* NULL if it is about the host. */
	const struct device *device;
};

/* Both return whether the finding is fine. A fix belongs to the finding before it. */
bool note(const struct check *check, enum result result, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
bool advise(const struct check *check, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* The fix for a file in /dev/infiniband that failed with @err. */
bool advise_on_device_file(const struct check *check, const char *path, int err);

/* libibverbs, the provider, and their view of each device. */
void check_verbs(json_object *findings, const struct config *config);
/* Ports, GIDs, MTU, default profiles and UDP port. */
void check_setup(json_object *findings, struct device *device);
/* Whether one address can use all of the ports. */
void check_planes(json_object *findings, const struct device *device);
void check_free_port(json_object *findings);
/* Whether librdmacm can work, and whether RDMA CM would give the device's addresses to another. */
void check_cm_file(json_object *findings);
void check_cm_choice(json_object *findings, const struct device *device);
void check_traffic(json_object *findings, const struct device *device);

#endif
