// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Holds the public headers to api-abi.tsv, which describes OCP's on x86-64.
 * It is built both as C and as C++, which can also tell one enum from another.
 */
#include <dlfcn.h>

#include <mrc_ctl.h>

#ifdef __cplusplus
#include <type_traits>

#define HAS_TYPE(expression, type) (std::is_same<__typeof__(expression), type>::value)
#define IN_ENUM(name, tag) HAS_TYPE(name, enum tag)
extern "C" {
#else
#define HAS_TYPE(expression, type) __builtin_types_compatible_p(__typeof__(expression), type)
#define IN_ENUM(name, tag) HAS_TYPE(name, int)
#endif

#include "ktap.h"

#ifdef __cplusplus
}
#endif

#define CONSTANT(name, value) \
	ASSERT_EQ(name, value); \
	ASSERT(HAS_TYPE(name, int));
#define ENUMERATOR(name, tag, value) \
	ASSERT_EQ(name, value); \
	ASSERT(IN_ENUM(name, tag)); \
	ASSERT_EQ(sizeof(enum tag), 4); /* NOLINT(bugprone-macro-parentheses) */
#define SIZE(type, size) ASSERT_EQ(sizeof(type), size);
#define TYPEDEF(name, type, size) \
	ASSERT(HAS_TYPE(*(name *)NULL, type)); /* NOLINT(bugprone-macro-parentheses) */ \
	SIZE(name, size)
#define OFFSET(type, member, offset) ASSERT_EQ(offsetof(type, member), offset);
#define MEMBER_TYPE(type, member, wanted) ASSERT(HAS_TYPE(((type *)NULL)->member, wanted));
/* Looking it up by its plain name shows that it has C linkage. */
#define FUNCTION(name, type) \
	ASSERT(HAS_TYPE(name, type)); \
	ASSERT(dlsym(RTLD_DEFAULT, #name) == (void *)(name));
/* This does not compile if the header has defined the struct. */
#define OPAQUE(tag) \
	struct tag { \
		char unused; \
	};

#include "opaque-rows.h"

KTAP_TEST(every_row_of_the_table_holds){
#include "checked-rows.h"
}

KTAP_TEST(versions_pack_into_one_word)
{
	ASSERT_EQ(MRC_API_VER(0x12, 0x34, 0x5678), 0x12345678);
	ASSERT_EQ(MRC_CTL_API_VER(0x12, 0x34, 0x5678), 0x12345678);
}

KTAP_TEST(library_reports_the_versions_of_its_header)
{
	uint32_t current, oldest = 1, vendor_current, vendor_oldest = 1;

	mrc_query_version(&current, &oldest, &vendor_current, &vendor_oldest);
	ASSERT_EQ(current, MRC_API_CURRENT_VERSION);
	ASSERT_EQ(oldest, MRC_API_LAST_SUPPORTED_VERSION);
	ASSERT_EQ(vendor_current, MRC_VENDOR_API_CURRENT_VERSION);
	ASSERT_EQ(vendor_oldest, MRC_VENDOR_API_LAST_SUPPORTED_VERSION);
}

KTAP_TEST(library_reports_the_controller_versions_of_its_header)
{
	uint32_t versions[4] = { 1, 1, 1, 1 };

	mrc_ctl_query_version(NULL, NULL, NULL, NULL);
	mrc_ctl_query_version(&versions[0], &versions[1], &versions[2], &versions[3]);
	ASSERT_EQ(versions[0], MRC_CTL_API_CURRENT_VERSION);
	ASSERT_EQ(versions[1], MRC_CTL_API_LAST_SUPPORTED_VERSION);
	ASSERT_EQ(versions[2], MRC_CTL_VENDOR_API_CURRENT_VERSION);
	ASSERT_EQ(versions[3], MRC_CTL_VENDOR_API_LAST_SUPPORTED_VERSION);
}

KTAP_TEST(an_unpopulated_ev_is_all_zero)
{
	const uint8_t zeros[sizeof(struct mrc_ctl_ev)] = { 0 };
	struct mrc_ctl_ev ev = MRC_CTL_EV_UNPOPULATED;

	ASSERT_BYTES(&ev, zeros, sizeof(zeros));
}

int main(int argc, char **argv)
{
	return ktap_main(argc, argv);
}
