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

/*
 * The CM needs an AH to disconnect, even after the source address has been deleted. If it gets
 * none, it never reports the disconnection, and the NFS client then holds the device for ever.
 * So this succeeds with a peer that no port leads to.
 */
static int mrc_ah_resolve_kernel(struct mrc_ah *ah, struct rdma_ah_attr *address)
{
	int err = mrc_peer_resolve(&ah->peer, &to_mrc_device(ah->ib.device)->nic, address);

	/*
	 * Before it calls us, the core refuses a vector that has a flow label and a deleted
	 * address. We use no such label, and the CM makes all of a connection's AHs from this
	 * one vector, so clearing it lets the later ones through.
	 */
	address->grh.flow_label = 0;
	return err == -ENODEV || err == -EADDRNOTAVAIL ? 0 : err;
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
		return mrc_ah_resolve_kernel(ah, init->ah_attr);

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
