-- SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
--
-- A Wireshark dissector for MRC 1.0 and Soft-MRC's extensions; see Documentation/capture.md.
-- Wireshark 4.0 has Lua 5.2, so bits are handled with its "bit" library.

local mrc = Proto("mrc", "Multipath Reliable Connection")

local DEFAULT_PORT = 4971
local UDP_SIZE, BTH_SIZE, ICRC_SIZE = 8, 12, 4
local PSN_SPACE = 0x1000000
local SYNDROME_ACK, SYNDROME_RNR = 0x1f, 0x20

local opcode_names = {}
local syndrome_names = {
	[SYNDROME_ACK] = "ACK",
	[0x61] = "Invalid request",
	[0x62] = "Remote access error",
	[0x63] = "Remote operation error",
}
-- The low five bits of an RNR NAK's syndrome, from 0, stand for these milliseconds.
local rnr_waits = {
	655.36, 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.12, 0.16, 0.24, 0.32, 0.48, 0.64, 0.96, 1.28, 1.92,
	2.56, 3.84, 5.12, 7.68, 10.24, 15.36, 20.48, 30.72, 40.96, 61.44, 81.92, 122.88, 163.84, 245.76,
	327.68, 491.52,
}
for index, wait in ipairs(rnr_waits) do
	syndrome_names[SYNDROME_RNR + index - 1] = string.format("Receiver not ready, wait %.2f ms", wait)
end
local reason_names = {
	[0x01] = "TRIMMED",
	[0x02] = "TRIMMED_LASTHOP",
	[0x06] = "NO_BITMAP",
	[0x07] = "NO_PKT_BUFFER",
	[0x0a] = "NO_RESOURCE",
	[0x0b] = "PSN_OOR_WINDOW",
	[0x19] = "UNEXP_EVENT",
}
local trim_reasons = { [0x01] = true, [0x02] = true }
local mark_names = { [0] = "None", "Skip once", "Always skip" }
local endpoint_op_names = { [0] = "Port status update", "EV probe" }

-- The Info column. Each function gets the packet's fields by their short names.

local function name_of(names, value)
	return names[value] or string.format("0x%02x", value)
end

-- A field is missing if the packet was cut short before it.
local function optional(format, value)
	return value and string.format(format, value) or ""
end

local function hex64(label, value)
	return value and string.format(" %s=0x%s", label, (value:tohex():gsub("^0+(.)", "%1"))) or ""
end

local function payload_info(f)
	return optional(" Len=%d", f.length) .. optional(" Imm=0x%08x", f.imm)
end

local function numbers_info(f)
	return string.format("PSN=%d MSN=%d", f.psn, f.msn)
end

local function data_info(f)
	return numbers_info(f) .. payload_info(f)
end

local function invalidate_info(f)
	return data_info(f) .. optional(" Invalidate=0x%08x", f.rkey)
end

local function read_info(f)
	return numbers_info(f) .. optional(" Len=%d", f.dma_len)
end

local function compare_swap_info(f)
	return numbers_info(f) .. hex64("Compare", f.compare) .. hex64("Swap", f.swap_add)
end

local function fetch_add_info(f)
	return numbers_info(f) .. hex64("Add", f.swap_add)
end

local function response_info(f)
	return string.format("PSN=%d Request=%d", f.psn, f.rqmsn) .. hex64("Found", f.found)
end

local function read_response_info(f)
	return response_info(f) .. (f.void and " Void" or payload_info(f))
end

local function datagram_info(f)
	return string.format("From=0x%06x QKey=0x%08x", f.sqp, f.qkey) .. payload_info(f)
end

local function ack_info(f)
	local text = numbers_info(f)

	-- The low five bits of an ACK's syndrome are RC's credit count.
	if f.syndrome <= SYNDROME_ACK then
		return text
	end
	return string.format("%s NAK: %s", text, name_of(syndrome_names, f.syndrome))
end

local function sack_info(f)
	local cause = f.pr == 1 and "Probe=" .. f.probe_id or "Trigger=" .. f.trigger_psn
	local text = string.format("CACK=%d %s OOO=%d", f.cack, cause, f.ooo)

	return f.m == 0 and text or string.format("%s (%s)", text, name_of(mark_names, f.m))
