// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util.h"

#define EXIT_USAGE 2
#define MIN_SECONDS 0.001
#define MAX_SECONDS 1e7

enum role {
	BOTH,
	CLIENT,
	SERVER
};

/* Options with no short form. */
enum {
	OPT_LONG_ONLY = 256,
	OPT_WAIT,
	OPT_EV_PROFILE,
	OPT_CC_PROFILE,
	OPT_TIMEOUT,
	OPT_LINEAR_RETRIES,
	OPT_EXP_RETRIES,
	OPT_MPR,
	OPT_WIMM,
	OPT_INLINE,
	OPT_DEPTH,
	OPT_RETRY,
	OPT_MAX_MEMORY,
};

static const struct spec {
	enum role role;
	int key;
	const char *name;
	const char *argument;
	const char *help;
} specs[] = {
	{ CLIENT, 's', "size", "SIZES", "sizes and doubling ranges, as in 100,4K:1M (64K)" },
	{ CLIENT, 't', "time", "SECONDS", "run each size for this long (5; 1 if several)" },
	{ CLIENT, 'n', "count", "N", "instead, send N messages of each size on each QP" },
	{ CLIENT, 'l', "latency", NULL, "measure latency, not bandwidth" },
	{ CLIENT, 'V', "verify", NULL, "check every byte and every immediate" },
	{ CLIENT, 'q', "qps", "N", "use N QPs (1)" },
	{ CLIENT, OPT_DEPTH, "depth", "N", "messages outstanding on each QP (by size)" },
	{ CLIENT, 'i', "interval", "SECONDS", "print the rate this often" },
	{ CLIENT, OPT_RETRY, "retry", NULL, "keep trying to reach the server, up to --wait" },
	{ SERVER, 'c', "clients", "N", "start N clients together, then exit (serve for ever)" },
	{ SERVER, 'b', "bind", "ADDRESS", "listen on this address only" },
	{ SERVER, OPT_MAX_MEMORY, "max-memory", "BYTES", "buffer space for all clients (4G)" },
	{ BOTH, 'p', "port", "PORT", "TCP port for set-up (18520)" },
	{ BOTH, 'd', "device", "NAME", "RDMA device (chosen by address)" },
	{ BOTH, 'x', "gid-index", "N", "source GID (chosen by address)" },
	{ BOTH, 'e', "events", NULL, "sleep on a completion channel instead of spinning" },
	{ BOTH, 'j', "json", NULL, "print results as JSON" },
	{ BOTH, OPT_EV_PROFILE, "ev-profile", "ID", "EV profile (0)" },
	{ BOTH, OPT_CC_PROFILE, "cc-profile", "ID", "congestion control profile (0)" },
	{ BOTH, 'm', "mtu", "BYTES", "path MTU (the most that all ports allow)" },
	{ BOTH, OPT_MPR, "mpr", "N", "PSN window, in units of 128 packets (8)" },
	{ BOTH, OPT_WIMM, "wimm", "N", "immediates in flight on each QP (128)" },
	{ BOTH, OPT_TIMEOUT, "timeout", "N", "resend after 1.024 us * 2^N (16)" },
	{ BOTH, OPT_LINEAR_RETRIES, "linear-retries", "N", "resends at that interval (7)" },
	{ BOTH, OPT_EXP_RETRIES, "exp-retries", "N", "resends with back-off; 25: for ever (6)" },
	{ BOTH, OPT_INLINE, "inline", "BYTES", "send messages up to this size inline (64)" },
	{ BOTH, OPT_WAIT, "wait", "SECONDS", "give up on a silent peer after this long (30)" },
	{ BOTH, 'h', "help", NULL, "print this text" },
};

#define SPEC_COUNT (sizeof(specs) / sizeof(specs[0]))

