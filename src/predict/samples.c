#include "predict/samples.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "predict/mangrove.h"

const char *const target_names[TARGET_COUNT] = {"time", "power"};

Target sheet_only_target(Study *study, const Sheet *sheet) {
    bool has_time = sheet_find(sheet, "time") != NO_COLUMN;
    if (has_time == (sheet_find(sheet, "power") != NO_COLUMN))
        study_fail(study,
                   "%s needs one column 'time' (in microseconds) or 'power' (in watts), and "
                   "has %s",
                   sheet->origin, has_time ? "both" : "neither");
    return has_time ? TARGET_TIME : TARGET_POWER;
}

static bool is_part_of(Target target, const char *title) {
    size_t length = strlen(target_names[target]);
    return !strncasecmp(title, target_names[target], length) && title[length] == '_';
}

static bool is_feature(const char *title) {
    static const char *const others[] = {"",    "bench", "app",   "dataset", "name",
                                         "gpu", "lseq",  "index", "time",    "power"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (!strcasecmp(title, others[i]))
            return false;
    return !is_part_of(TARGET_TIME, title) && !is_part_of(TARGET_POWER, title);
}

static Inputs inputs_in(Study *study, const Sheet *sheet, Target target) {
    Inputs inputs = {.names = ARENA_NEW(&study->arena, const char *, sheet->columns.count)};
    const char *const *titles = sheet->columns.items;
    for (uint32_t i = 0; i < sheet->columns.count; i++) {
        if (is_feature(titles[i]) && sheet_has_any_number(sheet, i))
            inputs.names[inputs.features++] = titles[i];
        else if (is_feature(titles[i]))
            study_note(study, "%s: the column '%s' has no numbers, and is left out", sheet->origin,
                       titles[i]);
    }
    for (uint32_t i = 0; i < sheet->columns.count; i++)
        if (is_part_of(target, titles[i]))
            inputs.names[inputs.features + inputs.parts++] = titles[i];
    if (!inputs.parts)
        sheet_require_each(study, sheet, mangrove_feature_names, MANGROVE_FEATURES);
    if (!inputs.features || inputs.features + inputs.parts > MAX_INPUTS)
        study_fail(study,
                   "%s has %u features and %u parts of an estimate; a model takes at least "
                   "one feature, and %d of both together",
                   sheet->origin, inputs.features, inputs.parts, MAX_INPUTS);
    return inputs;
}

static bool has_estimate(const Inputs *inputs, const double *values) {
    double sum = 0;
    for (uint32_t i = inputs->features; i < inputs->features + inputs->parts; i++)
        sum += values[i] < 0 ? NAN : values[i];
    return !inputs->parts || sum > 0;
}

static void group_by(Study *study, Samples *samples, const char *titles, const char *word) {
    Columns columns = sheet_require(study, samples->sheet, titles);
    NameTable groups = {0};
    for (uint32_t i = 0; i < samples->all.count; i++)
        samples->groups[i] =
            sheet_group(study, &groups, samples->sheet, samples->source_rows[i], columns, true);
    samples->group_count = groups.count;
    samples->group_word = word;
}

static void take_rows(Study *study, Samples *samples, Columns inputs, Columns target) {
    const Sheet *sheet = samples->sheet;
    Columns whole = {ARENA_NEW(&study->arena, uint32_t, inputs.count + 1), inputs.count + 1};
    memcpy(whole.at, inputs.at, inputs.count * sizeof *whole.at);
    whole.at[inputs.count] = target.at[0];
    NameTable seen = {0};
    uint32_t rows = sheet_rows(sheet), count = 0, incomplete = 0, not_positive = 0, baseless = 0;
    for (uint32_t row = 0; row < rows; row++) {
        double *values = matrix_row(&samples->values, count);
        for (uint32_t i = 0; i < inputs.count; i++)
            values[i] = sheet_row(sheet, row)[inputs.at[i]].number;
        samples->targets[count] = sheet_row(sheet, row)[target.at[0]].number;
        if (!sheet_has_numbers(sheet, row, whole)) {
            incomplete++;
        } else if (samples->targets[count] <= 0) {
            not_positive++;
        } else if (!has_estimate(&samples->inputs, values)) {
            baseless++;
        } else {
            sheet_group(study, &seen, sheet, row, whole, true);
            samples->source_rows[count] = row;
            samples->all.at[count] = count;
            count++;
        }
    }
    samples->values.rows = samples->all.count = count;
    const char *name = target_names[samples->target];
    study_note_count(
        study, sheet->origin, incomplete, rows,
        study_text(study, "samples are left out: they lack a %s or another number", name));
    study_note_count(study, sheet->origin, not_positive, rows,
                     study_text(study, "samples are left out: their %s is not positive", name));
    study_note_count(
        study, sheet->origin, baseless, rows,
        study_text(study, "samples are left out: their estimate of %s is not positive", name));
    study_note_count(
        study, sheet->origin, count - seen.count, rows,
        study_text(study, "samples are duplicates of another's features and %s; they are kept",
                   name));
}

Samples samples_from_sheet(Study *study, const Sheet *sheet, Target target, const Inputs *wanted) {
    Arena *arena = &study->arena;
    Columns target_column = sheet_require(study, sheet, target_names[target]);
    Inputs inputs = wanted ? *wanted : inputs_in(study, sheet, target);
    Columns columns =
        sheet_require_each(study, sheet, inputs.names, inputs.features + inputs.parts);
    uint32_t rows = sheet_rows(sheet);
    Samples samples = {.sheet = sheet,
                       .target = target,
                       .inputs = inputs,
                       .values = matrix_of_zeros(arena, rows, columns.count),
                       .targets = ARENA_NEW(arena, double, rows),
                       .source_rows = ARENA_NEW(arena, uint32_t, rows),
                       .all.at = ARENA_NEW(arena, uint32_t, rows),
                       .groups = ARENA_NEW(arena, uint32_t, rows)};
    take_rows(study, &samples, columns, target_column);
    if (!samples.all.count)
        study_fail(study, "%s: none of its %u samples is usable", sheet->origin, rows);
    group_by(study, &samples, "app", "applications");
    if (samples.group_count < LEAST_GROUPS && sheet_find(sheet, "name") != NO_COLUMN)
        group_by(study, &samples, "name", "kernels");
    return samples;
}
