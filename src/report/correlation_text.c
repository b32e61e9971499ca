// A correlation for people: kernels, counters, the worst launches, and what was left out.
#include <math.h>

#include "base/decimal.h"
#include "report/correlation.h"
#include "report/table.h"
#include "report/words.h"

enum { MOST_KERNELS = 30, MOST_UNMATCHED = 12 };

static Words signed_error(double error) {
    return isnan(error) ? (Words){"-"} : words_change(error);
}

static Words figure(double value, int decimals, const char *unit) {
    Words words = {"-"};
    if (!isnan(value))
        snprintf(words.text, sizeof words.text, "%.*f%s", decimals, value, unit);
    return words;
}

static Words error_size(double error) {
    return figure(100 * error, 1, "%");
}

static Words shape_words(const Shape *shape) {
    Words words = {"-"};
    if (shape->grid.x && shape->block.x)
        snprintf(words.text, sizeof words.text, "%.100s of %.100s", words_extent(shape->grid).text,
                 words_extent(shape->block).text);
    return words;
}

static void add_reading(Table *table, Metric metric, Reading reading) {
    table_add(table, reading.launches ? words_metric(metric, reading.simulated).text : "-");
    table_add(table, reading.launches ? words_metric(metric, reading.measured).text : "-");
    table_add(table, signed_error(reading_error(reading)).text);
}

static void print_heading(FILE *file, const Correlation *correlation) {
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const Summary *summary = correlation->summary[side];
        const char *gpu = run_fact(&summary->info, FACT_GPU);
        const char *changes = run_fact(&summary->info, FACT_GPU_CHANGES);
        fprintf(file, "%s%s ", side == MEASURED ? " against " : "",
                summary_is_imported(summary) ? "measured" : "simulated");
        print_safely(file, gpu ? gpu : "GPU", "");
        fputs(changes ? " with " : "", file);
        print_safely(file, changes ? changes : "", "");
    }
    fprintf(file, "\n%s paired, of %u and %u\n",
            words_plural(correlation->pairing.pairs, "launch", "launches").text,
            correlation->run[SIMULATED].sequence.count, correlation->run[MEASURED].sequence.count);
}

static void print_rest(FILE *file, uint32_t count, uint32_t listed) {
    if (count > listed)
        fprintf(file, "and %u more, which --format json lists\n", count - listed);
}

static bool print_kernels(const Output *output, const Correlation *correlation, Error *error) {
    Metric metric = correlation->metrics.items[0].metric;
    Table table = {.layout = "krrrr"};
    fprintf(output->file, "\nMean %s of a launch, the furthest off first\n",
            correlation->timed ? "time" : metric_info[metric].name);
    table_add_row(&table, (const char *[]){"kernel", "launches", "simulated", "measured", "error"});
    for (uint32_t i = 0; i < MIN(correlation->kernels.count, MOST_KERNELS); i++) {
        const KernelReadings *kernel = &correlation->kernels.items[i];
        table_add(&table, kernel->name[SIMULATED]->brief);
        table_add(&table, decimal_format(kernel->launches).text);
        add_reading(&table, metric, kernel->readings[0]);
    }
    bool ok = table_finish(&table, output->file, output->columns, error);
    print_rest(output->file, correlation->kernels.count, MOST_KERNELS);
    return ok;
}

static bool print_metrics(const Output *output, const Correlation *correlation, Error *error) {
    Table table = {.layout = "lrrrrrrk"};
    bool any_unscored = false;
    fputs("\nError of each metric, with kernels weighted equally\n", output->file);
    table_add_row(&table, (const char *[]){"metric", "kernels", "mean", "median", "bias", "rank",
                                           "worst", "in"});
    for (uint32_t i = 0; i < correlation->metrics.count; i++) {
        const Agreement *agreement = &correlation->metrics.items[i].kernels;
        const KernelReadings *worst =
            agreement->worst == NO_INDEX ? NULL : &correlation->kernels.items[agreement->worst];
        double most = worst ? reading_error(worst->readings[i]) : NAN;
        any_unscored |= agreement->unscored;
        table_add(&table, metric_info[correlation->metrics.items[i].metric].name);
        table_add(&table, figure(agreement->count, 0, agreement->unscored ? "*" : "").text);
        table_add(&table, error_size(agreement->mean_error).text);
        table_add(&table, error_size(agreement->median_error).text);
        table_add(&table, signed_error(agreement->bias).text);
        table_add(&table, figure(agreement->rank_correlation, 2, "").text);
        table_add(&table, signed_error(most).text);
        table_add(&table, worst && most != 0 ? worst->name[SIMULATED]->brief : "");
    }
    bool ok = table_finish(&table, output->file, output->columns, error);
    if (any_unscored)
        fputs("* Some were measured as 0 and simulated as more, and have no relative error.\n",
              output->file);
    return ok;
}

