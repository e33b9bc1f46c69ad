// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "netlink.h"

#include <errno.h>
#include <linux/genetlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Holds the largest request, the largest reply, or an event from each EV of a profile. */
#define SOCKET_BUFFER (4 << 20)
/* The kernel makes the pages of a dump as large as the reads, up to this. */
#define DUMP_PAGE 32768
#define DUMP_ATTEMPTS 64
#define BEST_EFFORT_DUMP_ATTEMPTS 3
#define EVENT_SIZE 4096

enum request_kind {
	DO,
	DUMP,
	BEST_EFFORT_DUMP
};

/* All the messages of the reply to one request. */
struct reply {
	char *messages;
	size_t size;
	bool interrupted;
	bool complete;
};

static void parse(const void *start, const void *end, struct mrc_nl_attrs *attrs)
{
	*attrs = (struct mrc_nl_attrs){ .start = start, .end = end };
	for (const struct nlattr *attr = start; mnl_attr_ok(attr, attrs->end - (const char *)attr);
	     attr = mnl_attr_next(attr))
		if (mnl_attr_get_type(attr) < MRC_NL_ATTR_TYPES)
			attrs->table[mnl_attr_get_type(attr)] = attr;
}

static void parse_message(const struct nlmsghdr *message, size_t skip, struct mrc_nl_attrs *attrs)
{
	parse(mnl_nlmsg_get_payload_offset(message, skip), mnl_nlmsg_get_payload_tail(message),
	      attrs);
}

void mrc_nl_parse_nest(const struct nlattr *nest, struct mrc_nl_attrs *attrs)
{
	const char *payload = mnl_attr_get_payload(nest);

	parse(payload, payload + mnl_attr_get_payload_len(nest), attrs);
}

