
#include "learn/ranks.h"
#include "predict/mangrove.h"
#include "predict/samples.h"

#define KEY "bench app dataset lseq"
#define NAMES "bench app dataset name"

// The columns of fluxfeatures whose sums give the features.
static const char *const sums[] = {
    "total_inst",
    "float.special.32 float.special.64",
    "logic.16 logic.32 logic.64",
    "control",
    ("float.32 float.64 int.16 int.32 int.64 mov.16 mov.32 mov.64 comp_sel.16 comp_sel.32 "
     "comp_sel.64 cvt.16 cvt.32 cvt.64"),
    "bar.sync",
    "V_ldGlobal V_stGlobal",
    "V_ldParam V_stParam",
    "V_ldShm V_stShm",
};
_Static_assert(COUNT_OF(sums) == FLUX_TOTALS, "one for each total");

typedef struct {
    uint32_t launch; // a row of fluxfeatures
    double value;
} Reading;

typedef LIST(Reading) Readings;

typedef struct {
    Study *study;
    const Sheet *features;
    Aggregation aggregation;
    Columns names, shape, atomics, sums[FLUX_TOTALS], numbers;
    double *values; // room for all readings
} Joiner;

// Of a column of fluxfeatures, or with NO_COLUMN of the measurements.
static double aggregate(const Joiner *joiner, const Readings *group, uint32_t column) {
    double sum = 0;
    for (uint32_t i = 0; i < group->count; i++) {
        Reading reading = group->items[i];
        sum += joiner->values[i] = column == NO_COLUMN
                                       ? reading.value
                                       : sheet_row(joiner->features, reading.launch)[column].number;
    }
    return joiner->aggregation == AGGREGATE_MEAN ? sum / group->count
                                                 : median_of(joiner->values, group->count);
}

static void add_sample(const Joiner *joiner, const Readings *group, Sheet *samples) {
    const SheetCell *first = sheet_row(joiner->features, group->items[0].launch);
    FluxTotals totals = {0};
    double extents[2] = {1, 1}, features[MANGROVE_FEATURES];
    for (unsigned total = 0; total < FLUX_TOTALS; total++)
        for (uint32_t i = 0; i < joiner->sums[total].count; i++)
            totals.of[total] += aggregate(joiner, group, joiner->sums[total].at[i]);
    *flux_total(&totals, METRIC_FLUX_GLOBAL_BYTES) +=
        4 * aggregate(joiner, group, joiner->atomics.at[0]);
    for (uint32_t i = 0; i < joiner->shape.count; i++)
        extents[i / 3] *= first[joiner->shape.at[i]].number;
    mangrove_features(extents[1], extents[0], totals, features);

    sheet_add_number(joiner->study, samples, sheet_rows(samples));
    for (uint32_t i = 0; i < joiner->names.count; i++)
        sheet_add(joiner->study, samples, first[joiner->names.at[i]]);
    for (unsigned i = 0; i < MANGROVE_FEATURES; i++)
        sheet_add_number(joiner->study, samples, features[i]);
    sheet_add_number(joiner->study, samples, aggregate(joiner, group, NO_COLUMN));
}

static void find_columns(Joiner *joiner) {
    Study *study = joiner->study;
    const Sheet *features = joiner->features;
    const char *all = "gX gY gZ bX bY bZ shm atom.global.32";
    for (unsigned i = 0; i < FLUX_TOTALS; i++)
        all = study_text(study, "%s %s", all, sums[i]);
    joiner->numbers = sheet_require(study, features, all);
    joiner->names = sheet_require(study, features, NAMES);
    joiner->shape = sheet_require(study, features, "gX gY gZ bX bY bZ");
    joiner->atomics = sheet_require(study, features, "atom.global.32");
    for (unsigned i = 0; i < FLUX_TOTALS; i++)
        joiner->sums[i] = sheet_require(study, features, sums[i]);
}

// Gives the row of each key in `by_key`.
static uint32_t *index_launches(const Joiner *joiner, NameTable *by_key) {
    Study *study = joiner->study;
    const Sheet *features = joiner->features;
    Columns key = sheet_require(study, features, KEY);
    uint32_t rows = sheet_rows(features), *row_of = ARENA_NEW(&study->arena, uint32_t, rows);
    uint32_t incomplete = 0, repeated = 0;
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t known = by_key->count;
        if (!sheet_has_numbers(features, row, joiner->numbers))
            incomplete++;
        else if (sheet_group(study, by_key, features, row, key, true) < known)
            repeated++;
        else
            row_of[known] = row;
    }
    study_note_count(study, features->origin, incomplete, rows,
                     "launches are left out: they lack a number");
    study_note_count(study, features->origin, repeated, rows,
                     "launches are left out: they are duplicates of an earlier one's key");
    return row_of;
}

