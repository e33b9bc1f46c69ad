// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The reader and writer of saved configurations. Runs from the top of the tree. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config/file.h"
#include "ktap.h"

/* Written by version 1. It must open for ever, so never edit it. */
#define SAMPLE "tools/mrcctl/tests/version-1.conf"
#define HEAD "mrcctl-config 1\ndev m netdev a netdev b\n"
#define MUTANTS 30000

static char sample[4096];

/* Returns the canonical text, or NULL. The exact copy lets the sanitizer see any overrun. */
static char *canonical(const char *text, size_t size)
{
	char *copy = memcpy(must(malloc(size + !size)), text, size), *result = NULL;
	struct config config;

	if (!read_config(copy, size, &config))
		result = write_config(&config);
	free_config(&config);
	free(copy);
	return result;
}

static void assert_reads_as(const char *text, const char *want)
{
	char *got = canonical(text, strlen(text));

	ASSERT_STRING(got ?: failure(), want);
	free(got);
}

static void assert_refused(const char *text, size_t size, const char *reason)
{
	ASSERT(!canonical(text, size));
	if (strncmp(failure(), reason, strlen(reason)) != 0)
		FAIL("got '%s', expected '%s'", failure(), reason);
}

KTAP_TEST(version_1_sample_has_these_values)
{
	const struct profile *profile;
	const struct device *device;
	struct config config;

	ASSERT_EQ(read_config(sample, strlen(sample), &config), 0);
	ASSERT_EQ(config.count, 2);
	ASSERT_STRING(config.devices[1].name, "a \"b\" #é\\\t\xff");
	device = config.devices;
	ASSERT_STRING(device->ports[1].netdev, "d1");
	ASSERT(device->ports[0].enabled && !device->ports[1].enabled);
	ASSERT_EQ(device->settings.values[MRC_A_DEV_UDP_PORT], 5000);
	ASSERT_EQ(device->settings.values[MRC_A_DEV_DSCP_CONTROL], 13);

	profile = find_profile(device, EV_PROFILE, 1);
	ASSERT_BYTES(profile->evs.items[2].raw + 14, "\0\x0f\xfc\xbb\0\1\0\2\0", 9);
	ASSERT_BYTES(find_profile(device, EV_PROFILE, 2)->denied.items->wire, "\x0a\3\xc0\0", 4);
	ASSERT_BYTES(find_profile(device, EV_PROFILE, 3)->evs.items->raw, "\xc0\0\0\0", 4);
	profile = find_profile(device, CC_PROFILE, 1);
	ASSERT_EQ(profile->nscc.values[MRC_A_NSCC_BASE_RTT], 12000);
	ASSERT_EQ(profile->nscc.values[MRC_A_NSCC_GAMMA], 52429);
	free_config(&config);
}

KTAP_TEST(only_listed_evs_are_denied)
{
	struct config config;
	const struct profile *profile;

	ASSERT_EQ(read_config(sample, strlen(sample), &config), 0);
	profile = find_profile(config.devices, EV_PROFILE, 1);
	for (size_t i = 0; i < profile->evs.count; i++) {
		ASSERT_EQ(ev_is_named(&profile->evs.items[i], &profile->denied), i == 1);
		ASSERT(!ev_is_named(&profile->evs.items[i], &(struct ev_list){}));
	}
	free_config(&config);
}

static const struct variant {
	const char *name, *before, *from, *to;
} variants[] = {
	{ "unchanged", "", "\n", "\n" },
	{ "CRLF", "", "\n", "\r\n" },
	{ "CR", "", "\n", "\r" },
	{ "byte-order mark", "\xef\xbb\xbf", "\n", "\r\n" },
	{ "tabs", "", " port ", "\t\tport\t" },
	{ "no-break spaces", "", " port ", "\u00a0port\u00a0" },
	{ "no indentation", "", "\t", "" },
	{ "blank lines", "\n \n", "\n", " \t\n\n" },
	{ "comments", "# a \"title\n", "\n", "# end\n  # dev x\n" },
	{ "upper-case addresses", "", "fcbb", "FCBB" },
	{ "upper-case numbers", "", "0xc000", "0XC000" },
	{ "upper-case raw values", "", "raw=cd", "raw=CD00" },
	{ "long addresses", "", "fcbb:0:101:2::", "fcbb:0000:0101:0002:0:0:0:0" },
	{ "leading zeros", "", "count 64", "count 064" },
	{ "other units", "", "12us", "0.012ms" },
	{ "no final newline", "", "end\n", "end" },
};

