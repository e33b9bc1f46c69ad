// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "prometheus.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* One metric, and its lines so far. The stream points at @text and @size, so it cannot move. */
struct family {
	char *name;
	FILE *stream;
	char *text;
	size_t size;
};

/* The format has three escapes. Other control characters would reach a terminal as they are. */
static void write_label_value(FILE *stream, const char *value)
{
	while (*value) {
		size_t length = printable_length(value);

		if (*value == '\n')
			fputs("\\n", stream);
		else if (*value == '"' || *value == '\\')
			fprintf(stream, "\\%c", *value);
		else if (length)
			fwrite(value, 1, length, stream);
		else
			fputs("\ufffd", stream);
		value += length ?: utf8_length(value) ?: 1;
	}
}

char *format_labels(const char *outer, json_object *row, const char *const *keys)
{
	char *labels = NULL;
	size_t size;
	FILE *stream = must(open_memstream(&labels, &size));

	fputs(outer ?: "", stream);
	for (; *keys; keys++) {
		if (!json_object_object_get(row, *keys))
			continue;
		fprintf(stream, "%s%s=\"", ftell(stream) ? "," : "", *keys);
		write_label_value(stream, get_text(row, *keys));
		fputc('"', stream);
	}
	must(ferror(stream) || fclose(stream) ? NULL : labels);
	return labels;
}

static bool ends_with(const char *name, const char *suffix)
{
	const char *last_word = strrchr(name, '_');

	return last_word && !strcmp(last_word, suffix);
}

static FILE *family_stream(struct exposition *exposition, const char *name, const char *help)
{
	struct family *family;

	/* The metrics with the most samples are added last. */
	for (size_t i = exposition->count; i--;)
		if (!strcmp(exposition->families[i]->name, name))
			return exposition->families[i]->stream;

	family = must(calloc(1, sizeof(*family)));
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the array holds pointers */
	*append(exposition->families, exposition->count) = family;
	family->name = must(strdup(name));
	family->stream = must(open_memstream(&family->text, &family->size));
	fprintf(family->stream, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
		ends_with(name, "_total") ? "counter" : "gauge");
	return family->stream;
}

void add_sample(struct exposition *exposition, const char *name, const char *help,
		const char *labels, uint64_t value)
{
	FILE *stream = family_stream(exposition, name, help);

	if (ends_with(name, "_seconds"))
		fprintf(stream, "%s{%s} %.9f\n", name, labels, (double)value / NS_PER_S);
	else
		fprintf(stream, "%s{%s} %" PRIu64 "\n", name, labels, value);
}

void print_exposition(const struct exposition *exposition)
{
	for (size_t i = 0; i < exposition->count; i++) {
		struct family *family = exposition->families[i];

		must(fflush(family->stream) || ferror(family->stream) ? NULL : family);
		fwrite(family->text, 1, family->size, stdout);
	}
}

void free_exposition(struct exposition *exposition)
{
	for (size_t i = 0; i < exposition->count; i++) {
		struct family *family = exposition->families[i];

		fclose(family->stream);
		free(family->text);
		free(family->name);
		free(family);
	}
	free(exposition->families);
}
