// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Builds fabrics. */
#include "fabric.h"

static struct node *make_nodes(struct sim *sim, unsigned int count, unsigned int up,
			       unsigned int down)
{
	struct node *nodes = sim_alloc(sim, count * sizeof(*nodes), NULL);

	for (struct node *node = nodes; node < nodes + count; node++) {
		node->up = sim_alloc(sim, (up + down) * sizeof(void *), NULL);
		node->down = node->up + up;
		node->salt = sim_random(sim);
	}
	return nodes;
}

/* A switch must be given the nodes below it in the order of their hosts. */
static void join(struct sim *sim, struct node *lower, struct node *upper,
		 const struct link_config *config)
{
	struct link *pair = sim_alloc(sim, 2 * sizeof(*pair), NULL);

	pair[0] = (struct link){ .config = *config, .to = upper, .reverse = &pair[1] };
	pair[1] = (struct link){ .config = *config, .to = lower, .reverse = &pair[0] };
	if (!upper->down_count) {
		upper->first_host = lower->first_host;
		upper->hosts_per_down = lower->hosts_per_down * lower->down_count ?: 1;
	}
	lower->up[lower->up_count++] = &pair[0];
	upper->down[upper->down_count++] = &pair[1];
}

/* Makes the hosts too. */
static struct node *make_leaves(struct sim *sim, unsigned int count, unsigned int up,
				unsigned int hosts_each, const struct link_config *config)
{
	struct node *leaves = make_nodes(sim, count, up, hosts_each);

	sim->nodes = make_nodes(sim, count * hosts_each, 1, 0);
	for (unsigned int host = 0; host < count * hosts_each; host++) {
		sim->nodes[host].first_host = host;
		join(sim, &sim->nodes[host], &leaves[host / hosts_each], config);
		/* A host's own queue neither drops nor marks. */
		fabric_host_link(sim, host)->config.queue_limit = 0;
		fabric_host_link(sim, host)->config.ecn_max = 0;
	}
	return leaves;
}

void fabric_fat_tree(struct sim *sim, unsigned int ports, const struct link_config *links)
{
	unsigned int half = ports / 2, per_tier = ports * half;
	struct node *leaves = make_leaves(sim, per_tier, half, half, links);
	struct node *middle = make_nodes(sim, per_tier, half, half);
	struct node *cores = make_nodes(sim, half * half, 0, ports);

	for (unsigned int i = 0; i < per_tier; i++)
		for (unsigned int port = 0; port < half; port++)
			join(sim, &leaves[i], &middle[i - i % half + port], links);
	for (unsigned int i = 0; i < per_tier; i++)
		for (unsigned int port = 0; port < half; port++)
			join(sim, &middle[i], &cores[i % half * half + port], links);
}

void fabric_leaf_spine(struct sim *sim, unsigned int leaves, unsigned int hosts_per_leaf,
		       unsigned int spines, const struct link_config *host_links,
		       const struct link_config *spine_links)
{
	struct node *lower = make_leaves(sim, leaves, spines, hosts_per_leaf, host_links);
	struct node *upper = make_nodes(sim, spines, 0, leaves);

	for (unsigned int leaf = 0; leaf < leaves; leaf++)
		for (unsigned int spine = 0; spine < spines; spine++)
			join(sim, &lower[leaf], &upper[spine], spine_links);
}

void fabric_share_cpu(struct sim *sim, const struct link_config *cpu)
{
	sim->cpu = sim_alloc(sim, sizeof(*sim->cpu), NULL);
	sim->cpu->config = *cpu;
}

struct link *fabric_host_link(const struct sim *sim, unsigned int host)
{
	return sim->nodes[host].up[0];
}

struct link *fabric_leaf_uplink(const struct sim *sim, unsigned int host, unsigned int index)
{
	return fabric_host_link(sim, host)->to->up[index];
}
