/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The text that "save" writes and "restore" reads, as mrcctl.conf(5) defines it. */
#ifndef MRCCTL_FILE_H
#define MRCCTL_FILE_H

#include "model.h"

#define FILE_KEYWORD "mrcctl-config"
#define FILE_VERSION 1
#define MAX_FILE_SIZE (64 << 20)
#define MAX_FILE_DEVICES 256

/* Does no I/O. On failure it names the line, and leaves @config empty. */
int read_config(const char *text, size_t size, struct config *config);
/* The caller frees the text. */
char *write_config(const struct config *config);

#endif