static void __attribute__((noreturn)) help(void)
{
	static const char *const headings[] = { "Both", "Client", "Server" };

	puts("Usage: mrcperf server [OPTION]...\n"
	     "       mrcperf client [OPTION]... HOST\n"
	     "Measure and verify MRC traffic from client to server. Defaults are in brackets.");
	for (size_t i = 0; i < SPEC_COUNT; i++) {
		const struct spec *spec = &specs[i];
		char form[32];

		if (!i || spec->role != specs[i - 1].role)
			printf("\n%s:\n", headings[spec->role]);
		if (spec->key < OPT_LONG_ONLY)
			printf("  -%c, ", spec->key);
		else
			printf("      ");
		snprintf(form, sizeof(form), "%s %s", spec->name, spec->argument ?: "");
		printf("--%-18s%s\n", form, spec->help);
	}
	exit(EXIT_SUCCESS);
}

static void __attribute__((noreturn, format(printf, 1, 2))) mistake(const char *format, ...)
{
	va_list args;

	fputs("mrcperf: ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputs("\nTry 'mrcperf --help'.\n", stderr);
	exit(EXIT_USAGE);
}

/* Reads a decimal number with an optional K, M or G, and moves @text past it. */
static bool scan_number(const char **text, uint64_t *value)
{
	static const char units[] = "KMG";
	const char *unit;
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	errno = 0;
	*value = strtoull(*text, &end, 10);
	if (errno)
		return false;
	unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	*text = unit ? end + 1 : end;
	return !unit || !__builtin_mul_overflow(*value, 1ULL << 10 * (unit - units + 1), value);
}

static uint64_t number(const struct spec *spec, uint64_t least, uint64_t most)
{
	const char *text = optarg;
	uint64_t value;

	if (!scan_number(&text, &value) || *text || value < least || value > most)
		mistake("--%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'", spec->name,
			least, most, optarg);
	return value;
}

static uint64_t duration(const struct spec *spec)
{
	char *end;
	double seconds = strtod(optarg, &end);

	if (*end || !(seconds >= MIN_SECONDS && seconds <= MAX_SECONDS))
		mistake("--%s takes seconds from %g to %.0f, not '%s'", spec->name, MIN_SECONDS,
			MAX_SECONDS, optarg);
	return (uint64_t)(seconds * 1e6 + 0.5) * 1000;
}

static bool scan_range(const char **text, uint64_t *first, uint64_t *last)
{
	if (!scan_number(text, first))
		return false;
	*last = *first;
	if (**text == ':') {
		++*text;
		if (!scan_number(text, last))
			return false;
	}
	return *first <= *last && *last <= PLAN_MAX_SIZE && (!**text || **text == ',');
}

static void parse_sizes(struct plan *plan)
{
	const char *text = optarg;
	uint64_t size, last;

	plan->steps = 0;
	do {
		if (!scan_range(&text, &size, &last))
			mistake("--size takes sizes from 0 to 1G, as in 100,4K:1M, not '%s'",
				optarg);
		for (;; size = MIN(MAX(2 * size, 1), last)) {
			if (plan->steps == PLAN_MAX_STEPS)
				mistake("--size takes at most %d sizes", PLAN_MAX_STEPS);
			plan->size[plan->steps++] = size;
			if (size == last)
				break;
		}
	} while (*text++);
}

static void apply(struct options *options, const struct spec *spec)
{
	switch (spec->key) {
	case 's':
		parse_sizes(&options->plan);
		break;
	case 't':
		options->time_ns = duration(spec);
		break;
	case 'n':
		options->count = number(spec, 1, 1ULL << 40);
		break;
	case 'l':
		options->plan.latency = true;
		break;
	case 'V':
		options->plan.verify = true;
		break;
	case 'q':
		options->plan.qps = number(spec, 1, PLAN_MAX_QPS);
		break;
	case OPT_DEPTH:
		options->plan.depth = number(spec, 1, PLAN_MAX_DEPTH);
		break;
	case 'i':
		options->interval_ns = duration(spec);
		options->print_intervals = true;
		break;
	case OPT_RETRY:
		options->retry = true;
		break;
	case 'c':
		options->clients = number(spec, 1, MAX_CLIENTS);
		break;
	case 'b':
		options->host = optarg;
		break;
	case OPT_MAX_MEMORY:
		options->max_memory = number(spec, 1, 1ULL << 50);
		break;
	case 'p':
		options->port = number(spec, 1, UINT16_MAX);
		break;
	case 'd':
		options->device = optarg;
		break;
	case 'x':
		options->gid_index = number(spec, 0, UINT8_MAX);
		break;
	case 'e':
		options->events = true;
		break;
	case 'j':
		options->json = true;
		break;
	case OPT_EV_PROFILE:
		options->ev_profile = number(spec, 0, UINT64_MAX);
		break;
	case OPT_CC_PROFILE:
		options->cc_profile = number(spec, 0, UINT64_MAX);
		break;
	case 'm':
		options->mtu = number(spec, 256, 4096);
		if (!powerof2(options->mtu))
			mistake("--mtu takes 256, 512, 1024, 2048 or 4096, not '%s'", optarg);
		break;
	case OPT_MPR:
		options->mpr = number(spec, 1, UINT8_MAX);
		break;
	case OPT_WIMM:
		options->wimm = number(spec, 1, UINT16_MAX);
		break;
	case OPT_TIMEOUT:
		options->timeout = number(spec, 0, 24);
		break;
	case OPT_LINEAR_RETRIES:
		options->linear_retries = number(spec, 0, 7);
		break;
	case OPT_EXP_RETRIES:
		options->exp_retries = number(spec, 0, 25);
		break;
	case OPT_INLINE:
		options->inline_size = number(spec, 0, UINT16_MAX);
		break;
	case OPT_WAIT:
		options->wait_ns = duration(spec);
		break;
	default:
		help();
	}
}

static void parse_flags(struct options *options, int argc, char **argv)
{
	struct option longs[SPEC_COUNT + 1] = {};
	char shorts[2 * SPEC_COUNT + 2] = ":", *end = shorts + 1;
	int key;

	for (size_t i = 0; i < SPEC_COUNT; i++) {
		longs[i] = (struct option){ specs[i].name, !!specs[i].argument, NULL,
					    specs[i].key };
		if (specs[i].key > OPT_LONG_ONLY)
			continue;
		*end++ = (char)specs[i].key;
		if (specs[i].argument)
			*end++ = ':';
	}
	while ((key = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		const struct spec *spec = specs;

		if (key == ':')
			mistake("%s needs a value", argv[optind - 1]);
		if (key == '?' && optopt && optopt < OPT_LONG_ONLY && !strchr(shorts, optopt))
			mistake("unknown option '-%c'", optopt);
		if (key == '?')
			mistake("unknown option '%s'", argv[optind - 1]);
		while (spec->key != key)
			spec++;
		if (spec->role == (options->server ? CLIENT : SERVER))
			mistake("--%s is for the %s", spec->name,
				options->server ? "client" : "server");
		apply(options, spec);
	}
}

void options_parse(struct options *options, int argc, char **argv)
{
	const char *command = argc > 1 ? argv[1] : "";

	if (!strcmp(command, "--help") || !strcmp(command, "-h") || !strcmp(command, "help"))
		help();
	*options = (struct options){
		.server = !strcmp(command, "server"),
		.port = 18520,
		.wait_ns = 30 * NS_PER_S,
		.gid_index = ANY_GID_INDEX,
		.timeout = 16,
		.linear_retries = 7,
		.exp_retries = 6,
		.inline_size = 64,
		.max_memory = 4ULL << 30,
		.plan.qps = 1,
		.interval_ns = NS_PER_S,
	};
	if (!options->server && strcmp(command, "client") != 0)
		mistake("the first argument must be 'server' or 'client'");
	argc--;
	argv++;
	parse_flags(options, argc, argv);

	if (!options->server) {
		if (optind == argc)
			mistake("the client needs the server's name or address");
		options->host = argv[optind++];
	}
	if (optind < argc)
		mistake("unexpected argument '%s'", argv[optind]);
	if (options->count && options->time_ns)
		mistake("--count and --time exclude each other");
	if (options->plan.latency && options->plan.depth)
		mistake("--latency and --depth exclude each other");
	if (!options->plan.steps)
		options->plan.size[options->plan.steps++] = options->plan.latency ? 8 : 64 << 10;
	if (!options->count && !options->time_ns)
		options->time_ns = (options->plan.steps > 1 ? 1 : 5) * NS_PER_S;
}
