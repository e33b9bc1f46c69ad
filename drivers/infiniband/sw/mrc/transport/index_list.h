/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Doubly linked lists of the elements of one array. A link takes a quarter of
 * the room of a list_head, and a QP has one for every PSN in its window.
 */
#ifndef MRC_TRANSPORT_INDEX_LIST_H
#define MRC_TRANSPORT_INDEX_LIST_H

#include <linux/types.h>

#define MRC_NO_INDEX	0xffff

struct mrc_link {
	u16 prev;
	u16 next;
};

struct mrc_list {
	u16 first;
	u16 last;
};

static inline void mrc_list_init(struct mrc_list *list)
{
	list->first = MRC_NO_INDEX;
	list->last = MRC_NO_INDEX;
}

static inline bool mrc_list_empty(const struct mrc_list *list)
{
	return list->first == MRC_NO_INDEX;
}

static inline void mrc_list_append(struct mrc_list *list, struct mrc_link *links, u16 index)
{
	links[index].prev = list->last;
	links[index].next = MRC_NO_INDEX;
	if (mrc_list_empty(list))
		list->first = index;
	else
		links[list->last].next = index;
	list->last = index;
}

static inline void mrc_list_remove(struct mrc_list *list, struct mrc_link *links, u16 index)
{
	struct mrc_link link = links[index];

	if (link.prev == MRC_NO_INDEX)
		list->first = link.next;
	else
		links[link.prev].next = link.next;
	if (link.next == MRC_NO_INDEX)
		list->last = link.prev;
	else
		links[link.next].prev = link.prev;
}

#endif /* MRC_TRANSPORT_INDEX_LIST_H */
