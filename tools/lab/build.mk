# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

LAB_DIR := $(BUILD)/lab
LAB_VM := tools/lab/vm --build $(BUILD)
LAB_BPF := $(wildcard tools/lab/*.bpf.c)
LAB_BPF_CFLAGS = -target bpf -O2 -g -Wall -Wextra -Werror -I/usr/include/$(MULTIARCH)
LAB_TOOLS := $(LAB_DIR)/port $(LAB_DIR)/allreduce $(LAB_BPF:tools/lab/%.c=$(LAB_DIR)/%.o)

TIDY_TARGETS += tidy-lab
NATIVE_TESTS += tools/lab/tests/runner.sh
VM_TESTS += tools/lab/tests/fabric.py

$(LAB_DIR)/port: tools/lab/port.c tools/lab/port.h
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $< -lbpf

$(LAB_DIR)/allreduce: tools/lab/allreduce.c
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $< $$(pkg-config --cflags --libs ompi-c)

$(LAB_DIR)/%.bpf.o: tools/lab/%.bpf.c tools/lab/port.h
	@mkdir -p $(@D)
	clang $(LAB_BPF_CFLAGS) -c -o $@ $<

tidy-lab:
	@clang-tidy --quiet tools/lab/port.c -- $(USER_CFLAGS)
	@clang-tidy --quiet tools/lab/allreduce.c -- $(USER_CFLAGS) $$(pkg-config --cflags ompi-c)
	@clang-tidy --quiet $(LAB_BPF) -- $(LAB_BPF_CFLAGS)

.PHONY: lab demo demo-mpi shell

# The guest runs what a real installation leaves. Debian's /lib is a link.
# It waits for "all" if that is a goal too, since its own make builds the same files.
lab: $(LAB_KERNEL_READY) $(LAB_TOOLS) | $(filter all,$(MAKECMDGOALS))
	@rm -rf $(LAB_DIR)/root
	@mkdir -p $(LAB_DIR)/root/usr/lib && ln -s usr/lib $(LAB_DIR)/root/lib
	@$(MAKE) -s all install DESTDIR=$(abspath $(LAB_DIR)/root) PREFIX=/usr \
		KVER=$(LAB_KVER) KDIR=$(LAB_KERNEL)/build
	@tools/lab/prepare-guest $(LAB_KERNEL) $(LAB_DIR)

demo demo-mpi: lab
	@echo "Booting the lab's VM"
	@$(LAB_VM) --fast bash tools/lab/guest/$@.sh

shell: lab
	@$(LAB_VM) --fast --interactive --timeout 0 bash --rcfile tools/lab/guest/bashrc.sh
