/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB) */
/*
 * The interface between the rdma_mrc module and its rdma-core provider.
 *
 * Commands and responses grow only at their end. Reserved fields and unknown
 * trailing bytes of a command must be zero, or it fails with EOPNOTSUPP.
 */
#ifndef MRC_ABI_USER_H
#define MRC_ABI_USER_H

#include <linux/types.h>

#define MRC_ABI_VERSION		2

/* "MRC" in ASCII: far from the values of enum rdma_driver_id. */
#define MRC_ABI_DRIVER_ID	0x4d5243

/*
 * Send, receive and completion queues are rings that user space maps. Both
 * indices run freely and wrap at 2^32; entry i starts at byte
 * (i & (entries - 1)) * stride of @data. A ring is full when the indices
 * differ by its number of entries. Each side publishes its index with a
 * release store and reads the other's with an acquire load.
 *
 * To post: write the entries, publish @producer, issue a full barrier, and
 * read @flags. If MRC_ABI_RING_DOORBELL is set, send the uverbs POST_SEND or
 * POST_RECV command with no work requests. If MRC_ABI_RING_BUSY is set instead
 * and @producer has passed @help_after, that command is optional: it lends the
 * caller's CPU to the sending.
 *
 * The kernel frees a work queue's entry before it shows the completion. A move
 * to RESET frees every entry: @consumer catches up with @producer.
 *
 * To resize a CQ or an SRQ, user space stops moving its index and sends the command.
 * The kernel copies the entries and both indices to a new ring, and marks the old
 * one dead. Rings only grow: the response is all zero if the old one is enough.
 */
struct mrc_abi_ring {
	__u32 producer;
	__u32 reserved0[15];
	__u32 consumer;
	__u32 reserved1[15];
	__u32 flags;		/* enum mrc_abi_ring_flags; the kernel writes it */
	__u32 help_after;	/* the kernel writes it */
	__u32 reserved2[30];
	__u8 data[];
};

enum mrc_abi_ring_flags {
	/* The kernel will not look at this work queue until it is told to. */
	MRC_ABI_RING_DOORBELL	= 1 << 0,
	/* The device was removed, the CQ overran or the ring was replaced: its last change. */
	MRC_ABI_RING_DEAD	= 1 << 1,
	/* Only a lack of CPU time holds this send queue back. */
	MRC_ABI_RING_BUSY	= 1 << 2,
};

struct mrc_abi_ring_info {
	__aligned_u64 mmap_offset;
	__u32 mmap_size;
	__u32 entries;		/* a power of two, or 0 */
	__u32 stride;
	__u32 reserved;
};

struct mrc_abi_sge {
	__aligned_u64 addr;
	__u32 length;
	__u32 lkey;
};

enum mrc_abi_send_opcode {
	MRC_ABI_SEND_WRITE,
	MRC_ABI_SEND_WRITE_IMM,
	/* For RC and UD QPs. */
	MRC_ABI_SEND_SEND,
	MRC_ABI_SEND_SEND_IMM,
	/* For RC QPs. */
	MRC_ABI_SEND_READ,
	MRC_ABI_SEND_COMPARE_SWAP,
	MRC_ABI_SEND_FETCH_ADD,
	MRC_ABI_SEND_SEND_INV,		/* the key is in @imm_data, in host order */
	/* For kernel clients only. */
	MRC_ABI_SEND_REG_MR,
	MRC_ABI_SEND_LOCAL_INV,
};

enum mrc_abi_send_flags {
	MRC_ABI_SEND_SIGNALED	= 1 << 0,
	MRC_ABI_SEND_SOLICITED	= 1 << 1,
	MRC_ABI_SEND_INLINE	= 1 << 2,
	MRC_ABI_SEND_FENCE	= 1 << 3,
};

union mrc_abi_send_operands {
	struct {
		__aligned_u64 swap_add;
		__aligned_u64 compare;
	} atomic;
	struct {
		__aligned_u64 ah;	/* from struct mrc_abi_create_ah_resp */
		__u32 qpn;
		__u32 qkey;
	} datagram;
	struct {
		__u32 length;
		__u32 access;
	} registration;
};

