#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# debug-kernel.sh SOURCE CONFIG HEADER MM_HEADER OUT: build the fetched kernel
# SOURCE with just the options in CONFIG, HEADER in every file and MM_HEADER in
# those of mm/, and lay it out in OUT like the lab's stock kernel.
# The object tree is kept beside OUT, so that a build that was interrupted, or
# whose options changed a little, does not start again.
set -euo pipefail
shopt -s inherit_errexit
PATH=$PATH:/usr/sbin:/sbin
unset MAKEFLAGS MAKELEVEL

source=$1
config=$(realpath "$2")
header=$(realpath "$3")
mm_header=$(realpath "$4")
out=$5
tree=${out%/*}/debug-tree-$(<"$source/version")

exec {lock}>"$tree.lock"
flock "$lock"
[[ ! -d $out ]] || exit 0

echo "Building the debug kernel in $tree, which takes a while the first time"
if [[ ! -d $tree ]]; then
	mkdir -p "$tree.new"
	xz -dcT0 "$source/source.tar.xz" | tar -x -C "$tree.new" --strip-components=1
	mv "$tree.new" "$tree"
fi
cd "$tree"

# An emulated guest spends most of its time starting processes and keeping the
# checkers' own books. That code is not handed the module's memory, so it is
# left as fast as it can be. Allocations are tracked wherever they are made.
unchecked='arch/% fs/% mm/% security/% net/9p/% lib/maple_tree.o kernel/locking/lockdep.o'
unchecked+=' kernel/extable.o kernel/stacktrace.o kernel/sched/fair.o'
unchecked+=' drivers/acpi/% drivers/pci/% drivers/tty/% drivers/virtio/%'
export KASAN_SANITIZE="\$(if \$(filter $unchecked,\$@),n)"
export UBSAN_SANITIZE=$KASAN_SANITIZE

cmp -s "$header" forced.h || cp "$header" forced.h
cmp -s "$mm_header" forced-mm.h || cp "$mm_header" forced-mm.h
# -O1 compiles in two thirds of the time, with the same checks. What the guest
# runs most, memory management and the checkers themselves, stays at -O2. So does
# the FPU code, which links only if its dead branches are removed.
export KCFLAGS="-include $tree/forced.h -O1 -finline-small-functions"
optimised='mm/% arch/x86/mm/% lib/maple_tree.o lib/stackdepot.o kernel/locking/lockdep.o'
optimised+=' arch/x86/kernel/fpu/%'
# This also replaces -fno-builtin, which x86 has no need of.
unchecked_flags="\$(if \$(filter mm/%,\$@),-include $tree/forced-mm.h)"
unchecked_flags+=" \$(if \$(filter $optimised,\$@),-O2)"

make -s KCONFIG_ALLCONFIG="$config" allnoconfig
# Kconfig silently drops an option that is unknown or lacks a dependency.
if grep ^CONFIG_ "$config" | grep -vxFf .config >&2; then
	echo "soft-mrc: the kernel does not take the options above" >&2
	exit 1
fi
nice -n 19 make -s -j"$(nproc)" CFLAGS_KASAN_NOSANITIZE="$unchecked_flags" bzImage modules

rm -rf "$out.new"
make -s INSTALL_MOD_PATH="$out.new" modules_install
make -s run-command KBUILD_RUN_COMMAND="scripts/package/install-extmod-build '$out.new/build'"
cp .config "$out.new/build"
cp arch/x86/boot/bzImage "$out.new/vmlinuz"
cp include/config/kernel.release "$out.new/version"
mv "$out.new" "$out"