end

local function nack_info(f)
	return string.format("PSN=%d %s", f.nack_psn, name_of(reason_names, f.reason))
end

local function probe_info(f)
	return "Probe=" .. f.probe_id
end

local function endpoint_info(f)
	local text = string.format("Id=%d %s", f.psn % 0x10000, name_of(endpoint_op_names, f.op))

	return f.op == 0 and f.port_mask and string.format("%s Ports=0x%x", text, f.port_mask) or text
end

-- Sends, Reads, atomics and datagrams are not in MRC 1.0; see Documentation/conformance.md.
-- Sends and Read responses have a Write's headers, with an offset for the address.
local DATA = { "meth", "tseth", "reth" }
local DATA_IMM = { "meth", "tseth", "reth", "immdt" }
local ATOMIC = { "meth", "atomiceth", "rcack" }

local opcodes = {
	[0x64] = { name = "UD Send", headers = { "deth" }, info = datagram_info },
	[0x65] = { name = "UD Send Imm", headers = { "deth", "immdt" }, info = datagram_info },
	[0xc0] = { name = "Send First", headers = DATA, info = data_info },
	[0xc1] = { name = "Send Middle", headers = DATA, info = data_info },
	[0xc2] = { name = "Send Last", headers = DATA, info = data_info },
	[0xc3] = { name = "Send Last Imm", headers = DATA_IMM, info = data_info },
	[0xc4] = { name = "Send Only", headers = DATA, info = data_info },
	[0xc5] = { name = "Send Only Imm", headers = DATA_IMM, info = data_info },
	[0xc6] = { name = "Write First", headers = DATA, info = data_info },
	[0xc7] = { name = "Write Middle", headers = DATA, info = data_info },
	[0xc8] = { name = "Write Last", headers = DATA, info = data_info },
	[0xc9] = { name = "Write Last Imm", headers = DATA_IMM, info = data_info },
	[0xca] = { name = "Write Only", headers = DATA, info = data_info },
	[0xcb] = { name = "Write Only Imm", headers = DATA_IMM, info = data_info },
	[0xcc] = { name = "Read", headers = { "meth", "reth", "rcack" }, info = read_info },
	[0xcd] = { name = "Read Response First", headers = DATA, info = read_response_info },
	[0xce] = { name = "Read Response Middle", headers = DATA, info = read_response_info },
	[0xcf] = { name = "Read Response Last", headers = DATA, info = read_response_info },
	[0xd0] = { name = "Read Response Only", headers = DATA, info = read_response_info },
	[0xd1] = { name = "ACK", headers = { "aeth" }, info = ack_info },
	[0xd2] = { name = "Atomic Response", headers = { "meth", "tseth", "result" }, info = response_info },
	[0xd3] = { name = "Compare Swap", headers = ATOMIC, info = compare_swap_info },
	[0xd4] = { name = "Fetch Add", headers = ATOMIC, info = fetch_add_info },
	[0xd6] = { name = "Send Last Inv", headers = DATA, info = invalidate_info },
	[0xd7] = { name = "Send Only Inv", headers = DATA, info = invalidate_info },
	[0xd8] = { name = "Endpoint Request", headers = { "erth" }, info = endpoint_info },
	[0xd9] = { name = "Endpoint Response", headers = { "eeth" }, info = endpoint_info },
	[0xdc] = { name = "SACK", headers = { "seth", "cc" }, info = sack_info },
	[0xdd] = { name = "NACK", headers = { "neth" }, info = nack_info },
	[0xde] = { name = "Probe", headers = { "peth" }, info = probe_info },
}
for value, opcode in pairs(opcodes) do
	opcode_names[value] = opcode.name
	opcode.is_read_response = opcode.info == read_response_info
	opcode.is_response = opcode.is_read_response or opcode.info == response_info
	opcode.has_payload = opcode.is_read_response or opcode.info == data_info
		or opcode.info == invalidate_info or opcode.info == datagram_info
	-- A request or a response, which a switch may trim.
	opcode.is_data = opcode.headers[1] == "meth"
end

