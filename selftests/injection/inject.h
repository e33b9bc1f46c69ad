/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Makes the debug kernel fail allocations, and copies to and from user space. */
#ifndef INJECT_H
#define INJECT_H

#include "controller.h"

/* By default anything in a system call may fail. These look at its call stack. */
void inject_only_in_module(void);
void inject_only_in(const char *function);
void inject_never_in(const char *function);

/*
 * Calls @attempt, which returns 0 or an errno value, with its first allocation
 * failing, then its second, and so on until it has no more. After a refusal it
 * is called again unharmed and must succeed. Then @finish uses what it made, and
 * undoes it.
 */
void fail_each_allocation(int (*attempt)(void), void (*finish)(void));

/* In every task and interrupt, until called again with 0. */
void fail_at_random(unsigned int percent);

#endif /* INJECT_H */
