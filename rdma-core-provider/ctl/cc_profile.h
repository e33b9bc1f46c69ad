/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_CTL_CC_PROFILE_H
#define MRC_CTL_CC_PROFILE_H

#define MRC_NSCC_NAME "uet-1.0-nscc"

#endif /* MRC_CTL_CC_PROFILE_H */
