// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Preloaded into mrcperf to spoil its fifth write, as MRCPERF_FAULT says, and
 * so show that --verify notices. The wire cannot do that: the iCRC is in the way.
 */
#include <dlfcn.h>
#include <endian.h>
#include <mrc.h>
#include <stdlib.h>
#include <string.h>

#define VICTIM 5

static void spoil(struct ibv_send_wr *wr, const char *fault)
{
	static struct ibv_sge previous;
	static unsigned int posted;
	struct ibv_sge *sge = wr->sg_list;
	uint8_t *data = (uint8_t *)(uintptr_t)sge->addr;

	if (++posted != VICTIM)
		previous = *sge;
	else if (!strcmp(fault, "first-byte"))
		data[0] ^= 1;
	else if (!strcmp(fault, "middle-byte"))
		data[sge->length / 2] ^= 0x10;
	else if (!strcmp(fault, "last-byte"))
		data[sge->length - 1] ^= 0x80;
	else if (!strcmp(fault, "stale-data"))
		*sge = previous;
	else if (!strcmp(fault, "short"))
		sge->length--;
	else if (!strcmp(fault, "repeated-immediate"))
		wr->imm_data = htobe32(be32toh(wr->imm_data) - 1);
	else if (!strcmp(fault, "lost-immediate"))
		wr->opcode = IBV_WR_RDMA_WRITE;
	else
		abort();
}

int mrc_post_send(struct mrc_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	typeof(mrc_post_send) *real = dlsym(RTLD_NEXT, "mrc_post_send");

	for (struct ibv_send_wr *at = wr; at; at = at->next)
		spoil(at, getenv("MRCPERF_FAULT") ?: "");
	return real(qp, wr, bad_wr);
}
