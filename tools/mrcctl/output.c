// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "output.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define TIME_SUFFIX "_ns"
#define MAX_COLUMNS 16

struct output_options output_options;

json_object *new_object(void)
{
	return must(json_object_new_object());
}

json_object *new_array(void)
{
	return must(json_object_new_array());
}

json_object *new_record(const struct device *device)
{
	json_object *record = new_object();

	put_text(record, "dev", device->name);
	return record;
}

static void put(json_object *object, const char *key, json_object *value)
{
	must(json_object_object_add(object, key, must(value)) ? NULL : object);
}

json_object *put_array(json_object *object, const char *key)
{
	json_object *array = new_array();

	put(object, key, array);
	return array;
}

void push(json_object *array, json_object *value)
{
	must(json_object_array_add(array, must(value)) ? NULL : array);
}

/* JSON must be UTF-8, and names need not be. */
json_object *new_text(const char *value)
{
	json_object *text;
	char *clean, *to;

	if (!output_options.json)
		return must(json_object_new_string(value));
	to = clean = must(malloc(3 * strlen(value) + 1));
	while (*value) {
		size_t length = utf8_length(value);

		to = length ? mempcpy(to, value, length) : stpcpy(to, "\ufffd");
		value += length ?: 1;
	}
	text = json_object_new_string_len(clean, to - clean);
	free(clean);
	return must(text);
}

void put_number(json_object *object, const char *key, uint64_t value)
{
	put(object, key, json_object_new_uint64(value));
}

void put_bits(json_object *object, const char *key, uint32_t value)
{
	char text[16];

	snprintf(text, sizeof(text), "%#x", value);
	put(object, key, output_options.json ? json_object_new_uint64(value) : new_text(text));
}

void put_flag(json_object *object, const char *key, bool value)
{
	put(object, key, json_object_new_boolean(value));
}

void put_text(json_object *object, const char *key, const char *value)
{
	put(object, key, new_text(value));
}

static void replace_all(char *text, char from, char to)
{
	while ((text = strchr(text, from)))
		*text = to;
}

void put_setting(json_object *object, const struct setting *setting, uint32_t value)
{
	struct text text = setting_text(setting, value);
	char key[64];

	if (!output_options.json) {
		put_text(object, setting->name, text.chars);
		return;
	}
	snprintf(key, sizeof(key), "%s%s", setting->name,
		 setting->type == SETTING_TIME ? TIME_SUFFIX : "");
	replace_all(key, '-', '_');
	if (setting->type == SETTING_SWITCH)
		put_flag(object, key, value);
	else if (setting->type == SETTING_BURSTS)
		put_text(object, key, text.chars);
	else if (setting->type == SETTING_RATIO)
		put(object, key, json_object_new_double_s((double)value / RATIO_ONE, text.chars));
	else
		put_number(object, key, value);
}

void put_rtt(json_object *object, uint32_t ns)
{
	char text[32];

	if (ns < NS_PER_MS)
		snprintf(text, sizeof(text), "%.1fus", ns / 1e3);
	else
		snprintf(text, sizeof(text), "%.2fms", ns / 1e6);
	/* A table keeps its column. */
	if (!output_options.json)
		put_text(object, "rtt", ns ? text : "-");
	else if (ns)
		put_number(object, "rtt" TIME_SUFFIX, ns);
}

void put_time_of_day(json_object *object)
{
	struct timespec now;
	char text[64];
	size_t length;

	clock_gettime(CLOCK_REALTIME, &now);
	length = strftime(text, sizeof(text), "%FT%T", gmtime(&now.tv_sec));
	snprintf(text + length, sizeof(text) - length, ".%06ldZ", now.tv_nsec / 1000);
	put_text(object, "time", text);
}

void put_ev(json_object *object, const struct ev *ev)
{
	put_number(object, "index", ev->index);
	put_text(object, "ev", ev_text(ev).chars);
	put_number(object, "port", ev->port);
	put_text(object, "status", ev->port ? name_of(&ev_statuses, ev->status) : "empty");
}

