// Private to this layer.
#pragma once

#include "profile/summary.h"

// Gives each kernel of a summary, whose samples have been read, its detail.
bool summary_read_detail(Summary *summary, Profile *profile, Error *error);
