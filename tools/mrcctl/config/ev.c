// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ev.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RAW_PREFIX "raw="
#define ADDRESS_SIZE 16

const struct names format_modes = { { [MRC_FORMAT_MODE_UDP] = "udp", "stev", "srv6" } };
const struct names ev_statuses = { { [MRC_EV_STATUS_GOOD] = "good",
				     "assumed-bad",
				     "denied",
				     "skip",
				     "suspect",
				     "MTU-too-small" } };

unsigned int mode_bits(uint32_t mode)
{
	return mode == MRC_FORMAT_MODE_UDP ? 16 : mode == MRC_FORMAT_MODE_STEV ? 32 : 256;
}

bool value_fits(const uint8_t *value, unsigned int bits)
{
	for (unsigned int i = bits / 8; i < MRC_EV_SIZE; i++)
		if (value[i] & (i == bits / 8 ? 0xff >> bits % 8 : 0xff))
			return false;
	return true;
}

static bool read_raw(const char *hex, uint8_t *raw)
{
	size_t length = strlen(hex);

	if (!length || length % 2 || length > 2 * MRC_EV_SIZE)
		return false;
	for (; *hex; hex += 2) {
		if (!isxdigit((uint8_t)hex[0]) || !isxdigit((uint8_t)hex[1]))
			return false;
		*raw++ = strtol((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	}
	return true;
}

static bool read_addresses(const char *text, uint8_t *wire)
{
	size_t length = strcspn(text, ",");
	char first[INET6_ADDRSTRLEN] = "";

	if (length >= sizeof(first))
		return false;
	memcpy(first, text, length);
	return inet_pton(AF_INET6, first, wire) == 1 &&
	       (!text[length] || inet_pton(AF_INET6, text + length + 1, wire + ADDRESS_SIZE) == 1);
}

static bool read_ev(const char *text, struct ev *ev)
{
	uint64_t number;

	if (!strncmp(text, RAW_PREFIX, strlen(RAW_PREFIX))) {
		ev->has_raw = true;
		return read_raw(text + strlen(RAW_PREFIX), ev->raw);
	}
	if (strchr(text, ':')) {
		ev->mode = MRC_FORMAT_MODE_SRV6;
		return read_addresses(text, ev->wire);
	}
	if (!read_number(text, &number) || number > UINT32_MAX)
		return false;
	ev->mode = MRC_FORMAT_MODE_STEV;
	memcpy(ev->wire, &(uint32_t){ htonl(number) }, sizeof(uint32_t));
	return true;
}

int take_ev(struct words *words, struct ev *ev)
{
	const char *wanted = "an EV (a 32-bit number, ADDRESS[,SEGMENT] or raw=HEX)";
	const char *word;

	*ev = (struct ev){ .line = words->line };
	if (take_word(words, wanted, &word))
		return -1;
	if (!read_ev(word, ev))
		return bad_value(words, wanted);
	return match(words, "port") ? take_u32(words, 1, MRC_MAX_PORTS, &ev->port) : 0;
}

int ev_resolve(struct ev *ev, uint32_t mode)
{
	static const struct names forms = {
		{ [MRC_FORMAT_MODE_UDP] = "a UDP port", "a 32-bit number", "an IPv6 address" }
	};

	if (!ev->mode || ev->mode == mode)
		return 0;
	if (mode != MRC_FORMAT_MODE_UDP || ev->mode != MRC_FORMAT_MODE_STEV || ev->wire[0] ||
	    ev->wire[1])
		return fail("EV %s is not %s, which the profile needs", ev_text(ev).chars,
			    name_of(&forms, mode));
	memmove(ev->wire, ev->wire + 2, 4);
	ev->mode = mode;
	return 0;
}

struct text raw_text(const uint8_t *raw)
{
	struct text text;
	size_t i = 0;

	do
		sprintf(text.chars + 2 * i, "%02x", raw[i]);
	while (!value_fits(raw, 8 * ++i));
	return text;
}

struct text ev_text(const struct ev *ev)
{
	const uint8_t *wire = ev->wire;
	struct text text;

	switch (ev->mode) {
	case MRC_FORMAT_MODE_UDP:
		sprintf(text.chars, "%u", wire[0] << 8 | wire[1]);
		break;
	case MRC_FORMAT_MODE_STEV:
		sprintf(text.chars, "0x%02x%02x%02x%02x", wire[0], wire[1], wire[2], wire[3]);
		break;
	case MRC_FORMAT_MODE_SRV6:
		inet_ntop(AF_INET6, wire, text.chars, INET6_ADDRSTRLEN);
		if (!value_fits(wire, 8 * ADDRESS_SIZE))
			inet_ntop(AF_INET6, wire + ADDRESS_SIZE,
				  stpcpy(strchr(text.chars, '\0'), ","), INET6_ADDRSTRLEN);
		break;
	default:
		sprintf(text.chars, RAW_PREFIX "%.*s", 2 * MRC_EV_SIZE, raw_text(ev->raw).chars);
	}
	return text;
}

bool ev_matches(const struct ev *ev, const struct ev *name)
{
	if (!ev->port || (name->port && name->port != ev->port))
		return false;
	if (ev->mode && name->mode)
		return ev->mode == name->mode && !memcmp(ev->wire, name->wire, MRC_EV_SIZE);
	return name->has_raw && !memcmp(ev->raw, name->raw, MRC_EV_SIZE);
}

bool ev_is_named(const struct ev *ev, const struct ev_list *names)
{
	for_each(name, names->items, names->count)
		if (ev_matches(ev, name))
			return true;
	return false;
}

bool ev_list_has(const struct ev_list *evs, const struct ev *name)
{
	for_each(ev, evs->items, evs->count)
		if (ev_matches(ev, name))
			return true;
	return false;
}

void ev_list_deny(struct ev_list *evs, const struct ev_list *denials)
{
	for_each(ev, evs->items, evs->count)
		ev->status = MRC_EV_STATUS_GOOD;
	for_each(name, denials->items, denials->count) {
		size_t left = name->copies ?: evs->count;

		for_each(ev, evs->items, evs->count) {
			if (left && ev_matches(ev, name)) {
				ev->status = MRC_EV_STATUS_DENIED;
				left--;
			}
		}
	}
}

void ev_list_add(struct ev_list *list, const struct ev *ev)
{
	*append(list->items, list->count) = *ev;
}

struct ev_list ev_list_copy(const struct ev_list *list)
{
	struct ev_list copy = {};

	for_each(ev, list->items, list->count)
		ev_list_add(&copy, ev);
	return copy;
}

void ev_list_clear(struct ev_list *list)
{
	free(list->items);
	*list = (struct ev_list){};
}
