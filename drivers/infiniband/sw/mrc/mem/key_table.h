/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Finds objects by a random number, so that numbers are hard to guess. */
#ifndef MRC_MEM_KEY_TABLE_H
#define MRC_MEM_KEY_TABLE_H

#include <linux/random.h>
#include <linux/rhashtable.h>

struct mrc_keyed {
	struct rhash_head node;
	u32 key;
};

/* We chose the keys at random, so they need no hashing, only the table's seed. */
static inline u32 mrc_key_hash(const void *key, u32 length, u32 seed)
{
	return *(const u32 *)key * (seed | 1) >> 8;
}

/* The default comparison is a call to memcmp(). */
static inline int mrc_key_differs(struct rhashtable_compare_arg *arg, const void *object)
{
	return ((const struct mrc_keyed *)object)->key != *(const u32 *)arg->key;
}

static const struct rhashtable_params mrc_key_params = {
	.head_offset = offsetof(struct mrc_keyed, node),
	.key_offset = offsetof(struct mrc_keyed, key),
	.key_len = sizeof(u32),
	.hashfn = mrc_key_hash,
	.obj_cmpfn = mrc_key_differs,
	.automatic_shrinking = true,
};

static inline int mrc_key_table_init(struct rhashtable *table)
{
	return rhashtable_init(table, &mrc_key_params);
}

/* Publishes @object, or returns -EEXIST if @key is taken. */
static inline int mrc_key_insert_as(struct rhashtable *table, struct mrc_keyed *object, u32 key)
{
	object->key = key;
	return rhashtable_lookup_insert_fast(table, &object->node, mrc_key_params);
}

/* Gives @object an unused key from @first to @last, and publishes it. */
static inline int mrc_key_insert(struct rhashtable *table, struct mrc_keyed *object, u32 first,
				 u32 last)
{
	int err;

	do {
		err = mrc_key_insert_as(table, object, get_random_u32_inclusive(first, last));
	} while (err == -EEXIST);
	return err;
}

/* Readers may see @object until an RCU grace period has passed. */
static inline void mrc_key_remove(struct rhashtable *table, struct mrc_keyed *object)
{
	rhashtable_remove_fast(table, &object->node, mrc_key_params);
}

/* Needs RCU. */
static inline struct mrc_keyed *mrc_key_find(struct rhashtable *table, u32 key)
{
	return rhashtable_lookup(table, &key, mrc_key_params);
}

#endif /* MRC_MEM_KEY_TABLE_H */
