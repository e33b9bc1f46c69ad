/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The two hosts of "fabric pair", as a test sees them from the initial namespace. */
#ifndef LAB_H
#define LAB_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "ktap.h"

#define KIB 1024UL
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define PAGE 4096UL

struct host {
	const char *name;
	const char *device;
	const char *ipv4;
	const char *ipv6;
	const char *link_local;
	uint8_t mac[6];
};

extern const struct host h1, h2;

#define RESTORE_FABRIC "fabric pair"
/* A file, so that it outlives a test that fails or crashes. */
#define UNDO_SCRIPT "/run/verbs-test-undo"
#define NOBODY 65534

/* Puts the fabric back in order if an earlier test changed it. */
void lab_prepare(void);
/* To be called before changing the fabric. The next test runs @command first. */
void lab_undo_with(const char *command);
/* Gives the link the settings of "fabric link", for this test. */
void lab_impair_link(const char *settings);
/* Makes @netdev of h1 send about a packet a second, from a queue that is a @qdisc. */
void lab_stall_queue(const char *netdev, const char *qdisc);
void lab_release_queue(const char *netdev);
/* @host loses the MRC packets that arrive and fit nft's @match, until lab_stop_dropping(). */
void lab_drop(const struct host *host, const char *match);
void lab_stop_dropping(const struct host *host);
void lab_enter(const struct host *host);

/* Runs a shell command, in @host's namespace unless that is NULL. It must succeed. */
void run(const struct host *host, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns the first line of a file, valid until the next call. */
const char *read_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* In bytes, from the line of a /proc file that gives @label and then kB. */
size_t read_size(const char *path, const char *label);

/* How much of this process's memory is registered. */
size_t pinned_bytes(void);
void drop_privileges(uid_t user, size_t memlock);
void expect_clean_exit(pid_t child);

/* For answers that come from the kernel's core, and that it has changed. */
bool linux_is_before(int major, int minor);

#define NS_PER_MS 1000000ULL

uint64_t now_ns(void);
uint64_t now_ms(void);

/* Far longer than anything takes, because an emulated guest stalls at random. */
#define PATIENCE_MS (30000 * ktap_slowdown())

/* Runs while a test waits. By default it sleeps a little. */
extern void (*while_waiting)(void);

/* Pauses briefly, or returns false once @deadline has passed. */
bool keep_waiting(uint64_t deadline);

#define WAIT_UNTIL(condition) \
	do { \
		uint64_t deadline_ = now_ms() + PATIENCE_MS; \
\
		while (!(condition)) \
			if (!keep_waiting(deadline_)) \
				FAIL("timed out waiting until %s", #condition); \
	} while (0)

#endif /* LAB_H */
