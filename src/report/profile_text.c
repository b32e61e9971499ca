// A profile for people: a table of kernels, what to change, and on request all about some.
#include <string.h>

#include "base/decimal.h"
#include "base/stand_in.h"
#include "profile/bottleneck.h"
#include "report/findings.h"
#include "report/formats.h"
#include "report/table.h"
#include "report/words.h"

enum { BRIEF_KERNELS = 12 };

static void print_line(FILE *file, const char *start, const char *text) {
    fputs(start, file);
    print_safely(file, text, "\n\t");
    fputc('\n', file);
}

static void print_heading(FILE *file, const Summary *summary, const ProfileView *view) {
    const char *command = run_fact(&summary->info, FACT_COMMAND);
    const char *gpu = run_fact(&summary->info, FACT_GPU);
    const char *changes = run_fact(&summary->info, FACT_GPU_CHANGES);
    const MetricValues *total = &summary->launch_total.values;
    if (command && !view->brief)
        print_line(file, "$ ", command);
    FOR_EACH_BIT (origin, summary->origins)
        fprintf(file, "%s ", origin_names[origin]);
    print_safely(file, gpu ? gpu : "GPU", "");
    if (changes) {
        fputs(" with ", file);
        print_safely(file, changes, "");
    }
    const char *cache = run_fact(&summary->info, FACT_CACHE);
    if (cache && !strcmp(cache, "cold"))
        fputs(", cold L2", file);
    fprintf(file, ": %s", words_plural(summary->launches, "launch", "launches").text);
    if (summary->launches)
        fprintf(file, " of %s", words_plural(summary->kernels.count, "kernel", "kernels").text);
    if (summary->timed)
        fprintf(file, " in %s", words_time(metric_get(total, METRIC_TIME_NS)).text);
    if (metric_get(total, METRIC_TIME_UNCERTAINTY_NS) > 0)
        fprintf(file, ", give or take %s",
                words_time(total->value[METRIC_TIME_UNCERTAINTY_NS]).text);
    if (summary->copies)
        fprintf(file, "; %s", words_plural(summary->copies, "copy", "copies").text);
    if (summary->copy_total.values.present[METRIC_COPY_BYTES])
        fprintf(file, ", %s",
                words_bytes(summary->copy_total.values.value[METRIC_COPY_BYTES]).text);
    if (summary->copy_total.values.present[METRIC_TIME_NS])
        fprintf(file, " in %s", words_time(summary->copy_total.values.value[METRIC_TIME_NS]).text);
    fputc('\n', file);
}

static bool has_power(const Summary *summary) {
    return summary->launch_total.values.present[METRIC_POWER_W];
}

static void print_energy(FILE *file, const Summary *summary) {
    const MetricValues *total = &summary->launch_total.values;
    if (total->present[METRIC_ENERGY_J] && has_power(summary))
        fprintf(file, "The kernels take %s, at %s W on average.\n",
                words_energy(total->value[METRIC_ENERGY_J]).text,
                words_count(total->value[METRIC_POWER_W]).text);
}

// A small program's memory is of no interest.
static void print_memory(FILE *file, const Summary *summary) {
    double bytes = metric_get(&summary->launch_total.values, METRIC_PEAK_MEMORY_BYTES);
    if (bytes >= 1 << 20)
        fprintf(file, "Device memory peaks at %s.\n", words_bytes(bytes).text);
}

static void add_amounts(Table *table, const Summary *summary, uint64_t launches, double cost) {
    double whole = summary_cost(&summary->launch_total.values, summary->timed);
    table_add(table, decimal_format((double)launches).text);
    table_add(table, summary->timed ? words_time(cost).text : whole ? words_count(cost).text : "-");
    table_add(table, whole ? words_percent(share_of(cost, whole)).text : "-");
}

static void add_kernel(Table *table, const Summary *summary, const KernelSummary *kernel) {
    const MetricValues *values = &kernel->total.values;
    Metric occupancy = summary->timed ? METRIC_ACHIEVED_OCCUPANCY : METRIC_THEORETICAL_OCCUPANCY;
    const char *limit = bottleneck_of(kernel).label;
    table_add(table, distinct_name(summary, kernel));
    add_amounts(table, summary, kernel->launches, summary_cost(values, summary->timed));
    table_add(table,
              values->present[occupancy] ? words_percent(values->value[occupancy]).text : "-");
    if (has_power(summary))
        table_add(table, values->present[METRIC_POWER_W]
                             ? words_count(values->value[METRIC_POWER_W]).text
                             : "-");
    table_add(table, limit ? limit : "-");
}

static uint32_t kernels_listed(const Summary *summary, const ProfileView *view) {
    return view->brief && summary->kernels.count > BRIEF_KERNELS + 1 ? BRIEF_KERNELS
                                                                     : summary->kernels.count;
}

