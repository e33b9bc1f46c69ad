// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The grammar's first two levels, and its help, which bash completion also reads. */
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include <rdma/mrc-abi.h>

#include "commands/commands.h"
#include "config/file.h"

#define MAX_VERBS 4

struct verb {
	/* NULL for the one command of an object that has no others. */
	const char *name;
	const char *arguments;
	command *run;
	/* Whether the object's list of settings belongs in its help. */
	bool has_settings;
};

struct object {
	const char *name;
	const char *summary;
	struct verb verbs[MAX_VERBS];
	/* Lines that each begin with a newline, and a table of more. */
	const char *settings;
	const struct setting *table;
	enum profile_kind kind;
	enum layout layout;
};

#define PROFILE_VERBS \
	{ \
		{ "show", "[DEV [ID]]", profile_show, false }, \
			{ "add", "DEV ID [SETTING]...", profile_add, true }, \
			{ "set", "DEV ID SETTING...", profile_set, true }, \
			{ "del", "DEV ID", profile_del, false }, \
	}
#define STATE_SETTING "\n  state {online|offline}"
#define EV_ARGUMENTS "DEV EV [port PORT] [profile ID]"

static const struct object objects[] = {
	{
		"dev",
		"devices and their settings",
		{
			{ "show", "[DEV]", dev_show, false },
			{ "add", "DEV netdev NETDEV [netdev NETDEV]... [SETTING]...", dev_add, true },
			{ "set", "DEV SETTING...", dev_set, true },
			{ "del", "DEV", dev_del, false },
		},
		.settings = "",
		.table = device_settings,
	},
	{
		"port",
		"the ports (planes) of a device",
		.verbs = {
			{ "show", "[DEV[/PORT]]", port_show, false },
			{ "set", "DEV/PORT {up|down}", port_set, false },
		},
	},
	{
		"format",
		"where EVs go in a packet",
		PROFILE_VERBS,
		.settings = "\n  mode {udp|stev|srv6}\n  widths BITS[,BITS]..." STATE_SETTING,
		.kind = FORMAT,
	},
	{
		"ev-profile",
		"sets of EVs for QPs to spray over",
		PROFILE_VERBS,
		.settings = "\n  format {ID|udp|stev|srv6}"
			    "\n  ev EV [port PORT]"
			    "\n  field BITS [init N] [min N] [max N] [mask N]"
			    "\n  mode {auto|explicit|generated}"
			    "\n  count N"
			    "\n  min-active N"
			    "\n  events {none|good|assumed-bad|good,assumed-bad}" STATE_SETTING,
		.kind = EV_PROFILE,
	},
	{
		"cc-profile",
		"congestion control",
		PROFILE_VERBS,
		.settings = "\n  algorithm {" NSCC_NAME "|none}" STATE_SETTING,
		.table = nscc_settings,
		.kind = CC_PROFILE,
	},
	{
		"ev",
		"list, deny and allow single EVs",
		{
			{ "show", "[DEV [profile ID]]", ev_show, false },
			{ "deny", EV_ARGUMENTS, ev_deny, false },
			{ "allow", EV_ARGUMENTS, ev_allow, false },
		},
		.kind = EV_PROFILE,
		.layout = LAYOUT_TABLE,
	},
	{
		"qp",
		"connected QPs and their paths",
		.verbs = { { "show", "[DEV [qpn N]] [brief]", qp_show, false } },
	},
	{
		"monitor",
		"print events as they come",
		.verbs = { { NULL, "[DEV] [count N]", monitor, false } },
	},
	{
		"top",
		"watch the traffic on each path",
		.verbs = { { NULL, "[DEV [qpn N]] [interval TIME] [count N]", top, false } },
	},
	{
		"metrics",
		"print counters and gauges for Prometheus",
		.verbs = { { NULL, "[DEV] [brief]", metrics, false } },
	},
	{
		"probe",
		"find the dead paths to a peer",
		.verbs = { { NULL,
			     "DEV ADDRESS [profile ID] [source ADDRESS] [count N]\n"
			     "                    [attempts N] [timeout TIME] [dscp N]",
			     probe, false } },
	},
	{
		"save",
		"write the configuration to a file",
		.verbs = { { NULL, "[FILE] [dev DEV]...", save, false } },
	},
	{
		"restore",
		"make the devices match a file",
		.verbs = { { NULL, "FILE [check|dry-run]", restore, false } },
	},
	{
		"doctor",
		"find set-up faults, and say how to fix them",
		.verbs = { { NULL, "[DEV]", doctor, false } },
	},
};

#define for_each_verb(item, object) \
	for (const struct verb *(item) = (object)->verbs; \
	     (item) < (object)->verbs + MAX_VERBS && (item)->run; (item)++)