const struct nlattr *mrc_nl_next(const struct mrc_nl_attrs *attrs, uint16_t type,
				 const struct nlattr *previous)
{
	const struct nlattr *attr = previous ? mnl_attr_next(previous) : (const void *)attrs->start;

	for (; mnl_attr_ok(attr, attrs->end - (const char *)attr); attr = mnl_attr_next(attr))
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

uint64_t mrc_nl_uint(const struct mrc_nl_attrs *attrs, uint16_t type)
{
	const struct nlattr *attr = attrs->table[type];

	switch (attr ? mnl_attr_get_payload_len(attr) : 0) {
	case sizeof(uint8_t):
		return mnl_attr_get_u8(attr);
	case sizeof(uint16_t):
		return mnl_attr_get_u16(attr);
	case sizeof(uint32_t):
		return mnl_attr_get_u32(attr);
	case sizeof(uint64_t):
		return mnl_attr_get_u64(attr);
	}
	return 0;
}

const char *mrc_nl_string(const struct mrc_nl_attrs *attrs, uint16_t type)
{
	const struct nlattr *attr = attrs->table[type];

	return attr && !mnl_attr_validate(attr, MNL_TYPE_NUL_STRING) ? mnl_attr_get_str(attr) : "";
}

size_t mrc_nl_bytes(const struct mrc_nl_attrs *attrs, uint16_t type, void *to, size_t size)
{
	const struct nlattr *attr = attrs->table[type];

	memset(to, 0, size);
	if (!attr)
		return 0;
	if (size > mnl_attr_get_payload_len(attr))
		size = mnl_attr_get_payload_len(attr);
	memcpy(to, mnl_attr_get_payload(attr), size);
	return size;
}

void mrc_nl_begin(struct mrc_nl_request *request, uint8_t command)
{
	struct genlmsghdr *genl;

	request->capacity = 256;
	request->header = malloc(request->capacity);
	if (!request->header)
		return;
	genl = mnl_nlmsg_put_extra_header(mnl_nlmsg_put_header(request->header), sizeof(*genl));
	genl->cmd = command;
	genl->version = MRC_FAMILY_VERSION;
}

void mrc_nl_discard(struct mrc_nl_request *request)
{
	free(request->header);
	request->header = NULL;
}

size_t mrc_nl_offset(const struct mrc_nl_request *request)
{
	return request->header ? request->header->nlmsg_len : 0;
}

void mrc_nl_put(struct mrc_nl_request *request, uint16_t type, const void *data, size_t size)
{
	size_t space = MNL_ATTR_HDRLEN + MNL_ALIGN(size);
	size_t needed = mrc_nl_offset(request) + space;

	if (request->header && needed > request->capacity) {
		struct nlmsghdr *larger = realloc(request->header, 2 * needed);

		if (!larger)
			free(request->header);
		request->header = larger;
		request->capacity = 2 * needed;
	}
	if (!request->header)
		return;
	/* Older libmnl leaves the padding as it finds it. */
	memset(mnl_nlmsg_get_payload_tail(request->header), 0, space);
	mnl_attr_put(request->header, type, size, data);
}

void mrc_nl_put_u8(struct mrc_nl_request *request, uint16_t type, uint8_t value)
{
	mrc_nl_put(request, type, &value, sizeof(value));
}

void mrc_nl_put_u16(struct mrc_nl_request *request, uint16_t type, uint16_t value)
{
	mrc_nl_put(request, type, &value, sizeof(value));
}

void mrc_nl_put_u32(struct mrc_nl_request *request, uint16_t type, uint32_t value)
{
	mrc_nl_put(request, type, &value, sizeof(value));
}

void mrc_nl_put_u64(struct mrc_nl_request *request, uint16_t type, uint64_t value)
{
	mrc_nl_put(request, type, &value, sizeof(value));
}

void mrc_nl_put_string(struct mrc_nl_request *request, uint16_t type, const char *value)
{
	mrc_nl_put(request, type, value, strlen(value) + 1);
}

void mrc_nl_put_flag(struct mrc_nl_request *request, uint16_t type)
{
	mrc_nl_put(request, type, "", 0);
}

size_t mrc_nl_nest_begin(struct mrc_nl_request *request, uint16_t type)
{
	size_t nest = mrc_nl_offset(request);

	mrc_nl_put_flag(request, type | NLA_F_NESTED);
	return nest;
}

void mrc_nl_nest_end(struct mrc_nl_request *request, size_t nest)
{
	if (request->header)
		mnl_attr_nest_end(request->header, (void *)((char *)request->header + nest));
}

/* An error message and the end of a dump both begin with the result. */
static int read_result(struct mrc_nl *nl, const struct nlmsghdr *message)
{
	const int *result = mnl_nlmsg_get_payload(message);
	size_t size = message->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	struct mrc_nl_attrs attrs;

	if (mnl_nlmsg_get_payload_len(message) < size)
		return -EPROTO;
	parse_message(message, size, &attrs);
	snprintf(nl->reason, sizeof(nl->reason), "%s", mrc_nl_string(&attrs, NLMSGERR_ATTR_MSG));
	nl->bad_offset = mrc_nl_uint(&attrs, NLMSGERR_ATTR_OFFS);
	nl->missing_type = mrc_nl_uint(&attrs, NLMSGERR_ATTR_MISS_TYPE);
	return *result;
}

static ssize_t receive(struct mrc_nl *nl, void *buffer, size_t size, int flags)
{
	ssize_t received;

	do
		received = recv(mrc_nl_fd(nl), buffer, size, flags);
	while (received < 0 && errno == EINTR);
	return received < 0 ? -errno : received;
}

static int receive_page(struct mrc_nl *nl, struct reply *reply)
{
	ssize_t size = receive(nl, NULL, 0, MSG_PEEK | MSG_TRUNC);
	const struct nlmsghdr *message;
	char *messages;

	if (size < 0)
		return size;
	if (size < DUMP_PAGE)
		size = DUMP_PAGE;
	messages = realloc(reply->messages, reply->size + size);
	if (!messages)
		return -ENOMEM;
	reply->messages = messages;
	message = (const void *)(messages + reply->size);
	size = receive(nl, messages + reply->size, size, 0);
	if (size < 0)
		return size;

	for (int left = size; mnl_nlmsg_ok(message, left);
	     message = mnl_nlmsg_next(message, &left)) {
		/* Left over from an earlier request that failed part-way. */
		if (message->nlmsg_seq != nl->sequence)
			break;
		if (message->nlmsg_flags & NLM_F_DUMP_INTR)
			reply->interrupted = true;
		if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE) {
			reply->complete = true;
			return read_result(nl, message);
		}
		reply->size += MNL_ALIGN(message->nlmsg_len);
	}
	return 0;
}

static int exchange(struct mrc_nl *nl, struct nlmsghdr *request, struct reply *reply)
{
	int err = 0;

	*reply = (struct reply){ .messages = reply->messages };
	request->nlmsg_seq = ++nl->sequence;
	if (mnl_socket_sendto(nl->socket, request, request->nlmsg_len) < 0)
		return -errno;
	while (!err && !reply->complete)
		err = receive_page(nl, reply);
	return err;
}

static int deliver(const void *messages, int size, mrc_nl_handler *handler, void *data)
{
	int err = 0;

	for (const struct nlmsghdr *message = messages; !err && mnl_nlmsg_ok(message, size);
	     message = mnl_nlmsg_next(message, &size)) {
		const struct genlmsghdr *genl = mnl_nlmsg_get_payload(message);
		struct mrc_nl_attrs attrs;

		if (mnl_nlmsg_get_payload_len(message) < sizeof(*genl))
			return -EPROTO;
		parse_message(message, sizeof(*genl), &attrs);
		attrs.command = genl->cmd;
		err = handler(&attrs, data);
	}
	return err;
}

