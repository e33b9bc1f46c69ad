/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Links with finite queues and faults, and switches that route by ECMP. */
#ifndef SIM_FABRIC_H
#define SIM_FABRIC_H

#include "frame.h"
#include "sim.h"

struct packet {
	struct packet *next;
	event_handler *deliver;
	struct stream *stream;
	struct node *next_node;
	struct mrc_packet header;
	u32 message; /* for data: whose payload it carries, */
	u32 offset; /* and from where */
	u32 entropy;
	u16 source;
	u16 destination;
	u16 size; /* on the link */
	u8 trim_reason;
	bool marked;
	bool corrupt;
	u16 frame_size;
	u8 frame[]; /* only with real bytes */
};

/* What is left 0 is absent or unlimited. */
struct link_config {
	u64 rate;
	u64 delay;
	u64 jitter; /* up to this much more delay, which reorders */
	u64 packet_cost; /* time for each packet, besides that for its bytes */
	u64 stall_gap; /* the link freezes this often on average, */
	u64 stall; /* for up to this long */
	u32 mtu; /* it silently drops larger packets */
	u32 queue_limit;
	u32 ecn_min;
	u32 ecn_max;
	bool trims; /* and gives priority to replies and trimmed packets */
	double loss;
	double duplication;
	double corruption;
};

struct queue {
	struct packet *first;
	struct packet *last;
	u32 bytes;
};

struct link {
	struct link_config config;
	struct node *to;
	struct link *reverse;
	struct queue urgent;
	struct queue ordinary;
	struct packet *sending;
	u64 next_stall;
	bool failed;
	/* Optional; called when the link runs out of packets. */
	event_handler *on_idle;
	void *idle_subject;
};

/* The first nodes are the hosts. A switch has the hosts from @first_host on below it. */
struct node {
	struct link **up;
	struct link **down;
	unsigned int up_count;
	unsigned int down_count;
	unsigned int first_host;
	unsigned int hosts_per_down;
	u64 salt;
};

/* Three tiers of switches with @ports each, and a quarter of its cube in hosts. */
void fabric_fat_tree(struct sim *sim, unsigned int ports, const struct link_config *links);
void fabric_leaf_spine(struct sim *sim, unsigned int leaves, unsigned int hosts_per_leaf,
		       unsigned int spines, const struct link_config *host_links,
		       const struct link_config *spine_links);
/* Makes every packet wait for one shared processor before a host takes it. */
void fabric_share_cpu(struct sim *sim, const struct link_config *cpu);

struct link *fabric_host_link(const struct sim *sim, unsigned int host);
struct link *fabric_leaf_uplink(const struct sim *sim, unsigned int host, unsigned int index);
bool fabric_path_crosses(const struct sim *sim, const struct packet *packet,
			 const struct link *link);

struct packet *packet_new(struct sim *sim);
void packet_free(struct sim *sim, struct packet *packet);
/* Needs real bytes. */
const u8 *packet_payload(const struct packet *packet);
void fabric_send(struct sim *sim, struct packet *packet);

#endif /* SIM_FABRIC_H */
