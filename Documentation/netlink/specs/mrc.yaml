# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)

name: mrc
# At this level the generator leaves struct genl_family to the driver, which adapts it to Linux 6.1.
protocol: genetlink-legacy
uapi-header: rdma/mrc_netlink.h

doc: |
  Controls and observes Soft-MRC devices. Anyone may read; changes need
  CAP_NET_ADMIN. A device is visible wherever the rdma tool sees it, and is
  named by its RDMA device index. Every refusal carries an extack message and,
  if an attribute is to blame, points at it. Nests need NLA_F_NESTED.

  Profiles are named by ids of the caller's choice, and one that nothing has been
  said of is in state init. A set request is checked whole, then applied whole:
  its settings first, then its state. Settings add up across requests until
  the state is set to init, which forgets them. States move one step at a time.
  EV profile 0 and CC profile 0 start online, and are what QPs use by default.

definitions:
  - { type: const, name: max-ports, value: 8 }
  - { type: const, name: max-profiles, value: 256, doc: "Of each kind, on one device." }
  - { type: const, name: max-fields, value: 32 }
  - { type: const, name: ev-size, value: 32, doc: Bytes in an EV's value. }
  - { type: const, name: max-profile-evs, value: 4096 }
  - { type: const, name: max-device-evs, value: 65536 }
  - { type: const, name: max-batch, value: 4096, doc: EV changes or endpoint requests. }
  -
    type: enum
    name: profile-state
    entries: [ init, offline, online ]
  -
    type: enum
    name: format-mode
    value-start: 1
    entries:
      - { name: udp, doc: Up to 16 bits that are the UDP source port. }
      - { name: stev, doc: "Up to 32 bits: 16 of the flow label, then the source port." }
      - { name: srv6, doc: An outer destination; past 128 bits also an SRH segment. }
  -
    type: enum
    name: ev-mode
    value-start: 1
    entries: [ auto, explicit, generated ]
  -
    type: enum
    name: ev-status
    value-start: 1
    entries:
      - { name: good, doc: In use. }
      - { name: assumed-bad, doc: In a profile it means that some QP has found it so. }
      - { name: denied, doc: By a controller; in a QP also because its port is down. }
      - { name: skip, doc: Only in a QP. Passed over for one turn. }
      - { name: suspect, doc: Only in a QP. Out of use until a probe is answered. }
      - { name: mtu-too-small, doc: Only in a QP. Assumed bad because it drops large packets. }
  -
    type: flags
    name: event-mask
    entries: [ good, assumed-bad ]
  -
    type: enum
    name: ev-op
    entries: [ replace, set-status ]
  -
    type: enum
    name: endpoint-type
    entries: [ ev-probe, port-status ]
  -
    type: enum
    name: padding
    entries:
      - { name: none }
      - { name: least, doc: One word. It shows whether the peer answers padded probes. }
      - { name: full, doc: To the size of a full data packet. }
  -
    type: enum
    name: bursts
    doc: Which QPs send consecutive packets on one EV, as one buffer.
    entries:
      - { name: auto, doc: RC QPs whose peer has said that it takes bursts. }
      - { name: "off", doc: None. }
      - { name: always, doc: "All, without asking the peer." }
  -
    type: enum
    name: qp-cause
    entries:
      - none
      - requested
      - retries-exceeded
      - remote-invalid-request
      - remote-access
      - remote-operation
      - local-length
      - local-protection
      - local-operation
      - invalid-request
      - access
      - no-receive
      - cq-overrun
      - rnr-retries-exceeded
      - receive-length
      - receive-protection
      - bad-response
      - mtu

attribute-sets:
  -
    name: dev
    attributes:
      - { name: index, type: u32 }
      - { name: name, type: string, checks: { max-len: 63 } }
      - { name: ifindex, type: u32, multi-attr: true, doc: "The netdev of each port, in order." }
      - { name: ports, type: u8, doc: How many it has. }
      - { name: udp-port, type: u16, checks: { min: 1 }, doc: Fixed while a QP is connected. }
      - { name: check-icrc, type: u8, checks: { max: 1 } }
      - { name: dscp-no-trim, type: u8, checks: { max: 63 } }
      - { name: dscp-trimmable, type: u8, checks: { max: 63 } }
      - { name: dscp-trimmable-resend, type: u8, checks: { max: 63 } }
      - { name: dscp-control, type: u8, checks: { max: 63 } }
      - { name: dscp-trimmed, type: u8, checks: { max: 63 }, doc: None of the four above. }
      - { name: dscp-trimmed-last-hop, type: u8, checks: { max: 63 }, doc: Likewise. }
      - { name: free-evs, type: u32 }
      - { name: cc-algorithm, type: string, multi-attr: true }
      - { name: event-sequence, type: u32, doc: That of the latest numbered EV event. }
      - { name: abi-version, type: u32, doc: Of the provider interface. }
      - { name: bursts, type: u32, enum: bursts }
  -
    name: port
    attributes:
      - { name: dev, type: u32 }
      - { name: number, type: u8, doc: From 1. }
      - { name: enabled, type: u8, checks: { max: 1 } }
      - { name: active, type: u8, doc: "Enabled, and its netdev has a carrier." }
      - { name: ifindex, type: u32, doc: In the netdev's own namespace. }
      - { name: ifname, type: string }
  -
    name: format
    attributes:
      - { name: dev, type: u32 }
      - { name: id, type: u64 }
      - { name: state, type: u32, enum: profile-state }
      - { name: expected-state, type: u32, enum: profile-state }
      - { name: pad, type: pad }
      - { name: mode, type: u32, enum: format-mode }
      - { name: widths, type: binary, doc: "A byte for each field: its width in bits." }
  -
    name: field
    attributes:
      - { name: width, type: u32 }
      - { name: init, type: u32 }
      - { name: min-value, type: u32 }
      - { name: max-value, type: u32 }
      - { name: mask, type: u32 }
  -
    name: fields
    attributes:
      - { name: field, type: nest, nested-attributes: field, multi-attr: true }
  -
    name: ev-profile
    attributes:
      - { name: dev, type: u32 }
      - { name: id, type: u64 }
      - { name: state, type: u32, enum: profile-state }
      - { name: expected-state, type: u32, enum: profile-state }
      - { name: pad, type: pad }
      - { name: mode, type: u32, enum: ev-mode }
      - { name: format, type: u64, doc: Must be online when this profile goes online. }
      - { name: count, type: u32, checks: { min: 1 }, doc: Past max-profile-evs is E2BIG. }
      - { name: min-active, type: u32 }
      - { name: event-mask, type: u32, enum: event-mask }
      - { name: fields, type: nest, nested-attributes: fields, doc: Replaces them all. }
      - { name: users, type: u32, doc: Connected QPs. }
  -
    name: ev
    attributes:
      - { name: dev, type: u32 }
      - { name: profile, type: u64 }
      - { name: pad, type: pad }
      - { name: index, type: u32 }
      -
        name: value
        type: binary
        doc: Up to ev-size bytes, zero-extended. Compact if the profile has fields.
      - { name: port, type: u8, doc: 0 in a slot that is still empty. }
      - { name: status, type: u32, enum: ev-status }
      - { name: wire-value, type: binary, doc: "The value expanded, if the profile is online." }
      - { name: format-mode, type: u32, enum: format-mode, doc: Comes with wire-value. }
      - { name: change, type: nest, nested-attributes: ev-change, multi-attr: true }
      - { name: qpn, type: u32 }
      - { name: packets, type: u32, doc: Writes sent by this QP; it wraps. }
      - { name: losses, type: u32 }
      - { name: marks, type: u32 }
      - { name: rtt, type: u32, doc: ns; 0 until measured. }
      -
        name: sequence
        type: u32
        doc: |
          Counts the device's events that match their profile's event mask, and
          is present only in those. A gap tells how many a reader has missed.
  -
    name: ev-change
    attributes:
      - { name: op, type: u32, enum: ev-op }
      - { name: value, type: binary }
      - { name: port, type: u8, doc: "With no value, 0 names an empty slot." }
      - { name: new-value, type: binary }
      - { name: new-port, type: u8 }
      -
        name: status
        type: u32
        enum: ev-status
        checks: { min: 0, max: u32-max }
        doc: good, the default, or denied. Any other value, in the enum or not, is EINVAL.
      - { name: all-copies, type: flag }
  -
    name: nscc
    doc: Times are ns and ratios have 16 fraction bits. 0 leaves a setting to the algorithm.
    attributes:
      - { name: base-rtt, type: u32 }
      - { name: target-delay, type: u32 }
      - { name: max-cwnd, type: u32 }
      - { name: fi, type: u32, doc: Bytes. }
      - { name: eta, type: u32, doc: Bytes. }
      - { name: fi-scale, type: u32, doc: A ratio. }
      - { name: gamma, type: u32, checks: { max: 65536 }, doc: A ratio. }
      - { name: max-md-jump, type: u32, checks: { max: 65536 }, doc: A ratio. }
      - { name: adjust-bytes-threshold, type: u32 }
      - { name: adjust-period-threshold, type: u32 }
      - { name: qa-threshold, type: u32 }
      - { name: qa-gate, type: u32, checks: { max: 31 }, doc: A shift. }
      - { name: disable-qa, type: u32, checks: { max: 1 } }
      - { name: disable-flow-control, type: u32, checks: { max: 1 } }
  -
    name: cc-profile
    attributes:
      - { name: dev, type: u32 }
      - { name: id, type: u64 }
      - { name: state, type: u32, enum: profile-state }
      - { name: expected-state, type: u32, enum: profile-state }
      - { name: pad, type: pad }
      - { name: algorithm, type: string, doc: '"uet-1.0-nscc", or "none" for a fixed window.' }
      -
        name: nscc
        type: nest
        nested-attributes: nscc
        doc: Changes the settings that it has. NSCC needs it to go online, if only empty.
      - { name: users, type: u32, doc: Connected QPs. }
  -
    name: qp
    attributes:
      - { name: dev, type: u32 }
      - { name: qpn, type: u32 }
      - { name: pad, type: pad }
      - { name: state, type: u32, doc: enum ibv_qp_state. }
      - { name: in-order, type: flag, doc: An RC QP. }
      - { name: cause, type: u32, enum: qp-cause, doc: Why it failed. }
      - { name: source, type: binary, doc: A GID. }
      - { name: peer, type: binary, doc: A GID. }
      - { name: peer-qpn, type: u32 }
      - { name: peer-ports, type: u32, doc: Bit N is set unless the peer says port N is down. }
      - { name: ev-profile, type: u64 }
      - { name: cc-profile, type: u64 }
      - { name: mtu, type: u32 }
      - { name: window, type: u32, doc: Bytes. }
      - { name: in-flight, type: u32, doc: Bytes. }
      - { name: rtt, type: u32, doc: ns; 0 until measured. }
      - { name: evs, type: u32 }
      - { name: active-evs, type: u32 }
      - { name: reads-out, type: u32, doc: Its Reads and atomics that await their responses. }
      - { name: reads-in, type: u32, doc: The peer's that it is still answering. }
      - { name: rnr-wait, type: flag, doc: It waits for the peer to post a receive. }
      - { name: tx-bytes, type: u64, doc: "Payload of requests and responses, without resends." }
      - { name: rx-bytes, type: u64, doc: "Likewise, without duplicates." }
      -
        name: pid
        type: u32
        doc: |
          The process that made it, in the reader's pid namespace. Absent if it
          has no number there or has ended, and in events.
      - { name: module, type: string, doc: The kernel client that made it. Absent in events. }
      - name: stall-time
        type: u64
        doc: |
          For how many ns the peer's requests have waited behind one that is
          missing or was refused. A packet past the PSN window counts as waiting
          until a request is next carried out. Absent if none is waiting.
  -
    name: endpoint
    attributes:
      - { name: dev, type: u32 }
      - { name: type, type: u32, enum: endpoint-type }
      -
        name: dscp
        type: u8
        checks: { max: 63 }
        doc: Of EV probes. Port status uses the control class.
      - { name: timeout, type: u32, doc: ns. }
      - { name: request, type: nest, nested-attributes: request, multi-attr: true }
      - { name: response, type: nest, nested-attributes: response, multi-attr: true }
      - { name: padding, type: u32, enum: padding, doc: Of EV probes. }
  -
    name: request
    attributes:
      - { name: id, type: u16, doc: Unique within the batch. }
      - { name: source, type: binary, checks: { exact-len: 16 }, doc: A GID of the device. }
      - { name: destination, type: binary, checks: { exact-len: 16 }, doc: A GID. }
      - { name: format-mode, type: u32, enum: format-mode }
      - { name: wire-value, type: binary, doc: An SRH is sent if any byte past 16 is set. }
      - { name: port, type: u8 }
      - { name: port-status, type: u32, doc: Bit N says that port N is usable. }
  -
    name: response
    attributes:
      - { name: id, type: u16 }
      - { name: port, type: u8, doc: Where it came in. }
      - { name: rtt, type: u32, doc: ns. }
      - { name: service-time-removed, type: flag }

operations:
  list:
    -
      name: dev-get
      doc: Get one device, or dump them all.
      attribute-set: dev
      do:
        request: { attributes: [ index ] }
        reply: &dev-reply
          attributes: [ index, name, ports, udp-port, check-icrc, dscp-no-trim, dscp-trimmable,
                        dscp-trimmable-resend, dscp-control, dscp-trimmed, dscp-trimmed-last-hop,
                        free-evs, cc-algorithm, event-sequence, abi-version, bursts ]
      dump:
        reply: *dev-reply
    -
      name: dev-new
      doc: Create a device on netdevs of the caller's namespace.
      attribute-set: dev
      flags: [ admin-perm ]
      do:
        request: { attributes: [ name, ifindex, udp-port ] }
        reply: { attributes: [ index ] }
    -
      name: dev-del
      doc: Delete a device. Programs that use it get errors.
      attribute-set: dev
      flags: [ admin-perm ]
      do:
        request: { attributes: [ index ] }
    -
      name: dev-set
      doc: Change a device's settings.
      attribute-set: dev
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ index, udp-port, check-icrc, dscp-no-trim, dscp-trimmable,
                        dscp-trimmable-resend, dscp-control, dscp-trimmed, dscp-trimmed-last-hop,
                        bursts ]
    -
      name: port-get
      doc: Get a port, or dump a device's.
      attribute-set: port
      do:
        request: { attributes: [ dev, number ] }
        reply: &port-reply { attributes: [ dev, number, enabled, active, ifindex, ifname ] }
      dump:
        request: { attributes: [ dev ] }
        reply: *port-reply
    -
      name: port-set
      doc: Enable or disable a port.
      attribute-set: port
      flags: [ admin-perm ]
      do:
        request: { attributes: [ dev, number, enabled ] }
    -
      name: format-get
      doc: Get a format profile, or dump those that a device has, by rising id.
      attribute-set: format
      do:
        request: { attributes: [ dev, id ] }
        reply: &format-reply { attributes: [ dev, id, state, mode, widths ] }
      dump:
        request: { attributes: [ dev ] }
        reply: *format-reply
    -
      name: format-set
      doc: |
        Offline needs a mode and online needs widths. Nothing changes online.
        Leaving online gives EBUSY while an online EV profile uses the format.
      attribute-set: format
      flags: [ admin-perm ]
      do:
        request: { attributes: [ dev, id, state, expected-state, mode, widths ] }
    -
      name: ev-profile-get
      doc: Get an EV profile, or dump those that a device has, by rising id.
      attribute-set: ev-profile
      do:
        request: { attributes: [ dev, id ] }
        reply: &ev-profile-reply
          attributes: [ dev, id, state, mode, format, count, min-active, event-mask, fields, users ]
      dump:
        request: { attributes: [ dev ] }
        reply: *ev-profile-reply
    -
      name: ev-profile-set
      doc: |
        Offline needs a mode, a count, a format unless the mode is auto, and
        fields if it is generated. Online needs every explicit slot filled. While
        online only the event mask and the fields change. Leaving online gives
        EBUSY while QPs use the profile. A new mode empties the slots, and so does
        a new count of explicit EVs. An auto or generated EV stays denied for as
        long as the profile has its wire value on its port.
      attribute-set: ev-profile
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ dev, id, state, expected-state, mode, format, count, min-active,
                        event-mask, fields ]
    -
      name: cc-profile-get
      doc: Get a CC profile, or dump those that a device has, by rising id.
      attribute-set: cc-profile
      do:
        request: { attributes: [ dev, id ] }
        reply: &cc-profile-reply { attributes: [ dev, id, state, algorithm, nscc, users ] }
      dump:
        request: { attributes: [ dev ] }
        reply: *cc-profile-reply
    -
      name: cc-profile-set
      doc: |
        Offline needs an algorithm. While online only its settings change.
        Leaving online gives EBUSY while QPs use the profile.
      attribute-set: cc-profile
      flags: [ admin-perm ]
      do:
        request: { attributes: [ dev, id, state, expected-state, algorithm, nscc ] }
    -
      name: ev-get
      doc: Get the first EV of a profile with this value and port, or dump them all.
      attribute-set: ev
      do:
        request: { attributes: [ dev, profile, value, port ] }
        reply: &ev-reply
          attributes: [ dev, profile, index, value, port, status, wire-value, format-mode ]
      dump:
        request: { attributes: [ dev, profile ] }
        reply: *ev-reply
    -
      name: ev-set
      doc: |
        Change the EVs of an offline or online profile. The changes are made in
        order, and if one fails none is kept. ENOENT means no such EV.
        Only explicit EVs can be replaced. Good also clears what QPs assume bad.
      attribute-set: ev
      flags: [ admin-perm ]
      do:
        request: { attributes: [ dev, profile, change ] }
    -
      name: qp-get
      doc: Get a QP that has reached RTR and not been reset, or dump a device's.
      attribute-set: qp
      do:
        request: { attributes: [ dev, qpn ] }
        reply: &qp-reply
          attributes: [ dev, qpn, state, in-order, cause, source, peer, peer-qpn, peer-ports,
                        ev-profile, cc-profile, mtu, window, in-flight, rtt, evs, active-evs,
                        reads-out, reads-in, rnr-wait, tx-bytes, rx-bytes, pid, module,
                        stall-time ]
      dump:
        request: { attributes: [ dev ] }
        reply: *qp-reply
    -
      name: qp-ev-get
      doc: Dump one QP's view of its EVs.
      attribute-set: ev
      dump:
        request: { attributes: [ dev, qpn ] }
        reply:
          attributes: [ dev, profile, index, value, port, status, wire-value, format-mode, qpn,
                        packets, losses, marks, rtt ]
    -
      name: endpoint-send
      doc: |
        Send a batch, and wait until all of it is answered or the timeout has
        passed. The reply lists the responses that came, in order of arrival;
        with a full batch it takes 144 KiB. EAGAIN means the device's rate limit.
      attribute-set: endpoint
      flags: [ admin-perm ]
      do:
        request: { attributes: [ dev, type, dscp, timeout, request, padding ] }
        reply: { attributes: [ dev, response ] }
    -
      name: ev-ntf
      doc: An EV of an online profile has changed status.
      attribute-set: ev
      mcgrp: events
      event:
        attributes: [ dev, profile, index, value, port, status, wire-value, format-mode, sequence ]
    -
      name: port-ntf
      doc: A port has come up or gone down.
      notify: port-get
      mcgrp: events
    -
      name: qp-ntf
      doc: A connected QP has failed.
      notify: qp-get
      mcgrp: events

mcast-groups:
  list:
    - name: events
