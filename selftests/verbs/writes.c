// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Writes of every size and shape put the right bytes in the right place. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "counters.h"
#include "traffic.h"

static const struct path {
	const char *name;
	enum addressing addressing;
	enum ibv_mtu mtu;
} paths[] = {
	{ "IPv4, MTU 256", OVER_IPV4, IBV_MTU_256 },
	{ "IPv4, MTU 512", OVER_IPV4, IBV_MTU_512 },
	{ "IPv4, MTU 1024", OVER_IPV4, IBV_MTU_1024 },
	{ "IPv4, MTU 2048", OVER_IPV4, IBV_MTU_2048 },
	{ "IPv4, MTU 4096", OVER_IPV4, IBV_MTU_4096 },
	{ "IPv6, MTU 256", OVER_IPV6, IBV_MTU_256 },
	{ "IPv6, MTU 4096", OVER_IPV6, IBV_MTU_4096 },
	{ "link-local, MTU 1024", OVER_LINK_LOCAL, IBV_MTU_1024 },
};

static void sizes_around_packet_boundaries(const struct path *path)
{
	const uint32_t mtu = 128 << path->mtu;
	const uint32_t lengths[] = { 0,	  1,	   2,	    3,		 4,	      mtu - 1,
				     mtu, mtu + 1, 2 * mtu, 2 * mtu + 2, 3 * mtu - 1, 9 * mtu + 5 };
	uint64_t packets = 0, bytes = 0;

	setup.addressing = path->addressing;
	setup.mtu = path->mtu;
	connect_pair();
	counters_start();

	for (size_t i = 0; i < 2 * ARRAY_SIZE(lengths); i++) {
		uint32_t length = lengths[i / 2];
		size_t offset = 1021 * i;

		fill_random(sender.source + offset, length);
		if (i % 2) {
			post_receives(&receiver, i, 1);
			post_write_imm(&sender, i, offset, length);
			expect_receive(&receiver, i, length);
		} else {
			post_write(&sender, i, offset, length);
		}
		expect_send(&sender, i, IBV_WC_SUCCESS);
		assert_target(&receiver);
		packets += length ? (length + mtu - 1) / mtu : 1;
		bytes += length;
	}
	assert_no_completion(&sender);
	assert_no_completion(&receiver);
	ASSERT_COUNTED(&h2, "rx_data_packets", packets);
	ASSERT_COUNTED(&h2, "rx_data_bytes", bytes);
}

KTAP_TABLE(sizes_around_packet_boundaries, paths)

KTAP_TEST(write_fills_a_region_exactly)
{
	setup.size = 8 * MIB;
	connect_pair();
	post_write(&sender, 1, 0, setup.size);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	assert_target(&receiver);
}

#define CHUNK (4 * MIB)
#define CHUNKS (GIB / CHUNK)

/* All chunks share their pages, but for the first, the middle and the last. */
static const size_t distinct_chunks[] = { 1, 0, CHUNKS / 2, CHUNKS - 1 };