uint64_t get_number(json_object *object, const char *key)
{
	return json_object_get_uint64(json_object_object_get(object, key));
}

const char *get_text(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key)) ?: "";
}

static struct text value_text(json_object *value, const char *key)
{
	struct text text;

	if (json_object_is_type(value, json_type_boolean))
		return quoted(name_of(&switch_names, json_object_get_boolean(value)));
	/* Only names come from users. */
	if (!strcmp(key, "dev") || !strcmp(key, "comm") ||
	    !strncmp(key, "netdev", strlen("netdev")))
		return quoted(json_object_get_string(value) ?: "-");
	snprintf(text.chars, sizeof(text.chars), "%s", json_object_get_string(value) ?: "-");
	return text;
}

struct text cell_text(json_object *object, const char *key)
{
	return value_text(json_object_object_get(object, key), key);
}

static struct text keyword(const char *key, bool upper)
{
	struct text text = quoted(key);

	replace_all(text.chars, '_', '-');
	for (char *letter = text.chars; upper && *letter; letter++)
		*letter = toupper(*letter);
	return text;
}

struct table {
	const char *keys[MAX_COLUMNS];
	int widths[MAX_COLUMNS];
	size_t count;
};

static void measure(struct table *table, json_object *row)
{
	json_object_object_foreach(row, key, value) {
		size_t i = 0;

		while (i < table->count && strcmp(table->keys[i], key) != 0)
			i++;
		if (i == MAX_COLUMNS)
			continue;
		table->count = MAX(table->count, i + 1);
		table->keys[i] = key;
		table->widths[i] = MAX(table->widths[i], (int)strlen(key));
		table->widths[i] = MAX(table->widths[i], (int)strlen(value_text(value, key).chars));
	}
}

/* With no @row, the heading. */
static void print_row(const struct table *table, json_object *row, const char *indent)
{
	for (size_t i = 0; i < table->count; i++)
		printf("%s%-*s", i ? "  " : indent, i + 1 < table->count ? table->widths[i] : 0,
		       (row ? cell_text(row, table->keys[i]) : keyword(table->keys[i], true))
			       .chars);
	putchar('\n');
}

static void print_table(json_object *rows, const char *indent)
{
	struct table table = {};

	for_each_element(row, rows)
		measure(&table, row);
	if (table.count)
		print_row(&table, NULL, indent);
	for_each_element(row, rows)
		print_row(&table, row, indent);
}

static void print_record(json_object *record)
{
	json_object *table = NULL;
	const char *gap = "";

	json_object_object_foreach(record, key, value) {
		if (!json_object_is_type(value, json_type_array)) {
			printf("%s%s %s", gap, keyword(key, false).chars,
			       value_text(value, key).chars);
		} else if (json_object_is_type(json_object_array_get_idx(value, 0),
					       json_type_object)) {
			table = value;
		} else if (json_object_array_length(value)) {
			printf("%s%s", gap, keyword(key, false).chars);
			for_each_element(item, value)
				printf("%c%s", item_index ? ',' : ' ', value_text(item, key).chars);
		}
		gap = " ";
	}
	putchar('\n');
	if (table)
		print_table(table, "    ");
}

void print_result(json_object *result, enum layout layout)
{
	int flags = JSON_C_TO_STRING_NOSLASHESCAPE;

	if (output_options.pretty)
		flags |= JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED;
	if (output_options.json) {
		puts(must((void *)json_object_to_json_string_ext(result, flags)));
	} else if (!json_object_is_type(result, json_type_array)) {
		print_record(result);
	} else if (layout == LAYOUT_TABLE) {
		print_table(result, "");
	} else {
		for_each_element(record, result)
			print_record(record);
	}
	json_object_put(result);
}

void print_event(json_object *event)
{
	output_options.pretty = false;
	print_result(event, LAYOUT_RECORDS);
	fflush(stdout);
}
