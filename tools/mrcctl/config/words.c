// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "words.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

static const struct {
	const char *name;
	uint32_t ns;
} units[] = { { "s", NS_PER_S }, { "ms", NS_PER_MS }, { "us", 1000 }, { "ns", 1 } };

const char *name_of(const struct names *names, uint64_t value)
{
	return value < MAX_NAMES && names->list[value] ? names->list[value] : "unknown";
}

int value_of(const struct names *names, const char *name)
{
	for (size_t i = 0; i < MAX_NAMES; i++)
		if (names->list[i] && !strcmp(names->list[i], name))
			return i;
	return -1;
}

bool match(struct words *words, const char *keyword)
{
	if (!more(words) || strcmp(*words->next, keyword) != 0)
		return false;
	words->next++;
	words->keyword = keyword;
	return true;
}

int unexpected(const struct words *words)
{
	return fail("unexpected word %s", quoted(*words->next).chars);
}

int expect_end(const struct words *words)
{
	return more(words) ? unexpected(words) : 0;
}

int bad_value(const struct words *words, const char *wanted)
{
	return fail("%s needs %s, not %s", words->keyword, wanted, quoted(words->next[-1]).chars);
}

int take_word(struct words *words, const char *wanted, const char **word)
{
	if (!more(words))
		return fail("%s needs %s", words->keyword, wanted);
	*word = *words->next++;
	return 0;
}

int take_name(struct words *words, const char *wanted, char *name, size_t size)
{
	const char *word;

	if (take_word(words, wanted, &word))
		return -1;
	if (!*word || strlen(word) >= size || strchr(word, '/'))
		return fail("%s needs %s of 1 to %zu bytes with no slash, not %s", words->keyword,
			    wanted, size - 1, quoted(word).chars);
	memcpy(name, word, strlen(word) + 1);
	return 0;
}

/* strtoull() alone would allow a sign and spaces, and take 010 for 8. */
bool read_number(const char *text, uint64_t *number)
{
	bool hex = !strncasecmp(text, "0x", 2);
	const char *digits = hex ? text + 2 : text;

	if (!*digits || digits[strspn(digits, hex ? HEX_DIGITS : DIGITS)])
		return false;
	errno = 0;
	*number = strtoull(digits, NULL, hex ? 16 : 10);
	return !errno;
}

int take_u64(struct words *words, uint64_t least, uint64_t most, uint64_t *number)
{
	const char *word;
	char wanted[80];

	snprintf(wanted, sizeof(wanted), "a number from %" PRIu64 " to %" PRIu64, least, most);
	if (take_word(words, wanted, &word))
		return -1;
	if (!read_number(word, number) || *number < least || *number > most)
		return bad_value(words, wanted);
	return 0;
}

int take_u32(struct words *words, uint32_t least, uint32_t most, uint32_t *number)
{
	uint64_t wide = 0;
	int err = take_u64(words, least, most, &wide);

	*number = wide;
	return err;
}

int take_choice(struct words *words, const struct names *names, uint32_t *value)
{
	char wanted[128] = "";
	const char *word;
	size_t left = 0;

	for (size_t i = 0; i < MAX_NAMES; i++)
		left += !!names->list[i];
	for (size_t i = 0, used = 0; i < MAX_NAMES; i++, used = strlen(wanted)) {
		if (!names->list[i])
			continue;
		left--;
		snprintf(wanted + used, sizeof(wanted) - used, "%s%s", names->list[i],
			 left > 1 ? ", " : (left ? " or " : ""));
	}
	if (take_word(words, wanted, &word))
		return -1;
	if (value_of(names, word) < 0)
		return bad_value(words, wanted);
	*value = value_of(names, word);
	return 0;
}

/* Reads digits with an optional fraction, times @scale. What is too small to keep is an error. */
static bool read_decimal(const char *text, const char *suffix, uint32_t scale, uint32_t *value)
{
	size_t length = strspn(text, DIGITS);
	double exact;

	if (length && text[length] == '.')
		length += 1 + strspn(text + length + 1, DIGITS);
	if (!length || strcmp(text + length, suffix) != 0)
		return false;
	exact = strtod(text, NULL) * scale;
	if (exact > UINT32_MAX || (exact > 0 && exact < 0.5))
		return false;
	*value = (uint64_t)(2 * exact + 1) / 2;
	return true;
}