static bool print_worst(const Output *output, const Correlation *correlation, Error *error) {
    if (!correlation->worst.count || correlation->pairing.pairs == correlation->kernels.count)
        return true;
    Table table = {.layout = "rklrrr"};
    fputs("\nThe worst launches\n", output->file);
    table_add_row(&table,
                  (const char *[]){"id", "kernel", "shape", "simulated", "measured", "error"});
    for (uint32_t i = 0; i < correlation->worst.count; i++) {
        const WorstLaunch *worst = &correlation->worst.items[i];
        table_add(&table, decimal_format(worst->id[SIMULATED]).text);
        table_add(&table, worst->name->brief);
        table_add(&table, shape_words(worst->shape).text);
        add_reading(&table, METRIC_TIME_NS, worst->time);
    }
    return table_finish(&table, output->file, output->columns, error);
}

static bool print_unmatched(const Output *output, const Correlation *correlation, Side side,
                            Error *error) {
    static const char *const reasons[] = {[UNPAIRED_KERNEL] = "lacks the kernel",
                                          [UNPAIRED_SHAPE] = "has other shapes",
                                          [UNPAIRED_SURPLUS] = "has fewer"};
    uint32_t left = correlation->run[side].sequence.count - correlation->pairing.pairs, rows = 0;
    if (!left)
        return true;
    fprintf(output->file, "\nOnly in the %s profile: %s\n",
            side == SIMULATED ? "simulated" : "measured",
            words_plural(left, "launch", "launches").text);
    Table table = {.layout = "krll"};
    table_add_row(&table, (const char *[]){"kernel", "launches", "first shape", "the other"});
    for (uint32_t i = 0; i < correlation->unmatched.count; i++) {
        const Unmatched *each = &correlation->unmatched.items[i];
        if (each->side == side && rows++ < MOST_UNMATCHED)
            table_add_row(&table,
                          (const char *[]){each->name->brief, decimal_format(each->launches).text,
                                           shape_words(each->shape).text, reasons[each->reason]});
    }
    bool ok = table_finish(&table, output->file, output->columns, error);
    print_rest(output->file, rows, MOST_UNMATCHED);
    return ok;
}

static void print_times(FILE *file, const Agreement *times, const char *one, const char *many) {
    fprintf(file, "Time over %s: mean error %s", words_plural(times->count, one, many).text,
            error_size(times->mean_error).text);
    if (!isnan(times->rank_correlation))
        fprintf(file, ", rank correlation %.2f", times->rank_correlation);
    fputs(".\n", file);
}

static void print_conclusion(FILE *file, const Correlation *correlation) {
    fputc('\n', file);
    if (correlation->timed) {
        const Agreement *kernels = &correlation->metrics.items[0].kernels;
        print_times(file, kernels, "kernel", "kernels");
        if (correlation->launch_times.count > kernels->count)
            print_times(file, &correlation->launch_times, "launch", "launches");
        fprintf(file, "Error of their total time: %s.\n", signed_error(kernels->total_error).text);
    }
    print_each(file, "Warning: ", correlation->warnings.items, correlation->warnings.count);
    print_each(file, "No verdict: ", correlation->obstacles.items, correlation->obstacles.count);
}

bool correlation_as_text(const Output *output, const Correlation *correlation, Error *error) {
    print_heading(output->file, correlation);
    if (correlation->metrics.count &&
        !(print_kernels(output, correlation, error) && print_metrics(output, correlation, error) &&
          print_worst(output, correlation, error)))
        return false;
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (!print_unmatched(output, correlation, side, error))
            return false;
    print_conclusion(output->file, correlation);
    return true;
}
