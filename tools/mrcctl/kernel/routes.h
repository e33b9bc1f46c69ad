/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Questions about this namespace's routing tables. */
#ifndef MRCCTL_ROUTES_H
#define MRCCTL_ROUTES_H

#include <stdbool.h>

/* Whether no table has a route by @netdev to other hosts. False if that cannot be found out. */
bool lacks_routes(const char *netdev, int family);

#endif
