// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A device holds as many objects as it says, refuses one more, and recovers. */
#include <stddef.h>

#include "traffic.h"

static void *create_pd(void)
{
	return ibv_alloc_pd(sender.context);
}

static int destroy_pd(void *pd)
{
	return ibv_dealloc_pd(pd);
}

static void *create_mr(void)
{
	return ibv_reg_mr(sender.pd, sender.source, PAGE, 0);
}

static int destroy_mr(void *mr)
{
	return ibv_dereg_mr(mr);
}

static void *create_cq(void)
{
	return ibv_create_cq(sender.context, 1, NULL, NULL, 0);
}

static int destroy_cq(void *cq)
{
	return ibv_destroy_cq(cq);
}

static void *create_qp(void)
{
	struct ibv_qp_init_attr_ex attr = qp_init_attr(&sender);

	attr.cap = (struct ibv_qp_cap){ 1, 1, 1, 1, 0 };
	return ibv_create_qp_ex(sender.context, &attr);
}

static int destroy_qp(void *qp)
{
	return ibv_destroy_qp(qp);
}

static const struct object {
	const char *name;
	size_t limit_offset;
	int in_an_endpoint;
	void *(*create)(void);
	int (*destroy)(void *object);
} objects[] = {
	{ "PDs", offsetof(struct ibv_device_attr, max_pd), 1, create_pd, destroy_pd },
	{ "MRs", offsetof(struct ibv_device_attr, max_mr), 2, create_mr, destroy_mr },
	{ "CQs", offsetof(struct ibv_device_attr, max_cq), 2, create_cq, destroy_cq },
	{ "QPs", offsetof(struct ibv_device_attr, max_qp), 1, create_qp, destroy_qp },
};

static void device_fills_up(const struct object *object)
{
	struct ibv_device_attr device;
	void *last = NULL;
	int limit;

	ktap_set_timeout(1800);
	/* Each ring is a mapping. */
	run(NULL, "echo 1000000 >/proc/sys/vm/max_map_count");
	connect_pair();
	ASSERT_EQ(ibv_query_device(sender.context, &device), 0);
	limit = *(int *)((char *)&device + object->limit_offset);

	for (int count = object->in_an_endpoint; count < limit; count++) {
		last = object->create();
		if (!last)
			FAIL("refused after %d of %d", count, limit);
	}
	ASSERT_REFUSED(object->create(), ENOMEM);
	assert_can_write(&sender);
	assert_can_write(&receiver);

	ASSERT_EQ(object->destroy(last), 0);
	ASSERT(object->create());
	ASSERT_REFUSED(object->create(), ENOMEM);
	ASSERT_EQ(ibv_close_device(sender.context), 0);
}

KTAP_TABLE(device_fills_up, objects)
