// judging STORE MACHINE: how fast a real history is read back, and how its runs are judged. Each
// sampled run is compared with the one before: as it is, and with every value made worse.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "history/value_change.h"
#include "learn/ranks.h"
#include "store/store.h"

enum { STRIDE = 16, FOLLOWING = 5, WINDOW = LONGEST_PAST + 1 + FOLLOWING };

static const double plantings[] = {1, 1.05, 1.10, 1.25, 2};

typedef struct {
    const StoreEntry *entry;
    int64_t date;
    char setting[512];
} Run;

typedef struct {
    uint64_t judged[JUDGED_COUNT], all, passing;
} Tally;

static Error error;

static void insist(bool ok) {
    if (!ok) {
        fprintf(stderr, "%s\n", error.message);
        exit(2);
    }
}

static int by_setting_and_date(const void *a, const void *b) {
    const Run *left = a, *right = b;
    int order = strcmp(left->setting, right->setting);
    return order ? order : (left->date > right->date) - (left->date < right->date);
}

static uint32_t find_runs(Store *store, StoreListing listing, const char *machine, Run *runs) {
    uint32_t count = 0;
    uint64_t cases = 0;
    clock_t start = clock();
    for (uint32_t i = 0; i < listing.count; i++) {
        CaseSet set = {0};
        Text setting = {0};
        insist(store_load(store, &listing.items[i], &set, &error));
        cases += set.cases.count;
        setting_key(&set.info, &setting);
        runs[count] = (Run){&listing.items[i], .date = case_set_date(&set, FACT_COMMIT_DATE)};
        snprintf(runs[count].setting, sizeof runs->setting, "%s", text_string(&setting));
        const char *own = run_fact(&set.info, FACT_MACHINE);
        count += own && !strcmp(own, machine);
        text_release(&setting);
        case_set_release(&set);
    }
    printf("Read %u runs with %llu cases in %.2f CPU seconds.\n", listing.count,
           (unsigned long long)cases, (double)(clock() - start) / CLOCKS_PER_SEC);
    qsort(runs, count, sizeof *runs, by_setting_and_date);
    return count;
}

// Whether the following runs are nearer to the old value than to the new: then it was noise.
static bool passes(const CaseChange *change, const CaseSet *following) {
    double later[FOLLOWING];
    uint32_t count = 0;
    for (int i = 0; i < FOLLOWING; i++) {
        const Case *then = case_set_find(&following[i], change->after->key);
        if (then && then->value_count)
            later[count++] = then->values->value;
    }
    return median_of(later, count) <
           (change->values->before->value + change->values->after->value) / 2;
}

static void scale(CaseSet *set, double factor) {
    for (uint32_t i = 0; i < set->cases.count; i++)
        for (uint32_t v = 0; v < set->cases.items[i].value_count; v++) {
            CaseValue *value = (CaseValue *)&set->cases.items[i].values[v];
            value->value *= factor;
            value->low *= factor;
            value->high *= factor;
            value->spread *= factor;
        }
}

static void judge(CaseSet *window, bool with_history, double factor, Tally *tally) {
    CaseSet *after = &window[LONGEST_PAST];
    JudgeOptions options = {0.01, .history = window,
                            .history_count = with_history ? LONGEST_PAST : 0};
    CaseComparison comparison;
    scale(after, factor);
    insist(case_comparison_make(&comparison, after - 1, after, &options, &error));
    for (uint32_t i = 0; i < comparison.cases.count; i++) {
        const CaseChange *change = &comparison.cases.items[i];
        if (!change->value_count)
            continue;
        tally->all++;
        tally->judged[change->judged]++;
        tally->passing += change->judged == JUDGED_REGRESSED && passes(change, after + 1);
    }
    case_comparison_release(&comparison);
    scale(after, 1 / factor);
}

static void print_tallies(const char *title, const Tally *tallies) {
    double all = (double)tallies->all / 100;
    printf("%s, %llu comparisons\n", title, (unsigned long long)tallies->all);
    printf("  as measured: %.3f%% regressed, %.3f%% regressed and did not last, %.2f%% unsure\n",
           (double)tallies->judged[JUDGED_REGRESSED] / all, (double)tallies->passing / all,
           (double)tallies->judged[JUDGED_UNSURE] / all);
    for (size_t i = 1; i < COUNT_OF(plantings); i++)
        printf("  %+4.0f%%: %.1f%% regressed, %.1f%% unsure\n", (plantings[i] - 1) * 100,
               (double)tallies[i].judged[JUDGED_REGRESSED] / all,
               (double)tallies[i].judged[JUDGED_UNSURE] / all);
}

int main(int argc, char **argv) {
    insist(argc == 3 || error_set(&error, ERROR_INVALID, "Usage: judging STORE MACHINE"));
    Store *store = store_open(argv[1], &error);
    StoreListing listing;
    insist(store && store_list(store, &listing, &error));
    Run *runs = calloc(listing.count + 1, sizeof *runs);
    insist(runs || error_no_memory(&error));
    uint32_t count = find_runs(store, listing, argv[2], runs);
    Tally tallies[2][COUNT_OF(plantings)] = {0};
    for (uint32_t first = 0; first + WINDOW <= count; first += STRIDE) {
        if (strcmp(runs[first].setting, runs[first + WINDOW - 1].setting))
            continue;
        CaseSet window[WINDOW] = {0};
        for (int i = 0; i < WINDOW; i++)
            insist(store_load(store, runs[first + i].entry, &window[i], &error));
        for (size_t i = 0; i < 2 * COUNT_OF(plantings); i++)
            judge(window, i % 2, plantings[i / 2], &tallies[i % 2][i / 2]);
        for (int i = 0; i < WINDOW; i++)
            case_set_release(&window[i]);
    }
    print_tallies("With a history", tallies[1]);
    print_tallies("Without", tallies[0]);
    free(runs);
    store_close(store);
    return 0;
}
