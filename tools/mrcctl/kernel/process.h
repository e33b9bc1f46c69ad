/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRCCTL_PROCESS_H
#define MRCCTL_PROCESS_H

#include "config/words.h"

/* The name is whatever bytes the process has chosen. False if /proc does not show it. */
bool read_process_name(uint32_t pid, struct text *name);

#endif
