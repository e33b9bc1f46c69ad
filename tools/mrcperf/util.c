// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "util.h"

#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

static __thread char reason[REASON_SIZE];

/* Puts "?" for each byte that is not part of a printable UTF-8 character. */
static void make_printable(char *text)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	locale_t before = uselocale(utf8);

	while (*text) {
		wchar_t character;
		ssize_t length = (ssize_t)mbrtowc(&character, text, MB_CUR_MAX, &(mbstate_t){});

		if (length > 0 && iswprint(character))
			text += length;
		else
			*text++ = '?';
	}
	uselocale(before);
	if (utf8)
		freelocale(utf8);
}

void set_failure(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	/* It may quote the user or the peer, and is bound for a terminal or for JSON. */
	make_printable(reason);
}

const char *failure(void)
{
	return reason;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

int poll_timeout(uint64_t deadline)
{
	uint64_t now = now_ns();

	if (deadline == NO_DEADLINE)
		return -1;
	if (deadline <= now)
		return 0;
	return (int)MIN(howmany(deadline - now, NS_PER_MS), INT_MAX);
}
