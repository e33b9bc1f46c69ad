// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A caller in the manner of a verbs shim. It finds libmrc with dlopen() and
 * dlsym(), and puts its own ibv_ functions in front of libibverbs'. A shim's
 * would call back into libmrc, so libmrc must reach none of them.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "mrc_endpoint.h"

static unsigned int opens;

static void *libmrc_symbol(const char *name)
{
	void *library = dlopen(getenv("VMRC_LIBMRC_SO"), RTLD_NOW);
	void *symbol = library ? dlsym(library, name) : NULL;

	if (!symbol)
		FAIL("%s", dlerror());
	return symbol;
}

/* Hidden, so that these serve the fixture without standing in front of the library's own. */
#define FORWARD(type, name, parameters, ...) \
	type name parameters \
	{ \
		return ((typeof(name) *)libmrc_symbol(#name))(__VA_ARGS__); \
	} \
	__asm__(".hidden " #name)

FORWARD(int, mrc_query_device, (struct ibv_context * a, struct mrc_device_attr *b, int *c), a, b,
	c);
FORWARD(struct mrc_context *, mrc_create_context,
	(struct ibv_context * a, struct mrc_context_attr *b), a, b);
FORWARD(int, mrc_destroy_context, (struct mrc_context * a), a);
FORWARD(struct mrc_cq *, mrc_create_cq,
	(struct mrc_context * a, int b, void *c, struct mrc_comp_channel *d, int e), a, b, c, d, e);
FORWARD(int, mrc_poll_cq, (struct mrc_cq * a, int b, struct ibv_wc *c), a, b, c);
FORWARD(int, mrc_destroy_cq, (struct mrc_cq * a), a);
FORWARD(struct mrc_qp *, mrc_create_qp, (struct mrc_context * a, struct mrc_qp_init_attr *b), a, b);
FORWARD(int, mrc_destroy_qp, (struct mrc_qp * a), a);
FORWARD(int, mrc_get_qpn, (struct mrc_qp * a, uint32_t *b), a, b);
FORWARD(int, mrc_modify_qp,
	(struct mrc_qp * a, struct ibv_qp_attr *b, int c, struct mrc_qp_attr *d, int e), a, b, c, d,
	e);
FORWARD(int, mrc_query_qp,
	(struct mrc_qp * a, struct ibv_qp_attr *b, int c, struct mrc_qp_attr *d, int e,
	 struct mrc_qp_init_attr *f),
	a, b, c, d, e, f);
FORWARD(int, mrc_post_send, (struct mrc_qp * a, struct ibv_send_wr *b, struct ibv_send_wr **c), a,
	b, c);
FORWARD(int, mrc_post_recv, (struct mrc_qp * a, struct ibv_recv_wr *b, struct ibv_recv_wr **c), a,
	b, c);
FORWARD(int, mrc_get_async_event, (struct mrc_context * a, struct mrc_async_event *b), a, b);
FORWARD(void, mrc_ack_async_event, (struct mrc_async_event * a), a);

/* The assembler name spares each trap the prototype of the function that it replaces. */
#define TRAP(name) \
	void trap_##name(void) __asm__(#name); \
	void trap_##name(void) \
	{ \
		FAIL("libmrc called the shim's " #name); \
	}

TRAP(ibv_create_cq)
TRAP(ibv_destroy_cq)
TRAP(ibv_create_qp)
TRAP(ibv_modify_qp)
TRAP(ibv_query_qp)
TRAP(ibv_destroy_qp)

static void trap_operation(void)
{
	FAIL("libmrc called an operation of the verbs context, which the shim replaces");
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	typeof(ibv_open_device) *real = dlvsym(RTLD_NEXT, "ibv_open_device", "IBVERBS_1.1");
	struct ibv_context *context = real(device);

	ASSERT(context);
	opens++;
	verbs_get_ctx(context)->create_qp_ex = (void *)trap_operation;
	context->ops.poll_cq = (void *)trap_operation;
	context->ops.post_send = (void *)trap_operation;
	context->ops.post_recv = (void *)trap_operation;
	return context;
}

static void move_data(void)
{
	ASSERT(dlsym(RTLD_DEFAULT, "ibv_modify_qp") == (void *)trap_ibv_modify_qp);
	open_mrc_pair();
	connect_mrc_pair();
	transfer(&sender);
	ASSERT_EQ(qp_state(&sender), IBV_QPS_RTS);
	ASSERT_EQ(mrc_destroy_qp(sender.mrc.qp), 0);
	ASSERT_EQ(mrc_destroy_cq(sender.mrc.cq), 0);
	ASSERT_EQ(mrc_destroy_context(sender.mrc.context), 0);
	ASSERT_EQ(opens, 2);
}

KTAP_TEST(loads_libmrc_before_listing_devices)
{
	libmrc_symbol("mrc_query_version");
	move_data();
}

KTAP_TEST(loads_libmrc_after_listing_devices)
{
	move_data();
}

int main(int argc, char **argv)
{
	return ktap_main(argc, argv);
}
