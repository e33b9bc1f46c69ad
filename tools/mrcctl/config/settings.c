// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "settings.h"

#include <stdio.h>

const struct names switch_names = { { "off", "on" } };
static const struct names burst_modes = { { "auto", "off", "always" } };

const struct setting device_settings[] = {
	{ "udp-port", MRC_A_DEV_UDP_PORT, SETTING_NUMBER, 1, UINT16_MAX },
	{ "check-icrc", MRC_A_DEV_CHECK_ICRC, SETTING_SWITCH, 0, 1 },
	{ "dscp-no-trim", MRC_A_DEV_DSCP_NO_TRIM, SETTING_NUMBER, 0, MAX_DSCP },
	{ "dscp-trimmable", MRC_A_DEV_DSCP_TRIMMABLE, SETTING_NUMBER, 0, MAX_DSCP },
	{ "dscp-trimmable-resend", MRC_A_DEV_DSCP_TRIMMABLE_RESEND, SETTING_NUMBER, 0, MAX_DSCP },
	{ "dscp-control", MRC_A_DEV_DSCP_CONTROL, SETTING_NUMBER, 0, MAX_DSCP },
	{ "dscp-trimmed", MRC_A_DEV_DSCP_TRIMMED, SETTING_NUMBER, 0, MAX_DSCP },
	{ "dscp-trimmed-last-hop", MRC_A_DEV_DSCP_TRIMMED_LAST_HOP, SETTING_NUMBER, 0, MAX_DSCP },
	{ "bursts", MRC_A_DEV_BURSTS, SETTING_BURSTS, 0, MRC_BURSTS_ALWAYS },
	{},
};

const struct setting nscc_settings[] = {
	{ "base-rtt", MRC_A_NSCC_BASE_RTT, SETTING_TIME, 0, UINT32_MAX },
	{ "target-delay", MRC_A_NSCC_TARGET_DELAY, SETTING_TIME, 0, UINT32_MAX },
	{ "max-cwnd", MRC_A_NSCC_MAX_CWND, SETTING_NUMBER, 0, UINT32_MAX },
	{ "fi", MRC_A_NSCC_FI, SETTING_NUMBER, 0, UINT32_MAX },
	{ "eta", MRC_A_NSCC_ETA, SETTING_NUMBER, 0, UINT32_MAX },
	{ "fi-scale", MRC_A_NSCC_FI_SCALE, SETTING_RATIO, 0, UINT32_MAX },
	{ "gamma", MRC_A_NSCC_GAMMA, SETTING_RATIO, 0, RATIO_ONE },
	{ "max-md-jump", MRC_A_NSCC_MAX_MD_JUMP, SETTING_RATIO, 0, RATIO_ONE },
	{ "adjust-bytes-threshold", MRC_A_NSCC_ADJUST_BYTES_THRESHOLD, SETTING_NUMBER, 0,
	  UINT32_MAX },
	{ "adjust-period-threshold", MRC_A_NSCC_ADJUST_PERIOD_THRESHOLD, SETTING_TIME, 0,
	  UINT32_MAX },
	{ "qa-threshold", MRC_A_NSCC_QA_THRESHOLD, SETTING_TIME, 0, UINT32_MAX },
	{ "qa-gate", MRC_A_NSCC_QA_GATE, SETTING_NUMBER, 0, 31 },
	{ "disable-qa", MRC_A_NSCC_DISABLE_QA, SETTING_SWITCH, 0, 1 },
	{ "disable-flow-control", MRC_A_NSCC_DISABLE_FLOW_CONTROL, SETTING_SWITCH, 0, 1 },
	{},
};

int give_once(const struct words *words, uint32_t *given, uint32_t bit)
{
	if (*given & bit)
		return fail("%s is given twice", words->keyword);
	*given |= bit;
	return 0;
}

static int take_value(struct words *words, const struct setting *setting, uint32_t *value)
{
	switch (setting->type) {
	case SETTING_SWITCH:
		return take_choice(words, &switch_names, value);
	case SETTING_BURSTS:
		return take_choice(words, &burst_modes, value);
	case SETTING_TIME:
		return take_time(words, setting->least, value);
	case SETTING_RATIO:
		return take_ratio(words, setting->most, value);
	default:
		return take_u32(words, setting->least, setting->most, value);
	}
}

int take_setting(struct words *words, const struct setting *table, struct settings *settings)
{
	for_each_setting(setting, table)
		if (match(words, setting->name))
			return give_once(words, &settings->given, BIT(setting->attribute)) ?:
				       take_value(words, setting,
						  &settings->values[setting->attribute]);
	return unexpected(words);
}

void inherit_settings(struct settings *settings, const struct settings *old)
{
	for (unsigned int i = 0; i < SETTING_SLOTS; i++)
		if (!has_setting(settings, i))
			settings->values[i] = old->values[i];
	settings->given |= old->given;
}

struct text setting_text(const struct setting *setting, uint32_t value)
{
	struct text text;

	switch (setting->type) {
	case SETTING_SWITCH:
		return quoted(name_of(&switch_names, value));
	case SETTING_BURSTS:
		return quoted(name_of(&burst_modes, value));
	case SETTING_TIME:
		return time_text(value);
	case SETTING_RATIO:
		return ratio_text(value);
	default:
		sprintf(text.chars, "%u", value);
		return text;
	}
}
