// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "connection.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

struct rdma_cm_id *listener, *server, *client;

/* An id belongs to the namespace in which it was made. */
static struct rdma_cm_id *create_id(const struct host *host)
{
	int home = open("/proc/thread-self/ns/net", O_RDONLY);
	struct rdma_event_channel *channel = rdma_create_event_channel();
	struct rdma_cm_id *id;

	ASSERT(channel);
	lab_enter(host);
	ASSERT_EQ(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP), 0);
	ASSERT_EQ(setns(home, CLONE_NEWNET), 0);
	close(home);
	return id;
}

static struct sockaddr_storage server_address(in_port_t port)
{
	struct sockaddr_storage address = {};
	struct sockaddr_in6 *ipv6 = (struct sockaddr_in6 *)&address;
	struct sockaddr_in *ipv4 = (struct sockaddr_in *)&address;

	if (setup.addressing == OVER_IPV4) {
		*ipv4 = (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = port };
		ASSERT_EQ(inet_pton(AF_INET, h2.ipv4, &ipv4->sin_addr), 1);
	} else {
		*ipv6 = (struct sockaddr_in6){ .sin6_family = AF_INET6, .sin6_port = port };
		ASSERT_EQ(inet_pton(AF_INET6, h2.ipv6, &ipv6->sin6_addr), 1);
	}
	return address;
}

struct cm_event expect_cm_event(struct rdma_cm_id *id, enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;
	struct cm_event seen;

	if (!is_readable(id->channel->fd, PATIENCE_MS))
		FAIL("no event %s", rdma_event_str(type));
	ASSERT_EQ(rdma_get_cm_event(id->channel, &event), 0);
	if (event->event != type)
		FAIL("%s with status %d; expected %s", rdma_event_str(event->event), event->status,
		     rdma_event_str(type));
	ASSERT((event->listen_id ?: event->id) == id);
	seen = (struct cm_event){ .id = event->id, .status = event->status };
	if (event->param.conn.private_data_len)
		seen.tag = *(const uint8_t *)event->param.conn.private_data;
	ASSERT_EQ(rdma_ack_cm_event(event), 0);
	return seen;
}

/* The RDMA core fills a new device's table of GIDs from a work queue. */
static void await_address(const struct host *host)
{
	struct endpoint endpoint = { .host = host, .context = open_device(host) };

	source_address(&endpoint);
	ASSERT_EQ(ibv_close_device(endpoint.context), 0);
}

void start_listening(void)
{
	struct sockaddr_storage address = server_address(0);

	if (access("/dev/infiniband/rdma_cm", F_OK) != 0)
		run(NULL, "modprobe rdma_ucm");
	await_address(&h1);
	await_address(&h2);
	allow_rd_atomic();
	listener = create_id(&h2);
	ASSERT_EQ(rdma_bind_addr(listener, (struct sockaddr *)&address), 0);
	ASSERT_EQ(rdma_listen(listener, 16), 0);
}

static void open_endpoint(struct endpoint *endpoint, const struct host *host, struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr_ex init;

	ASSERT_STRING(ibv_get_device_name(id->verbs->device), host->device);
	endpoint_init(endpoint, host, id->verbs);
	endpoint_equip(endpoint);
	init = qp_init_attr(endpoint);
	ASSERT_EQ(rdma_create_qp_ex(id, &init), 0);
	endpoint->qp = id->qp;
}

static struct rdma_conn_param parameters(const uint8_t *tag)
{
	return (struct rdma_conn_param){
		.private_data = tag,
		.private_data_len = 1,
		.responder_resources = setup.rd_atomic,
		.initiator_depth = setup.rd_atomic,
		.retry_count = setup.retries,
		.rnr_retry_count = setup.rnr_retries,
	};
}

void request_connection(uint8_t tag)
{
	struct sockaddr_storage address = server_address(rdma_get_src_port(listener));
	struct rdma_conn_param asked = parameters(&tag);
	struct cm_event request;

	client = create_id(&h1);
	ASSERT_EQ(rdma_resolve_addr(client, NULL, (struct sockaddr *)&address, PATIENCE_MS), 0);
	expect_cm_event(client, RDMA_CM_EVENT_ADDR_RESOLVED);
	ASSERT_EQ(rdma_resolve_route(client, PATIENCE_MS), 0);
	expect_cm_event(client, RDMA_CM_EVENT_ROUTE_RESOLVED);
	open_endpoint(&sender, &h1, client);
	ASSERT_EQ(rdma_connect(client, &asked), 0);

	request = expect_cm_event(listener, RDMA_CM_EVENT_CONNECT_REQUEST);
	ASSERT_EQ(request.tag, tag);
	server = request.id;
}

void accept_connection(void)
{
	const uint8_t tag = 0xac;
	struct rdma_conn_param granted = parameters(&tag);

	open_endpoint(&receiver, &h2, server);
	ASSERT_EQ(rdma_accept(server, &granted), 0);
	ASSERT_EQ(expect_cm_event(client, RDMA_CM_EVENT_ESTABLISHED).tag, tag);
	sender.peer = &receiver;
	receiver.peer = &sender;
	expect_cm_event(server, RDMA_CM_EVENT_ESTABLISHED);
}

void assert_connection_works(void)
{
	assert_can_send(&sender);
	assert_can_write(&receiver);
	assert_can_read(&sender);
	assert_can_read(&receiver);
}