/* With MRC_ABI_SEND_INLINE, @inline_length bytes of data replace @sge. */
struct mrc_abi_send_wqe {
	__aligned_u64 wr_id;
	__aligned_u64 remote_addr;
	__u32 rkey;
	__be32 imm_data;
	__u8 opcode;		/* enum mrc_abi_send_opcode */
	__u8 flags;		/* enum mrc_abi_send_flags */
	__u16 num_sge;
	__u32 inline_length;
	union mrc_abi_send_operands operands;
	struct mrc_abi_sge sge[];
};

/* An entry of a QP's receive queue, or of an SRQ. A driver QP's have no room for @sge. */
struct mrc_abi_recv_wqe {
	__aligned_u64 wr_id;
	__u32 num_sge;
	__u32 reserved;
	struct mrc_abi_sge sge[];
};

/* For a QP with enum mrc_abi_recv_flags. They are IBV_WC_DRIVER1 to IBV_WC_DRIVER3. */
enum mrc_abi_wc_opcode {
	MRC_ABI_WC_PACKED = 135,	/* a Send, in a receive that stays in use */
	MRC_ABI_WC_RELEASED,		/* that receive takes no more Sends */
	MRC_ABI_WC_IMMEDIATE,		/* a Write's immediate, which took no receive */
};

struct mrc_abi_cqe {
	__aligned_u64 wr_id;
	__u32 byte_len;
	__be32 imm_data;
	__u32 qp_num;
	__u32 src_qp;		/* with MRC_ABI_WC_PACKED, the Send's offset in the receive */
	__u8 status;		/* enum ibv_wc_status */
	__u8 opcode;		/* enum ibv_wc_opcode or mrc_abi_wc_opcode */
	__u16 wc_flags;		/* enum ibv_wc_flags */
	__u8 sl;		/* of a datagram: 1 for IPv6 and 2 for IPv4, as RoCE NICs report */
	__u8 vendor_err;	/* enum mrc_qp_cause, from mrc_netlink.h */
	__u8 reserved[2];
};

/* An entry of a CQ that was created with MRC_ABI_CQ_EV_EVENTS. */
struct mrc_abi_ev_event {
	__aligned_u64 profile;
	__u8 value[32];
	__u32 drop_count;	/* events lost to a full CQ since the previous entry */
	__u8 port;
	__u8 status;		/* enum mrc_ev_status, from mrc_netlink.h */
	__u16 reserved;
};

enum mrc_abi_device_caps {
	MRC_ABI_DEVICE_TRIM_NACK	= 1 << 0,
	MRC_ABI_DEVICE_DYNAMIC_MPR	= 1 << 1,
	MRC_ABI_DEVICE_SERVICE_TIME	= 1 << 2,
};

/*
 * A page that all contexts of one user share. The kernel sets @wanted when one of their
 * QPs has fallen behind. A thread that is only spinning may clear it and send the uverbs
 * POLL_CQ command, which lends its CPU for one batch of packets and returns no completion.
 */
struct mrc_abi_lending {
	__u32 wanted;
};

struct mrc_abi_alloc_context_resp {
	__u32 caps;		/* enum mrc_abi_device_caps */
	__u32 max_inline_data;
	__u16 max_wimm;		/* in either direction */
	__u8 max_mpr;
	__u8 recv_flags;	/* those of enum mrc_abi_recv_flags that it knows */
	__u8 max_pack_shift;
	__u8 reserved[3];
	__aligned_u64 lending_offset;	/* for mmap(), of a struct mrc_abi_lending */
};

enum mrc_abi_cq_flags {
	/*
	 * The CQ gets the EV events that the device's profiles ask for, and no
	 * QP can use it. It holds exactly the number of entries requested, and
	 * drops events rather than overrun. Every event is solicited.
	 */
	MRC_ABI_CQ_EV_EVENTS	= 1 << 0,
};

struct mrc_abi_create_cq {
	__u32 flags;		/* enum mrc_abi_cq_flags */
	__u32 reserved;
};

struct mrc_abi_create_cq_resp {
	struct mrc_abi_ring_info ring;
};

struct mrc_abi_resize_cq_resp {
	struct mrc_abi_ring_info ring;
};

