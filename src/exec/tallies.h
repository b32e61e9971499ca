// Counts for each basic block and each site, from which lines get their share.
#pragma once

#include "exec/code.h"

// A spin's turn may be taken back, so it counts apart at first. False when memory runs out.
bool tallies_begin_trial(Runner *run);
void tallies_end_trial(Runner *run, bool keep);

// Empties `from`, into `to` unless that is NULL.
void tallies_move(const Code *code, const Tallies *from, const Tallies *to);