-- Each header's fields, first to last, as name:bits. "_" is reserved.
local STAMP = "stamp:16 tsr:1 _:11 ftype:4"
local headers = {
	bth = {
		title = "Base Transport Header",
		layout = "opcode:8 se:1 _:1 pad:2 tver:4 pkey:16 _:8 dqp:24 "
			.. "ar:1 _:1 rtx:1 ts:1 rs:1 _:3 psn:24",
	},
	meth = { title = "Message Header", layout = "rqmsn:16 msn:16" },
	tseth = { title = "Timestamp Header", layout = STAMP },
	reth = { title = "RDMA Header", layout = "va:64 rkey:32 dma_len:32" },
	atomiceth = { title = "Atomic Header", layout = "va:64 rkey:32 swap_add:64 compare:64" },
	rcack = { title = "Response Stream ACK Header", layout = "_:8 cack:24" },
	result = { title = "Atomic Result Header", layout = "found:64 _:32 dma_len:32" },
	deth = { title = "Datagram Header", layout = "qkey:32 _:8 sqp:24" },
	immdt = { title = "Immediate Data Header", layout = "imm:32" },
	aeth = { title = "ACK Header", layout = "syndrome:8 msn:24" },
	seth = {
		title = "SACK Header",
		layout = "bursts:1 _:8 m:2 _:3 pr:1 _:1 ack_offset:16 entropy:32 spdcid:16 dpdcid:16 "
			.. "_:8 cack:24 cc_type:4 _:4 mpr:8 sack_offset:16 bitmap:64",
	},
	cc = {
		title = "Congestion Control State",
		layout = "stamp:16 _:1 ooo:15 restore:1 penalty:7 rcvd:24",
	},
	neth = {
		title = "NACK Header",
		layout = "_:16 reason:8 vendor:8 entropy:32 spdcid:16 dpdcid:16 _:8 nack_psn:24 "
			.. "cc_type:4 _:12 stamp:16",
	},
	peth = {
		title = "Probe Header",
		layout = "_:24 vendor:8 probe_id:16 _:16 spdcid:16 dpdcid:16 " .. STAMP,
	},
	erth = {
		title = "Endpoint Request Header",
		layout = "_:14 op:2 _:8 vendor:8 port_mask:32 _:32 " .. STAMP,
	},
	eeth = { title = "Endpoint Response Header", layout = "_:12 op:2 _:210 stamp:16 _:48" },
}

-- How to show a field, whichever header it is in.
local looks = {
	ack_offset = { "Trigger offset", signed = true },
	ar = { "ACK request" },
	bitmap = { "Bitmap", base.HEX },
	bursts = { "Takes bursts" },
	cack = { "Cumulative ACK" },
	cc_type = { "Congestion control type" },
	compare = { "Value to compare", base.HEX },
	dma_len = { "Message length" },
	dpdcid = { "Destination PDC id", base.HEX },
	dqp = { "Destination QP", base.HEX },
	entropy = { "Entropy of the trigger", base.HEX },
	found = { "Value found", base.HEX },
	ftype = { "Stamp format" },
	imm = { "Immediate", base.HEX },
	m = { "Path mark", base.DEC, mark_names },
	mpr = { "PSN window, in 128 packets" },
	msn = { "Message sequence number" },
	nack_psn = { "Refused PSN" },
	ooo = { "Packets out of order" },
	op = { "Operation", base.DEC, endpoint_op_names },
	opcode = { "Opcode", base.HEX, opcode_names },
	pad = { "Pad count" },
	penalty = { "Window penalty" },
	pkey = { "Partition key", base.HEX },
	port_mask = { "Port mask", base.HEX },
	pr = { "Probe reply" },
	probe_id = { "Probe id" },
	psn = { "Packet sequence number" },
	qkey = { "Queue key", base.HEX },
	rcvd = { "Received, in 256 bytes" },
	reason = { "Reason", base.HEX, reason_names },
	restore = { "Restore window" },
	rkey = { "Remote key, or key that a Send invalidates", base.HEX },
	rqmsn = { "Receive queue MSN, or MSN of the request answered" },
	rs = { "Response stream" },
	rtx = { "Retransmission" },
	sack_offset = { "Bitmap offset", signed = true },
	se = { "Solicited event" },
	spdcid = { "Source PDC id", base.HEX },
	sqp = { "Source QP", base.HEX },
	stamp = { "Stamp" },
	swap_add = { "Value to swap in or add", base.HEX },
	syndrome = { "Syndrome", base.HEX, syndrome_names },
	ts = { "Timestamp header present" },
	tsr = { "Stamp in a private unit" },
	tver = { "Version" },
	va = { "Virtual address, or offset in a Send or Read response", base.HEX },
	vendor = { "Vendor information", base.HEX },
}

