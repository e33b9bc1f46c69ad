// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The conformance suite of mrc.h. selftests/api/api.sh builds its devices and runs it. */
#include <unistd.h>

#include "wire.h"

KTAP_TEST(suite_runs_as_an_ordinary_user)
{
	ASSERT_NE(geteuid(), 0);
	ASSERT_MINUS_ONE(setuid(0), EPERM);
}

int main(int argc, char **argv)
{
	wire_attach();
	/* Once here rather than in every test, as listing devices is slow. */
	find_device("mrc1");
	return ktap_main(argc, argv);
}
