// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Replaces the library's main(), since h2's profiles must be set before any QP uses them. */
#include <string.h>

#include "endpoint.h"

int main(int argc, char **argv)
{
	int status;

	if (argc > 1 && strcmp(argv[1], "-l") == 0)
		return ktap_main(argc, argv);

	run(NULL, RESTORE_FABRIC " && rm -f " UNDO_SCRIPT);
	run(&h2, "mrcctl dev set mrc2 check-icrc off && "
		 "mrcctl cc-profile set mrc2 0 algorithm none && "
		 "mrcctl ev-profile set mrc2 0 min-active 128");
	/* Loads the providers here, so that no test has to. */
	find_device(h2.device);
	status = ktap_main(argc, argv);
	/* Undoes what the last test changed. */
	lab_prepare();
	return status;
}