local all_fields = {}

local function declare(field)
	table.insert(all_fields, field)
	return field
end

local function make_field(header_name, name, first_bit, bits)
	local look = looks[name]
	local filter = string.format("mrc.%s.%s", header_name, name)
	local skip = first_bit % 8
	local size = math.ceil((skip + bits) / 8)
	local mask = bits < 8 * size and bit.lshift(bit.lshift(1, bits) - 1, 8 * size - skip - bits) or nil
	local field = {
		name = name,
		offset = math.floor(first_bit / 8),
		size = size,
		skip = skip,
		bits = bits,
		signed = look.signed,
	}

	if bits == 1 then
		field.proto = ProtoField.bool(filter, look[1], 8, nil, mask)
	else
		local of_type = ProtoField[(look.signed and "int" or "uint") .. 8 * size]

		field.proto = of_type(filter, look[1], look[2] or base.DEC, look[3], mask)
	end
	declare(field.proto)
	return field
end

for header_name, header in pairs(headers) do
	local position = 0

	header.proto = declare(ProtoField.none("mrc." .. header_name, header.title))
	header.fields = {}
	for name, width in header.layout:gmatch("(%S+):(%d+)") do
		local bits = tonumber(width)

		if name ~= "_" then
			table.insert(header.fields, make_field(header_name, name, position, bits))
		end
		position = position + bits
	end
	header.size = math.floor(position / 8)
end

local ICRC_BAD, ICRC_GOOD, ICRC_UNVERIFIED = 0, 1, 2
local extra = {
	probe_id = declare(ProtoField.uint16("mrc.seth.probe_id", "Probe id")),
	trigger_psn = declare(ProtoField.uint24("mrc.seth.trigger_psn", "Trigger PSN")),
	bitmap_psn = declare(ProtoField.uint24("mrc.seth.bitmap_psn", "PSN of the bitmap's bit 0")),
	void = declare(ProtoField.bool("mrc.void", "Void: the region is gone")),
	trimmed = declare(ProtoField.bool("mrc.trimmed", "Trimmed by a switch")),
	original = declare(ProtoField.uint16("mrc.original_length", "UDP length before trimming")),
	payload = declare(ProtoField.bytes("mrc.payload", "Payload")),
	length = declare(ProtoField.uint16("mrc.length", "Payload length")),
	padding = declare(ProtoField.bytes("mrc.padding", "Padding")),
	icrc = declare(ProtoField.uint32("mrc.icrc", "Invariant CRC", base.HEX)),
	icrc_status = declare(ProtoField.uint8("mrc.icrc.status", "Invariant CRC status", base.DEC, {
		[ICRC_BAD] = "Bad",
		[ICRC_GOOD] = "Good",
		[ICRC_UNVERIFIED] = "Unverified",
	})),
}
mrc.fields = all_fields

local malformed = ProtoExpert.new("mrc.malformed", "Malformed MRC packet",
	expert.group.MALFORMED, expert.severity.ERROR)
local bad_icrc = ProtoExpert.new("mrc.icrc.bad", "Bad invariant CRC",
	expert.group.CHECKSUM, expert.severity.ERROR)
mrc.experts = { malformed, bad_icrc }

mrc.prefs.ports = Pref.range("UDP ports", tostring(DEFAULT_PORT), "Destination ports of MRC", 65535)
mrc.prefs.check_icrc = Pref.bool("Check the invariant CRC", true, "Large captures load faster without")

-- What the dissectors before this one found.

local ip_versions = { Field.new("ip.version"), Field.new("ipv6.version") }
local udp_lengths = Field.new("udp.length")

