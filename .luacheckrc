-- SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
std = "min"
max_line_length = 120
read_globals = {
	"base", "bit", "DissectorTable", "expert", "Field", "Pref", "Proto", "ProtoExpert", "ProtoField",
}
