// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A caller from before API 1.0.1, built once for each name of the library. It
 * says "struct mrc_attr", and has its own symbols in the library's name space.
 */
#include "mrc_endpoint.h"

#define MRC_LOG_ERROR 1

struct mrc_resources {
	struct mrc_attr attr;
	int supported;
} mrc_resources;

int mrc_log_level = MRC_LOG_ERROR;

void mrc_log_init(void);

void mrc_log_init(void)
{
	FAIL("the library called its caller's mrc_log_init()");
}

KTAP_TEST(moves_data)
{
	open_mrc_pair();
	ASSERT_EQ(mrc_query_device(sender.context, &mrc_resources.attr, &mrc_resources.supported),
		  0);
	ASSERT(mrc_resources.supported);
	connect_mrc_pair();
	transfer(&sender);
}

int main(int argc, char **argv)
{
	return ktap_main(argc, argv);
}
