// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab.h"

#define GROUP "/sys/fs/cgroup/limited"

void cgroup_set(const char *file, const char *text)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), GROUP "/%s", file);
	fd = open(path, O_WRONLY);
	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		FAIL("cannot write \"%s\" to %s", text, path);
	close(fd);
}

void cgroup_join(void)
{
	/* Linux 6.12 uses a freed cgroup if that was removed with a limit set; see security.md. */
	lab_undo_with("echo mrc1 hca_handle=max hca_object=max >" GROUP
		      "/rdma.max && rmdir " GROUP);
	ASSERT_EQ(mkdir(GROUP, 0755), 0);
	cgroup_set("../cgroup.subtree_control", "+rdma +memory");
	cgroup_set("cgroup.procs", "0");
}

void cgroup_leave(void)
{
	cgroup_set("../cgroup.procs", "0");
}

int64_t cgroup_memory(void)
{
	return strtoll(read_line(GROUP "/memory.current"), NULL, 10);
}