static uint8_t *map_aliased_gibibyte(void)
{
	uint8_t *start = mmap(NULL, GIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = memfd_create("chunks", 0);

	ASSERT(start != MAP_FAILED);
	ASSERT_EQ(ftruncate(fd, ARRAY_SIZE(distinct_chunks) * CHUNK), 0);
	for (size_t chunk = 0; chunk < CHUNKS; chunk++) {
		size_t backing = ARRAY_SIZE(distinct_chunks) - 1;

		while (backing && distinct_chunks[backing] != chunk)
			backing--;
		ASSERT(mmap(start + chunk * CHUNK, CHUNK, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd,
			    backing * CHUNK) != MAP_FAILED);
	}
	close(fd);
	return start;
}

KTAP_TEST(one_gibibyte_message)
{
	uint8_t *source = map_aliased_gibibyte(), *target = map_aliased_gibibyte();
	struct request request;

	ktap_set_timeout(600);
	connect_pair();
	counters_start();
	for (size_t i = 0; i < ARRAY_SIZE(distinct_chunks); i++)
		fill_random(source + distinct_chunks[i] * CHUNK, CHUNK);

	make_write(&request, &sender, 1, 0, GIB);
	add_immediate(&request);
	request.sge.addr = (uintptr_t)source;
	request.sge.lkey = register_memory(sender.pd, source, GIB, 0)->lkey;
	request.wr.wr.rdma.remote_addr = (uintptr_t)target;
	request.wr.wr.rdma.rkey = register_memory(receiver.pd, target, GIB, WRITABLE)->rkey;
	post_receives(&receiver, 1, 1);
	ASSERT_EQ(ibv_req_notify_cq(sender.send_cq, 0), 0);
	ASSERT_EQ(try_post(&sender, &request), 0);
	ASSERT(is_readable(sender.channel->fd, -1));

	expect_send(&sender, 1, IBV_WC_SUCCESS);
	expect_receive(&receiver, 1, GIB);
	ASSERT_COUNTED(&h2, "rx_data_bytes", GIB);
	for (size_t i = 0; i < ARRAY_SIZE(distinct_chunks); i++)
		ASSERT_BYTES(target + distinct_chunks[i] * CHUNK,
			     source + distinct_chunks[i] * CHUNK, CHUNK);
}

KTAP_TEST(empty_write_needs_no_sge_or_valid_key)
{
	struct request request;

	connect_pair();
	post_receives(&receiver, 2, 1);
	for (uint64_t id = 1; id <= 2; id++) {
		make_write(&request, &sender, id, 0, 0);
		request.wr.sg_list = NULL;
		request.wr.num_sge = 0;
		request.wr.wr.rdma.remote_addr = 0;
		request.wr.wr.rdma.rkey = 0xdeadbeef;
		if (id == 2)
			add_immediate(&request);
		post(&sender, &request);
		expect_send(&sender, id, IBV_WC_SUCCESS);
	}
	expect_receive(&receiver, 2, 0);
	assert_target(&receiver);
}

static const struct gather {
	const char *name;
	uint32_t lengths[16];
} gathers[] = {
	{ "single bytes", { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1 } },
	{ "empty entries", { 0, 5, 0, 0, 4091, 0, 4096, 0, 1 } },
	{ "entries across packets", { 4095, 2, 8191, 1, 4096, 3, 12289, 7, 100, 4000, 9 } },
	/* More pieces in one packet than an skb has fragments. */
	{ "every entry across two pages",
	  { 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255 } },
};

static void gather_list(const struct gather *gather)
{
	struct ibv_sge list[ARRAY_SIZE(gather->lengths)];
	struct ibv_mr *mrs[2];
	struct request request;
	uint32_t total = 0;

	setup.size = 128 * KIB;
	setup.cap.max_send_sge = ARRAY_SIZE(list);
	connect_pair();
	mrs[0] = sender.source_mr;
	mrs[1] = register_memory(sender.pd, sender.source + 1, setup.size - 1, 0);
	for (size_t i = 0; i < ARRAY_SIZE(list); i++) {
		list[i] = (struct ibv_sge){
			.addr = (uintptr_t)sender.source + (ARRAY_SIZE(list) - i) * PAGE - 100,
			.length = gather->lengths[i],
			.lkey = mrs[i % 2]->lkey,
		};
		total += list[i].length;
	}

	make_write(&request, &sender, 1, 77, 0);
	add_immediate(&request);
	request.wr.sg_list = list;
	request.wr.num_sge = ARRAY_SIZE(list);
	post_receives(&receiver, 1, 1);
	post(&sender, &request);
	expect_receive(&receiver, 1, total);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	assert_target(&receiver);
}

KTAP_TABLE(gather_list, gathers)

/* The peer is not ready at first, so what arrives is a resend, made after the buffer changed. */
KTAP_TEST(inline_data_is_copied_when_posted)
{
	static const uint32_t lengths[] = { 0, 1, 3, 255, 256, 257, 512 };
	uint8_t unregistered[512];

	setup.cap.max_inline_data = sizeof(unregistered);
	setup.cap.max_send_sge = 2;
	setup.mtu = IBV_MTU_256;
	open_pair();
	advance(&sender, peer_attr(&sender), IBV_QPS_RTS);

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		uint32_t head = lengths[i] / 3;
		struct ibv_sge list[] = {
			{ (uintptr_t)unregistered + lengths[i] - head, head, 0xbad },
			{ (uintptr_t)unregistered, lengths[i] - head, 0xbad },
		};
		struct request request;

		fill_random(unregistered, sizeof(unregistered));
		make_write(&request, &sender, i, 1000 * i, 0);
		request.wr.sg_list = list;
		request.wr.num_sge = ARRAY_SIZE(list);
		request.wr.send_flags |= IBV_SEND_INLINE;
		post(&sender, &request);
	}
	fill_random(unregistered, sizeof(unregistered));

	advance(&receiver, peer_attr(&receiver), IBV_QPS_RTR);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		expect_send(&sender, i, IBV_WC_SUCCESS);
	assert_target(&receiver);
}

