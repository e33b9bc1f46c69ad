// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the device says of itself is true, and what it lacks is refused. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "traffic.h"

static struct ibv_device_attr open_and_query(void)
{
	struct ibv_device_attr device;

	open_pair();
	ASSERT_EQ(ibv_query_device(sender.context, &device), 0);
	return device;
}

KTAP_TEST(device_reports_its_limits)
{
	struct ibv_device_attr device = open_and_query();
	struct ibv_port_attr port;

	ASSERT_EQ(device.max_qp_wr, 16384);
	ASSERT_EQ(device.max_sge, 32);
	ASSERT_EQ(device.phys_port_cnt, 1);
	ASSERT_EQ(device.atomic_cap, IBV_ATOMIC_HCA);
	ASSERT_EQ(device.max_qp_rd_atom, 128);
	ASSERT_EQ(device.max_qp_init_rd_atom, 128);
	ASSERT_EQ(device.max_sge_rd, 32);
	ASSERT_GT(device.max_ah, 0);
	ASSERT(device.device_cap_flags & IBV_DEVICE_SRQ_RESIZE);
	ASSERT(device.device_cap_flags & IBV_DEVICE_RC_RNR_NAK_GEN);
	ASSERT_EQ(device.max_mw, 0);
	ASSERT_EQ(device.max_mcast_grp, 0);
	ASSERT_EQ(ibv_query_port(sender.context, 1, &port), 0);
	ASSERT_EQ(port.max_msg_sz, GIB);
	ASSERT_EQ(ibv_query_port(sender.context, 2, &port), EINVAL);
}

#define ASSERT_QP_REFUSED(field, value, error) \
	do { \
		struct ibv_qp_init_attr_ex attr = qp_init_attr(&sender); \
\
		attr.field = (value); \
		ASSERT_REFUSED(ibv_create_qp_ex(sender.context, &attr), error); \
	} while (0)

KTAP_TEST(queues_past_the_limits_are_refused)
{
	struct ibv_device_attr device = open_and_query();
	struct ibv_context *context = sender.context;
	struct ibv_cq *largest;

	ASSERT_QP_REFUSED(cap.max_send_wr, device.max_qp_wr + 1, EINVAL);
	ASSERT_QP_REFUSED(cap.max_send_wr, UINT32_MAX, EINVAL);
	ASSERT_QP_REFUSED(cap.max_recv_wr, device.max_qp_wr + 1, EINVAL);
	ASSERT_QP_REFUSED(cap.max_send_sge, device.max_sge + 1, EINVAL);
	ASSERT_QP_REFUSED(cap.max_recv_sge, device.max_sge + 1, EINVAL);
	ASSERT_QP_REFUSED(cap.max_inline_data, 513, EINVAL);

	ASSERT_REFUSED(ibv_create_cq(context, 0, NULL, NULL, 0), EINVAL);
	ASSERT_REFUSED(ibv_create_cq(context, device.max_cqe + 1, NULL, NULL, 0), EINVAL);
	ASSERT_REFUSED(ibv_create_cq(context, 1, NULL, NULL, context->num_comp_vectors), EINVAL);
	largest = ibv_create_cq(context, device.max_cqe, NULL, NULL, context->num_comp_vectors - 1);
	ASSERT(largest);
	ASSERT_GE(largest->cqe, device.max_cqe);
}

/* Far more immediates, too, than may be in flight at once. */
KTAP_TEST(largest_queues_can_be_filled)
{
	const uint32_t depth = 16384;
	struct request *chain = calloc(depth, sizeof(*chain));

	ASSERT(chain);
	setup.cap = (struct ibv_qp_cap){ depth, depth, 16, 16, 512 };
	connect_pair();
	post_receives(&receiver, 0, depth);
	for (uint32_t id = 0; id < depth; id++) {
		make_write(&chain[id], &sender, id, 4 * id, 4);
		add_immediate(&chain[id]);
		if (id)
			chain[id - 1].wr.next = &chain[id].wr;
	}
	post(&sender, chain);
	for (uint32_t id = 0; id < depth; id++) {
		expect_send(&sender, id, IBV_WC_SUCCESS);
		expect_receive(&receiver, id, 4);
	}
	assert_target(&receiver);
	free(chain);
}

KTAP_TEST(qp_types_that_mrc_lacks_are_refused)
{
	setup.extended = true;
	open_pair();
	ASSERT_QP_REFUSED(send_ops_flags, IBV_QP_EX_WITH_LOCAL_INV, EOPNOTSUPP);
	ASSERT_QP_REFUSED(send_ops_flags, IBV_QP_EX_WITH_BIND_MW, EOPNOTSUPP);
	setup.qp_type = IBV_QPT_UD;
	ASSERT_QP_REFUSED(send_ops_flags, IBV_QP_EX_WITH_RDMA_READ, EOPNOTSUPP);
	setup.extended = false;
	ASSERT_QP_REFUSED(qp_type, IBV_QPT_UC, EOPNOTSUPP);
	ASSERT_QP_REFUSED(qp_type, IBV_QPT_RAW_PACKET, EOPNOTSUPP);
	ASSERT_QP_REFUSED(qp_type, IBV_QPT_XRC_SEND, EOPNOTSUPP);
}

