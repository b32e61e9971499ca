// How alike two pieces of code are, whatever their spacing and, in PTX, their numbering.
#pragma once

#include "findings/listing.h"

// The hashes of neighbouring pairs of tokens, sorted.
typedef LIST(uint64_t) Fingerprint;

// Equal for lines that have the same tokens.
uint64_t line_hash(const char *text, bool is_ptx);

// The arena must have an escape. A kernel's is of the lines that ran, without its own name.
Fingerprint line_fingerprint(Arena *arena, const char *text, bool is_ptx);
Fingerprint kernel_fingerprint(Arena *arena, const KernelSummary *kernel);

// From 0, for nothing in common, to 1.
double fingerprint_likeness(const Fingerprint *a, const Fingerprint *b);
