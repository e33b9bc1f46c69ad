/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The words of a command or of a line, and the values that they spell. */
#ifndef MRCCTL_WORDS_H
#define MRCCTL_WORDS_H

#include <stdint.h>

#include "base.h"

/* Ratios have 16 fraction bits. */
#define RATIO_ONE 65536
#define MAX_NAMES 24

struct words {
	char **next;
	char **end;
	/* The keyword taken last, to name in complaints about its value. */
	const char *keyword;
	/* 0 on the command line. */
	unsigned int line;
};

/* The names of an enumeration's values, with NULL for those that have none. */
struct names {
	const char *list[MAX_NAMES];
};

const char *name_of(const struct names *names, uint64_t value);
/* The value, or -1 without a failure. */
int value_of(const struct names *names, const char *name);

static inline bool more(const struct words *words)
{
	return words->next < words->end;
}

/* Takes the next word if it is @keyword. */
bool match(struct words *words, const char *keyword);
/* Fails on the next word, which no keyword matched. */
int unexpected(const struct words *words);
int expect_end(const struct words *words);
/* Fails on the word just taken. */
int bad_value(const struct words *words, const char *wanted);

bool read_number(const char *text, uint64_t *number);

int take_word(struct words *words, const char *wanted, const char **word);
int take_name(struct words *words, const char *wanted, char *name, size_t size);
int take_u64(struct words *words, uint64_t least, uint64_t most, uint64_t *number);
int take_u32(struct words *words, uint32_t least, uint32_t most, uint32_t *number);
int take_choice(struct words *words, const struct names *names, uint32_t *value);
int take_time(struct words *words, uint32_t least_ns, uint32_t *ns);
int take_ratio(struct words *words, uint32_t most, uint32_t *ratio);

/* Room for any quoted name, EV or number; passed by value so that printf() can take it. */
struct text {
	char chars[320];
};

/* Both read back exactly. */
struct text time_text(uint32_t ns);
struct text ratio_text(uint32_t ratio);

/* As one word that is safe on a terminal and in a file. Cut short if it is longer than any name. */
struct text quoted(const char *word);
/* The length of the UTF-8 character at @text, or 0 if it is not one. */
size_t utf8_length(const char *text);
/* The same, but also 0 for a control character or a no-break space. */
size_t printable_length(const char *text);
/* Splits a line in place, undoing quoted() and dropping a comment. The caller frees @list. */
int split_words(char *line, char ***list, size_t *count);

#endif
