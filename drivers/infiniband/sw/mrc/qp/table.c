// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* QP numbers. One table serves all devices, so a packet finds its QP however it came in. */
#include "qp.h"

/* The top 8 bits of a QP number. Numbers with 0 or 255 there can be special in InfiniBand. */
#define FIRST_QPN_PREFIX	1
#define LAST_QPN_PREFIX		254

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
	int err = -EEXIST;

	while (err == -EEXIST) {
		u32 id = find_next_zero_bit(ids, MRC_MAX_QP, get_random_u16());
		u32 prefix = get_random_u32_inclusive(FIRST_QPN_PREFIX, LAST_QPN_PREFIX);

		if (id == MRC_MAX_QP)
			id = find_first_zero_bit(ids, MRC_MAX_QP);
		if (id == MRC_MAX_QP || test_and_set_bit(id, ids))
			continue;
		err = mrc_key_insert_as(&mrc_qps, &qp->keyed, prefix << 16 | id);
		if (err)
			clear_bit(id, ids);
	}
	return err;
}

/* The receive path may still see the QP until an RCU grace period has passed. */
void mrc_qp_table_remove(struct mrc_qp *qp)
{
	mrc_key_remove(&mrc_qps, &qp->keyed);
	clear_bit((u16)qp->keyed.key, mrc_qp_device(qp)->qp_ids);
}

/* The QP and its device are valid until the RCU section ends. */
struct mrc_qp *mrc_qp_find(u32 qpn)
{
	struct mrc_keyed *keyed = mrc_key_find(&mrc_qps, qpn);

	return keyed ? container_of(keyed, struct mrc_qp, keyed) : NULL;
}
