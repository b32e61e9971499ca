// What must be known of PyTorch for its NVTX ranges to add up.
#pragma once

#include <stdbool.h>

bool pytorch_is_autograd_thread(void);

// emit_nvtx numbers every call, as in "aten::mm, seq = 4, op_id = 17". Without the numbers, the
// calls of an operator are passes through one region.
void pytorch_remove_counters(char *range_name);
