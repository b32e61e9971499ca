// The names that profilers give to cards.
#pragma once

#include "gpu/gpu.h"
#include "profile/profile.h"

// Whether the two differ only in brand, case and punctuation.
bool is_same_card(const char *a, const char *b);

// The description that a run used or, for a real card, the built-in one of that very product.
bool card_of_run(const RunInfo *info, Gpu *gpu);