static int print_overview(void)
{
	puts("Usage: mrcctl [-j] [-p] OBJECT [COMMAND] [ARGUMENT]...\n");
	for_each(object, objects, ARRAY_SIZE(objects))
		printf("  %-12s%s\n", object->name, object->summary);
	puts("\n  -j, --json     print JSON\n  -p, --pretty   indent it\n"
	     "  -V, --version  print the versions of the interfaces\n"
	     "\n\"help\" works after any object or command. See also mrcctl(8).");
	return 0;
}

/* With no @verb, for all of the object's. */
static int print_help(const struct object *object, const struct verb *verb)
{
	static const struct names values = { { "N", "{on|off}", "TIME", "RATIO",
					       "{auto|off|always}" } };
	const char *lead = "Usage:";
	bool settings = false, evs = false;

	for_each_verb(each, object) {
		if (verb && verb != each)
			continue;
		printf("%6s mrcctl %s%s%s %s\n", lead, object->name, each->name ? " " : "",
		       each->name ?: "", each->arguments);
		lead = "";
		settings |= each->has_settings;
		evs |= object->kind == EV_PROFILE &&
		       (each->has_settings || strstr(each->arguments, " EV "));
	}
	if (settings)
		printf("Settings:%s\n", object->settings);
	if (settings && object->table)
		for_each_setting(setting, object->table)
			printf("  %s %s\n", setting->name, name_of(&values, setting->type));
	if (evs)
		puts("An EV is a UDP port, a 32-bit number, ADDRESS[,SEGMENT] or raw=HEX.");
	return 0;
}

static bool wants_help(const struct words *words)
{
	static const struct names spellings = { { "help", "-h", "--help" } };

	return words->end - words->next == 1 && value_of(&spellings, *words->next) >= 0;
}

static const struct verb *take_verb(struct words *words, const struct object *object)
{
	if (!object->verbs->name || !more(words))
		return object->verbs;
	for_each_verb(verb, object)
		if (match(words, verb->name) ||
		    (!strcmp(verb->name, "show") && match(words, "list")) ||
		    (!strcmp(verb->name, "del") && match(words, "delete")))
			return verb;
	return NULL;
}

static int complain(const char *object, const char *verb)
{
	fprintf(stderr, "mrcctl: %s\nTry \"mrcctl %s%s%s%shelp\".\n", failure(), object ?: "",
		object ? " " : "", verb ?: "", verb ? " " : "");
	return STATUS_USAGE;
}

static int run_object(const struct object *object, struct words words)
{
	const struct verb *verb;
	struct call call;
	int status;

	if (wants_help(&words))
		return print_help(object, NULL);
	verb = take_verb(&words, object);
	if (!verb) {
		set_failure("%s has no command %s", object->name, quoted(*words.next).chars);
		return complain(object->name, NULL);
	}
	if (wants_help(&words))
		return print_help(object, verb);

	call = (struct call){ .words = words, .kind = object->kind, .rows = new_array() };
	status = verb->run(&call);
	if (!status && verb->name && verb == object->verbs)
		print_result(json_object_get(call.rows), object->layout);
	json_object_put(call.rows);
	free_config(&call.config);
	return status == STATUS_USAGE ? complain(object->name, verb->name) : status;
}

static int print_version(void)
{
	printf("mrcctl (Soft-MRC): netlink family %d, provider ABI %d, file format %d\n",
	       MRC_FAMILY_VERSION, MRC_ABI_VERSION, FILE_VERSION);
	return 0;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "pretty", no_argument, NULL, 'p' },
		{ "version", no_argument, NULL, 'V' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct words words;

	opterr = 0;
	/* iproute2 spells long options with one hyphen too. */
	for (int at = 1, option;
	     (option = getopt_long_only(argc, argv, "+jpVh", options, NULL)) >= 0; at = optind) {
		if (option == 'h')
			return print_overview();
		if (option == 'V')
			return print_version();
		if (option == '?') {
			set_failure("unknown option %s", quoted(argv[at]).chars);
			return complain(NULL, NULL);
		}
		output_options.json |= option == 'j';
		output_options.pretty |= option == 'p';
	}

	words = (struct words){ .next = argv + optind, .end = argv + argc };
	if (!more(&words) || match(&words, "help"))
		return print_overview();
	for_each(object, objects, ARRAY_SIZE(objects))
		if (match(&words, object->name))
			return run_object(object, words);
	set_failure("unknown object %s", quoted(*words.next).chars);
	return complain(NULL, NULL);
}

int main(int argc, char **argv)
{
	int status = run(argc, argv);

	if (fflush(stdout) || ferror(stdout))
		status = fail("cannot write the output: %s", strerror(errno));
	if (status >= 0)
		return status;
	fprintf(stderr, "mrcctl: %s\n", failure());
	return EXIT_FAILURE;
}
