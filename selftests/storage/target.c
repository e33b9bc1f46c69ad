// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* It is a discovery controller, which has no I/O queues and needs few commands. */
#include "target.h"

#include <arpa/inet.h>
#include <endian.h>
#include <fcntl.h>
#include <linux/nvme_ioctl.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define NQN "nqn.2014-08.org.nvmexpress.discovery"
#define QUEUE_SIZE 32

/* Where things are in the endpoint's buffers. Tests use what lies below. */
#define CAPSULE_OFFSET (32 * KIB)
#define IDENTITY_OFFSET (48 * KIB)

enum opcode {
	IDENTIFY = 0x06,
	FABRICS = 0x7f,
	VENDOR_READ = 0xc2,
};

#define PROPERTY_GET 0x04

enum property {
	CAPABILITIES = 0x00,
	VERSION = 0x08,
	STATUS = 0x1c,
};

/* The layouts of the NVMe specification, in which all is little-endian. */
struct capsule {
	uint8_t opcode, flags;
	uint16_t id;
	uint8_t fabrics_type, unused1[19];
	uint64_t address;
	uint8_t length[3];
	uint32_t key;
	uint8_t descriptor_type, unused2[4];
	uint32_t property;
	uint8_t unused3[16];
} __attribute__((packed));

struct response {
	uint64_t result;
	uint16_t queue_head, queue_id, id, status;
};

struct endpoint target;
uint8_t *host_buffer;

static pthread_t host_thread;
static char controller[32];

static struct rdma_cm_id *expect_cm_event(struct rdma_event_channel *channel,
					  enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	ASSERT(is_readable(channel->fd, PATIENCE_MS));
	ASSERT_EQ(rdma_get_cm_event(channel, &event), 0);
	ASSERT_STRING(rdma_event_str(event->event), rdma_event_str(type));
	id = event->id;
	ASSERT_EQ(rdma_ack_cm_event(event), 0);
	return id;
}

/* With no time allowed for reconnecting, the host deletes the controller when the test ends. */
static void *connect_host(void *listener)
{
	int fd = open("/dev/nvme-fabrics", O_RDWR);
	char answer[64] = "";

	ASSERT_GE(dprintf(fd,
			  "transport=rdma,host_traddr=%s,traddr=%s,trsvcid=%u,ctrl_loss_tmo=0,"
			  "queue_size=%d,nqn=" NQN,
			  h1.ipv4, h2.ipv4, ntohs(rdma_get_src_port(listener)), QUEUE_SIZE),
		  0);
	ASSERT_GE(read(fd, answer, sizeof(answer) - 1), (ssize_t)strlen("instance=0"));
	snprintf(controller, sizeof(controller), "/dev/nvme%ld",
		 strtol(answer + strlen("instance="), NULL, 10));
	close(fd);
	return NULL;
}

static void accept_host(struct rdma_event_channel *channel)
{
	const uint16_t reply[16] = { 0, htole16(QUEUE_SIZE) };
	struct rdma_cm_id *id = expect_cm_event(channel, RDMA_CM_EVENT_CONNECT_REQUEST);
	struct rdma_conn_param granted = {
		.private_data = reply,
		.private_data_len = sizeof(reply),
		.initiator_depth = 1,
		.rnr_retry_count = RNR_FOR_EVER,
	};
	struct ibv_qp_init_attr_ex init;

	endpoint_init(&target, &h2, id->verbs);
	endpoint_equip(&target);
	/* Requests are made as if for our own buffers, and then aimed at the host's. */
	target.peer = &target;
	init = qp_init_attr(&target);
	ASSERT_EQ(rdma_create_qp_ex(id, &init), 0);
	target.qp = id->qp;
	for (size_t slot = 0; slot < QUEUE_SIZE; slot++)
		post_buffer(&target, slot, CAPSULE_OFFSET + slot * sizeof(struct capsule),
			    sizeof(struct capsule));
	ASSERT_EQ(rdma_accept(id, &granted), 0);
	expect_cm_event(channel, RDMA_CM_EVENT_ESTABLISHED);
}

/* No test sees as many commands as there are slots, so none is posted again. */
static const struct capsule *capsule_of(struct ibv_wc wc)
{
	ASSERT_EQ(wc.status, IBV_WC_SUCCESS);
	return (const struct capsule *)(target.target + CAPSULE_OFFSET) + wc.wr_id;
}

static struct command command_of(const struct capsule *capsule)
{
	return (struct command){ capsule->id, le64toh(capsule->address), le32toh(capsule->key) };
}

