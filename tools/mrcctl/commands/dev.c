// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The dev and port commands. */
#include <string.h>

#include "commands.h"
#include "config/rules.h"
#include "kernel/apply.h"
#include "kernel/change.h"

int take_optional_device(struct words *words, const struct names *keywords,
			 char name[DEVICE_NAME_SIZE])
{
	*name = '\0';
	if (!more(words) || (keywords && value_of(keywords, *words->next) >= 0))
		return 0;
	return take_device_name(words, name);
}

int dev_add(struct call *call)
{
	struct device device = {};
	int err;

	if (take_device_name(&call->words, device.name) || parse_device(&call->words, &device))
		return STATUS_USAGE;
	if (!device.port_count)
		return set_failure("a device needs a netdev"), STATUS_USAGE;
	if (load_devices("", &call->config) || check_new_device(&device, &call->config))
		return -1;
	err = add_device(&device);
	free_device(&device);
	return err;
}

int dev_set(struct call *call)
{
	struct device change = {}, result;

	if (take_device_name(&call->words, change.name) || parse_device(&call->words, &change))
		return STATUS_USAGE;
	if (change.port_count)
		return set_failure("a device's netdevs cannot change"), STATUS_USAGE;
	if (!change.settings.given)
		return set_failure("there is nothing to set"), STATUS_USAGE;
	if (load_devices(change.name, &call->config))
		return -1;
	change.index = call->config.devices->index;
	result = change;
	inherit_settings(&result.settings, &call->config.devices->settings);
	return check_device(&result) ?: set_device(&change);
}

int dev_del(struct call *call)
{
	char name[DEVICE_NAME_SIZE];

	if (take_device_name(&call->words, name) || expect_end(&call->words))
		return STATUS_USAGE;
	return load_devices(name, &call->config) ?: delete_device(call->config.devices);
}

int dev_show(struct call *call)
{
	char name[DEVICE_NAME_SIZE];

	if (take_optional_device(&call->words, NULL, name) || expect_end(&call->words))
		return STATUS_USAGE;
	if (load_devices(name, &call->config))
		return -1;
	for_each_device(device, &call->config) {
		json_object *record = new_record(device), *netdevs;

		put_number(record, "index", device->index);
		netdevs = put_array(record, "netdevs");
		for_each_port(port, device)
			push(netdevs, new_text(port->netdev));
		for_each_setting(setting, device_settings)
			put_setting(record, setting, device->settings.values[setting->attribute]);
		put_number(record, "free_evs", device->free_evs);
		push(call->rows, record);
	}
	return 0;
}

/* DEV/PORT, or DEV for port 0. */
static int take_port_name(struct words *words, char name[DEVICE_NAME_SIZE], uint32_t *number)
{
	char *slash = more(words) ? strchr(*words->next, '/') : NULL;
	char *digits[] = { slash ? slash + 1 : NULL };

	*number = 0;
	if (slash)
		*slash = '\0';
	if (take_device_name(words, name))
		return -1;
	return slash ? take_u32(&(struct words){ digits, digits + 1, "the port", 0 }, 1,
				MRC_MAX_PORTS, number) :
		       0;
}

static int load_port(const char *name, uint32_t number, struct config *config)
{
	if (load_devices(name, config))
		return -1;
	if (number && number > config->devices->port_count)
		return fail("%s has no port %u", quoted(name).chars, number);
	return 0;
}

int port_set(struct call *call)
{
	char name[DEVICE_NAME_SIZE];
	struct port port = {};
	uint32_t number;

	if (take_port_name(&call->words, name, &number))
		return STATUS_USAGE;
	if (!number)
		return set_failure("set needs DEV/PORT, as in mrc0/1"), STATUS_USAGE;
	if (parse_port(&call->words, &port))
		return STATUS_USAGE;
	return load_port(name, number, &call->config) ?:
		       set_port(call->config.devices, number, port.enabled);
}

void put_port(json_object *object, unsigned int number, const struct port *port)
{
	put_number(object, "port", number);
	put_text(object, "netdev", port->netdev);
	put_flag(object, "enabled", port->enabled);
	put_flag(object, "active", port->active);
}

int port_show(struct call *call)
{
	char name[DEVICE_NAME_SIZE] = "";
	uint32_t number = 0;

	if (more(&call->words) &&
	    (take_port_name(&call->words, name, &number) || expect_end(&call->words)))
		return STATUS_USAGE;
	if (load_port(name, number, &call->config))
		return -1;
	for_each_device(device, &call->config) {
		for_each_port(port, device) {
			json_object *record;

			if (number && number != port_number(device, port))
				continue;
			record = new_record(device);
			put_port(record, port_number(device, port), port);
			push(call->rows, record);
		}
	}
	return 0;
}
