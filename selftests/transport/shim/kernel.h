/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * As much of the kernel as the transport uses. The build points each <linux/...>
 * header here; the module's own build checks that the right ones are included.
 */
#ifndef SHIM_KERNEL_H
#define SHIM_KERNEL_H

#include <asm/errno.h>
#include <assert.h>
#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;
typedef int16_t s16;
typedef int32_t s32;
typedef long long s64;

#define U8_MAX UINT8_MAX
#define U16_MAX UINT16_MAX
#define U32_MAX UINT32_MAX
#define U64_MAX (~0ULL)
#define S16_MIN INT16_MIN

#define MSEC_PER_SEC 1000L
#define NSEC_PER_MSEC 1000000L
#define NSEC_PER_SEC 1000000000L

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif
#define container_of(pointer, type, member) \
	((type *)((char *)(pointer) - (__builtin_offsetof(type, member))))

#define BIT(n) (1UL << (n))
#define BIT_ULL(n) (1ULL << (n))
#define GENMASK(high, low) ((2UL << (high)) - BIT(low))
#define FIELD_PREP(mask, value) (((unsigned long)(value) << __builtin_ctzl(mask)) & (mask))
#define FIELD_GET(mask, word) (((word) & (mask)) >> __builtin_ctzl(mask))
#define __ffs(word) __builtin_ctzl(word)
#define __ffs64(word) __builtin_ctzll(word)

#define SHIM_CHOOSE(a, op, b) \
	({ \
		__auto_type first_ = (a); \
		__auto_type second_ = (b); \
		first_ op second_ ? first_ : second_; \
	})
#define min(a, b) SHIM_CHOOSE(a, <, b)
#define max(a, b) SHIM_CHOOSE(a, >, b)
#define clamp(value, low, high) min(max(value, low), high)
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define clamp_t(type, value, low, high) clamp((type)(value), (type)(low), (type)(high))

#define READ_ONCE(variable) (variable)
#define WRITE_ONCE(variable, value) ((variable) = (value))

/* There is one thread. This only catches a lock that is taken twice. */
typedef bool spinlock_t;

#define spin_lock_init(lock) (*(lock) = false)
#define spin_lock(lock) (assert(!*(lock)), *(lock) = true)
#define spin_unlock(lock) (assert(*(lock)), *(lock) = false)

struct list_head {
	struct list_head *next, *prev;
};

#define list_empty(head) ((head)->next == (head))
#define list_first_entry_or_null(head, type, member) \
	(list_empty(head) ? NULL : container_of((head)->next, type, member))

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	head->next = head->prev = head;
}

static inline void list_add_tail(struct list_head *node, struct list_head *head)
{
	*node = (struct list_head){ head, head->prev };
	head->prev->next = node;
	head->prev = node;
}

static inline void list_del_init(struct list_head *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	INIT_LIST_HEAD(node);
}

static inline const void *memchr_inv(const void *start, int value, size_t size)
{
	for (const u8 *byte = start; size--; byte++)
		if (*byte != value)
			return byte;
	return NULL;
}

#define is_power_of_2(n) (__builtin_popcountl(n) == 1)

typedef unsigned int gfp_t;

#define GFP_KERNEL_ACCOUNT 0
#define GFP_NOWAIT 1
#define __GFP_ACCOUNT 0
#define __GFP_NOWARN 0

/* Each allocation that cannot sleep shifts out the lowest bit, and fails if that is set. */
__attribute__((weak)) u64 shim_nowait_failures;

static inline void *kcalloc(size_t count, size_t size, gfp_t flags)
{
	bool fails = false;

	if (flags & GFP_NOWAIT) {
		fails = shim_nowait_failures & 1;
		shim_nowait_failures >>= 1;
	}
	return fails ? NULL : calloc(count, size);
}

#define kvcalloc kcalloc
#define kfree free
#define kvfree free

#define SHIM_UNALIGNED(bits) \
	static inline u##bits get_unaligned_be##bits(const void *from) \
	{ \
		u##bits value; \
		memcpy(&value, from, sizeof(value)); \
		return be##bits##toh(value); \
	} \
	static inline void put_unaligned_be##bits(u##bits value, void *to) \
	{ \
		value = htobe##bits(value); \
		memcpy(to, &value, sizeof(value)); \
	}

SHIM_UNALIGNED(16)
SHIM_UNALIGNED(32)
SHIM_UNALIGNED(64)

static inline u64 div_u64(u64 dividend, u32 divisor)
{
	return dividend / divisor;
}

static inline s64 div_s64(s64 dividend, s32 divisor)
{
	return dividend / divisor;
}

static inline u64 div64_u64(u64 dividend, u64 divisor)
{
	return dividend / divisor;
}

static inline s32 sign_extend32(u32 value, int sign_bit)
{
	return (s32)(value << (31 - sign_bit)) >> (31 - sign_bit);
}

static inline unsigned long roundup_pow_of_two(unsigned long n)
{
	return n == 1 ? 1 : 2UL << (63 - __builtin_clzll(n - 1));
}

static inline unsigned long int_sqrt(unsigned long n)
{
	return (unsigned long)__builtin_sqrt((double)n);
}

static inline unsigned long gcd(unsigned long a, unsigned long b)
{
	return b ? gcd(b, a % b) : a;
}

static inline u32 hash_32(u32 value, unsigned int bits)
{
	return value * 0x61c88647U >> (32 - bits);
}

/* zlib inverts the register on the way in and out; the kernel leaves that to callers. */
static inline u32 crc32_le(u32 crc, const u8 *data, size_t size)
{
	return ~(u32)crc32(~crc, data, size);
}

#endif /* SHIM_KERNEL_H */
