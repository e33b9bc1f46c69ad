/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The two commands. Each prints its own failures, and returns non-zero after any. */
#ifndef MRCPERF_COMMANDS_H
#define MRCPERF_COMMANDS_H

#include "options.h"

int client_run(const struct options *options);
int server_run(const struct options *options);

#endif
