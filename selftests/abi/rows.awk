# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Turns the rows of api-abi.tsv into macro calls for abi.c.

BEGIN { FS = "\t" }

NR == 1 { next }

$1 == "const" && $3 == "macro" { printf "CONSTANT(%s, %s)\n", $2, $4; next }
$1 == "const" { printf "ENUMERATOR(%s, %s, %s)\n", $2, $3, $4; next }
$1 == "opaque" { printf "OPAQUE(%s)\n", $2; next }
$1 == "size" { printf "SIZE(%s %s, %s)\n", $3, $2, $4; next }
$1 == "typedef" { printf "TYPEDEF(%s, %s, %s)\n", $2, $3, $4; next }
$1 == "func" { printf "FUNCTION(%s, %s)\n", $2, $3; next }

$1 == "member" {
	dot = index($2, ".")
	member = sprintf("struct %s, %s", substr($2, 1, dot - 1), substr($2, dot + 1))
	printf "OFFSET(%s, %s)\n", member, $4
	# An untagged struct or union has no name to compare.
	if ($3 != "struct" && $3 != "union")
		printf "MEMBER_TYPE(%s, %s)\n", member, $3
	next
}

{
	printf "%s:%d: no check for a row of kind %s\n", FILENAME, FNR, $1 >"/dev/stderr"
	exit 1
}
