// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "server.h"

#include <fcntl.h>
#include <netdb.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The scripted peer has a QP of root's on h2, so this makes mrcmem a second user there. */
#define AS_USER_WITH_NET_RAW \
	"setpriv --reuid lab --inh-caps +net_raw --ambient-caps +net_raw --pdeathsig KILL"

#define LINE_SIZE 256

pid_t server_pid;

static int orders, output;

static const char *address_of(const struct host *host)
{
	return setup.addressing == OVER_IPV4 ? host->ipv4 : host->ipv6;
}

static struct addrinfo *resolve(const char *address, int port)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_DGRAM, .ai_flags = AI_NUMERICHOST };
	struct addrinfo *result;
	char service[8];

	snprintf(service, sizeof(service), "%d", port);
	ASSERT_EQ(getaddrinfo(address, service, &hints, &result), 0);
	return result;
}

int order_socket(const char *address, int port)
{
	struct addrinfo *from = resolve(address, port), *to = resolve(address_of(&h2), ORDER_PORT);
	int fd = socket(from->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	ASSERT_GE(fd, 0);
	ASSERT_EQ(bind(fd, from->ai_addr, from->ai_addrlen), 0);
	ASSERT_EQ(connect(fd, to->ai_addr, to->ai_addrlen), 0);
	freeaddrinfo(from);
	freeaddrinfo(to);
	return fd;
}

static void server_stop(void)
{
	kill(server_pid, SIGKILL);
	waitpid(server_pid, NULL, 0);
}

static void show_output(void)
{
	char text[4 * LINE_SIZE] = {};

	if (is_readable(output, 0) && read(output, text, sizeof(text) - 1) > 0)
		for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"))
			ktap_note("unread output: %s", line);
}

void server_start(const char *options)
{
	char command[LINE_SIZE];
	int ends[2];

	snprintf(command, sizeof(command), "exec %s mrcmem -d %s -p %s -s %lu -n 0 -q %d %s",
		 AS_USER_WITH_NET_RAW, h2.device, address_of(&h1), MEMORY_SIZE, QPS, options);
	orders = order_socket(address_of(&h1), ORDER_PORT);
	ASSERT_EQ(pipe2(ends, O_CLOEXEC), 0);

	server_pid = fork();
	ASSERT_GE(server_pid, 0);
	if (!server_pid) {
		lab_enter(&h2);
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		execl("/bin/sh", "sh", "-c", command, NULL);
		FAIL("cannot start a shell");
	}
	close(ends[1]);
	output = ends[0];
	atexit(server_stop);
	ktap_on_failure(show_output);
}

void send_order(const char *format, ...)
{
	char order[LINE_SIZE];
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(order, sizeof(order), format, args);
	va_end(args);
	ASSERT_EQ(send(orders, order, length, 0), length);
}

void expect_output(const char *line)
{
	char got[LINE_SIZE] = {};

	while (!strchr(got, '\n') && strlen(got) < strlen(line)) {
		ASSERT(is_readable(output, PATIENCE_MS));
		ASSERT_GT(read(output, got + strlen(got), strlen(line) - strlen(got)), 0);
	}
	ASSERT_STRING(got, line);
}

static const char *receive_line(void)
{
	static char line[LINE_SIZE];

	memset(line, 0, sizeof(line));
	if (!is_readable(orders, PATIENCE_MS))
		FAIL("no report came");
	ASSERT_GT(recv(orders, line, sizeof(line) - 1, 0), 0);
	return line;
}

static unsigned int number_after(const char *line, const char *key)
{
	const char *found = strstr(line, key);

	if (!found)
		FAIL("no %s in %s", key, line);
	return strtoul(found + strlen(key), NULL, 10);
}

struct report expect_report(const char *event, unsigned int index)
{
	const char *line = receive_line();
	struct report report = {
		.index = index,
		.qpn = number_after(line, "\"qpn\":"),
		.psn = number_after(line, "\"psn\":"),
		.peer_qpn = number_after(line, "\"peer_qpn\":"),
		.rkey = number_after(line, "\"rkey\":"),
		.mtu = number_after(line, "\"mtu\":"),
	};
	char want[LINE_SIZE];

	snprintf(want, sizeof(want),
		 "{\"event\":\"%s\",\"index\":%u,\"qpn\":%u,\"psn\":%u,\"peer_qpn\":%u,"
		 "\"address\":0,\"size\":%lu,\"rkey\":%u,\"mtu\":%u}\n",
		 event, index, report.qpn, report.psn, report.peer_qpn, MEMORY_SIZE, report.rkey,
		 report.mtu);
	ASSERT_STRING(line, want);
	if (strcmp(event, "current") != 0)
		expect_output(line);
	return report;
}

void expect_error(const char *message)
{
	char want[LINE_SIZE];

	snprintf(want, sizeof(want), "{\"event\":\"error\",\"message\":\"%s\"}\n", message);
	ASSERT_STRING(receive_line(), want);
}