local function innermost(extractors)
	local last

	for _, extractor in ipairs(extractors) do
		for _, found in ipairs({ extractor() }) do
			last = last and last.offset > found.offset and last or found
		end
	end
	return last
end

-- The invariant CRC. Wireshark gives Lua no CRC-32.

local crc_table = {}
for byte = 0, 255 do
	local crc = byte

	for _ = 1, 8 do
		crc = bit.bxor(bit.rshift(crc, 1), bit.band(crc, 1) * 0xedb88320)
	end
	crc_table[byte] = crc
end

-- By IP version: the header's size, and the bits of each byte that count as ones.
local variant = {
	[4] = { size = 20, [2] = 0xff, [9] = 0xff, [11] = 0xff, [12] = 0xff },
	[6] = { size = 40, 0x0f, 0xff, 0xff, 0xff, [8] = 0xff },
}
for _, ones in pairs(variant) do
	-- The UDP checksum, and the BTH's fifth byte.
	for _, index in ipairs({ 7, 8, UDP_SIZE + 5 }) do
		ones[ones.size + index] = 0xff
	end
end

local function continue_crc(crc, text, ones)
	local band, bor, bxor, rshift = bit.band, bit.bor, bit.bxor, bit.rshift

	for i = 1, #text do
		crc = bxor(crc_table[band(bxor(crc, bor(text:byte(i), ones[i] or 0)), 0xff)], rshift(crc, 8))
	end
	return crc
end

-- Nil unless a plain IP header comes right before the UDP header.
local function expected_icrc(tvb)
	local ip = innermost(ip_versions)
	local ones = ip and variant[ip.value]

	if not ones or ip.offset + ones.size + UDP_SIZE ~= tvb:offset() then
		return nil
	end
	local covered = ip.source:raw(ip.offset, ones.size + UDP_SIZE + tvb:len() - ICRC_SIZE)

	return bit.bnot(continue_crc(continue_crc(-1, ("\xff"):rep(8), {}), covered, ones)) % 0x100000000
end

-- The steps of dissection share a "packet": its tvb, tree, offset, fields and notes.

local function note(packet, text)
	table.insert(packet.notes, " [" .. text .. "]")
end

local function complain(packet, text)
	packet.tree:add_proto_expert_info(malformed, text)
	note(packet, "Malformed: " .. text)
end

local function add_generated(tree, field, value)
	tree:add(field, value):set_generated()
end

local function add_sack_psns(tree, f)
	if f.pr == 0 then
		f.trigger_psn = (f.cack + f.ack_offset) % PSN_SPACE
		add_generated(tree, extra.trigger_psn, f.trigger_psn)
	end
	add_generated(tree, extra.bitmap_psn, (f.cack + f.sack_offset) % PSN_SPACE)
end

-- Returns false if the header is not all there.
local function add_header(packet, header)
	local tvb, f = packet.tvb, packet.fields

	if packet.offset + header.size > tvb:len() then
		return false
	end
	local tree = packet.tree:add(header.proto, tvb(packet.offset, header.size))

	for _, field in ipairs(header.fields) do
		local range = tvb(packet.offset + field.offset, field.size)

		if field.name == "ack_offset" and f.pr == 1 then
			tree:add(extra.probe_id, range)
			f.probe_id = range:uint()
		else
			tree:add(field.proto, range)
			f[field.name] = field.signed and range:int() or range:bitfield(field.skip, field.bits)
		end
	end
	if header == headers.seth then
		add_sack_psns(tree, f)
	end
	packet.offset = packet.offset + header.size
	return true
end

-- Returns how many headers are there, and the offset at which the last would end.
local function add_headers(packet, opcode)
	local count, finish = 0, packet.offset

	for _, name in ipairs(opcode.headers) do
		if name ~= "tseth" or packet.fields.ts == 1 then
			if packet.offset == finish and add_header(packet, headers[name]) then
				count = count + 1
			end
			finish = finish + headers[name].size
		end
	end
	return count, finish
end

