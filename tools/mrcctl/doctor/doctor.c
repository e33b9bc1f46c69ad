// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "doctor.h"

#include <errno.h>
#include <linux/capability.h>
#include <spawn.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands/commands.h"
#include "kernel/host.h"

/* Common benchmarks register 128 MiB at once. */
#define AMPLE_MEMLOCK (256 << 20)

static const struct names results = { { "ok", "warning", "fault" } };

static void put_formatted(json_object *object, const char *key, const char *format, va_list args)
{
	char text[1024];

	vsnprintf(text, sizeof(text), format, args);
	put_text(object, key, text);
}

bool note(const struct check *check, enum result result, const char *format, ...)
{
	json_object *finding = new_object();
	va_list args;

	put_text(finding, "check", check->name);
	if (check->device)
		put_text(finding, "dev", check->device->name);
	put_text(finding, "result", name_of(&results, result));
	va_start(args, format);
	put_formatted(finding, "message", format, args);
	va_end(args);
	push(check->findings, finding);
	return result == RESULT_OK;
}

bool advise(const struct check *check, const char *format, ...)
{
	size_t last = json_object_array_length(check->findings) - 1;
	va_list args;

	va_start(args, format);
	put_formatted(json_object_array_get_idx(check->findings, last), "fix", format, args);
	va_end(args);
	return false;
}

bool advise_on_device_file(const struct check *check, const char *path, int err)
{
	if (err == ENOENT)
		return advise(check, "mount devtmpfs, or give the container /dev/infiniband");
	return advise(check, "chmod 666 %s; the udev rules of rdma-core do so at every boot", path);
}

static bool module_is_installed(void)
{
	char *arguments[] = { "modprobe", "--dry-run", "--quiet", MODULE_NAME, NULL };
	int status;
	pid_t child;

	/* An ordinary user's PATH may lack it. */
	if (posix_spawnp(&child, "modprobe", NULL, NULL, arguments, environ) &&
	    posix_spawn(&child, "/sbin/modprobe", NULL, NULL, arguments, environ))
		return false;
	return waitpid(child, &status, 0) == child && !status;
}

/* Looks before it asks, because a netlink request would load the module. */
static bool check_module(json_object *findings, struct config *config)
{
	const struct check *check = &(struct check){ findings, "module", NULL };
	struct utsname system;

	uname(&system);
	if (!access("/sys/module/" MODULE_NAME, F_OK)) {
		if (!load_devices("", config))
			return note(check, RESULT_OK, MODULE_NAME " is loaded");
		note(check, RESULT_FAULT, MODULE_NAME " does not answer: %s", failure());
		return advise(check, "install a matching module, then reload it");
	}
	if (module_is_installed()) {
		note(check, RESULT_FAULT, MODULE_NAME " is installed but not loaded");
		return advise(check, "modprobe " MODULE_NAME "; if that fails, dmesg says why");
	}
	note(check, RESULT_FAULT, MODULE_NAME " is not installed for Linux %s", system.release);
	return advise(check, "install this kernel's headers, then: make && sudo make install");
}

static void check_devices(json_object *findings, const struct config *config)
{
	const struct check *check = &(struct check){ findings, "device", NULL };

	if (config->count)
		return;
	note(check, RESULT_FAULT, "there is no MRC device");
	advise(check, "mrcctl dev add mrc0 netdev NETDEV");
}

static bool may_lock_freely(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capget, &header, data) && data[0].effective & BIT(CAP_IPC_LOCK);
}

static void check_memlock(json_object *findings)
{
	const struct check *check = &(struct check){ findings, "memlock", NULL };
	struct rlimit limit = {};

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (may_lock_freely() || limit.rlim_cur == RLIM_INFINITY)
		note(check, RESULT_OK, "this user may register any amount of memory");
	else if (!note(check, limit.rlim_cur < AMPLE_MEMLOCK ? RESULT_WARNING : RESULT_OK,
		       "this user may register %llu KiB of memory",
		       (unsigned long long)limit.rlim_cur >> 10))
		advise(check,
		       "add \"* - memlock unlimited\" to /etc/security/limits.conf and log in again; for a service, set LimitMEMLOCK=infinity");
}

static void print_findings(json_object *findings)
{
	for_each_element(finding, findings) {
		printf("%-8s%-10s", get_text(finding, "result"), get_text(finding, "check"));
		if (*get_text(finding, "dev"))
			printf("%s: ", cell_text(finding, "dev").chars);
		puts(get_text(finding, "message"));
		if (*get_text(finding, "fix"))
			printf("%-18sfix: %s\n", "", get_text(finding, "fix"));
	}
}

static bool has_local_device(const struct config *config)
{
	for_each_device(device, config)
		if (serves_this_namespace(device))
			return true;
	return false;
}

int doctor(struct call *call)
{
	struct config *config = &call->config;
	json_object *findings = call->rows;
	char name[DEVICE_NAME_SIZE];

	if (take_optional_device(&call->words, NULL, name) || expect_end(&call->words))
		return STATUS_USAGE;

	if (check_module(findings, config)) {
		if (*name) {
			free_config(config);
			if (load_devices(name, config))
				return -1;
		}
		check_devices(findings, config);
	}
	check_verbs(findings, config);
	if (config->count)
		check_cm_file(findings);
	check_memlock(findings);
	if (!*name && !has_local_device(config))
		check_free_port(findings);
	for_each_device(device, config) {
		check_setup(findings, device);
		if (is_local(device))
			check_cm_choice(findings, device);
		check_traffic(findings, device);
	}

	if (output_options.json)
		print_result(json_object_get(findings), LAYOUT_RECORDS);
	else
		print_findings(findings);
	for_each_element(finding, findings)
		if (value_of(&results, get_text(finding, "result")) == RESULT_FAULT)
			return STATUS_FINDING;
	return 0;
}