static void reads_like_the_sample(const struct variant *variant)
{
	char text[4 * sizeof(sample)], *to = stpcpy(text, variant->before);
	const char *from = sample, *hit;

	ASSERT(strstr(sample, variant->from));
	for (; (hit = strstr(from, variant->from)); from = hit + strlen(variant->from))
		to = stpcpy(mempcpy(to, from, hit - from), variant->to);
	stpcpy(to, from);
	assert_reads_as(text, sample);
}
KTAP_TABLE(reads_like_the_sample, variants)

static const struct example {
	const char *name, *text, *result;
} shorthands[] = {
	{ "auto", "ev-profile 1", "mode auto count 128 min-active 1 events good,assumed-bad\n" },
	{ "udp", "ev-profile 1 format udp ev 0xc000 port 2", "ev 49152 port 2\n" },
	{ "srv6", "ev-profile 1 format srv6 ev 1:: port 1", "srv6 widths 32,32,32,32\n" },
	{ "an SRH", "ev-profile 1 format srv6 ev 1::,2:: port 1", "32,32,32,32,32,32,32,32\n" },
	{ "each value on each port", "ev-profile 1 format udp field 16 min 10 max 12", "count 6 " },
	{ "mask from max", "ev-profile 1 format udp field 16 init 256 max 4", "max 4 mask 0x7\n" },
	{ "max from mask", "ev-profile 1 format udp field 16 mask 0x105", "max 7 mask 0x105\n" },
	{ "a fixed field", "ev-profile 1 format stev field 32 init 5", "max 0 mask 0\n" },
	{ "a whole field", "ev-profile 1 format stev count 9 field 32", "mask 0xffffffff\n" },
	{ "a format is shared", "ev-profile 1 format udp field 4\nformat 7 mode udp widths 4",
	  "generated format 7 " },
	{ "a format is not overwritten", "ev-profile 1 format udp field 4\nformat 1 mode udp widths 5",
	  "generated format 2 " },
	{ "some copies", "ev-profile 1\ndeny 5 port 2 copies 0x3", "deny 5 port 2 copies 3\n" },
	{ "the least ratio", "cc-profile 1 gamma 0.00002", "gamma 0.00002\n" },
	{ "the longest time", "cc-profile 1 base-rtt 4.294967295s", "base-rtt 4294967295ns\n" },
}, faults[] = {
	{ "unknown statement", "colour blue", "line 3: unexpected word colour" },
	{ "control bytes", "\033[2J", "line 3: unexpected word \"\\x1b[2J\"" },
	{ "open quote", "dev \"x", "line 3: a quote is not closed" },
	{ "escape", "dev \"\\x00\"", "line 3: the escapes are" },
	{ "device twice", "dev m netdev c", "line 3: line 2 has this device" },
	{ "netdev twice", "dev n netdev b", "line 3: line 2 has netdev b" },
	{ "no netdev", "dev n", "line 3: dev needs a netdev" },
	{ "long netdev", "dev n netdev 0123456789abcdef", "line 3: netdev needs a name of 1 to 15" },
	{ "range", "dev n netdev c dscp-control 64", "line 3: dscp-control needs a number from 0 to 63" },
	{ "sign", "dev n netdev c udp-port -1", "line 3: udp-port needs a number" },
	{ "DSCP clash", "dev n netdev c dscp-control 9 dscp-trimmed 9", "line 3: dscp-trimmed and" },
	{ "port", "port 3 up", "line 3: port needs a number from 1 to 2, not 3" },
	{ "id", "format 18446744073709551616", "line 3: format needs a number" },
	{ "profile twice", "cc-profile 1\r\n\r\ncc-profile 1", "line 5: line 3 has this profile" },
	{ "setting twice", "ev-profile 1 count 1 count 2", "line 3: count is given twice" },
	{ "stray EV", "ev-profile 1\ncc-profile 1\nev 1", "line 5: ev belongs after an ev-profile" },
	{ "wide format", "format 1 mode udp widths 8,9", "line 3: format 1: the widths add up to 17" },
	{ "widths", "format 1 mode udp widths 8,", "line 3: widths needs" },
	{ "missing format", "ev-profile 1 format 5 field 4", "line 3: ev-profile 1: it is online" },
	{ "offline format", "format 5 mode udp state offline\nev-profile 1 format 5 field 4",
	  "line 4: ev-profile 1: it is online, so it needs format 5" },
	{ "too many fields", "format 5 mode udp widths 16\nev-profile 1 format 5 field 4 field 4",
	  "line 4: ev-profile 1: its 2 fields" },
	{ "wrong form", "ev-profile 1 format srv6\nev 5 port 1", "line 4: EV 0x00000005 is not an IPv6" },
	{ "large UDP port", "ev-profile 1 format udp\nev 65536 port 1", "line 4: EV 0x00010000 is not" },
	{ "wide EV", "format 1 mode srv6 widths 16\nev-profile 1 format 1\nev 1:2:: port 1",
	  "line 5: EV 1:2:: is wider than the 16 bits" },
	{ "EV without port", "ev-profile 1 format udp\nev 1", "line 4: EV 1 needs a port" },
	{ "EV on no port", "ev-profile 1 format udp\nev 1 port 3", "line 4: the device has no port 3" },
	{ "odd raw value", "ev-profile 1 format udp\nev raw=abc", "line 4: ev needs an EV" },
	{ "stray denial", "ev-profile 1 format udp ev 1 port 1\ndeny 2", "line 4: there is no EV 2" },
	{ "no copies", "ev-profile 1\ndeny 2 copies 0", "line 4: copies needs a number from 1" },
	{ "empty slot", "ev-profile 1 format udp count 2 ev 1 port 1", "line 3: ev-profile 1: its count" },
	{ "min-active", "ev-profile 1 count 2 min-active 3", "line 3: ev-profile 1: min-active 3" },
	{ "endless fields", "ev-profile 1 format stev field 32", "line 3: ev-profile 1: the fields make" },
	{ "narrow mask", "ev-profile 1\nfield 8 max 4 mask 3", "line 4: max 4 needs more bits" },
	{ "min above max", "ev-profile 1\nfield 8 min 5 max 4", "line 4: min 5 is above max 4" },
	{ "time without unit", "cc-profile 1 base-rtt 12", "line 3: base-rtt needs a time" },
	{ "time too long", "cc-profile 1 base-rtt 5s", "line 3: base-rtt needs a time" },
	{ "decimal comma", "cc-profile 1 gamma 0,8", "line 3: gamma needs a decimal from 0 to 1" },
	{ "ratio that would be 0", "cc-profile 1 gamma 0.000001", "line 3: gamma needs a decimal" },
	{ "settings of none", "cc-profile 1 algorithm none fi 1", "line 3: cc-profile 1: algorithm none" },
	{ "settings in init", "cc-profile 1 state init fi 1", "line 3: cc-profile 1: state init" },
	{ "after the end", "end\nport 1 up", "line 4: nothing may follow" },
};