static struct response *response_buffer(void)
{
	return (struct response *)(target.source + CAPSULE_OFFSET);
}

void make_response(struct request *request, uint64_t id, const struct command *command)
{
	*response_buffer() = (struct response){ .id = command->id };
	make_send(request, &target, id, CAPSULE_OFFSET, sizeof(struct response));
}

void add_invalidation(struct request *request, uint32_t key)
{
	request->wr.opcode = IBV_WR_SEND_WITH_INV;
	request->wr.invalidate_rkey = key;
}

static uint64_t property_value(enum property property)
{
	switch (property) {
	case CAPABILITIES: /* the queues' size, and a time limit for becoming ready */
		return (QUEUE_SIZE - 1) | 0xffULL << 24;
	case VERSION:
		return 0x10300;
	case STATUS: /* ready */
		return 1;
	}
	return 0;
}

static void write_identity(const struct command *command)
{
	uint8_t *identity = target.source + IDENTITY_OFFSET;
	struct request request;

	memset(identity, 0, PAGE);
	identity[111] = 2; /* CNTRLTYPE: discovery */
	identity[514] = QUEUE_SIZE; /* MAXCMD */
	identity[536] = 1 | 1 << 2; /* SGLS: supported, and with keys */
	memcpy(identity + 768, NQN, sizeof(NQN));
	make_write(&request, &target, 0, IDENTITY_OFFSET, PAGE);
	aim_request(&request, command->address, command->key);
	post_doomed(&target, &request);
	expect_send(&target, 0, IBV_WC_SUCCESS);
}

static void serve(const struct capsule *capsule)
{
	struct command command = command_of(capsule);
	struct request request;

	if (capsule->opcode == IDENTIFY)
		write_identity(&command);
	make_response(&request, 0, &command);
	if (capsule->opcode == FABRICS && capsule->fabrics_type == PROPERTY_GET)
		response_buffer()->result = htole64(property_value(le32toh(capsule->property)));
	post_doomed(&target, &request);
	expect_sent(&target, 0);
}

/* Answers a command, if one has come. Returns true once the host has connected. */
static bool serve_until_connected(void)
{
	struct ibv_wc wc;

	if (ibv_poll_cq(target.recv_cq, 1, &wc))
		serve(capsule_of(wc));
	return !pthread_tryjoin_np(host_thread, NULL);
}

void target_start(void)
{
	struct sockaddr_in any = { .sin_family = AF_INET };
	struct rdma_event_channel *channel;
	struct rdma_cm_id *listener;

	/* The NVMe host uses only the initial namespace, and complains when we hang up. */
	if (access("/sys/class/net/h1", F_OK) != 0)
		run(NULL, "modprobe -a nvme-rdma rdma_ucm && fabric pair flat && "
			  "fabric gid h1 >/dev/null && fabric gid h2 >/dev/null && "
			  "echo '<4>lab: expect errors: ] nvme' >/dev/kmsg");

	channel = rdma_create_event_channel();
	ASSERT(channel);
	ASSERT_EQ(rdma_create_id(channel, &listener, NULL, RDMA_PS_TCP), 0);
	ASSERT_EQ(rdma_bind_addr(listener, (struct sockaddr *)&any), 0);
	ASSERT_EQ(rdma_listen(listener, 1), 0);
	ASSERT_EQ(pthread_create(&host_thread, NULL, connect_host, listener), 0);
	accept_host(channel);
	WAIT_UNTIL(serve_until_connected());

	host_buffer = map_memory(BUFFER_SIZE);
	memset(host_buffer, UNTOUCHED, BUFFER_SIZE);
}

/* The buffer is aligned, so the host registers these very pages and makes no copy. */
static void *submit_command(void *unused)
{
	struct nvme_admin_cmd command = {
		.opcode = VENDOR_READ,
		.addr = (uintptr_t)host_buffer,
		.data_len = BUFFER_SIZE,
	};
	int fd = open(controller, O_RDWR);

	ASSERT_GE(fd, 0);
	/* It fails in the tests that break the connection. */
	ioctl(fd, NVME_IOCTL_ADMIN_CMD, &command);
	close(fd);
	return unused;
}

struct command start_command(void)
{
	const struct capsule *capsule;

	ASSERT_EQ(pthread_create(&host_thread, NULL, submit_command, NULL), 0);
	capsule = capsule_of(next_completion(target.recv_cq));
	ASSERT_EQ(capsule->opcode, VENDOR_READ);
	return command_of(capsule);
}

void finish_command(void)
{
	WAIT_UNTIL(!pthread_tryjoin_np(host_thread, NULL));
}