int take_time(struct words *words, uint32_t least_ns, uint32_t *ns)
{
	const char *word;
	char wanted[80];

	snprintf(wanted, sizeof(wanted), "a time from %.16s to 4.29s with its unit (ns, us, ms, s)",
		 time_text(least_ns).chars);
	if (take_word(words, wanted, &word))
		return -1;
	*ns = 0;
	if (!least_ns && !strcmp(word, "0"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (read_decimal(word, units[i].name, units[i].ns, ns) && *ns >= least_ns)
			return 0;
	return bad_value(words, wanted);
}

int take_ratio(struct words *words, uint32_t most, uint32_t *ratio)
{
	const char *word;
	char wanted[64];

	snprintf(wanted, sizeof(wanted), "a decimal from 0 to %u", most / RATIO_ONE);
	if (take_word(words, wanted, &word))
		return -1;
	if (!read_decimal(word, "", RATIO_ONE, ratio) || *ratio > most)
		return bad_value(words, wanted);
	return 0;
}

struct text time_text(uint32_t ns)
{
	struct text text;
	size_t i = 0;

	while (ns % units[i].ns)
		i++;
	snprintf(text.chars, sizeof(text.chars), "%u%s", ns / units[i].ns, units[i].name);
	return text;
}

struct text ratio_text(uint32_t ratio)
{
	struct text text;
	uint32_t back;

	/* Five places always tell 16-bit fractions apart. */
	for (int places = 0; places <= 5; places++) {
		snprintf(text.chars, sizeof(text.chars), "%.*f", places, (double)ratio / RATIO_ONE);
		if (read_decimal(text.chars, "", RATIO_ONE, &back) && back == ratio)
			break;
	}
	return text;
}

size_t utf8_length(const char *text)
{
	static const uint32_t least[] = { [2] = 0x80, 0x800, 0x10000 };
	uint8_t lead = *text;
	size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	uint32_t code = lead & (0x7f >> length);

	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code >= least[length] && code <= 0x10ffff && code >> 11 != 0x1b ? length : 0;
}

/* Editors and web pages put no-break spaces where people mean spaces. */
static size_t space_length(const char *text)
{
	if (*text == ' ' || *text == '\t')
		return 1;
	return strncmp(text, "\u00a0", 2) ? 0 : 2;
}

size_t printable_length(const char *text)
{
	const uint8_t *bytes = (const uint8_t *)text;

	if (bytes[0] < ' ' || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] <= 0xa0))
		return 0;
	return utf8_length(text);
}

struct text quoted(const char *word)
{
	bool plain = *word && !strpbrk(word, " #\",\\");
	struct text text;
	char *to = text.chars + 1;

	while (*word && to < text.chars + sizeof(text.chars) - sizeof("\\xff...\"")) {
		size_t length = printable_length(word);

		if (!length) {
			to += sprintf(to, "\\x%02x", (uint8_t)*word++);
			plain = false;
			continue;
		}
		if (*word == '"' || *word == '\\')
			*to++ = '\\';
		to = mempcpy(to, word, length);
		word += length;
	}
	sprintf(to, "%s%s", *word ? "..." : "", plain ? "" : "\"");
	text.chars[0] = '"';
	if (plain)
		memmove(text.chars, text.chars + 1, strlen(text.chars));
	return text;
}

/* Returns what follows the closing quote, or NULL. */
static char *unquote(char *word)
{
	char *from = word + 1;

	while (*from != '"') {
		if (!*from)
			return set_failure("a quote is not closed"), NULL;
		if (*from != '\\') {
			*word++ = *from++;
		} else if (from[1] == '"' || from[1] == '\\') {
			*word++ = from[1];
			from += 2;
		} else if (from[1] == 'x' && isxdigit((uint8_t)from[2]) &&
			   isxdigit((uint8_t)from[3]) && strncmp(from + 2, "00", 2) != 0) {
			*word++ = strtol((char[]){ from[2], from[3], 0 }, NULL, 16);
			from += 4;
		} else {
			return set_failure("the escapes are \\\", \\\\ and \\x01 to \\xff"), NULL;
		}
	}
	*word = '\0';
	return from + 1;
}

static bool ends_word(const char *text)
{
	return !*text || *text == '#' || space_length(text);
}

int split_words(char *line, char ***list, size_t *count)
{
	while (*line && *line != '#') {
		size_t space = space_length(line);

		if (space) {
			*line = '\0';
			line += space;
			continue;
		}
		*append(*list, *count) = line;
		if (*line != '"') {
			while (!ends_word(line))
				line++;
			continue;
		}
		line = unquote(line);
		if (!line)
			return -1;
		if (!ends_word(line))
			return fail("a space must follow a closing quote");
	}
	*line = '\0';
	return 0;
}