Sheet mangrove_process(Study *study, const Sheet *features, const Sheet *measurements,
                       Grouping grouping, Aggregation aggregation) {
    uint32_t rows = sheet_rows(measurements);
    Joiner joiner = {.study = study,
                     .features = features,
                     .aggregation = aggregation,
                     .values = ARENA_NEW(&study->arena, double, rows)};
    find_columns(&joiner);
    const char *target = target_names[sheet_only_target(study, measurements)];
    Columns key = sheet_require(study, measurements, KEY);
    Columns value = sheet_require(study, measurements, target);
    Columns merged = sheet_require(study, features,
                                   grouping == GROUP_BY_LAUNCH ? KEY
                                                               : NAMES
                                       " gX gY gZ bX bY bZ shm control int.32 int.64 total_inst");
    NameTable by_key = {0}, by_group = {0};
    const uint32_t *row_of = index_launches(&joiner, &by_key);
    bool *is_measured = ARENA_NEW(&study->arena, bool, by_key.count);
    LIST(Readings) groups = {0};
    uint32_t empty = 0, unmatched = 0, not_positive = 0, measured = 0;
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t launch = sheet_group(study, &by_key, measurements, row, key, false);
        if (launch == NAME_MISSING || !sheet_has_numbers(measurements, row, value)) {
            *(launch == NAME_MISSING ? &unmatched : &empty) += 1;
            continue;
        }
        Reading reading = {row_of[launch], sheet_row(measurements, row)[value.at[0]].number};
        uint32_t group = sheet_group(study, &by_group, features, reading.launch, merged, true);
        if (group == groups.count)
            (void)LIST_PUSH(&study->arena, groups);
        *LIST_PUSH(&study->arena, groups.items[group]) = reading;
        not_positive += reading.value <= 0;
        measured += !is_measured[launch];
        is_measured[launch] = true;
    }
    if (!groups.count)
        study_fail(study,
                   "the join is empty: none of the %u measurements in %s has both a value and "
                   "the bench, app, dataset and lseq of one of the %u launches in %s",
                   rows, measurements->origin, by_key.count, features->origin);
    study_note_count(study, measurements->origin, unmatched, rows,
                     "measurements are left out: no launch has their key");
    study_note_count(study, measurements->origin, empty, rows,
                     "measurements are left out: they lack a number");
    study_note_count(study, measurements->origin, not_positive, rows,
                     "measurements are not positive; they are kept, as in Mangrove");
    study_note_count(study, features->origin, by_key.count - measured, by_key.count,
                     "launches are left out: they have no measurement");

    Sheet samples = sheet_start(study, "samples", "index " NAMES);
    for (unsigned i = 0; i < MANGROVE_FEATURES; i++)
        sheet_add_column(study, &samples, mangrove_feature_names[i]);
    sheet_add_column(study, &samples, target);
    for (uint32_t i = 0; i < groups.count; i++)
        add_sample(&joiner, &groups.items[i], &samples);
    return samples;
}

Sheet mangrove_filter(Study *study, const Sheet *samples, uint32_t most) {
    Columns names = sheet_require(study, samples, NAMES);
    Samples usable = samples_from_sheet(study, samples, sheet_only_target(study, samples), NULL);
    uint32_t count = usable.all.count, *kept = ARENA_NEW(&study->arena, uint32_t, count);
    bool *is_kept = ARENA_NEW(&study->arena, bool, sheet_rows(samples));
    NameTable kernels = {0};
    random_draw(&study->random, usable.source_rows, count, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = usable.source_rows[i];
        is_kept[row] = kept[sheet_group(study, &kernels, samples, row, names, true)]++ < most;
    }
    Sheet sheet = {.name = "samples", .origin = samples->origin, .columns = samples->columns};
    for (uint32_t row = 0; row < sheet_rows(samples); row++)
        for (uint32_t i = 0; is_kept[row] && i < samples->columns.count; i++)
            sheet_add(study, &sheet, sheet_row(samples, row)[i]);
    study_note_count(
        study, samples->origin, count - sheet_rows(&sheet), sheet_rows(samples),
        study_text(study, "samples are left out: their kernel has more than %u", most));
    return sheet;
}
