#include <math.h>
#include <string.h>

#include "predict/mangrove.h"

const char *const mangrove_feature_names[MANGROVE_FEATURES] = {
    "threads_per_CTA",       "CTAs",
    "total_instructions",    "special_operations",
    "logic_operations",      "control_operations",
    "arithmetic_operations", "sync_operations",
    "global_memory_volume",  "param_memory_volume",
    "shared_memory_volume",  "arithmetic_intensity"};

// A kernel that moves no bytes is taken to move one, where Mangrove divides by zero.
void mangrove_features(double threads_per_block, double blocks, FluxTotals totals,
                       double *features) {
    double bytes = *flux_total(&totals, METRIC_FLUX_GLOBAL_BYTES) +
                   *flux_total(&totals, METRIC_FLUX_PARAM_BYTES);
    features[0] = threads_per_block;
    features[1] = blocks;
    memcpy(features + 2, totals.of, sizeof totals.of);
    features[MANGROVE_FEATURES - 1] = *flux_total(&totals, METRIC_FLUX_ARITHMETIC) / fmax(bytes, 1);
}

enum { KEYS = 4, NAME = KEYS, METRIC, VALUE };
enum { SHAPE_VALUES = 7, WIDTHS = 9 };

static const char *const shape_names[SHAPE_VALUES] = {"gX", "gY", "gZ", "bX", "bY", "bZ", "shm"};

// Of the classes from FLUX_LOAD_GLOBAL on.
static const char volume_names[] =
    "V_ldGlobal V_stGlobal V_ldShm V_stShm V_ldParam V_stParam V_ldLocal V_stLocal V_ldConst";

typedef struct {
    uint32_t first_row;
    double shape[SHAPE_VALUES], bytes[FLUX_CLASS_COUNT], total;
    double counts[FLUX_CLASS_COUNT][WIDTHS]; // by width_place
} Launch;

static unsigned width_place(unsigned bits) {
    return bits ? lowest_bit(bits) + 1 : 0;
}

static void take_value(Launch *launch, const char *metric, double value) {
    for (unsigned i = 0; i < SHAPE_VALUES; i++)
        if (!strcmp(metric, shape_names[i])) {
            launch->shape[i] = value;
            return;
        }
    if (!strcmp(metric, "time"))
        return;
    FluxKind kind = flux_classify(metric);
    launch->bytes[kind.class] += value * kind.bits / 8;
    if (!flux_is_counted(kind))
        return;
    launch->counts[kind.class][width_place(kind.bits)] += value;
    launch->total += value;
}

// Adds the fifty classes' titles, or a launch's counts of them.
static void add_classes(Study *study, Sheet *sheet, const Launch *launch) {
    for (FluxClass class = 0; class < FLUX_CLASS_COUNT; class ++) {
        FluxClassInfo info = flux_classes[class];
        FOR_EACH_BIT (place, info.counted_widths ? info.counted_widths << 1 : 1) {
            if (launch)
                sheet_add_number(study, sheet, launch->counts[class][place]);
            else
                sheet_add_column(study, sheet,
                                 place ? study_text(study, "%s.%u", info.name, 1U << (place - 1))
                                       : info.name);
        }
    }
}

static void add_launch(Study *study, Sheet *sheet, const Launch *launch, const SheetCell *source,
                       Columns columns) {
    const double *shape = launch->shape;
    double blocks = shape[0] * shape[1] * shape[2], threads = shape[3] * shape[4] * shape[5];
    for (unsigned i = 0; i < KEYS; i++)
        sheet_add(study, sheet, source[columns.at[i]]);
    for (unsigned i = 0; i < SHAPE_VALUES; i++)
        sheet_add_number(study, sheet, shape[i]);
    sheet_add_number(study, sheet, blocks);
    sheet_add_number(study, sheet, threads);
    sheet_add_number(study, sheet, blocks * threads);
    for (FluxClass class = FLUX_LOAD_GLOBAL; class <= FLUX_LOAD_CONST; class ++)
        sheet_add_number(study, sheet, launch->bytes[class]);
    sheet_add_number(study, sheet, launch->total);
    add_classes(study, sheet, launch);
    sheet_add(study, sheet, source[columns.at[NAME]]);
}

static bool has_shape(const Launch *launch) {
    for (unsigned i = 0; i + 1 < SHAPE_VALUES; i++)
        if (launch->shape[i] < 1)
            return false;
    return true;
}

Sheet mangrove_convert(Study *study, const Sheet *metrics) {
    Columns columns = sheet_require(study, metrics, "bench app dataset lseq name metric value");
    Columns with_metric = sheet_require(study, metrics, "bench app dataset lseq metric");
    LIST(Launch) launches = {0};
    NameTable by_key = {0}, seen = {0};
    uint32_t rows = sheet_rows(metrics), unreadable = 0, repeated = 0, shapeless = 0;
    bool *is_replaced = ARENA_NEW(&study->arena, bool, rows);
    for (uint32_t row = rows; row--;) {
        uint32_t known = seen.count;
        is_replaced[row] = sheet_group(study, &seen, metrics, row, with_metric, true) < known;
    }
    for (uint32_t row = 0; row < rows; row++) {
        const SheetCell *cells = sheet_row(metrics, row);
        uint32_t index =
            sheet_group(study, &by_key, metrics, row, (Columns){columns.at, KEYS}, true);
        if (index == launches.count)
            LIST_PUSH(&study->arena, launches)->first_row = row;
        const char *metric = cells[columns.at[METRIC]].text;
        double value = cells[columns.at[VALUE]].number;
        if (is_replaced[row])
            repeated++;
        else if (metric && isfinite(value) && value >= 0)
            take_value(&launches.items[index], metric, value);
        else
            unreadable++;
    }

    Sheet sheet = sheet_start(study, "fluxfeatures",
                              study_text(study,
                                         "bench app dataset lseq gX gY gZ bX bY bZ shm CTAs "
                                         "BlockThreads TotalThreads %s total_inst",
                                         volume_names));
    add_classes(study, &sheet, NULL);
    sheet_add_column(study, &sheet, "name");
    for (const Launch *launch = launches.items; launch < launches.items + launches.count;
         launch++) {
        if (has_shape(launch))
            add_launch(study, &sheet, launch, sheet_row(metrics, launch->first_row), columns);
        else
            shapeless++;
    }
    study_note_count(study, metrics->origin, repeated, rows,
                     "rows are duplicates of a later row, whose value is used");
    study_note_count(study, metrics->origin, unreadable, rows,
                     "rows are left out: they lack a metric, or a value of 0 or more");
    study_note_count(study, metrics->origin, shapeless, launches.count,
                     "launches are left out: they lack a grid or a block");
    if (!sheet_rows(&sheet))
        study_fail(study, "%s has no usable launch", metrics->origin);
    return sheet;
}
