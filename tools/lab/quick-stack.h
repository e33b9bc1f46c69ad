/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Forced into mm/ of the debug kernel, where KASAN and kmemleak record who made
 * and freed each object. The kernel's unwinder looks up every return address,
 * which takes a third of an emulated guest's time. This only follows the frame
 * pointers, as far as the end of the stack or an interrupt's entry.
 */
#define QUICK_STACK_MAX_FRAME 8192

static inline unsigned int stack_trace_save(unsigned long *store, unsigned int size,
					    unsigned int skip)
{
	const unsigned long *frame = __builtin_frame_address(0);
	unsigned int count = 0;

	while (count < size) {
		unsigned long step = frame[0] - (unsigned long)frame;

		if (skip)
			skip--;
		else
			store[count++] = frame[1];
		if (!step || step > QUICK_STACK_MAX_FRAME || step % sizeof(*frame))
			break;
		frame += step / sizeof(*frame);
	}
	return count;
}