static const struct iova {
	const char *name;
	uint64_t page; /* the core wants an iova to keep the address's offset in its page */
} iovas[] = {
	{ "low", 0 },
	{ "above 32 bits", 0x123400000000 },
	{ "near the top", -(uint64_t)MIB },
};

static void regions_addressed_by_iova(const struct iova *iova)
{
	const uint32_t offset = 5000, length = 20000;
	struct ibv_mr *source, *target;
	struct request request;

	connect_pair();
	source = ibv_reg_mr_iova2(sender.pd, sender.source, setup.size, iova->page, 0);
	target = ibv_reg_mr_iova2(receiver.pd, receiver.target, setup.size, iova->page + GUARD,
				  WRITABLE);
	ASSERT(source && target);

	make_write(&request, &sender, 1, 0, length);
	request.sge.addr = iova->page + offset;
	request.sge.lkey = source->lkey;
	request.wr.wr.rdma.remote_addr = iova->page + GUARD + offset;
	request.wr.wr.rdma.rkey = target->rkey;
	ASSERT_EQ(try_post(&sender, &request), 0);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	memcpy(receiver.model + offset, sender.source + offset, length);
	assert_target(&receiver);

	/* The region does not also answer to its virtual address. */
	request.wr.wr.rdma.remote_addr = (uintptr_t)receiver.target;
	post_doomed(&sender, &request);
	expect_send(&sender, 1, IBV_WC_REM_ACCESS_ERR);
	assert_target(&receiver);
}

KTAP_TABLE(regions_addressed_by_iova, iovas)

static const struct path loopbacks[] = {
	{ "IPv4", OVER_IPV4, IBV_MTU_4096 },
	{ "IPv6", OVER_IPV6, IBV_MTU_4096 },
};

static void qp_writes_to_itself(const struct path *path)
{
	setup.addressing = path->addressing;
	setup.size = MIB;
	endpoint_open(&sender, &h1);
	connect_endpoints(&sender, &sender);
	post_receives(&sender, 1, 1);
	post_write_imm(&sender, 1, 0, MIB);
	expect_receive(&sender, 1, MIB);
	expect_send(&sender, 1, IBV_WC_SUCCESS);
	assert_target(&sender);
}

KTAP_TABLE(qp_writes_to_itself, loopbacks)

KTAP_TEST(two_qps_of_one_device)
{
	endpoint_open(&sender, &h1);
	endpoint_open(&receiver, &h1);
	connect_endpoints(&sender, &receiver);
	assert_can_write(&sender);
	assert_can_write(&receiver);
}
