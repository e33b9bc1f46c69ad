# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# What "make shell" starts with.

PS1='lab:\w\$ '
fabric up spines 4 && cat <<END

Hosts h1 (10.0.0.1, mrc1) and h2 (10.0.0.2, mrc2) are joined by four paths:
h1 - leaf1 - spine1..4 - leaf2 - h2. Things to try:

  rdma link
  ip netns exec h2 ib_write_bw -d mrc2 &
  ip netns exec h1 ib_write_bw -d mrc1 -n 200 10.0.0.2
  fabric counters leaf1                  # packets on each path
  fabric link leaf1 spine1 loss 5% delay 2ms
  fabric fail leaf1 spine2               # then: fabric repair leaf1 spine2
  rdma statistic show link mrc1/1
  fabric help

Nothing you change here outlives the VM. Leave with "exit".

END
