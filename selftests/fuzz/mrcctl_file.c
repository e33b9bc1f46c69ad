// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The input is a file for "mrcctl restore". It is refused with a reason, or can be saved again. */
#include "config/file.h"
#include "fuzz.h"

/* The reason may quote the file, but must not let it drive a terminal. */
static void check_refusal(const struct config *config)
{
	const char *reason = failure();

	CHECK(!config->count && *reason);
	for (; *reason; reason++)
		CHECK((unsigned char)*reason >= ' ' && *reason != 0x7f);
}

static void check_round_trip(const struct config *config)
{
	char *first = write_config(config), *second;
	struct config again = {};

	if (read_config(first, strlen(first), &again))
		check_failed(__FILE__, __LINE__, failure());
	second = write_config(&again);
	CHECK(!strcmp(first, second));
	free_config(&again);
	free(second);
	free(first);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct config config = {};

	set_failure("%s", "");
	if (read_config((const char *)data, size, &config)) {
		check_refusal(&config);
		return 0;
	}
	check_round_trip(&config);
	free_config(&config);
	return 0;
}