KTAP_TEST(verbs_that_mrc_lacks_are_refused)
{
	struct ibv_cq_init_attr_ex stamped = {
		.cqe = 1,
		.wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP,
	};
	struct ibv_qp_attr attr;
	struct ibv_ece ece = {};

	open_pair();
	attr = peer_attr(&sender);
	ASSERT_REFUSED(ibv_alloc_mw(sender.pd, IBV_MW_TYPE_1), EOPNOTSUPP);
	ASSERT_REFUSED(ibv_create_cq_ex(sender.context, &stamped), EOPNOTSUPP);
	ASSERT_EQ(ibv_attach_mcast(sender.qp, &attr.ah_attr.grh.dgid, 0), EOPNOTSUPP);

	/* NCCL takes any other answer to these as support. */
	ASSERT_REFUSED(ibv_reg_dmabuf_mr(sender.pd, 0, 0, 0, -1, 0), EOPNOTSUPP);
	ASSERT_EQ(ibv_query_ece(sender.qp, &ece), EOPNOTSUPP);
	ece.vendor_id = 1;
	ASSERT_EQ(ibv_set_ece(sender.qp, &ece), EOPNOTSUPP);
}

/* At any level, whereas the lab minds only errors. Other parts of the kernel may speak. */
static void assert_log_is_silent(int log)
{
	char record[8192];
	ssize_t length;

	while ((length = read(log, record, sizeof(record) - 1)) > 0) {
		record[length] = '\0';
		if (strstr(record, "mrc") || strstr(record, "infiniband"))
			FAIL("the kernel logged: %s", record);
	}
	ASSERT_EQ(errno, EAGAIN);
}

KTAP_TEST(missing_features_are_refused_without_a_kernel_message)
{
	struct ibv_xrcd_init_attr xrcd = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};
	const union ibv_gid group = { .raw = { 0xff, 0x0e, [15] = 1 } };
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	struct ibv_device_attr_ex device;

	setup.qp_type = IBV_QPT_UD;
	connect_pair();
	ASSERT_EQ(lseek(log, 0, SEEK_END), 0);

	ASSERT_REFUSED(ibv_alloc_mw(sender.pd, IBV_MW_TYPE_1), EOPNOTSUPP);
	ASSERT_REFUSED(ibv_alloc_mw(sender.pd, IBV_MW_TYPE_2), EOPNOTSUPP);
	ASSERT_QP_REFUSED(qp_type, IBV_QPT_UC, EOPNOTSUPP);
	ASSERT_QP_REFUSED(qp_type, IBV_QPT_XRC_SEND, EOPNOTSUPP);
	ASSERT_REFUSED(ibv_open_xrcd(sender.context, &xrcd), EOPNOTSUPP);
	ASSERT_EQ(ibv_attach_mcast(sender.qp, &group, 0), EOPNOTSUPP);
	ASSERT(!ibv_reg_mr(sender.pd, sender.source, PAGE, IBV_ACCESS_ON_DEMAND));
	ASSERT_EQ(ibv_query_device_ex(sender.context, NULL, &device), 0);
	ASSERT_EQ(device.odp_caps.general_caps, 0);
	assert_log_is_silent(log);
	close(log);
}

KTAP_TEST(bad_registrations_are_refused)
{
	uint8_t *memory = map_memory(2 * PAGE);

	open_pair();
	ASSERT_REFUSED(ibv_reg_mr(sender.pd, memory, PAGE, IBV_ACCESS_REMOTE_WRITE), EINVAL);
	ASSERT_REFUSED(ibv_reg_mr(sender.pd, memory, PAGE, IBV_ACCESS_ON_DEMAND),
		       linux_is_before(6, 2) ? EINVAL : EOPNOTSUPP);
	ASSERT_REFUSED(ibv_reg_mr(sender.pd, memory, SIZE_MAX, 0), EINVAL);
	ASSERT_REFUSED(ibv_reg_mr_iova2(sender.pd, memory, 2 * PAGE, -PAGE, 0), EINVAL);

	ASSERT_EQ(munmap(memory + PAGE, PAGE), 0);
	ASSERT_REFUSED(ibv_reg_mr(sender.pd, memory, PAGE + 1, WRITABLE), EFAULT);
	ASSERT_EQ(mprotect(memory, PAGE, PROT_READ), 0);
	ASSERT_REFUSED(ibv_reg_mr(sender.pd, memory, PAGE, WRITABLE), EFAULT);
	register_memory(sender.pd, memory, PAGE, 0);
}

KTAP_TEST(objects_in_use_cannot_be_destroyed)
{
	connect_pair();
	ASSERT_EQ(ibv_destroy_cq(sender.send_cq), EBUSY);
	ASSERT_EQ(ibv_dealloc_pd(sender.pd), EBUSY);
	assert_can_write(&sender);
	endpoint_close(&sender);
}

/* Numbers handed out in sequence would rise by equal steps. */
KTAP_TEST(keys_and_qp_numbers_are_hard_to_guess)
{
	uint32_t keys[8], numbers[8];
	int same_key_steps = 0, same_number_steps = 0;

	open_pair();
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		struct ibv_mr *mr = register_memory(sender.pd, sender.source, PAGE, WRITABLE);
		struct ibv_qp_init_attr_ex attr = qp_init_attr(&sender);
		struct ibv_qp *qp = ibv_create_qp_ex(sender.context, &attr);

		ASSERT(qp);
		keys[i] = mr->rkey;
		numbers[i] = qp->qp_num;
		ASSERT_LE(qp->qp_num, PSN_MASK);
		if (i < 2)
			continue;
		same_key_steps += (keys[i] >> 8) - (keys[i - 1] >> 8) ==
				  (keys[i - 1] >> 8) - (keys[i - 2] >> 8);
		same_number_steps += numbers[i] - numbers[i - 1] == numbers[i - 1] - numbers[i - 2];
	}
	ASSERT_LE(same_key_steps, 1);
	ASSERT_LE(same_number_steps, 1);
}
