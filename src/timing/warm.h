// Leaves L2 as records that are not timed would have left it. Local memory is left out.
#pragma once

#include "timing/timing.h"

// Enough of a program to read its records.
typedef struct Warmer Warmer;

Warmer *warmer_create(Card *card, const PtxProgram *program);
void warmer_destroy(Warmer *warmer);

// Takes whole records of the block at `place`, which goes round the SMs as a first wave does. Their
// lines may wait in the warmer until it is flushed.
void warmer_add(Warmer *warmer, uint32_t place, const uint8_t *records, size_t length);
void warmer_flush(Warmer *warmer);
