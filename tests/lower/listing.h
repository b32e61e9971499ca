// Lowers a kernel's body, and reads it back as one letter for each machine operation.
//   i: integer or single precision, which share work. d h s t: the other pipes. n: no pipe.
//   L S A C: global load, store, atomic and copy. M: shared memory. X: anything else.
#pragma once

#include "lower/code.h"
#include "support/unit.h"

typedef struct {
    char letters[4096];  // machine blocks are separated by spaces; the exit is left out
    char unrolled[4096]; // of the last loop that is
    uint32_t registers, spill_bytes;
    BlockSpills spills; // of the body's first block
} Listing;

// %r0 and %f0 come from memory, %rd0 points to it, and `body` follows in a block of its own.
Listing lower_on(const char *card, ThreadStorage storage, const char *body);
Listing lower_within(uint32_t registers, const char *body);

size_t count_letter(const char *letters, char letter);

#define assert_lowers(body, expected)                                                              \
    do {                                                                                           \
        Listing listing = lower_within(0, body);                                                   \
        assert_string_equal(listing.letters, expected);                                            \
    } while (0)

#define STORE_R1 "st.global.u32 [%rd0], %r1;"
#define STORE_F1 "st.global.f32 [%rd0], %f1;"
