/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A test harness that prints KTAP.
 *
 *	KTAP_TEST(empty_ring_has_room)
 *	{
 *		ASSERT_EQ(ring_room(&ring), 16);
 *	}
 *
 *	int main(int argc, char **argv)
 *	{
 *		return ktap_main(argc, argv);
 *	}
 *
 * Each test runs in a child process with a deadline. So an assertion may fail
 * at any depth, a crash or hang fails only its own test, and every test starts
 * from the state that main() left.
 */
#ifndef KTAP_H
#define KTAP_H

#include <stddef.h>
#include <stdint.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif

/* Runs the tests whose names contain any argument, or all; -l lists them. */
int ktap_main(int argc, char **argv);

/* Registers a test that is called with @arg and named as by printf(). */
void ktap_add(void (*run)(const void *arg), const void *arg, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* The factor by which to stretch deadlines, from KTAP_SLOWDOWN. */
int ktap_slowdown(void);

/* Sleeps between two looks at something awaited. */
void ktap_nap(void);

/* Gives the running test @seconds from now, in place of the usual 120. */
void ktap_set_timeout(unsigned int seconds);

/* Calls @hook in a test whose assertion failed, to print more of its state. */
void ktap_on_failure(void (*hook)(void));

void ktap_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

void ktap_fail(const char *file, int line, const char *format, ...)
	__attribute__((noreturn, format(printf, 3, 4)));

void ktap_assert_bytes(const char *file, int line, const char *what, const void *got,
		       const void *want, size_t length);
void ktap_assert_string(const char *file, int line, const char *what, const char *got,
			const char *want);

#define KTAP_TEST(test) \
	static void test(void); \
	static void test##_run(const void *unused) \
	{ \
		(void)unused; \
		test(); \
	} \
	__attribute__((constructor)) static void test##_register(void) \
	{ \
		ktap_add(test##_run, NULL, "%s", #test); \
	} \
	static void test(void)

/* Registers @test once for each row of @table; a row has a string member "name". */
#define KTAP_TABLE(test, table) \
	static void test##_##table##_run(const void *row) \
	{ \
		test(row); \
	} \
	__attribute__((constructor)) static void test##_##table##_register(void) \
	{ \
		for (size_t i = 0; i < ARRAY_SIZE(table); i++) \
			ktap_add(test##_##table##_run, (table) + i, "%s: %s", #test, \
				 (table)[i].name); \
	}

#define FAIL(...) ktap_fail(__FILE__, __LINE__, __VA_ARGS__)

#define ASSERT(condition) ((condition) ? (void)0 : FAIL("expected %s", #condition))

/* Wide enough to compare any signed integer with any unsigned one by value. */
__extension__ typedef __int128 ktap_integer;

#define KTAP_COMPARE(left, op, right, text) \
	do { \
		ktap_integer left_ = (left), right_ = (right); \
\
		if (!(left_ op right_)) \
			FAIL("expected %s, got %lld (%#llx) and %lld (%#llx)", text, \
			     (long long)left_, (unsigned long long)left_, (long long)right_, \
			     (unsigned long long)right_); \
	} while (0)

#define ASSERT_EQ(left, right) KTAP_COMPARE(left, ==, right, #left " == " #right)
#define ASSERT_NE(left, right) KTAP_COMPARE(left, !=, right, #left " != " #right)
#define ASSERT_LT(left, right) KTAP_COMPARE(left, <, right, #left " < " #right)
#define ASSERT_LE(left, right) KTAP_COMPARE(left, <=, right, #left " <= " #right)
#define ASSERT_GT(left, right) KTAP_COMPARE(left, >, right, #left " > " #right)
#define ASSERT_GE(left, right) KTAP_COMPARE(left, >=, right, #left " >= " #right)

#define ASSERT_BYTES(got, want, length) \
	ktap_assert_bytes(__FILE__, __LINE__, #got, got, want, length)
#define ASSERT_STRING(got, want) ktap_assert_string(__FILE__, __LINE__, #got, got, want)

#endif /* KTAP_H */
