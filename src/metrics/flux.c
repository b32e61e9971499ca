// The classes keep Mangrove's gaps, so that its data and ours agree: a load with a cache hint is
// "misc", and so is anything that a row below does not fit.
#include "metrics/flux.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/bits.h"

const FluxClassInfo flux_classes[FLUX_CLASS_COUNT] = {
    [FLUX_INT] = {"int", 16 | 32 | 64},
    [FLUX_FLOAT] = {"float", 32 | 64},
    [FLUX_SPECIAL] = {"float.special", 32 | 64},
    [FLUX_COMPARE] = {"comp_sel", 16 | 32 | 64},
    [FLUX_LOGIC] = {"logic", 16 | 32 | 64},
    [FLUX_MOVE] = {"mov", 16 | 32 | 64},
    [FLUX_CONVERT] = {"cvt", 16 | 32 | 64},
    [FLUX_LOAD_GLOBAL] = {"ld.global", 8 | 32 | 64 | 128},
    [FLUX_STORE_GLOBAL] = {"st.global", 8 | 32 | 64 | 128},
    [FLUX_LOAD_SHARED] = {"ld.shared", 8 | 32 | 64},
    [FLUX_STORE_SHARED] = {"st.shared", 32 | 64},
    [FLUX_LOAD_PARAM] = {"ld.param", 8 | 32 | 64},
    [FLUX_STORE_PARAM] = {"st.param", 32 | 64},
    [FLUX_LOAD_LOCAL] = {"ld.local", 8 | 32 | 64},
    [FLUX_STORE_LOCAL] = {"st.local", 8 | 32 | 64},
    [FLUX_LOAD_CONST] = {"ld.const", 32 | 64},
    [FLUX_ATOMIC_GLOBAL] = {"atom.global", 32},
    [FLUX_ATOMIC_SHARED] = {"atom.shared", 32},
    [FLUX_CONTROL] = {"control", 0},
    [FLUX_BARRIER] = {"bar.sync", 0},
    [FLUX_OTHER] = {"misc", 0},
};

// The first row that fits decides. An opcode need only start with one of the words, so that addc
// is an add and shfl is logic.
static const struct {
    FluxClass class;
    const char *starts;
    const char *type_letters; // NULL for any
    bool is_whole;            // only a vector's size and the type may follow
} rules[] = {
    {FLUX_INT, "add sub mul mad sad div rem abs neg min max popc clz bfind fns brev bfe bfi dp",
     "us", false},
    {FLUX_FLOAT, "testp copysign add sub mul fma mad div abs neg min max rcp", "f", false},
    {FLUX_SPECIAL, "sqrt rsqrt sin cos lg2 ex2", "f", false},
    {FLUX_COMPARE, "set selp slct", NULL, false},
    {FLUX_LOGIC, "and or xor not cnot lop3 shf shl shr", NULL, false},
    {FLUX_LOAD_GLOBAL, "ld.global ld", NULL, true},
    {FLUX_STORE_GLOBAL, "st.global st", NULL, true},
    {FLUX_LOAD_SHARED, "ld.shared ld.volatile.shared", NULL, true},
    {FLUX_STORE_SHARED, "st.shared st.volatile.shared", NULL, true},
    {FLUX_LOAD_PARAM, "ld.param", NULL, true},
    {FLUX_STORE_PARAM, "st.param", NULL, true},
    {FLUX_LOAD_LOCAL, "ld.local", NULL, true},
    {FLUX_STORE_LOCAL, "st.local", NULL, true},
    {FLUX_LOAD_CONST, "ld.const", NULL, true},
    {FLUX_MOVE, "mov", NULL, false},
    {FLUX_CONVERT, "cvt", NULL, false},
    {FLUX_CONTROL, "bra call ret exit", NULL, false},
    {FLUX_ATOMIC_GLOBAL, "atom.global", NULL, false},
    {FLUX_ATOMIC_SHARED, "atom.shared", NULL, false},
    {FLUX_BARRIER, "bar.sync", NULL, false},
};

