// A diagnosis for people: what got worse, by how much and why, and then the verdict.
#include <string.h>

#include "report/diagnosis.h"
#include "report/table.h"
#include "report/words.h"

static Words amount(const Counter *counter, double value) {
    const char *unit = strrchr(counter->name, '_');
    if (counter->metric != METRIC_COUNT)
        return words_metric(counter->metric, value);
    return unit && !strcmp(unit, "_ns") ? words_time(value) : words_count(value);
}

static void print_change(FILE *file, const Norms *norms, const Assessment *it) {
    const Setting *setting = &norms->setting;
    double change = assessment_time_change(it);
    bool is_clear = isfinite(change) && !(fabs(log1p(change)) < log1p(it->time_margin));
    if (isfinite(change)) {
        const Counter *time = &setting->counters.items[setting->landmarks.time];
        fprintf(file, "  %s %s", words_change(change).text,
                time->role == ROLE_TIME ? "time" : "cycles");
        if (!is_clear)
            fprintf(file, " give or take %s", words_percent(it->time_margin).text);
        fprintf(file, "   %s -> %s", amount(time, it->expected_time).text,
                amount(time, it->actual_time).text);
    }
    if ((!is_clear || !assessment_is_by_time(it)) && fabs(it->work_change) > 0)
        fprintf(file, "%s  %s priced work", isfinite(change) ? " " : "",
                words_change(it->work_change).text);
}

static void print_blame(FILE *file, const Blame *blame) {
    fputs("    ", file);
    if (blame->cause)
        fprintf(file, "%s: ", blame->cause);
    print_safely(file, blame->counter->name, "");
    if (isfinite(blame->expected))
        fprintf(file, " %s ->", amount(blame->counter, blame->expected).text);
    fprintf(file, " %s", amount(blame->counter, blame->actual).text);
    if (blame->where.file) {
        fputs("   ", file);
        print_safely(file, words_place(blame->where).text, "");
    }
    fputc('\n', file);
}

static void print_assessment(const Output *output, const Norms *norms, const Assessment *it) {
    enum { ROOM_FOR_FIGURES = 50, NARROWEST_NAME = 30, MOST_SHOWN = 3 };
    FILE *file = output->file;
    bool is_of_cpu = norms->setting.conditions.is_of_cpu;
    unsigned width = MAX(output->columns, ROOM_FOR_FIGURES + NARROWEST_NAME) - ROOM_FOR_FIGURES;
    fputs("  ", file);
    print_safely(file, words_kernel(it->series->brief, width).text, "");
    if (it->state == STATE_NEW)
        fprintf(file, "  is new: %s, and none in the good runs",
                words_plural(it->series->samples, is_of_cpu ? "pass" : "launch",
                             is_of_cpu ? "passes" : "launches")
                    .text);
    else if (it->state == STATE_UNJUDGED)
        fputs(it->norm->is_learnt ? "  has none of the counters that were learnt"
                                  : "  was too rare in the good runs",
              file);
    else
        print_change(file, norms, it);
    fputc('\n', file);
    for (uint32_t i = 0; i < MIN(it->blamed_count, MOST_SHOWN); i++)
        print_blame(file, &it->blamed[i]);
    if (assessment_is_more_frequent(it))
        fprintf(file, "    it ran %s, and %u in every good run\n",
                words_plural(it->series->samples, "time", "times").text,
                it->norm->samples_of_a_run);
    if (fabs(it->stretch - 1) > 0.1)
        fprintf(file, "    each thread has %.2g times its usual data, and was judged for that\n",
                it->stretch);
    if (it->is_beyond)
        fputs("    its size is outside those of the good runs\n", file);
}

// Without counts of work, a wide margin is all that "fine" means.
static void print_widest_margin(FILE *file, const JudgedRun *run) {
    static const double notable = 0.2;
    const Assessment *widest = NULL;
    for (uint32_t i = 0; i < run->assessments.count; i++) {
        const Assessment *it = &run->assessments.items[i];
        if (isnan(it->work_change) && it->time_margin > (widest ? widest->time_margin : notable))
            widest = it;
    }
    if (!widest || run->was_crowded)
        return;
    fputs("The good runs cannot rule out that ", file);
    print_safely(file, words_kernel(widest->series->brief, 50).text, "");
    fprintf(file, " is up to %s slower.\n", words_percent(widest->time_margin).text);
}

static void print_verdict(FILE *file, const Norms *norms, const JudgedRun *run) {
    bool is_of_cpu = norms->setting.conditions.is_of_cpu;
    uint32_t judged =
        run->assessments.count - run->count_of[STATE_NEW] - run->count_of[STATE_UNJUDGED];
    Words subjects =
        words_plural(judged, is_of_cpu ? "region" : "kernel", is_of_cpu ? "regions" : "kernels");
    print_each(file, "Warning: ", run->warnings.items, run->warnings.count);
    if (run->outcome == OUTCOME_NONE)
        print_each(file, "No verdict: ", &run->obstacle, 1);
    else if (run->outcome == OUTCOME_FINE)
        fprintf(file, "Fine: %s judged, and none is worse than in the good runs.\n", subjects.text);
    else
        fprintf(file, "Regression: %u of %s got worse.\n", run->count_of[STATE_REGRESSED],
                subjects.text);
}

