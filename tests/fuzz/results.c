// Any bytes are either read as plausible cases, which survive the store's encoding, or refused with
// a message. They are tried as a stored object's content too.
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "history/judge.h"
#include "import/results.h"
#include "store/encoding.h"

static bool decode(CaseSet *set, const void *bytes, size_t size) {
    Error error;
    return cases_decode(set, arena_string(&set->arena, bytes, size), size, &error);
}

static void check(const CaseSet *set) {
    for (uint32_t i = 0; i < set->cases.count; i++) {
        const Case *of = &set->cases.items[i];
        INSIST(case_set_find(set, of->key) == of);
        for (uint32_t v = 0; v < of->value_count; v++)
            INSIST(isfinite(of->values[v].value) && of->values[v].unit);
    }
    Error error;
    Text bytes = {0};
    CaseSet copy = {0};
    CaseComparison comparison;
    INSIST(cases_encode(set, &bytes, &error) && decode(&copy, bytes.bytes, bytes.length));
    INSIST(
        case_comparison_make(&comparison, set, &copy, &(JudgeOptions){.threshold = 0.01}, &error));
    INSIST(!comparison.count_of[JUDGED_ADDED] && !comparison.count_of[JUDGED_BROKEN]);
    case_comparison_release(&comparison);
    bytes.bytes[bytes.length * 2 / 3] ^= (char)bytes.length;
    case_set_release(&copy);
    decode(&copy, bytes.bytes, bytes.length);
    case_set_release(&copy);
    text_release(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int file = memfd_create("input", 0);
    INSIST(file >= 0 && write(file, data, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    Error error = {0};
    CaseSet set = {0};
    results_recognize(path);
    if (results_read(path, &set, &error))
        check(&set);
    else
        INSIST(error.message[0]);
    case_set_release(&set);
    if (decode(&set, data, size))
        check(&set);
    case_set_release(&set);
    close(file);
    return 0;
}