typedef struct {
    size_t stem; // the length of what comes before the vector's size and the last type
    unsigned elements, bits;
    char letter;
} Ending;

static Ending ending_of(const char *opcode) {
    const char *dot = strrchr(opcode, '.');
    if (!dot)
        return (Ending){0};
    Ending ending = {.stem = (size_t)(dot - opcode), .elements = 1};
    const char *digits = dot + 1 + strspn(dot + 1, "bfsu");
    char *end;
    unsigned long bits = strtoul(digits, &end, 10);
    if (isdigit((unsigned char)*digits) && !*end && bits <= 128) {
        ending.bits = (unsigned)bits;
        ending.letter = digits[-1];
    } else if (!strcmp(dot, ".pred")) {
        ending.bits = 32;
        ending.letter = 'p';
    }
    if (ending.stem > 3 && (!strncmp(dot - 3, ".v2", 3) || !strncmp(dot - 3, ".v4", 3))) {
        ending.elements = (unsigned)(dot[-1] - '0');
        ending.stem -= 3;
    }
    return ending;
}

// `exact_length` is 0 where any will do.
static bool starts_with_any(const char *opcode, const char *words, size_t exact_length) {
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (*words == *opcode && (!exact_length || length == exact_length) &&
            !strncmp(opcode, words, length))
            return true;
    }
    return false;
}

FluxKind flux_classify(const char *opcode) {
    Ending ending = ending_of(opcode);
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        bool has_width = flux_classes[rules[i].class].counted_widths;
        if ((has_width && !ending.bits) ||
            (rules[i].type_letters && !strchr(rules[i].type_letters, ending.letter)) ||
            !starts_with_any(opcode, rules[i].starts, rules[i].is_whole ? ending.stem : 0))
            continue;
        unsigned bits = ending.bits * (rules[i].is_whole ? ending.elements : 1);
        return (FluxKind){rules[i].class, has_width ? bits : 0};
    }
    return (FluxKind){FLUX_OTHER, 0};
}

bool flux_is_counted(FluxKind kind) {
    return !kind.bits ||
           (count_bits(kind.bits) == 1 && kind.bits & flux_classes[kind.class].counted_widths);
}

void flux_add(FluxTotals *totals, FluxKind kind, double count) {
    double counted = flux_is_counted(kind) ? count : 0, bytes = count * kind.bits / 8;
    *flux_total(totals, METRIC_FLUX_INSTRUCTIONS) += counted;
    switch (kind.class) {
    case FLUX_INT:
    case FLUX_FLOAT:
    case FLUX_COMPARE:
    case FLUX_MOVE:
    case FLUX_CONVERT: *flux_total(totals, METRIC_FLUX_ARITHMETIC) += counted; break;
    case FLUX_SPECIAL: *flux_total(totals, METRIC_FLUX_SPECIAL) += counted; break;
    case FLUX_LOGIC: *flux_total(totals, METRIC_FLUX_LOGIC) += counted; break;
    case FLUX_CONTROL: *flux_total(totals, METRIC_FLUX_CONTROL) += counted; break;
    case FLUX_BARRIER: *flux_total(totals, METRIC_FLUX_SYNC) += counted; break;
    case FLUX_ATOMIC_GLOBAL: *flux_total(totals, METRIC_FLUX_GLOBAL_BYTES) += 4 * counted; break;
    case FLUX_LOAD_GLOBAL:
    case FLUX_STORE_GLOBAL: *flux_total(totals, METRIC_FLUX_GLOBAL_BYTES) += bytes; break;
    case FLUX_LOAD_PARAM:
    case FLUX_STORE_PARAM: *flux_total(totals, METRIC_FLUX_PARAM_BYTES) += bytes; break;
    case FLUX_LOAD_SHARED:
    case FLUX_STORE_SHARED: *flux_total(totals, METRIC_FLUX_SHARED_BYTES) += bytes; break;
    default: break;
    }
}
