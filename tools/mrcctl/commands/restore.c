// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "config/file.h"
#include "kernel/apply.h"
#include "kernel/host.h"

static int read_file(const char *path, struct config *config)
{
	FILE *file = strcmp(path, "-") != 0 ? fopen(path, "re") : stdin;
	size_t size;
	char *text;
	int err;

	if (!file)
		return fail("%s", strerror(errno));
	/* Pages that the file does not reach are never touched. */
	text = must(malloc(MAX_FILE_SIZE + 1));
	size = fread(text, 1, MAX_FILE_SIZE + 1, file);
	err = ferror(file) ? fail("%s", strerror(errno)) : read_config(text, size, config);
	fclose(file);
	free(text);
	return err;
}

static int check_netdevs(const struct device *have, const struct device *want)
{
	bool same = have->port_count == want->port_count;

	for (size_t i = 0; same && i < want->port_count; i++)
		same = !strcmp(have->ports[i].netdev, want->ports[i].netdev);
	if (!is_local(have))
		return fail("the netdevs of %s are in another network namespace",
			    quoted(have->name).chars);
	if (!same)
		return fail("%s exists on other netdevs; \"mrcctl dev del\" would make way",
			    quoted(have->name).chars);
	return 0;
}

static int check_all(struct config *wanted, struct config *present)
{
	if (load_devices("", present))
		return -1;
	for_each_device(want, wanted) {
		struct device *have = find_device(present, want->name);

		if (have ? check_netdevs(have, want) || load_configuration(have) :
			   check_new_device(want, present))
			return blame_line(want->line);
		if (!have)
			continue;
		inherit_device(want, have);
		if (check_change(have, want))
			return -1;
	}
	return 0;
}

static void undo_first(size_t count, const struct config *wanted, const struct config *present)
{
	while (count--) {
		const struct device *have = find_device(present, wanted->devices[count].name);

		if (have)
			undo_change(have);
		else
			undo_add(&wanted->devices[count]);
	}
}

static int apply_all(struct config *wanted, const struct config *present)
{
	for (size_t i = 0; i < wanted->count; i++) {
		struct device *want = &wanted->devices[i];
		const struct device *have = find_device(present, want->name);

		if (have ? apply_change(have, want) : add_device(want)) {
			undo_first(have ? i + 1 : i, wanted, present);
			return -1;
		}
	}
	return 0;
}

int restore(struct call *call)
{
	struct words *words = &call->words;
	struct config wanted = {};
	bool check, dry_run;
	const char *path;
	int err;

	if (take_word(words, "a file", &path))
		return STATUS_USAGE;
	check = match(words, "check");
	dry_run = !check && match(words, "dry-run");
	if (expect_end(words))
		return STATUS_USAGE;

	err = read_file(path, &wanted);
	if (!err && check) {
		char *text = write_config(&wanted);

		fputs(text, stdout);
		free(text);
	} else if (!err) {
		err = check_all(&wanted, &call->config);
		if (!err && !dry_run)
			err = apply_all(&wanted, &call->config);
	}
	free_config(&wanted);
	return err ? blame("%s", strcmp(path, "-") != 0 ? quoted(path).chars : "standard input") :
		     0;
}