/*
 * For an AH or an RC QP, the RDMA core resolves the destination's MAC address on the source
 * GID's port, and fails if that one plane is dead. It resolves no multicast address. So the
 * address vector may hold any of those, and @dgid the real destination. All zero if unused.
 */
struct mrc_abi_create_ah {
	__u8 dgid[16];
};

struct mrc_abi_create_ah_resp {
	__u32 id;
	__u32 reserved;
};

/* An SRQ never asks for a doorbell. */
struct mrc_abi_create_srq_resp {
	struct mrc_abi_ring_info ring;
};

/* MODIFY_SRQ has no response, so a resize writes a struct mrc_abi_ring_info at @ring_info. */
struct mrc_abi_modify_srq {
	__aligned_u64 ring_info;
};

enum mrc_abi_qp_caps {
	MRC_ABI_QP_PEER_LACKS_TRIM_NACK		= 1 << 0,
	MRC_ABI_QP_DYNAMIC_MPR			= 1 << 1,
	MRC_ABI_QP_PEER_LACKS_SERVICE_TIME	= 1 << 2,
};

/* For RC QPs. With either, a completion that frees no receive may use only half of the CQ. */
enum mrc_abi_recv_flags {
	/* A Write's immediate takes no receive. */
	MRC_ABI_RECV_BARE_IMMEDIATES	= 1 << 0,
	/* A receive takes Sends for as long as they fit. It needs the flag above. */
	MRC_ABI_RECV_PACKED		= 1 << 1,
};

/* The attributes that MRC adds to a QP. A move to RESET restores defaults. */
struct mrc_abi_qp_settings {
	__aligned_u64 ev_profile;
	__aligned_u64 cc_profile;
	__u32 caps;		/* enum mrc_abi_qp_caps */
	/* Traffic hints; 0 means unknown. */
	__u32 qps_per_peer;
	__u32 send_peers;
	__u32 remote_recv_peers;
	__u16 max_wimm;		/* immediates in flight to the peer */
	__u16 max_wimm_dest;	/* immediates stashed for the peer */
	__u8 mpr;		/* send window, in units of 128 PSNs */
	__u8 mpr_dest;		/* receive window, likewise */
	__u8 timeout;		/* 1.024 us * 2^timeout */
	__u8 linear_retries;
	__u8 exp_retries;
	__u8 recv_flags;	/* enum mrc_abi_recv_flags */
	__u8 pack_shift;	/* a packed Send's offset is a multiple of 2^pack_shift */
	__u8 reserved[5];
};

enum mrc_abi_qp_settings_mask {
	MRC_ABI_SET_MAX_WIMM		= 1 << 0,
	MRC_ABI_SET_MAX_WIMM_DEST	= 1 << 1,
	MRC_ABI_SET_MPR			= 1 << 2,
	MRC_ABI_SET_MPR_DEST		= 1 << 3,
	MRC_ABI_SET_TIMEOUT		= 1 << 4,
	MRC_ABI_SET_EV_PROFILE		= 1 << 5,
	MRC_ABI_SET_CC_PROFILE		= 1 << 6,
	MRC_ABI_SET_HINTS		= 1 << 7,
	MRC_ABI_SET_RETRIES		= 1 << 8,
	MRC_ABI_SET_CAPS		= 1 << 9,
	MRC_ABI_SET_RECV		= 1 << 10,
};

struct mrc_abi_create_qp_resp {
	struct mrc_abi_ring_info sq;
	struct mrc_abi_ring_info rq;
	struct mrc_abi_qp_settings settings;	/* the defaults */
};

/*
 * Driver data of the extended MODIFY_QP command. A driver QP takes all of @mask but
 * MRC_ABI_SET_RECV. An RC QP takes that and the profiles, from INIT to INIT.
 */
struct mrc_abi_modify_qp {
	__u32 mask;		/* enum mrc_abi_qp_settings_mask */
	__u32 reserved;
	struct mrc_abi_qp_settings settings;
	__u8 dgid[16];		/* as in struct mrc_abi_create_ah */
};

struct mrc_abi_modify_qp_resp {
	struct mrc_abi_qp_settings settings;	/* all that are now in force */
};

#endif /* MRC_ABI_USER_H */
