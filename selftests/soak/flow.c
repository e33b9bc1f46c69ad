// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "flow.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

static const struct host *make_host(const char *number)
{
	struct host *host = calloc(1, sizeof(*host));

	ASSERT(host);
	ASSERT_GT(asprintf((char **)&host->name, "h%s", number), 0);
	ASSERT_GT(asprintf((char **)&host->device, "mrc%s", number), 0);
	ASSERT_GT(asprintf((char **)&host->ipv4, "10.0.0.%s", number), 0);
	ASSERT_GT(asprintf((char **)&host->ipv6, "fd00::%s", number), 0);
	return host;
}

void flow_start(int argc, char **argv)
{
	if (argc != 4)
		errx(EXIT_FAILURE, "usage: %s FROM TO SEED", argv[0]);
	setvbuf(stdout, NULL, _IOLBF, 0);
	srandom(strtoul(argv[3], NULL, 10));
	setup.addressing = random() % 2 ? OVER_IPV4 : OVER_IPV6;
}

void flow_connect(char **argv)
{
	endpoint_open(&sender, make_host(argv[1]));
	endpoint_open(&receiver, make_host(argv[2]));
	connect_endpoints(&sender, &receiver);
}
