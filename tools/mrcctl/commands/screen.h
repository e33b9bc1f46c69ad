/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A scrolling view of some text that fills the terminal. Its first line stays in place. */
#ifndef MRCCTL_SCREEN_H
#define MRCCTL_SCREEN_H

#include <stdbool.h>
#include <stdint.h>

/* Draws the text for a screen of this many columns; the caller frees it. */
typedef char *painter(int columns, void *data);

/* False if there is no terminal that can do it. */
bool screen_open(void);
void screen_close(void);
/* Shows the text and obeys keys until @deadline. False if the user quit. */
bool screen_show(painter *paint, void *data, uint64_t deadline);

#endif
