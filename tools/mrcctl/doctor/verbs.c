// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* libibverbs is loaded here and not linked, so that mrcctl runs where it is missing. */
#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <infiniband/verbs.h>
#include <libgen.h>
#include <limits.h>
#include <rdma/mrc-abi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor.h"
#include "kernel/host.h"
#include "kernel/link.h"

#define VERBS_LIBRARY "libibverbs.so.1"
#define DRIVER_FILE "/etc/libibverbs.d/mrc.driver"
#define SYSFS_VERBS "/sys/class/infiniband_verbs"
#define REINSTALL "make clean && make && sudo make install"
#define LAST_PRIVATE_ABI 255

#define symbol(library, name) ((__typeof__(name) *)dlsym(library, #name))

/* The number that a provider's file name and symbols must carry, or 0. */
static int private_abi(void *verbs)
{
	for (int abi = 1; abi <= LAST_PRIVATE_ABI; abi++) {
		char name[48];

		snprintf(name, sizeof(name), "verbs_register_driver_%d", abi);
		if (dlsym(verbs, name))
			return abi;
	}
	return 0;
}

static void find_provider_directory(void *verbs, char *directory, size_t size)
{
	char path[PATH_MAX] = "";
	Dl_info info;

	if (dladdr(dlsym(verbs, "ibv_open_device"), &info))
		snprintf(path, sizeof(path), "%s", info.dli_fname);
	snprintf(directory, size, "%s/libibverbs", dirname(path));
}

static bool explain_absence(json_object *findings, const char *directory, int abi)
{
	struct check check = { findings, "provider", NULL };
	char pattern[PATH_MAX];
	glob_t others;

	snprintf(pattern, sizeof(pattern), "%s/libmrc-rdmav*.so", directory);
	if (glob(pattern, 0, NULL, &others)) {
		note(&check, RESULT_FAULT, "there is no libmrc-rdmav%d.so in %s", abi, directory);
		return advise(&check, "sudo make install");
	}
	check.name = "abi";
	note(&check, RESULT_FAULT, "libibverbs has private ABI %d, but the provider is %s", abi,
	     others.gl_pathv[0]);
	globfree(&others);
	return advise(&check,
		      "build with RDMA_CORE set to the source of this libibverbs: " REINSTALL);
}

static bool check_provider(json_object *findings, void *verbs)
{
	const struct check *check = &(struct check){ findings, "provider", NULL };
	char directory[PATH_MAX / 2], path[PATH_MAX];
	int abi = private_abi(verbs);

	if (getenv("RDMAV_DRIVERS") || getenv("IBV_DRIVERS"))
		return note(check, RESULT_OK, "the environment chooses the providers");
	find_provider_directory(verbs, directory, sizeof(directory));
	snprintf(path, sizeof(path), "%s/libmrc-rdmav%d.so", directory, abi);
	if (access(path, F_OK) && !dlopen(strrchr(path, '/') + 1, RTLD_NOW))
		return explain_absence(findings, directory, abi);
	if (!access(path, F_OK) && !dlopen(path, RTLD_NOW)) {
		note(check, RESULT_FAULT, "it does not load: %s", dlerror());
		return advise(check, REINSTALL);
	}
	if (access(DRIVER_FILE, R_OK)) {
		note(check, RESULT_FAULT, "libibverbs will not look for it: " DRIVER_FILE ": %s",
		     strerror(errno));
		return advise(check, "echo 'driver mrc' | sudo tee " DRIVER_FILE);
	}
	return note(check, RESULT_OK, "libmrc-rdmav%d.so suits libibverbs", abi);
}

static bool find_device_file(const struct device *device, char *path, size_t size)
{
	char name[DEVICE_NAME_SIZE + 1];
	bool found = false;
	glob_t nodes;

	if (glob(SYSFS_VERBS "/uverbs*", 0, NULL, &nodes))
		return false;
	for (size_t i = 0; !found && i < nodes.gl_pathc; i++) {
		found = read_first_line(name, sizeof(name), "%s/ibdev", nodes.gl_pathv[i]) &&
			!strcmp(name, device->name);
		snprintf(path, size, "/dev/infiniband%s", strrchr(nodes.gl_pathv[i], '/'));
	}
	globfree(&nodes);
	return found;
}

static bool check_access(json_object *findings, const struct device *device)
{
	const struct check *check = &(struct check){ findings, "access", device };
	char path[PATH_MAX];
	int err;

	if (!find_device_file(device, path, sizeof(path))) {
		note(check, RESULT_FAULT, "it has no verbs device file");
		return advise(check, "modprobe ib_uverbs");
	}
	if (!access(path, R_OK | W_OK))
		return note(check, RESULT_OK, "this user may open %s", path);
	err = errno;
	note(check, RESULT_FAULT, "%s: %s", path, strerror(err));
	return advise_on_device_file(check, path, err);
}

static void check_abi(json_object *findings, void *verbs, struct ibv_device **list,
		      const struct device *device)
{
	const struct check *check = &(struct check){ findings, "abi", device };
	struct ibv_context *context;

	while (list && *list && strcmp((*list)->name, device->name) != 0)
		list++;
	context = list && *list ? symbol(verbs, ibv_open_device)(*list) : NULL;
	if (context) {
		symbol(verbs, ibv_close_device)(context);
		note(check, RESULT_OK, "the provider accepts the module's ABI %u",
		     device->abi_version);
		return;
	}
	if (device->abi_version < MRC_ABI_VERSION) {
		note(check, RESULT_FAULT,
		     "the loaded module has ABI %u, but this release has ABI %d",
		     device->abi_version, MRC_ABI_VERSION);
		advise(check, "reload it: mrcctl save FILE && rmmod %s && mrcctl restore FILE",
		       MODULE_NAME);
		return;
	}
	note(check, RESULT_FAULT, "the provider does not accept the module's ABI %u",
	     device->abi_version);
	advise(check, "install both from one source, then reload the module: " REINSTALL);
}

void check_verbs(json_object *findings, const struct config *config)
{
	const struct check *check = &(struct check){ findings, "provider", NULL };
	void *verbs = dlopen(VERBS_LIBRARY, RTLD_NOW | RTLD_GLOBAL);
	struct ibv_device **list = NULL;
	bool usable = false;

	if (verbs) {
		usable = check_provider(findings, verbs);
		/* This also has the kernel load ib_uverbs, as it would for any program. */
		if (config->count)
			list = symbol(verbs, ibv_get_device_list)(NULL);
	} else {
		note(check, RESULT_FAULT, "libibverbs does not load: %s", dlerror());
		advise(check, "install libibverbs (on Debian, libibverbs1)");
	}
	for_each_device(device, config)
		if (check_access(findings, device) && usable)
			check_abi(findings, verbs, list, device);
	if (list)
		symbol(verbs, ibv_free_device_list)(list);
}
