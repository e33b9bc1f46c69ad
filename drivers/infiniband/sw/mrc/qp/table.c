// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* QP numbers. One table serves all devices, so a packet finds its QP however it came in. */
#include "qp.h"

/* The top 8 bits of a QP number. Numbers with 0 or 255 there can be special in InfiniBand. */
#define FIRST_QPN_PREFIX	1
#define LAST_QPN_PREFIX		254

/* The core frees a QP as soon as it is destroyed, so lookups under RCU find this instead. */
struct mrc_qp_entry {
	struct mrc_keyed keyed;
	struct mrc_qp *qp;
	refcount_t users;
	struct completion unused;
	struct rcu_head rcu;
};

static struct rhashtable mrc_qps;

int mrc_qp_table_init(void)
{
	return mrc_key_table_init(&mrc_qps);
}

void mrc_qp_table_exit(void)
{
	rhashtable_destroy(&mrc_qps);
}

/*
 * Publishes the QP under a random number whose low half no other QP of the device
 * has; see owner.c. The device's limit on QPs leaves at least one of those free.
 */
int mrc_qp_table_insert(struct mrc_qp *qp)
{
	unsigned long *ids = mrc_qp_device(qp)->qp_ids;
	struct mrc_qp_entry *entry = kzalloc(sizeof(*entry), GFP_KERNEL_ACCOUNT);
	int err = -EEXIST;

	if (!entry)
		return -ENOMEM;
	entry->qp = qp;
	refcount_set(&entry->users, 1);
	init_completion(&entry->unused);
	qp->entry = entry;

	while (err == -EEXIST) {
		u32 id = find_next_zero_bit(ids, MRC_MAX_QP, get_random_u16());
		u32 prefix = get_random_u32_inclusive(FIRST_QPN_PREFIX, LAST_QPN_PREFIX);

		if (id == MRC_MAX_QP)
			id = find_first_zero_bit(ids, MRC_MAX_QP);
		if (id == MRC_MAX_QP || test_and_set_bit(id, ids))
			continue;
		qp->ib.qp_num = prefix << 16 | id;
		err = mrc_key_insert_as(&mrc_qps, &entry->keyed, qp->ib.qp_num);
		if (err)
			clear_bit(id, ids);
	}
	if (err)
		kfree(entry);
	return err;
}

/* When this returns, the receive path has finished with the QP. */
void mrc_qp_table_remove(struct mrc_qp *qp)
{
	struct mrc_qp_entry *entry = qp->entry;

	mrc_key_remove(&mrc_qps, &entry->keyed);
	clear_bit((u16)entry->keyed.key, mrc_qp_device(qp)->qp_ids);
	if (!refcount_dec_and_test(&entry->users))
		wait_for_completion(&entry->unused);
	kfree_rcu(entry, rcu);
}

/* Returns the QP, to be put within the same RCU section, or NULL. */
struct mrc_qp *mrc_qp_get(u32 qpn)
{
	struct mrc_keyed *keyed = mrc_key_find(&mrc_qps, qpn);
	struct mrc_qp_entry *entry;

	if (!keyed)
		return NULL;
	entry = container_of(keyed, struct mrc_qp_entry, keyed);
	return refcount_inc_not_zero(&entry->users) ? entry->qp : NULL;
}

/* @qp may be NULL. */
void mrc_qp_put(struct mrc_qp *qp)
{
	if (qp && refcount_dec_and_test(&qp->entry->users))
		complete(&qp->entry->unused);
}
