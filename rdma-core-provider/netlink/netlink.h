/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A client of the mrc generic netlink family. It needs only libmnl, because
 * mrcctl is built with it too. Calls that can fail return 0 or a negative errno.
 * A socket serves one thread at a time.
 */
#ifndef MRC_NETLINK_CLIENT_H
#define MRC_NETLINK_CLIENT_H

#include <libmnl/libmnl.h>
#include <stdbool.h>
#include <stdint.h>

#include <rdma/mrc_netlink.h>

/* Above the highest attribute type of any set. */
#define MRC_NL_ATTR_TYPES 32

struct mrc_nl {
	struct mnl_socket *socket;
	uint16_t family;
	uint32_t events_group;
	uint32_t sequence;
	/* The extended ack of the latest request. Each field is empty or 0 if it was absent. */
	char reason[256];
	uint32_t bad_offset; /* of the bad attribute, in the request */
	uint32_t missing_type; /* of the missing attribute */
};

/* Grows as needed. If it cannot, sending it fails with -ENOMEM. */
struct mrc_nl_request {
	struct nlmsghdr *header;
	size_t capacity;
};

/* A message or a nest. If an attribute repeats, the table has the last one. */
struct mrc_nl_attrs {
	/* 0 in a nest. */
	uint8_t command;
	const struct nlattr *table[MRC_NL_ATTR_TYPES];
	const char *start, *end;
};

/* Anything but 0 stops the delivery, and is returned to the caller. */
typedef int mrc_nl_handler(const struct mrc_nl_attrs *attrs, void *data);

/* -ENOENT means that the module is not loaded, and could not be. */
int mrc_nl_open(struct mrc_nl *nl);
void mrc_nl_close(struct mrc_nl *nl);

void mrc_nl_begin(struct mrc_nl_request *request, uint8_t command);
/* Only for a request that will not be sent after all. */
void mrc_nl_discard(struct mrc_nl_request *request);
void mrc_nl_put(struct mrc_nl_request *request, uint16_t type, const void *data, size_t size);
void mrc_nl_put_u8(struct mrc_nl_request *request, uint16_t type, uint8_t value);
void mrc_nl_put_u16(struct mrc_nl_request *request, uint16_t type, uint16_t value);
void mrc_nl_put_u32(struct mrc_nl_request *request, uint16_t type, uint32_t value);
void mrc_nl_put_u64(struct mrc_nl_request *request, uint16_t type, uint64_t value);
void mrc_nl_put_string(struct mrc_nl_request *request, uint16_t type, const char *value);
void mrc_nl_put_flag(struct mrc_nl_request *request, uint16_t type);
/* The offset that the next attribute will have, to compare with bad_offset. */
size_t mrc_nl_offset(const struct mrc_nl_request *request);
/* Returns what mrc_nl_nest_end() takes. */
size_t mrc_nl_nest_begin(struct mrc_nl_request *request, uint16_t type);
void mrc_nl_nest_end(struct mrc_nl_request *request, size_t nest);

/*
 * Both send the request and free it. The handler, which may be NULL, runs only once
 * the whole reply is in, so it may make requests of its own. A dump that a change
 * interrupted is retried; -EAGAIN means that every attempt was interrupted.
 */
int mrc_nl_do(struct mrc_nl *nl, struct mrc_nl_request *request, mrc_nl_handler *handler,
	      void *data);
int mrc_nl_dump(struct mrc_nl *nl, struct mrc_nl_request *request, mrc_nl_handler *handler,
		void *data);
/* Retries only a few times, then delivers the interrupted dump. */
int mrc_nl_dump_best_effort(struct mrc_nl *nl, struct mrc_nl_request *request,
			    mrc_nl_handler *handler, void *data);

/* Join the events group. Make no requests on the socket afterwards. */
int mrc_nl_subscribe(struct mrc_nl *nl);
/* Overrides the default size, which suits requests and most listeners. */
void mrc_nl_set_receive_buffer(struct mrc_nl *nl, int size);
int mrc_nl_fd(const struct mrc_nl *nl);
/*
 * Handle one event, without waiting. -EAGAIN means that there is none, and -ENOBUFS
 * that some were lost; the socket goes on working.
 */
int mrc_nl_read_event(struct mrc_nl *nl, mrc_nl_handler *handler, void *data);

void mrc_nl_parse_nest(const struct nlattr *nest, struct mrc_nl_attrs *attrs);
/* The next attribute of @type after @previous, or with NULL the first. */
const struct nlattr *mrc_nl_next(const struct mrc_nl_attrs *attrs, uint16_t type,
				 const struct nlattr *previous);

#define mrc_nl_for_each(attr, attrs, type) \
	for (const struct nlattr *(attr) = mrc_nl_next(attrs, type, NULL); (attr); \
	     (attr) = mrc_nl_next(attrs, type, attr))

static inline bool mrc_nl_has(const struct mrc_nl_attrs *attrs, uint16_t type)
{
	return attrs->table[type];
}

/* An integer of any width; 0 if it is absent. */
uint64_t mrc_nl_uint(const struct mrc_nl_attrs *attrs, uint16_t type);
/* "" if it is absent. */
const char *mrc_nl_string(const struct mrc_nl_attrs *attrs, uint16_t type);
/* Fill @to, zero-extending, and return how many bytes came from the attribute. */
size_t mrc_nl_bytes(const struct mrc_nl_attrs *attrs, uint16_t type, void *to, size_t size);

#endif /* MRC_NETLINK_CLIENT_H */
