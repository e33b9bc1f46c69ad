// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "screen.h"

#include <curses.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config/base.h"

static SCREEN *screen;
static int scrolled;

bool screen_open(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return false;
	setlocale(LC_CTYPE, "");
	screen = newterm(NULL, stdout, stdin);
	if (!screen)
		return false;
	if (!tigetstr("cup")) {
		screen_close();
		return false;
	}
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	return true;
}

void screen_close(void)
{
	endwin();
	delscreen(screen);
}

static void draw(const char *text)
{
	int count = 0;

	for (const char *end = text; (end = strchr(end, '\n')); end++)
		count++;
	scrolled = MAX(0, MIN(scrolled, count - LINES));

	erase();
	for (int line = 0; line < count; line++) {
		int length = strcspn(text, "\n"), row = line ? line - scrolled : 0;

		if (!line || (row > 0 && row < LINES))
			mvaddnstr(row, 0, text, MIN(length, COLS));
		text += length + 1;
	}
	if (count > LINES) {
		char place[48];
		int length = snprintf(place, sizeof(place), " lines %d-%d of %d", scrolled + 1,
				      scrolled + LINES - 1, count - 1);

		mvaddstr(0, MAX(0, COLS - length), place);
	}
	mvchgat(0, 0, -1, A_REVERSE, 0, NULL);
	refresh();
}

static int scroll_step(int key)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return 1 - LINES;
	case KEY_NPAGE:
	case ' ':
		return LINES - 1;
	case KEY_HOME:
		return -scrolled;
	default:
		return 0;
	}
}

bool screen_show(painter *paint, void *data, uint64_t deadline)
{
	int key;

	do {
		char *text = paint(COLS, data);

		draw(text);
		free(text);
		timeout(poll_timeout(deadline));
		key = getch();
		scrolled += scroll_step(key);
		/* A terminal that has hung up is no longer one. */
		if (key == 'q' || !isatty(STDIN_FILENO))
			return false;
	} while (now_ns() < deadline);
	return true;
}
