// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The command line. */
#include <arpa/inet.h>
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mrcmem.h"

#define EXIT_USAGE 2
#define MAX_SIZE (1ULL << 50)
#define MAX_STALL_MS 3600000
/* 0 and 1 are the management QPs, and 2 is MRC's endpoint. */
#define LEAST_PEER_QPN 3

#define usage_error(format, ...) errx(EXIT_USAGE, format "\nTry 'mrcmem --help'.", ##__VA_ARGS__)

/* Options with no short form. */
enum {
	OPT_PEER_QPN = 256,
	OPT_PORT,
	OPT_STALL,
};

static const struct option long_options[] = {
	{ "device", required_argument, NULL, 'd' },
	{ "peer", required_argument, NULL, 'p' },
	{ "size", required_argument, NULL, 's' },
	{ "node", required_argument, NULL, 'n' },
	{ "qps", required_argument, NULL, 'q' },
	{ "peer-qpn", required_argument, NULL, OPT_PEER_QPN },
	{ "port", required_argument, NULL, OPT_PORT },
	{ "stall", required_argument, NULL, OPT_STALL },
	{ "help", no_argument, NULL, 'h' },
	{},
};

static const char help[] =
	"Usage: mrcmem --device NAME --peer ADDRESS --size BYTES [OPTION]...\n"
	"Serve memory to a sender that never resends. Defaults are in brackets.\n"
	"\n"
	"  -d, --device NAME     Soft-MRC device\n"
	"  -p, --peer ADDRESS    the only host that may write, read and give orders\n"
	"  -s, --size BYTES      memory to serve; may end in K, M, G or T\n"
	"  -n, --node N          NUMA node of the memory (any)\n"
	"  -q, --qps N           number of QPs (1)\n"
	"      --peer-qpn N      the peer's number for the first QP (256)\n"
	"      --port N          UDP port of orders and reports, at both ends (18521)\n"
	"      --stall MS        restore a QP that has stalled this long; 0: never (100)\n"
	"  -h, --help            print this text\n";

/* Returns what follows the digits, or NULL if there are none or too many. */
static const char *scan_decimal(const char *text, uint64_t *value)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return NULL;
	errno = 0;
	*value = strtoull(text, &end, 10);
	return errno ? NULL : end;
}

/* Whether all of @text is a decimal number up to @max. */
bool parse_number(const char *text, uint64_t max, uint64_t *value)
{
	const char *end = scan_decimal(text, value);

	return end && !*end && *value <= max;
}

static uint64_t take_number(const char *name, uint64_t min, uint64_t max)
{
	uint64_t value;

	if (!parse_number(optarg, max, &value) || value < min)
		usage_error("--%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'", name,
			    min, max, optarg);
	return value;
}

static uint64_t take_size(void)
{
	static const char units[] = "KMGT";
	uint64_t value = 0;
	const char *end = scan_decimal(optarg, &value);
	const char *unit = end && *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	unsigned int shift = unit ? 10 * (unit - units + 1) : 0;

	if (!end || end[unit ? 1 : 0] || !value || value > MAX_SIZE >> shift)
		usage_error("--size takes a size from 1 to 1024T, not '%s'", optarg);
	return value << shift;
}

static union address take_address(void)
{
	union address ipv4 = { .ipv4.sin_family = AF_INET };
	union address ipv6 = { .ipv6.sin6_family = AF_INET6 };
	const struct in6_addr *bytes = &ipv6.ipv6.sin6_addr;

	if (inet_pton(AF_INET, optarg, &ipv4.ipv4.sin_addr) == 1) {
		in_addr_t number = ntohl(ipv4.ipv4.sin_addr.s_addr);

		if (number != INADDR_ANY && number != INADDR_BROADCAST && !IN_MULTICAST(number))
			return ipv4;
	} else if (inet_pton(AF_INET6, optarg, &ipv6.ipv6.sin6_addr) == 1) {
		if (!IN6_IS_ADDR_UNSPECIFIED(bytes) && !IN6_IS_ADDR_MULTICAST(bytes) &&
		    !IN6_IS_ADDR_LINKLOCAL(bytes) && !IN6_IS_ADDR_V4MAPPED(bytes))
			return ipv6;
	}
	usage_error("--peer takes one host's IPv4 or global IPv6 address, not '%s'", optarg);
}

static void take_option(struct options *options, int key)
{
	switch (key) {
	case 'd':
		options->device = optarg;
		break;
	case 'p':
		options->peer = take_address();
		options->peer_name = optarg;
		break;
	case 's':
		options->size = take_size();
		break;
	case 'n':
		options->node = take_number("node", 0, MAX_NODES - 1);
		break;
	case 'q':
		options->qps = take_number("qps", 1, MAX_QPS);
		break;
	case OPT_PEER_QPN:
		options->peer_qpn = take_number("peer-qpn", LEAST_PEER_QPN, MAX_24_BITS - MAX_QPS);
		break;
	case OPT_PORT:
		options->port = take_number("port", 1, UINT16_MAX);
		break;
	case OPT_STALL:
		options->stall_ms = take_number("stall", 0, MAX_STALL_MS);
		break;
	case 'h':
		fputs(help, stdout);
		exit(EXIT_SUCCESS);
	default:
		/* getopt_long() has said what is wrong. */
		fputs("Try 'mrcmem --help'.\n", stderr);
		exit(EXIT_USAGE);
	}
}

/* Exits if the command line is wrong, or asks for help. */
void options_parse(struct options *options, int argc, char **argv)
{
	int key;

	*options = (struct options){
		.node = ANY_NODE,
		.qps = 1,
		.peer_qpn = 256,
		.port = 18521,
		.stall_ms = 100,
	};
	while ((key = getopt_long(argc, argv, "d:p:s:n:q:h", long_options, NULL)) != -1)
		take_option(options, key);

	if (optind < argc)
		usage_error("unexpected argument '%s'", argv[optind]);
	if (!options->device)
		usage_error("--device is required");
	if (!options->peer_name)
		usage_error("--peer is required");
	if (!options->size)
		usage_error("--size is required");
}
