// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <infiniband/verbs.h>
#include <string.h>

#include "lab.h"

int main(int argc, char **argv)
{
	struct ibv_device **devices;

	if (argc < 2 || strcmp(argv[1], "-l") != 0) {
		run(NULL, RESTORE_FABRIC " && rm -f " UNDO_SCRIPT);
		/* Load the providers once, not in every test. */
		devices = ibv_get_device_list(NULL);
		ASSERT(devices);
		ibv_free_device_list(devices);
	}
	return ktap_main(argc, argv);
}