static int transact(struct mrc_nl *nl, struct mrc_nl_request *request, enum request_kind kind,
		    mrc_nl_handler *handler, void *data)
{
	struct reply reply = {};
	int attempts = kind == BEST_EFFORT_DUMP ? BEST_EFFORT_DUMP_ATTEMPTS : DUMP_ATTEMPTS;
	int err;

	nl->reason[0] = '\0';
	nl->bad_offset = 0;
	nl->missing_type = 0;
	if (!request->header)
		return -ENOMEM;
	request->header->nlmsg_type = nl->family;
	request->header->nlmsg_flags = NLM_F_REQUEST | (kind == DO ? NLM_F_ACK : NLM_F_DUMP);
	do
		err = exchange(nl, request->header, &reply);
	while (!err && reply.interrupted && --attempts);
	mrc_nl_discard(request);

	if (!attempts && kind == DUMP)
		err = -EAGAIN;
	if (!err && handler)
		err = deliver(reply.messages, reply.size, handler, data);
	free(reply.messages);
	return err;
}

int mrc_nl_do(struct mrc_nl *nl, struct mrc_nl_request *request, mrc_nl_handler *handler,
	      void *data)
{
	return transact(nl, request, DO, handler, data);
}

int mrc_nl_dump(struct mrc_nl *nl, struct mrc_nl_request *request, mrc_nl_handler *handler,
		void *data)
{
	return transact(nl, request, DUMP, handler, data);
}

int mrc_nl_dump_best_effort(struct mrc_nl *nl, struct mrc_nl_request *request,
			    mrc_nl_handler *handler, void *data)
{
	return transact(nl, request, BEST_EFFORT_DUMP, handler, data);
}

static int read_family(const struct mrc_nl_attrs *attrs, void *data)
{
	const struct nlattr *entry;
	struct mrc_nl_attrs group;
	struct mrc_nl *nl = data;

	if (!mrc_nl_has(attrs, CTRL_ATTR_MCAST_GROUPS))
		return -EPROTO;
	nl->family = mrc_nl_uint(attrs, CTRL_ATTR_FAMILY_ID);
	mnl_attr_for_each_nested(entry, attrs->table[CTRL_ATTR_MCAST_GROUPS]) {
		mrc_nl_parse_nest(entry, &group);
		if (!strcmp(mrc_nl_string(&group, CTRL_ATTR_MCAST_GRP_NAME), MRC_MCGRP_EVENTS))
			nl->events_group = mrc_nl_uint(&group, CTRL_ATTR_MCAST_GRP_ID);
	}
	return 0;
}

/* Without privilege, take what the system's limit allows. */
static void set_buffer(struct mrc_nl *nl, int privileged_option, int option, int size)
{
	if (setsockopt(mrc_nl_fd(nl), SOL_SOCKET, privileged_option, &size, sizeof(size)))
		setsockopt(mrc_nl_fd(nl), SOL_SOCKET, option, &size, sizeof(size));
}

void mrc_nl_set_receive_buffer(struct mrc_nl *nl, int size)
{
	set_buffer(nl, SO_RCVBUFFORCE, SO_RCVBUF, size);
}

static int set_option(struct mrc_nl *nl, int option, int value)
{
	return mnl_socket_setsockopt(nl->socket, option, &value, sizeof(value)) ? -errno : 0;
}

static int connect_to_family(struct mrc_nl *nl)
{
	struct mrc_nl_request request;

	if (mnl_socket_bind(nl->socket, 0, MNL_SOCKET_AUTOPID) ||
	    set_option(nl, NETLINK_CAP_ACK, 1) || set_option(nl, NETLINK_EXT_ACK, 1))
		return -errno;
	set_buffer(nl, SO_SNDBUFFORCE, SO_SNDBUF, SOCKET_BUFFER);
	mrc_nl_set_receive_buffer(nl, SOCKET_BUFFER);

	mrc_nl_begin(&request, CTRL_CMD_GETFAMILY);
	mrc_nl_put_string(&request, CTRL_ATTR_FAMILY_NAME, MRC_FAMILY_NAME);
	return mrc_nl_do(nl, &request, read_family, nl);
}

int mrc_nl_open(struct mrc_nl *nl)
{
	int err;

	*nl = (struct mrc_nl){ .family = GENL_ID_CTRL };
	nl->socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	if (!nl->socket)
		return -errno;
	err = connect_to_family(nl);
	if (err)
		mrc_nl_close(nl);
	return err;
}

void mrc_nl_close(struct mrc_nl *nl)
{
	if (nl->socket)
		mnl_socket_close(nl->socket);
	nl->socket = NULL;
}

int mrc_nl_subscribe(struct mrc_nl *nl)
{
	return set_option(nl, NETLINK_ADD_MEMBERSHIP, nl->events_group);
}

int mrc_nl_fd(const struct mrc_nl *nl)
{
	return mnl_socket_get_fd(nl->socket);
}

int mrc_nl_read_event(struct mrc_nl *nl, mrc_nl_handler *handler, void *data)
{
	_Alignas(struct nlmsghdr) char event[EVENT_SIZE];
	ssize_t size = receive(nl, event, sizeof(event), MSG_DONTWAIT);

	return size < 0 ? size : deliver(event, size, handler, data);
}