static void print_run(const Output *output, const Norms *norms, const JudgedRun *run) {
    static const char *const headings[] = {[STATE_REGRESSED] = "Regressed",
                                           [STATE_NEW] = "New",
                                           [STATE_IMPROVED] = "Improved",
                                           [STATE_CHANGED] = "Changed, but not shown to be worse",
                                           [STATE_UNJUDGED] = "Not judged"};
    const Assessment *next = run->assessments.items;
    for (State state = 0; state < STATE_NORMAL; state++) {
        if (!run->count_of[state])
            continue;
        fprintf(output->file, "%s\n", headings[state]);
        for (uint32_t i = 0; i < run->count_of[state]; i++)
            print_assessment(output, norms, next++);
        fputc('\n', output->file);
    }
    print_verdict(output->file, norms, run);
    if (run->outcome == OUTCOME_FINE)
        print_widest_margin(output->file, run);
}

void diagnosis_as_text(const Output *output, const Diagnosis *diagnosis) {
    uint32_t count = diagnosis->runs.count, count_of[OUTCOME_NONE + 1] = {0};
    for (const JudgedRun *run = diagnosis->runs.items; run < diagnosis->runs.items + count; run++) {
        count_of[run->outcome]++;
        if (count > 1)
            print_each(output->file, "== ", &run->run.name, 1);
        print_run(output, run->norms, run);
        fputs(count > 1 ? "\n" : "", output->file);
    }
    if (count > 1)
        fprintf(output->file, "Of %u runs: %u regressed, %u fine, %u without a verdict.\n", count,
                count_of[OUTCOME_REGRESSION], count_of[OUTCOME_FINE], count_of[OUTCOME_NONE]);
}

static Words share(double ratio) {
    Words words = {"-"};
    if (isfinite(ratio))
        snprintf(words.text, sizeof words.text, "%.1f%%", 100 * ratio);
    return words;
}

static void print_mistakes(FILE *file, const Diagnosed *diagnosed) {
    for (uint32_t i = 0; i < diagnosed->diagnosis->runs.count; i++) {
        const JudgedRun *run = &diagnosed->diagnosis->runs.items[i];
        bool is_bad = i >= diagnosed->evaluation->good_runs;
        if (run->outcome == (is_bad ? OUTCOME_REGRESSION : OUTCOME_FINE))
            continue;
        fputs(run->obstacle ? "No verdict: " : is_bad ? "Missed: " : "False alarm: ", file);
        print_safely(file, run->run.name, "");
        print_each(file, run->obstacle ? ": " : "",
                   run->obstacle ? &run->obstacle : &(const char *){""}, 1);
    }
}

// Only the corners, where a run of bad runs gives way to good ones.
static bool print_curve(const Output *output, const Evaluation *it, Error *error) {
    Table table = {.layout = "rrrr"};
    table_add_row(&table, (const char *[]){"Score from", "False alarms", "Recall", "Precision"});
    for (uint32_t i = 0; i < it->curve.count; i++) {
        const RocPoint *point = &it->curve.items[i];
        bool is_last = i + 1 == it->curve.count;
        bool is_in_use = point->score > 1 && !is_last && point[1].score <= 1;
        if (!is_last && !is_in_use &&
            (point[1].false_alarm_rate == point->false_alarm_rate ||
             (i && point[-1].recall == point->recall)))
            continue;
        table_add_row(&table,
                      (const char *[]){words_count(point->score).text,
                                       share(point->false_alarm_rate).text,
                                       share(point->recall).text, share(point->precision).text});
    }
    return table_finish(&table, output->file, output->columns, error);
}

bool evaluation_as_text(const Output *output, const Diagnosed *diagnosed, Error *error) {
    const Evaluation *it = diagnosed->evaluation;
    FILE *file = output->file;
    fprintf(file, "%9s  %10s  %6s\n", "", "Regression", "Fine");
    fprintf(file, "%-9s  %10u  %6u\n", "Bad runs", it->true_positives, it->false_negatives);
    fprintf(file, "%-9s  %10u  %6u\n\n", "Good runs", it->false_positives, it->true_negatives);
    fprintf(file, "Recall %s, false alarms %s, precision %s, F1 %s.\n", share(it->recall).text,
            share(it->false_alarm_rate).text, share(it->precision).text, share(it->f1).text);
    print_mistakes(file, diagnosed);
    if (!isfinite(it->area))
        return true;
    fprintf(file, "\nROC, with an area of %.3f; a score above 1 is a regression:\n", it->area);
    return print_curve(output, it, error);
}
