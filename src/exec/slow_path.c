// A GPU divides by refining a reciprocal, and calls a subroutine where that could go wrong. Which
// it does depends on the operands, so timing has to be told.
#include "exec/decoders.h"
#include "exec/events.h"
#include "exec/lanes.h"

// Biased exponents, and differences of two, at which refinement would lose bits.
enum { SINGLE_TOP = 255, SINGLE_LEAST_DIVIDEND = 25, SINGLE_MOST_APART = 125 };
enum { DOUBLE_TOP = 2047, DOUBLE_LEAST_DIVIDEND = 54, DOUBLE_MOST_APART = 1021 };

ALWAYS_INLINE bool is_unusual(uint32_t dividend, uint32_t divisor, uint32_t top, uint32_t least,
                              uint32_t most_apart) {
    return (dividend - least >= top - least) | (divisor - 1 >= top - 3) |
           (dividend - divisor + most_apart > 2 * most_apart);
}

ALWAYS_INLINE bool are_unusual_singles(uint32_t a, uint32_t b) {
    return is_unusual(a >> 23 & SINGLE_TOP, b >> 23 & SINGLE_TOP, SINGLE_TOP, SINGLE_LEAST_DIVIDEND,
                      SINGLE_MOST_APART);
}

static bool is_special(uint32_t bits) {
    return !(bits << 1) || (bits >> 23 & SINGLE_TOP) == SINGLE_TOP;
}

static const Op *probe_singles(Runner *run, const Op *op) {
    if (!run->keeps_log)
        return op + 1;
    const uint32_t *a = words_at(run, op->a), *b = words_at(run, op->b);
    uint32_t any = 0, paths = 0;
    FOR_EACH_LANE (lane)
        any |= are_unusual_singles(a[lane], b[lane]);
    FOR_EACH_BIT (lane, any ? run->active : 0)
        if (are_unusual_singles(a[lane], b[lane]))
            paths |= 1U << (is_special(a[lane]) || is_special(b[lane]) ? SLOW_PATH_SPECIAL
                                                                       : SLOW_PATH_SCALED);
    if (paths)
        emit_late_event(run, TRACE_SLOW_PATH, 0,
                        paths >> SLOW_PATH_SCALED ? SLOW_PATH_SCALED : SLOW_PATH_SPECIAL);
    return op + 1;
}

static const Op *probe_doubles(Runner *run, const Op *op) {
    const uint64_t *a = longs_at(run, op->a), *b = longs_at(run, op->b);
    bool any = false;
    FOR_EACH_BIT (lane, run->keeps_log ? run->active : 0)
        any |= is_unusual(a[lane] >> 52 & DOUBLE_TOP, b[lane] >> 52 & DOUBLE_TOP, DOUBLE_TOP,
                          DOUBLE_LEAST_DIVIDEND, DOUBLE_MOST_APART);
    if (any)
        emit_late_event(run, TRACE_SLOW_PATH, 0, SLOW_PATH_DOUBLE);
    return op + 1;
}

Op slow_path_probe(Op division) {
    division.handler = division.step->form->types[0] == TYPE_F64 ? probe_doubles : probe_singles;
    return division;
}
