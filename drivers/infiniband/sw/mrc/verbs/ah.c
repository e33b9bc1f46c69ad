// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "qp/ah.h"
#include "verbs.h"

/* Gives a program's AH the id by which its work requests name it. */
static int mrc_ah_publish(struct mrc_ah *ah, struct ib_udata *udata)
{
	struct mrc_ah_entry *entry = kzalloc(sizeof(*entry), GFP_KERNEL_ACCOUNT);
	struct rhashtable *table = &to_mrc_device(ah->ib.device)->ahs;
	struct mrc_abi_create_ah_resp response = {};
	int err;

	if (!entry)
		return -ENOMEM;

	entry->pd = ah->ib.pd;
	entry->peer = ah->peer;
	err = mrc_key_insert(table, &entry->keyed, 1, U32_MAX);
	if (err) {
		kfree(entry);
		return err;
	}
	ah->entry = entry;
	response.id = entry->keyed.key;
	return mrc_udata_respond(udata, &response, sizeof(response));
}

static void mrc_ah_unpublish(struct mrc_ah *ah)
{
	if (ah->entry) {
		mrc_key_remove(&to_mrc_device(ah->ib.device)->ahs, &ah->entry->keyed);
		kfree_rcu(ah->entry, rcu);
	}
	mrc_object_uncharge(ah->ib.device, MRC_OBJECT_AH);
}

/* A kernel client may make and destroy one in any context. */
int mrc_create_ah(struct ib_ah *ib, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	struct mrc_nic *nic = &to_mrc_device(ib->device)->nic;
	struct rdma_ah_attr address = *init->ah_attr;
	struct mrc_abi_create_ah command;
	struct mrc_ah *ah = to_mrc_ah(ib);
	int err;

	if (!udata)
		return mrc_peer_resolve(&ah->peer, nic, &address);

	err = mrc_udata_read(ib->device, udata, &command, sizeof(command)) ?:
	      mrc_peer_resolve_user(&ah->peer, nic, &address, command.dgid) ?:
	      mrc_object_charge(ib->device, MRC_OBJECT_AH);
	if (err)
		return err;
	err = mrc_ah_publish(ah, udata);
	if (err)
		mrc_ah_unpublish(ah);
	return err;
}

int mrc_destroy_ah(struct ib_ah *ib, u32 flags)
{
	if (to_mrc_ah(ib)->entry)
		mrc_ah_unpublish(to_mrc_ah(ib));
	return 0;
}
