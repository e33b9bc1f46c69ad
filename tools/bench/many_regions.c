// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registers many regions, and exits without deregistering them. */
#include <err.h>
#include <stdlib.h>

#include "rc_pair.h"

int main(int argc, char **argv)
{
	static struct side side;

	if (argc != 3)
		errx(EXIT_FAILURE, "usage: many-regions DEVICE COUNT");
	open_side(&side, argv[1]);
	for (long left = parse_count(argv[2]); left; left--)
		need(ibv_reg_mr(side.pd, side.buffer, 1, IBV_ACCESS_LOCAL_WRITE),
		     "register memory");
	return EXIT_SUCCESS;
}