static bool print_kernels(const Output *output, const Summary *summary, const ProfileView *view,
                          Error *error) {
    Table table = {.layout = has_power(summary) ? "krrrrrl" : "krrrrl"};
    const char *last = summary->timed ? "limited by" : "wasted on";
    table_add_row(&table,
                  (const char *[]){"kernel", "launches", summary->timed ? "time" : "work", "share",
                                   "occupancy", has_power(summary) ? "watts" : last, last});
    uint32_t listed = kernels_listed(summary, view);
    uint64_t other_launches = 0;
    double other_cost = 0;
    for (uint32_t i = 0; i < summary->kernels.count; i++) {
        const KernelSummary *kernel = summary->kernels.items[i];
        if (i >= listed) {
            other_launches += kernel->launches;
            other_cost += summary_cost(&kernel->total.values, summary->timed);
        } else if (view_includes(view, kernel)) {
            add_kernel(&table, summary, kernel);
        }
    }
    if (other_launches) {
        table_add(&table, words_plural(summary->kernels.count - listed, "other", "others").text);
        add_amounts(&table, summary, other_launches, other_cost);
        for (const char *column = table.layout + 4; *column; column++)
            table_add(&table, "");
    }
    return table_finish(&table, output->file, output->columns, error);
}

static bool print_kernel_in_full(const Output *output, const KernelSummary *kernel, Error *error) {
    FILE *file = output->file;
    print_line(file, "\n", kernel->name.full);
    if (kernel->where.file)
        print_line(file, "  at ", words_place(kernel->where).text);
    if (kernel->grid.x)
        fprintf(file, "  grid %s, block %s%s\n", words_extent(kernel->grid).text,
                kernel->block.x ? words_extent(kernel->block).text : "unknown",
                kernel->shape_varies ? " in its first launch" : "");
    if (kernel->register_source)
        print_line(file, "  register count from ", kernel->register_source);
    if (!detail_as_text(output, kernel, error))
        return false;
    fputs(kernel->detail.lines.count ? "\n" : "", file);
    Table table = {.layout = "llrll"};
    const MetricValues *values = &kernel->total.values;
    // The survey's counts come last. They are for predict, and stay in JSON and CSV.
    for (Metric metric = 0; metric < METRIC_FLUX_INSTRUCTIONS; metric++)
        if (values->present[metric])
            table_add_row(&table, (const char *[]){"", metric_info[metric].name,
                                                   words_metric(metric, values->value[metric]).text,
                                                   words_place(kernel->hotspots[metric].where).text,
                                                   metric_info[metric].meaning});
    return table_finish(&table, file, output->columns, error);
}

static void print_sampling(FILE *file, const Summary *summary) {
    const MetricValues *total = &summary->launch_total.values;
    double timed = metric_get(total, METRIC_TIMED_BLOCKS), all = metric_get(total, METRIC_BLOCKS);
    if (total->present[METRIC_TIMED_BLOCKS] && timed < all)
        fprintf(file, "\n%s of the %s blocks were timed, and the rest %s.\n",
                words_count(timed).text, words_count(all).text,
                summary->origins & 1U << ORIGIN_PROJECTED ? "are projected"
                                                          : "are missing from the times");
}

static void print_stand_ins(FILE *file, const Summary *summary) {
    double cost = 0;
    for (uint32_t i = 0; i < summary->kernels.count; i++)
        if (kernel_is_stand_in(summary->kernels.items[i]->name.full))
            cost += summary_cost(&summary->kernels.items[i]->total.values, summary->timed);
    if (cost > 0)
        fprintf(
            file,
            "\nThe standin_ kernels, %s of the %s, are Warpgauge's own. They replace those of\n"
            "NVIDIA's libraries, whose times differ.\n",
            words_percent(cost / summary_cost(&summary->launch_total.values, summary->timed)).text,
            summary->timed ? "time" : "work");
}

static void print_notes(FILE *file, const Summary *summary, const ProfileView *view) {
    const char *problem = run_problem(&summary->info);
    print_stand_ins(file, summary);
    print_sampling(file, summary);
    if (summary->untimed)
        fprintf(file, "\nLeft out of the kernels and their total: %s before timing began.\n",
                words_plural(summary->untimed, "launch", "launches").text);
    if (!summary->timed && summary_is_imported(summary))
        fputs("\nThe profiler gave no durations. Work is the instructions, memory sectors and\n"
              "conflicts that it counted.\n",
              file);
    else if (summary->launches && !summary->timed)
        fputs("\nCount mode has no times, and its events advance by a rough estimate.\n"
              "Work is warp instructions, plus memory sectors and conflicts.\n",
              file);
    for (uint32_t i = 0; i < summary->kernels.count; i++)
        if (summary->kernels.items[i]->read_clock) {
            fputs("\nA kernel read the GPU's clock, which does not follow the timing model.\n",
                  file);
            break;
        }
    for (uint32_t i = 0; !view->brief && i < summary->info.notices.count; i++) {
        Notice notice = summary->info.notices.items[i];
        fprintf(file, "%s%s", i ? "" : "\n", notice_kind_names[notice.kind]);
        print_line(file, ": ", notice.text);
    }
    if (problem && !view->brief)
        print_line(file, "\nThis profile is incomplete: ", problem);
}

bool profile_as_text(const Output *output, const Summary *summary, const ProfileView *view,
                     Error *error) {
    print_heading(output->file, summary, view);
    print_energy(output->file, summary);
    print_memory(output->file, summary);
    if (summary->launches) {
        fputc('\n', output->file);
        if (!print_kernels(output, summary, view, error))
            return false;
    }
    if (!regions_as_text(output, summary, view, error) ||
        !findings_as_text(output, summary, view, error))
        return false;
    for (uint32_t i = 0; view->kernel && i < summary->kernels.count; i++)
        if (view_includes(view, summary->kernels.items[i]) &&
            !print_kernel_in_full(output, summary->kernels.items[i], error))
            return false;
    print_notes(output->file, summary, view);
    return true;
}
