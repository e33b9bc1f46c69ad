/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Forced into every file of the debug kernel and of its modules. On x86 KASAN
 * checks these three only if the compiler renames them, which GCC does from
 * version 13. Otherwise a copy could run over any buffer unseen.
 */
#ifdef __SANITIZE_ADDRESS__
void *memcpy(void *to, const void *from, __SIZE_TYPE__ size) __asm__("__asan_memcpy");
void *memmove(void *to, const void *from, __SIZE_TYPE__ size) __asm__("__asan_memmove");
void *memset(void *to, int byte, __SIZE_TYPE__ size) __asm__("__asan_memset");
#endif
