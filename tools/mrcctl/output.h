/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Results are built as JSON objects, and text is drawn from those, so the two always agree. */
#ifndef MRCCTL_OUTPUT_H
#define MRCCTL_OUTPUT_H

#include <json-c/json.h>
#include <stdio.h>

#include "config/model.h"

extern struct output_options {
	bool json, pretty;
} output_options;

json_object *new_object(void);
json_object *new_array(void);
/* An object that begins with the device's name. */
json_object *new_record(const struct device *device);
/* Adds an empty array under @key, and returns it. */
json_object *put_array(json_object *object, const char *key);
void push(json_object *array, json_object *value);
json_object *new_text(const char *value);

void put_number(json_object *object, const char *key, uint64_t value);
/* A number that text shows in hexadecimal. */
void put_bits(json_object *object, const char *key, uint32_t value);
void put_flag(json_object *object, const char *key, bool value);
void put_text(json_object *object, const char *key, const char *value);
void put_setting(json_object *object, const struct setting *setting, uint32_t value);
/* 0 means not measured: JSON leaves it out, and text shows "-". */
void put_rtt(json_object *object, uint32_t ns);
void put_time_of_day(json_object *object);
/* Its index, value, port and status. */
void put_ev(json_object *object, const struct ev *ev);

uint64_t get_number(json_object *object, const char *key);
/* "" if it is absent. */
const char *get_text(json_object *object, const char *key);
/* The value under @key as text shows it, or "-". */
struct text cell_text(json_object *object, const char *key);

#define for_each_element(item, array) \
	for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0) \
		for (json_object * (item); \
		     ((item) = json_object_array_get_idx(array, item##_index)); item##_index++)

enum layout {
	/* A line of keywords and values for each object, with a table under it for a list of objects. */
	LAYOUT_RECORDS,
	LAYOUT_TABLE,
};

/* Prints an object or an array of them as text or JSON, and frees it. */
void print_result(json_object *result, enum layout layout);
/* The same for one of a stream, which is never indented. */
void print_event(json_object *event);

#endif