static void expands(const struct example *example)
{
	char text[512], *got;

	got = canonical(text, snprintf(text, sizeof(text), HEAD "%s\nend\n", example->text));
	if (!got || !strstr(got, example->result))
		FAIL("no '%s' in: %s", example->result, got ?: failure());
	free(got);
}
KTAP_TABLE(expands, shorthands)

static void refuses(const struct example *example)
{
	char text[512];

	assert_refused(text, snprintf(text, sizeof(text), HEAD "%s\nend\n", example->text),
		       example->result);
}
KTAP_TABLE(refuses, faults)

#define ASSERT_REFUSED(literal, reason) assert_refused(literal, sizeof(literal) - 1, reason)

KTAP_TEST(other_files_are_named_for_what_they_are)
{
	ASSERT_REFUSED("", "line 1: the file is empty");
	ASSERT_REFUSED("{}", "line 1: the file must begin with \"mrcctl-config 1\"");
	ASSERT_REFUSED("\xff\xfem\0r\0", "line 1: a NUL byte; the file must be UTF-8");
	ASSERT_REFUSED("#\nmrcctl-config 2 new\nwords", "line 2: the file has format version 2");
}

KTAP_TEST(a_file_cut_anywhere_is_refused)
{
	for (size_t size = 0; size < strlen(sample) - 1; size++)
		assert_refused(sample, size, "line ");
}

