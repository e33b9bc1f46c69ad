/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The parent of every other object of mrc.h.
 *
 * The API is built on the provider's own functions and on libibverbs' private
 * commands. It calls no public ibv_ function: shims that redirect verbs
 * programs to MRC define those themselves, so such a call would recurse.
 *
 * Lock order: a QP's lock, then its context's.
 */
#ifndef MRC_API_CONTEXT_H
#define MRC_API_CONTEXT_H

#include <pthread.h>
#include <stdatomic.h>

#include <mrc.h>

struct mrc_context {
	struct ibv_context *verbs;
	int event_fd; /* asynchronous events; separate from the verbs context's */
	atomic_uint children; /* channels, CQs, QPs and hints */
	uint32_t api_version; /* as the caller gave it */

	pthread_mutex_t lock; /* protects the fields below, and each hint's attributes */
	unsigned int hint_count;
	/* A tsearch() tree of malloc()ed query results, which stay valid as long as the context. */
	void *cc_configs;
};

#endif /* MRC_API_CONTEXT_H */
