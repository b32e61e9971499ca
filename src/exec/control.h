// What happens at the end of a basic block, other than a plain branch. Each function takes over
// the group, and gives false after a fault.
#pragma once

#include "exec/groups.h"

bool end_block(Runner *run, Group group);

bool barrier_arrive(Runner *run, Group group);
// The same where the block `syncs`, for a warp whose only group already waits there.
void barrier_sync_warp(Runner *run);
// After lanes have exited: barriers wait for them no more.
void barrier_note_exit(Runner *run);

bool call_function(Runner *run, Group group);
bool return_from_function(Runner *run, Group group);
bool call_builtin(Runner *run, const Step *step, const PtxCall *call, LaneMask lanes);

// Where a lane's frame is, in the host's memory.
uint8_t *local_frame(const Runner *run, unsigned lane);

// Formats one lane's printf, and gives its result.
bool format_device_text(Runner *run, const Step *step, unsigned lane, uint64_t format,
                        uint64_t arguments, Text *out, int32_t *result);
// Appends the string at a generic address, up to `limit` bytes; false if it runs out of bounds.
bool read_device_string(const Runner *run, unsigned lane, uint64_t address, size_t limit,
                        Text *out);
