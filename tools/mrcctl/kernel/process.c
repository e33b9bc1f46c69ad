// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/*
 * In a /proc of an outer pid namespace our numbers name other processes. There we have
 * more than one number ourselves, and in one of any other namespace we have none.
 */
static bool proc_has_our_pids(void)
{
	static const char label[] = "NStgid:\t";
	FILE *status = fopen("/proc/self/status", "re");
	char *line = NULL;
	bool ours = true;
	size_t size = 0;

	if (!status)
		return false;
	while (getline(&line, &size, status) > 0)
		if (!strncmp(line, label, strlen(label)))
			ours = !strchr(line + strlen(label), '\t');
	free(line);
	fclose(status);
	return ours;
}

bool read_process_name(uint32_t pid, struct text *name)
{
	static bool checked, usable;
	char path[32];
	ssize_t length;
	int fd;

	if (!checked)
		usable = proc_has_our_pids();
	checked = true;
	if (!usable)
		return false;

	snprintf(path, sizeof(path), "/proc/%u/comm", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, name->chars, sizeof(name->chars));
	close(fd);
	if (length < 1)
		return false;
	/* The kernel adds one newline. The name may have others. */
	name->chars[length - 1] = '\0';
	return true;
}
