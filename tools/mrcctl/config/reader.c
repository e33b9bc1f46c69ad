// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "file.h"
#include "parse.h"
#include "rules.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct reader {
	struct config *config;
	bool begun, ended;
	/* The device being read, and its profiles as they were written. */
	struct device *device;
	struct device draft;
	/* The EV profile that field, ev and deny lines belong to. */
	struct profile *profile;
};

static int read_header(struct reader *reader, struct words *words)
{
	uint64_t version;

	if (!match(words, FILE_KEYWORD))
		return fail("the file must begin with \"%s %d\"", FILE_KEYWORD, FILE_VERSION);
	if (take_u64(words, 1, UINT32_MAX, &version))
		return -1;
	if (version > FILE_VERSION)
		return fail("the file has format version %" PRIu64
			    ", but this mrcctl reads only up to %d: it needs a newer mrcctl",
			    version, FILE_VERSION);
	reader->begun = true;
	return expect_end(words);
}

static int read_device(struct reader *reader, struct words *words)
{
	struct device device = { .line = words->line };

	if (take_device_name(words, device.name) || parse_device(words, &device))
		return -1;
	if (!device.port_count)
		return fail("dev needs a netdev");
	for_each_device(other, reader->config) {
		if (!strcmp(other->name, device.name))
			return fail("line %u has this device already", other->line);
		for_each_port(port, &device)
			if (has_netdev(other, port->netdev))
				return fail("line %u has netdev %s already", other->line,
					    quoted(port->netdev).chars);
	}
	if (reader->config->count == MAX_FILE_DEVICES)
		return fail("a file has at most %d devices", MAX_FILE_DEVICES);
	reader->device = append(reader->config->devices, reader->config->count);
	*reader->device = device;
	return 0;
}

static int read_port(struct device *device, struct words *words)
{
	uint32_t number;

	if (take_u32(words, 1, device->port_count, &number))
		return -1;
	if (device->ports[number - 1].given)
		return fail("port %u is given twice", number);
	return parse_port(words, &device->ports[number - 1]);
}

static int read_profile(struct reader *reader, struct words *words, enum profile_kind kind)
{
	struct profile blank = { .kind = kind, .line = words->line };
	struct profile *profile;

	if (take_id(words, &blank.id))
		return -1;
	profile = find_entry(&reader->draft, kind, blank.id);
	if (profile)
		return fail("line %u has this profile already", profile->line);
	/* Each kind may also say that its profile 0 does not exist. */
	if (reader->draft.profile_count == PROFILE_KINDS * (MRC_MAX_PROFILES + 1))
		return fail("a device has at most %d profiles of each kind", MRC_MAX_PROFILES);
	profile = put_profile(&reader->draft, &blank);
	if (kind == EV_PROFILE)
		reader->profile = profile;
	return parse_profile(words, profile);
}

static bool continues_profile(const struct words *words)
{
	static const struct names keywords = { { "field", "ev", "deny" } };

	return value_of(&keywords, *words->next) >= 0;
}

static int continue_profile(struct profile *profile, struct words *words)
{
	if (!profile)
		return fail("%s belongs after an ev-profile line", *words->next);
	if (match(words, "deny"))
		return add_denial(words, &profile->denied);
	return parse_profile(words, profile);
}

static int read_statement(struct reader *reader, struct words *words)
{
	int kind = value_of(&profile_kinds, *words->next);

	if (!reader->begun)
		return read_header(reader, words);
	if (reader->ended)
		return fail("nothing may follow \"end\"");
	if (continues_profile(words))
		return continue_profile(reader->profile, words);
	reader->profile = NULL;
	if (match(words, "dev"))
		return read_device(reader, words);
	if (match(words, "end")) {
		reader->ended = true;
		return expect_end(words);
	}
	if (kind < 0 && strcmp(*words->next, "port") != 0)
		return unexpected(words);
	if (!reader->device)
		return fail("%s belongs after a dev line", *words->next);
	words->keyword = *words->next++;
	return kind < 0 ? read_port(reader->device, words) : read_profile(reader, words, kind);
}

/* The draft has formats first, so an EV profile may come before its format in the file. */
static int finish_device(struct reader *reader)
{
	if (!reader->device)
		return 0;
	for_each_profile(profile, &reader->draft)
		if (define_profile(reader->device, profile, NULL))
			return -1;
	free_device(&reader->draft);
	reader->profile = NULL;
	return check_device(reader->device);
}

static int read_words(struct reader *reader, struct words *words)
{
	bool closes = !strcmp(*words->next, "dev") || !strcmp(*words->next, "end");

	if (closes && finish_device(reader))
		return -1;
	return read_statement(reader, words) ? blame_line(words->line) : 0;
}

static int read_line(struct reader *reader, const char *text, size_t length, unsigned int number)
{
	char **list = NULL;
	size_t count = 0;
	char *line;
	int err = 0;

	if (memchr(text, '\0', length))
		return fail("line %u: a NUL byte; the file must be UTF-8 text, not UTF-16", number);
	line = must(strndup(text, length));
	if (split_words(line, &list, &count))
		err = blame_line(number);
	else if (count)
		err = read_words(reader, &(struct words){ list, list + count, NULL, number });
	free(list);
	free(line);
	return err;
}

static int read_lines(struct reader *reader, const char *text, const char *end)
{
	unsigned int number = 0;

	while (text < end) {
		const char *stop = text;

		while (stop < end && *stop != '\n' && *stop != '\r')
			stop++;
		if (read_line(reader, text, stop - text, ++number))
			return -1;
		text = stop + (stop < end);
		if (text < end && *stop == '\r' && *text == '\n')
			text++;
	}
	if (!reader->begun)
		return fail("line 1: the file is empty");
	if (!reader->ended)
		return fail("line %u: the file stops with no \"end\" line; was it cut short?",
			    number);
	return 0;
}

int read_config(const char *text, size_t size, struct config *config)
{
	size_t mark = strlen(BYTE_ORDER_MARK);
	struct reader reader = { .config = config };
	int err;

	*config = (struct config){};
	if (size > MAX_FILE_SIZE)
		return fail("the file is larger than %d MiB", MAX_FILE_SIZE >> 20);
	if (size < mark || memcmp(text, BYTE_ORDER_MARK, mark) != 0)
		mark = 0;
	err = read_lines(&reader, text + mark, text + size);
	free_device(&reader.draft);
	if (err)
		free_config(config);
	return err;
}
