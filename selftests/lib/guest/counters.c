// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "counters.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define DIRECTORY "/sys/class/infiniband/%s/ports/1/hw_counters"

static struct counter {
	const struct host *host;
	char name[NAME_MAX + 1];
	uint64_t at_start;
} counters[256];

static size_t counter_count;

/* The RDMA core serves cached values for the rest of a jiffy, even with no lifespan. */
static void outwait_cache(void)
{
	struct timespec before, now;

	/* Twice, because this clock moves just after the jiffy does. */
	for (int tick = 0; tick < 2; tick++) {
		clock_gettime(CLOCK_MONOTONIC_COARSE, &before);
		WAIT_UNTIL(!clock_gettime(CLOCK_MONOTONIC_COARSE, &now) &&
			   now.tv_nsec != before.tv_nsec);
	}
}

static uint64_t growth(const struct counter *counter)
{
	const char *text = read_line(DIRECTORY "/%s", counter->host->device, counter->name);

	return strtoull(text, NULL, 10) - counter->at_start;
}

static void start_host(const struct host *host)
{
	const struct dirent *entry;
	char path[PATH_MAX];
	DIR *directory;
	int lifespan;

	snprintf(path, sizeof(path), DIRECTORY, host->device);
	directory = opendir(path);
	ASSERT(directory);

	lifespan = openat(dirfd(directory), "lifespan", O_WRONLY);
	ASSERT_EQ(write(lifespan, "0", 1), 1);
	close(lifespan);
	outwait_cache();

	while ((entry = readdir(directory))) {
		struct counter *counter = &counters[counter_count];

		if (entry->d_type != DT_REG || strcmp(entry->d_name, "lifespan") == 0)
			continue;
		ASSERT_LT(counter_count++, ARRAY_SIZE(counters));
		*counter = (struct counter){ .host = host };
		snprintf(counter->name, sizeof(counter->name), "%s", entry->d_name);
		counter->at_start = growth(counter);
	}
	closedir(directory);
}

static void print_counters(void)
{
	for (const struct counter *c = counters; c < counters + counter_count; c++)
		if (growth(c))
			ktap_note("%s %s +%lu", c->host->device, c->name, growth(c));
}

void counters_start(void)
{
	lab_prepare();
	counter_count = 0;
	start_host(&h1);
	start_host(&h2);
	ktap_on_failure(print_counters);
}

static uint64_t sum_matching(const struct host *host, const char *name, size_t length)
{
	bool found = false;
	uint64_t sum = 0;

	outwait_cache();
	for (const struct counter *c = counters; c < counters + counter_count; c++) {
		if (c->host == host && strncmp(c->name, name, length) == 0) {
			sum += growth(c);
			found = true;
		}
	}
	if (!found)
		FAIL("%s has no counter %s", host->device, name);
	return sum;
}

uint64_t counted(const struct host *host, const char *name)
{
	return sum_matching(host, name, strlen(name) + 1);
}

uint64_t counted_all(const struct host *host, const char *prefix)
{
	return sum_matching(host, prefix, strlen(prefix));
}
