// How many processors this process can keep busy.
#pragma once

#include <stdint.h>

// Those of its affinity mask, or fewer where a control group limits its CPU time.
uint32_t processors_available(void);

// The least quota, rounded up to whole processors, of the groups that the file `membership` lists,
// and of their parents, under the folder `root`. UINT32_MAX where there is none.
uint32_t processors_in_quota(const char *membership, const char *root);