static void assert_limit(const char *head, const char *line, unsigned int most, const char *reason)
{
	for (unsigned int count = most; count <= most + 1; count++) {
		char *text = NULL, *got;
		size_t size;
		FILE *out = open_memstream(&text, &size);

		fprintf(out, HEAD "%s\n", head);
		for (unsigned int i = 0; i < count; i++)
			fprintf(out, line, i);
		fputs("end", out);
		fclose(out);
		got = canonical(text, size);
		if (count == most ? !got : got || !strstr(failure(), reason))
			FAIL("%u of '%s': %s", count, line, got ? "accepted" : failure());
		free(got);
		free(text);
	}
}

KTAP_TEST(limits_are_exact)
{
	assert_limit("ev-profile 1 format udp", "ev %u port 1\n", 4096, "at most 4096 EVs");
	assert_limit("ev-profile 1 format srv6", "field 8 init %u\n", 32, "at most 32 fields");
	assert_limit("", "cc-profile %u\n", 256, "at most 256 of this kind");
	assert_limit("", "ev-profile %u count 4096\n", 16, "at most 65536 EVs");
	assert_limit("", "dev d%1$u netdev e%1$u\n", 255, "at most 256 devices");
}

/* Changes a byte, drops a stretch, or copies one from elsewhere. */
static size_t mutate(char *text, size_t size)
{
	size_t at = random() % size, from = random() % size, length = 1 + random() % 24;

	length = MIN(length, size - MAX(at, from));
	switch (random() % 4) {
	case 0:
		text[at] = random();
		return size;
	case 1:
		text[at] = '0' + random() % 10;
		return size;
	case 2:
		memmove(text + at, text + at + length, size - at - length);
		return size - length;
	default:
		memmove(text + at, text + from, length);
		return size;
	}
}

KTAP_TEST(mutants_are_refused_by_line_or_survive_a_round_trip)
{
	unsigned int accepted = 0;

	for (unsigned int i = 0; i < MUTANTS; i++) {
		size_t size = strlen(sample);
		char text[sizeof(sample)], *got;

		memcpy(text, sample, sizeof(text));
		for (unsigned int changes = 1 + i % 3; changes; changes--)
			size = mutate(text, size);
		got = canonical(text, size);
		if (got)
			assert_reads_as(got, got);
		else if (strncmp(failure(), "line ", strlen("line ")) != 0)
			FAIL("no line in: %s", failure());
		accepted += !!got;
		free(got);
	}
	ASSERT_GT(accepted, MUTANTS / 100);
}

int main(int argc, char **argv)
{
	FILE *file = fopen(SAMPLE, "r");

	if (!file || !fread(sample, 1, sizeof(sample) - 1, file)) {
		perror(SAMPLE);
		return EXIT_FAILURE;
	}
	fclose(file);
	return ktap_main(argc, argv);
}
