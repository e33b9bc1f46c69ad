// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Loads port.bpf.c with one port's settings, which tc cannot do, for fabric.sh. */
#include <err.h>
#include <errno.h>
#include <net/if.h>
#include <stdlib.h>
#include <bpf/libbpf.h>
#include <linux/pkt_sched.h>

#include "port.h"

/* The qdisc that fabric.sh makes for the classifier. */
#define PARENT TC_H_MAKE(2 << 16, 0)

static __u64 number(const char *text)
{
	char *end;
	__u64 value = strtoull(text, &end, 10);

	if (end == text || *end)
		errx(EXIT_FAILURE, "not a number: %s", text);
	return value;
}

static int load(const char *path, const struct port_config *config)
{
	struct bpf_object *object = bpf_object__open(path);
	struct bpf_map *settings;

	if (!object)
		err(EXIT_FAILURE, "%s", path);
	settings = bpf_object__find_map_by_name(object, ".rodata");
	if (!settings || bpf_map__set_initial_value(settings, config, sizeof(*config)) ||
	    bpf_object__load(object))
		err(EXIT_FAILURE, "cannot load %s", path);
	return bpf_program__fd(bpf_object__find_program_by_name(object, "enqueue"));
}

int main(int argc, char **argv)
{
	struct bpf_tc_hook hook = {
		.sz = sizeof(hook),
		.attach_point = BPF_TC_CUSTOM,
		.parent = PARENT,
	};
	LIBBPF_OPTS(bpf_tc_opts, filter);
	struct port_config config;

	if (argc != 8)
		errx(EXIT_FAILURE, "usage: port OBJECT NETDEV RATE LIMIT ECN_MIN ECN_MAX DSCP");
	hook.ifindex = if_nametoindex(argv[2]);
	if (!hook.ifindex)
		err(EXIT_FAILURE, "%s", argv[2]);
	config = (struct port_config){
		.bits_per_second = number(argv[3]),
		.queue_limit = number(argv[4]),
		.ecn_min = number(argv[5]),
		.ecn_max = number(argv[6]),
		.trimmed_dscp = number(argv[7]),
	};

	filter.prog_fd = load(argv[1], &config);
	if (bpf_tc_attach(&hook, &filter))
		err(EXIT_FAILURE, "cannot attach to %s", argv[2]);
	return EXIT_SUCCESS;
}
