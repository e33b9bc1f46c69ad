// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Soft-MRC: OCP Multipath Reliable Connection on any netdev that carries IP.
 * Documentation/architecture.md describes the parts and gives the lock order.
 */
#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "lifecycle.h"
#include "net/gids.h"
#include "net/gso.h"
#include "net/icrc.h"
#include "net/listener.h"
#include "netlink/family.h"
#include "qp/qp.h"

static int mrc_newlink(const char *name, struct net_device *netdev)
{
	struct mrc_device *device = mrc_device_create(&(struct mrc_device_request){
		.name = name,
		.netdevs = { netdev },
		.count = 1,
		.udp_port = MRC_DEFAULT_UDP_PORT,
		.events = &mrc_nl_events,
	});

	if (IS_ERR(device))
		return PTR_ERR(device);
	put_device(&device->ib.dev);
	return 0;
}

static struct rdma_link_ops mrc_link_ops = {
	.type = "mrc",
	.newlink = mrc_newlink,
};

static int mrc_receive_init(void)
{
	return mrc_listeners_init(mrc_demux);
}

/* Each part may rely on those before it. */
static const struct {
	int (*init)(void);	/* optional */
	void (*exit)(void);
} mrc_parts[] = {
	{ mrc_icrc_init, mrc_icrc_exit },
	{ NULL, mrc_gso_exit },
	{ mrc_workers_init, mrc_workers_exit },
	{ mrc_qp_table_init, mrc_qp_table_exit },
	{ mrc_receive_init, mrc_listeners_exit },
	{ mrc_gids_init, mrc_gids_exit },
	{ mrc_devices_init, mrc_devices_exit },
	{ mrc_nl_init, mrc_nl_exit },
};

static void mrc_exit_parts(unsigned int count)
{
	while (count--)
		mrc_parts[count].exit();
}

static int __init mrc_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(mrc_parts); i++) {
		int err = mrc_parts[i].init ? mrc_parts[i].init() : 0;

		if (err) {
			mrc_exit_parts(i);
			return err;
		}
	}
	rdma_link_register(&mrc_link_ops);
	return 0;
}

static void __exit mrc_exit(void)
{
	rdma_link_unregister(&mrc_link_ops);
	mrc_exit_parts(ARRAY_SIZE(mrc_parts));
}

module_init(mrc_init);
module_exit(mrc_exit);

MODULE_DESCRIPTION("Software Multipath Reliable Connection RDMA device");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_ALIAS_RDMA_LINK("mrc");
MODULE_ALIAS_GENL_FAMILY(MRC_FAMILY_NAME);
MODULE_SOFTDEP("pre: crc32 ib_uverbs");