local function add_icrc(packet)
	local tvb, tree = packet.tvb, packet.tree

	if tvb:len() < tvb:reported_len() then
		add_generated(tree, extra.icrc_status, ICRC_UNVERIFIED)
		return
	end
	local range = tvb(tvb:len() - ICRC_SIZE)
	local item = tree:add_le(extra.icrc, range)
	local expected = mrc.prefs.check_icrc and expected_icrc(tvb)
	local status = not expected and ICRC_UNVERIFIED or expected == range:le_uint() and ICRC_GOOD or ICRC_BAD

	add_generated(tree, extra.icrc_status, status)
	if status == ICRC_BAD then
		item:add_proto_expert_info(bad_icrc, string.format("Bad invariant CRC, should be 0x%08x", expected))
		note(packet, "Bad iCRC")
	end
end

local function add_body(packet, opcode, start)
	local tvb, tree, f = packet.tvb, packet.tree, packet.fields
	local body = tvb:reported_len() - ICRC_SIZE - start
	local has_payload = opcode.has_payload and not f.void

	if body < 0 then
		return complain(packet, "too short")
	end
	if body % 4 ~= 0 or f.pad > body or (body > 0 and not has_payload) then
		complain(packet, "impossible length")
	elseif has_payload then
		f.length = body - f.pad
		local captured = math.min(f.length, tvb:len() - start)

		add_generated(tree, extra.length, f.length)
		if captured > 0 then
			tree:add(extra.payload, tvb(start, captured))
		end
		if f.pad > 0 and start + body <= tvb:len() then
			tree:add(extra.padding, tvb(start + f.length, f.pad))
		end
	end
	add_icrc(packet)
end

-- A trimmed packet keeps its UDP length, and the NACK for it repeats that length.
local function add_remainder(packet, opcode, start)
	local udp_length = innermost({ udp_lengths })
	local overstated = udp_length and udp_length.value > UDP_SIZE + packet.tvb:reported_len()

	if overstated and opcode.is_data then
		add_generated(packet.tree, extra.trimmed, true)
		add_generated(packet.tree, extra.original, udp_length.value)
		return note(packet, "Trimmed from " .. udp_length.value)
	end
	if udp_length and trim_reasons[packet.fields.reason] then
		add_generated(packet.tree, extra.original, udp_length.value)
	elseif overstated and packet.offset == start then
		complain(packet, "UDP length too large")
	end
	add_body(packet, opcode, start)
end

-- Returns the start of the Info column.
local function dissect(packet)
	local f = packet.fields

	if not add_header(packet, headers.bth) then
		if packet.tvb:reported_len() < BTH_SIZE then
			complain(packet, "too short")
		end
		return "Incomplete BTH"
	end
	local opcode = opcodes[f.opcode]
	local text = string.format("%s QP=0x%06x", name_of(opcode_names, f.opcode), f.dqp)

	if f.tver ~= 0 or not opcode then
		complain(packet, f.tver ~= 0 and "unknown version" or "unknown opcode")
		return text
	end
	local count, start = add_headers(packet, opcode)

	if opcode.is_read_response and f.rkey and f.rkey ~= 0 then
		f.void = true
		add_generated(packet.tree, extra.void, true)
	end
	if opcode.is_response and f.rs == 0 then
		complain(packet, "not on the response stream")
	elseif f.rs == 1 and not opcode.is_response then
		note(packet, "RS")
	end
	if f.ar == 1 then
		note(packet, "AR")
	end
	if f.rtx == 1 then
		note(packet, "RTX")
	end
	add_remainder(packet, opcode, start)
	if packet.offset == start or ((opcode.is_data or opcode.has_payload) and count > 0) then
		return text .. " " .. opcode.info(f)
	end
	return text
end

function mrc.dissector(tvb, pinfo, root)
	local packet = { tvb = tvb, tree = root:add(mrc, tvb()), offset = 0, fields = {}, notes = {} }
	local summary = dissect(packet) .. table.concat(packet.notes)

	packet.tree:append_text(", " .. summary)
	pinfo.cols.protocol = "MRC"
	pinfo.cols.info = summary
	return tvb:len()
end

local udp_ports = DissectorTable.get("udp.port")
local registered_ports = tostring(DEFAULT_PORT)

udp_ports:add(registered_ports, mrc)

function mrc.prefs_changed()
	udp_ports:remove(registered_ports, mrc)
	registered_ports = mrc.prefs.ports
	udp_ports:add(registered_ports, mrc)
end
