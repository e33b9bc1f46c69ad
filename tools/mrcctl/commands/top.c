// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "screen.h"

#define PLAIN_COLUMNS 100
#define LEAST_BAR 8
#define FIRST_INTERVAL_NS (200 * NS_PER_MS)

struct view {
	struct qp_filter filter;
	uint32_t interval;
	uint64_t frames;
	/* The latest sample. */
	json_object *frame;
	uint64_t taken;
};

static json_object *member(json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

static json_object *find_qp(json_object *qps, json_object *wanted)
{
	for_each_element(qp, qps)
		if (get_number(qp, "qpn") == get_number(wanted, "qpn") &&
		    !strcmp(get_text(qp, "dev"), get_text(wanted, "dev")))
			return qp;
	return NULL;
}

static void put_rates(json_object *path, json_object *before, uint64_t elapsed)
{
	static const char *const keys[][2] = {
		{ "packets", "packets_per_s" },
		{ "losses", "losses_per_s" },
		{ "marks", "marks_per_s" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		uint32_t now = get_number(path, keys[i][0]);
		uint32_t gain = now - get_number(before, keys[i][0]);

		/* A counter wraps, but it also starts afresh when its EV is replaced. */
		if (gain > INT32_MAX)
			gain = now;
		put_number(path, keys[i][1], (gain * NS_PER_S + elapsed / 2) / elapsed);
	}
}

static int sample(struct view *view)
{
	json_object *frame = new_object(), *qps;
	uint64_t now = now_ns();
	int err;

	put_time_of_day(frame);
	qps = put_array(frame, "qps");
	err = collect_qps(&view->filter, qps);
	for_each_element(qp, qps) {
		json_object *old = view->frame ? find_qp(member(view->frame, "qps"), qp) : NULL;

		for_each_element(path, member(qp, "paths"))
			put_rates(path,
				  old ? json_object_array_get_idx(member(old, "paths"),
								  path_index) :
					NULL,
				  now - view->taken);
	}
	json_object_put(view->frame);
	view->frame = frame;
	view->taken = now;
	return err;
}

static void paint_paths(FILE *out, json_object *paths, int columns)
{
	uint64_t most = 1;
	int ev_width = 2, bar;

	for_each_element(path, paths) {
		most = MAX(most, get_number(path, "packets_per_s"));
		ev_width = MAX(ev_width, (int)strlen(get_text(path, "ev")));
	}
	bar = columns - fprintf(out, "  %-*s PORT %-11s %8s %6s %6s %8s\n", ev_width, "EV",
				"STATUS", "PKT/S", "LOSS/S", "MARK/S", "RTT");
	bar = MAX(bar, LEAST_BAR);

	for_each_element(path, paths) {
		uint64_t rate = get_number(path, "packets_per_s");

		fprintf(out, "  %-*s %4s %-11s %8s %6s %6s %8s%s", ev_width, get_text(path, "ev"),
			get_text(path, "port"), get_text(path, "status"),
			get_text(path, "packets_per_s"), get_text(path, "losses_per_s"),
			get_text(path, "marks_per_s"), get_text(path, "rtt"), rate ? " " : "");
		for (uint64_t i = howmany(rate * bar, most); i; i--)
			fputc('#', out);
		fputc('\n', out);
	}
}

static void paint_qp(FILE *out, json_object *qp, int columns)
{
	uint64_t rate = 0;

	for_each_element(path, member(qp, "paths"))
		rate += get_number(path, "packets_per_s");
	fprintf(out, "\n%s qpn %s to %s %s%s%s\n", cell_text(qp, "dev").chars, get_text(qp, "qpn"),
		cell_text(qp, "peer").chars, get_text(qp, "state"), member(qp, "cause") ? ": " : "",
		get_text(qp, "cause"));
	fprintf(out, "  %" PRIu64 " packets/s, window %s, rtt %s, %s of %s EVs active\n", rate,
		get_text(qp, "window"), get_text(qp, "rtt"), get_text(qp, "active_evs"),
		get_text(qp, "evs"));
	paint_paths(out, member(qp, "paths"), columns);
}

static char *paint(int columns, void *frame)
{
	size_t size, count = json_object_array_length(member(frame, "qps"));
	char *text = NULL;
	FILE *out = must(open_memstream(&text, &size));

	fprintf(out, "mrcctl top  %.19sZ  %zu QP%s\n", get_text(frame, "time"), count,
		count == 1 ? "" : "s");
	for_each_element(qp, member(frame, "qps"))
		paint_qp(out, qp, columns);
	return must(fclose(out) ? NULL : text);
}

static void sleep_until(uint64_t deadline)
{
	while (now_ns() < deadline)
		poll(NULL, 0, poll_timeout(deadline));
}

static int run_on_screen(struct view *view)
{
	/* A rate takes two samples, but the screen should not stay blank for long. */
	sleep_until(view->taken + MIN(view->interval, FIRST_INTERVAL_NS));
	for (; view->frames; view->frames--) {
		if (sample(view))
			return -1;
		if (!screen_show(paint, view->frame, view->taken + view->interval))
			break;
	}
	return 0;
}

static int run_plain(struct view *view)
{
	for (; view->frames && !ferror(stdout); view->frames--) {
		char *text;

		sleep_until(view->taken + view->interval);
		if (sample(view))
			return -1;
		if (output_options.json) {
			print_event(json_object_get(view->frame));
			continue;
		}
		text = paint(PLAIN_COLUMNS, view->frame);
		puts(text);
		fflush(stdout);
		free(text);
	}
	return 0;
}

static int take_option(struct words *words, struct view *view)
{
	if (match(words, "qpn"))
		return take_qpn(words, &view->filter);
	if (match(words, "interval"))
		return take_time(words, 10 * NS_PER_MS, &view->interval);
	if (match(words, "count"))
		return take_u64(words, 1, UINT64_MAX, &view->frames);
	return unexpected(words);
}

int top(struct call *call)
{
	static const struct names keywords = { { "qpn", "interval", "count" } };
	struct view view = { .interval = NS_PER_S, .frames = UINT64_MAX };
	int err;

	if (take_optional_device(&call->words, &keywords, view.filter.device))
		return STATUS_USAGE;
	while (more(&call->words))
		if (take_option(&call->words, &view))
			return STATUS_USAGE;

	err = sample(&view);
	if (!err && !output_options.json && screen_open()) {
		err = run_on_screen(&view);
		screen_close();
	} else if (!err) {
		err = run_plain(&view);
	}
	json_object_put(view.frame);
	return err;
}
