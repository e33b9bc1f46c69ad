// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <inttypes.h>
#include <stdio.h>

#include "file.h"

static void write_setting(FILE *out, const struct setting *setting, const struct settings *settings)
{
	fprintf(out, " %s %s", setting->name,
		setting_text(setting, settings->values[setting->attribute]).chars);
}

static void write_format(FILE *out, const struct profile *format)
{
	fprintf(out, " mode %s", name_of(&format_modes, format->mode));
	for (size_t i = 0; i < format->width_count; i++)
		fprintf(out, "%s%u", i ? "," : " widths ", format->widths[i]);
}

static void write_evs(FILE *out, const char *keyword, const struct ev_list *list)
{
	for_each(ev, list->items, list->count) {
		fprintf(out, "\n\t\t%s %s", keyword, ev_text(ev).chars);
		if (ev->port)
			fprintf(out, " port %u", ev->port);
		if (ev->copies)
			fprintf(out, " copies %u", ev->copies);
	}
}

static void write_ev_profile(FILE *out, const struct profile *profile)
{
	fprintf(out, " mode %s", name_of(&ev_modes, profile->mode));
	if (has_format(profile))
		fprintf(out, " format %" PRIu64, profile->format);
	fprintf(out, " count %u min-active %u events %s", profile->count, profile->min_active,
		name_of(&event_masks, profile->events));
	for_each(field, profile->fields, profile->field_count)
		fprintf(out, "\n\t\tfield %u init %#x min %u max %u mask %#x", field->width,
			field->init, field->min, field->max, field->mask);
	write_evs(out, "ev", &profile->evs);
	write_evs(out, "deny", &profile->denied);
}

static void write_cc_profile(FILE *out, const struct profile *profile)
{
	fprintf(out, " algorithm %s", name_of(&algorithms, profile->algorithm));
	for_each_setting(setting, nscc_settings)
		if (profile->nscc.values[setting->attribute])
			write_setting(out, setting, &profile->nscc);
}

static void write_profile(FILE *out, const struct profile *profile)
{
	static void (*const writers[])(FILE *, const struct profile *) = {
		[FORMAT] = write_format,
		[EV_PROFILE] = write_ev_profile,
		[CC_PROFILE] = write_cc_profile,
	};
	bool exists = profile->state != MRC_PROFILE_STATE_INIT;

	if (!exists && !is_default(profile))
		return;
	fprintf(out, "\t%s %" PRIu64 " state %s", name_of(&profile_kinds, profile->kind),
		profile->id, name_of(&profile_states, profile->state));
	if (exists)
		writers[profile->kind](out, profile);
	fputc('\n', out);
}

static void write_device(FILE *out, const struct device *device)
{
	fprintf(out, "\ndev %s", quoted(device->name).chars);
	for_each_port(port, device)
		fprintf(out, " netdev %s", quoted(port->netdev).chars);
	for_each_setting(setting, device_settings)
		if (has_setting(&device->settings, setting->attribute))
			write_setting(out, setting, &device->settings);
	fputc('\n', out);
	for_each_port(port, device)
		if (port->given)
			fprintf(out, "\tport %u %s\n", port_number(device, port),
				port->enabled ? "up" : "down");
	for_each_profile(profile, device)
		write_profile(out, profile);
}

char *write_config(const struct config *config)
{
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	fprintf(out, "%s %d\n", FILE_KEYWORD, FILE_VERSION);
	for_each_device(device, config)
		write_device(out, device);
	fputs("\nend\n", out);
	return must(ferror(out) | fclose(out) ? NULL : text);
}
