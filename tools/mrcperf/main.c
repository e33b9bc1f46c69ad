// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* mrcperf: measures and verifies MRC traffic, using only mrc.h and libibverbs. */
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"

int main(int argc, char **argv)
{
	struct options options;
	int err;

	options_parse(&options, argc, argv);
	setvbuf(stdout, NULL, _IOLBF, 0);
	err = options.server ? server_run(&options) : client_run(&options);
	if (fflush(stdout) || ferror(stdout)) {
		fputs("mrcperf: cannot write the results\n", stderr);
		return EXIT_FAILURE;
	}
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
