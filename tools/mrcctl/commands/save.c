// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "config/file.h"
#include "kernel/host.h"

static int write_and_close(FILE *file, const char *text, bool sync)
{
	bool written;

	if (!file)
		return -1;
	written = fputs(text, file) >= 0 && !fflush(file) && (!sync || !fsync(fileno(file)));
	return fclose(file) || !written ? -1 : 0;
}

static void sync_directory(char *path)
{
	int fd = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
}

/* The file keeps its old content until the new is safely on disk. Sets errno. */
static int replace_file(const char *path, const char *text, mode_t mode)
{
	char *temporary;
	int fd, err = -1;

	if (asprintf(&temporary, "%s.XXXXXX", path) < 0)
		return -1;
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd >= 0) {
		/* Not every file system has modes. */
		fchmod(fd, mode);
		err = write_and_close(fdopen(fd, "w"), text, true) ?: rename(temporary, path);
		if (err)
			unlink(temporary);
		else
			sync_directory(temporary);
	}
	free(temporary);
	return err;
}

static int write_file(const char *path, const char *text)
{
	mode_t mask = umask(0);
	struct stat old;
	char *target;
	int err;

	umask(mask);
	if (stat(path, &old))
		return replace_file(path, text, DEFFILEMODE & ~mask);
	if (!S_ISREG(old.st_mode))
		return write_and_close(fopen(path, "we"), text, false);
	/* A symbolic link stays one, and a read-only file is left alone. */
	target = access(path, W_OK) ? NULL : realpath(path, NULL);
	err = target ? replace_file(target, text, old.st_mode & ALLPERMS) : -1;
	free(target);
	return err;
}

static bool is_named(struct words names, const char *name)
{
	for (; more(&names); names.next += 2)
		if (!strcmp(names.next[1], name))
			return true;
	return false;
}

/* @names are pairs of "dev" and a name. */
static int choose_devices(struct words names, struct config *config)
{
	size_t kept = 0;

	if (load_devices("", config))
		return -1;
	for (char **pair = names.next; pair < names.end; pair += 2)
		if (!find_device(config, pair[1]))
			return fail("there is no MRC device %s", quoted(pair[1]).chars);
	for_each_device(device, config)
		if (more(&names) ? is_named(names, device->name) : is_local(device))
			config->devices[kept++] = *device;
	config->count = kept;
	/* After a reboot, say, this would wipe out the only copy of a configuration. */
	if (!kept)
		return fail("this network namespace has no MRC device to save");
	for_each_device(device, config)
		if (load_configuration(device))
			return -1;
	return 0;
}

/* Such as two devices of different namespaces, each on its own eth0. */
static int check_restorable(const char *text)
{
	struct config again;

	if (read_config(text, strlen(text), &again))
		return blame("the file could not be restored");
	free_config(&again);
	return 0;
}

int save(struct call *call)
{
	struct words *words = &call->words, names;
	char name[DEVICE_NAME_SIZE], *text;
	const char *path = "-";
	int err;

	if (more(words) && strcmp(*words->next, "dev") != 0)
		path = *words->next++;
	for (names = *words; more(words);)
		if (match(words, "dev") ? take_device_name(words, name) : unexpected(words))
			return STATUS_USAGE;
	if (choose_devices(names, &call->config))
		return -1;

	text = write_config(&call->config);
	err = check_restorable(text);
	if (!err && !strcmp(path, "-"))
		fputs(text, stdout);
	else if (!err && write_file(path, text))
		err = fail("cannot write %s: %s", quoted(path).chars, strerror(errno));
	free(text);
	return err;
}
