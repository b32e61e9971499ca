// A comparison for people: each kernel that changed, why, and then the verdict.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/findings.h"
#include "report/formats.h"
#include "report/words.h"

enum { WIDEST_NAME = 60 };

static const char *measure(const Comparison *comparison) {
    return comparison->timed ? "time" : "work";
}

static Words cost(const Comparison *comparison, double amount) {
    return comparison->timed ? words_time(amount) : words_count(amount);
}

static void print_costs(FILE *file, const Comparison *comparison, Costs costs) {
    fprintf(file, "%s -> %s", cost(comparison, costs.before).text,
            cost(comparison, costs.after).text);
}

// The two things that make up the total: the cost of one launch, and how many there are.
static void print_factors(FILE *file, const Comparison *comparison, const KernelChange *change) {
    const KernelSummary *before = change->before, *after = change->after;
    if (before->launches != after->launches)
        fprintf(file, "    launches %" PRIu64 " -> %" PRIu64 "\n", before->launches,
                after->launches);
    if (before->launches > 1 || after->launches > 1) {
        fprintf(file, "    %s per launch ", measure(comparison));
        print_costs(file, comparison, change->per_launch);
        fprintf(file, " (%s)\n", words_change(costs_change(change->per_launch)).text);
    }
    if (before->shape_varies || after->shape_varies || !before->grid.x || !after->grid.x)
        return;
    if (memcmp(&before->grid, &after->grid, sizeof(Dim3)))
        fprintf(file, "    grid %s -> %s\n", words_extent(before->grid).text,
                words_extent(after->grid).text);
    if (memcmp(&before->block, &after->block, sizeof(Dim3)))
        fprintf(file, "    block %s -> %s\n", words_extent(before->block).text,
                words_extent(after->block).text);
}

static void print_cause(FILE *file, const Cause *cause) {
    fprintf(file, "    %s %s -> %s", cause->label,
            words_metric(cause->metric, cause->old_value).text,
            words_metric(cause->metric, cause->new_value).text);
    if (cause->where.file) {
        fputs("   ", file);
        print_safely(file, words_place(cause->where).text, "");
    }
    fputc('\n', file);
}

// As diff would show it, and then what changed on it.
static void print_blamed_line(const Output *output, const LineChange *line) {
    enum { MARGIN = 8, NARROWEST = 60 };
    FILE *file = output->file;
    unsigned width = MAX(output->columns, NARROWEST) - MARGIN;
    bool is_same = line->before && line->after && !line->is_edited;
    if (line->before && !is_same) {
        fputs("      - ", file);
        print_source_line(file, line->before->where, line->before->text, width);
    }
    if (line->after) {
        fputs(is_same ? "        " : "      + ", file);
        print_source_line(file, line->after->where, line->after->text, width);
    }
    fprintf(file, "          %s %s -> %s", detail_name(line->metric),
            words_count(line->old_value).text, words_count(line->new_value).text);
    if (is_same && line->before->where.line != line->after->where.line)
        fprintf(file, "; it was line %" PRIu32, line->before->where.line);
    fputc('\n', file);
}

static void print_former_name(FILE *file, const KernelChange *change) {
    fputs("    renamed from ", file);
    print_safely(file, words_kernel(change->before->name.brief, WIDEST_NAME).text, "");
    fputc('\n', file);
}

static void print_change(const Output *output, const Comparison *comparison,
                         const KernelChange *change) {
    enum { ROOM_FOR_FIGURES = 44, NARROWEST_NAME = 24 };
    FILE *file = output->file;
    const KernelSummary *kernel = change_kernel(change);
    const char *name =
        distinct_name(change->after ? comparison->after : comparison->before, kernel);
    unsigned width = MAX(output->columns, ROOM_FOR_FIGURES + NARROWEST_NAME) - ROOM_FOR_FIGURES;
    fputs("  ", file);
    print_safely(file, words_kernel(name, width).text, "");
    if (!change->before || !change->after) {
        fprintf(file, "  %s in %s\n",
                cost(comparison, fmax(change->total.before, change->total.after)).text,
                words_plural(kernel->launches, "launch", "launches").text);
        return;
    }
    fprintf(file, "  %s %s   ", words_change(costs_change(change->total)).text,
            measure(comparison));
    print_costs(file, comparison, change->total);
    fputc('\n', file);
    if (change->is_renamed)
        print_former_name(file, change);
    print_factors(file, comparison, change);
    for (uint32_t i = 0; i < change->cause_count; i++)
        print_cause(file, &change->causes[i]);
    for (uint32_t i = 0; i < change->lines.blamed_count; i++)
        print_blamed_line(output, change->lines.blamed[i]);
}

static void print_verdict(FILE *file, const Comparison *comparison) {
    uint32_t regressed = comparison->count_of[CHANGE_REGRESSED];
    double percent = comparison->threshold * 100;
    const char *worse = comparison->timed ? "slower" : "costlier";
    print_each(file, "Warning: ", comparison->warnings.items, comparison->warnings.count);
    if (comparison->verdict == VERDICT_NONE)
        print_each(file, "No verdict: ", comparison->obstacles.items, comparison->obstacles.count);
    else if (comparison->verdict == VERDICT_FINE)
        fprintf(file, "Fine: nothing is more than %g%% %s.\n", percent, worse);
    else if (regressed)
        fprintf(file, "Regression: %s more than %g%% %s.\n",
                words_plural(regressed, "kernel is", "kernels are").text, percent, worse);
    else
        fprintf(file, "Regression: the total is more than %g%% %s.\n", percent, worse);
}

static void print_unchanged_renames(FILE *file, const Comparison *comparison) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < comparison->kernels.count; i++) {
        const KernelChange *change = &comparison->kernels.items[i];
        if (change->kind != CHANGE_NONE || !change->is_renamed)
            continue;
        fputs(count++ ? "  " : "Unchanged\n  ", file);
        print_safely(file, words_kernel(change->after->name.brief, WIDEST_NAME).text, "");
        fputc('\n', file);
        print_former_name(file, change);
    }
    fputs(count ? "\n" : "", file);
}

void comparison_as_text(const Output *output, const Comparison *comparison) {
    static const char *const headings[] = {[CHANGE_REGRESSED] = "Regressed",
                                           [CHANGE_ADDED] = "Added",
                                           [CHANGE_IMPROVED] = "Improved",
                                           [CHANGE_REMOVED] = "Removed"};
    FILE *file = output->file;
    const KernelChange *change = comparison->kernels.items;
    for (ChangeKind kind = 0; kind < CHANGE_NONE; kind++) {
        if (!comparison->count_of[kind])
            continue;
        fprintf(file, "%s\n", headings[kind]);
        for (uint32_t i = 0; i < comparison->count_of[kind]; i++)
            print_change(output, comparison, change++);
        fputc('\n', file);
    }
    print_unchanged_renames(file, comparison);
    fprintf(file, "Total kernel %s ", measure(comparison));
    print_costs(file, comparison, comparison->total);
    fprintf(file, " (%s)", words_change(costs_change(comparison->total)).text);
    if (comparison->count_of[CHANGE_NONE])
        fprintf(file, "; %s unchanged",
                words_plural(comparison->count_of[CHANGE_NONE], "kernel", "kernels").text);
    fputs(".\n", file);
    print_verdict(file, comparison);
}
