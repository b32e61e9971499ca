#include "diagnose/machine.h"

#include <math.h>
#include <string.h>

#include "learn/ranks.h"
#include "profile/counters.h"

// With fewer quiet passes, those that seem so have only met a lull in the neighbour's work.
static const double least_quiet_share = 0.3;

// Gives the median reference of the passes that are not marked, or 0 if they are too few. Where the
// loop is a fifth slower, real code was seen to take 1.7 times as long, and at most 2.3 times.
static double mark_crowded(Series *series, double quiet_ns) {
    static const double tolerated = 1.07, steepness = 4, worst = 2.3;
    double references[MOST_ROWS], excess = 0;
    uint32_t count = series->rows.count, quiet = 0;
    for (Row *row = series->rows.items; row < series->rows.items + count; row++) {
        row->is_crowded = row->reference_ns > tolerated * quiet_ns;
        excess += fmax(row->reference_ns / quiet_ns - 1, 0) / count;
        if (!row->is_crowded)
            references[quiet++] = row->reference_ns;
    }
    if (quiet >= least_quiet_share * count)
        return median_of(references, quiet);
    series->crowding = fmin(1 + steepness * excess, worst);
    return 0;
}

void machine_allow_for(Run *run, double quiet_ns) {
    // Code that waits for memory gains nothing from a faster clock, and must not be blamed for it.
    static const double most_gain = 1.04;
    uint32_t running = counters_find(&run->counters, COUNTER_CPU_TIME);
    uint32_t time = counters_find_metric(&run->counters, METRIC_TIME_NS);
    if (quiet_ns <= 0 || running == NO_COUNTER || time == NO_COUNTER)
        return;
    for (uint32_t s = 0; s < run->series.count; s++) {
        Series *series = &run->series.items[s];
        double reference_ns = mark_crowded(series, quiet_ns);
        for (uint32_t r = 0; reference_ns > 0 && r < series->rows.count; r++) {
            double *values = series->rows.items[r].values;
            double change = (fmin(quiet_ns / reference_ns, most_gain) - 1) * values[running];
            values[time] += isnan(change) ? 0 : change;
            values[running] += change;
        }
    }
}

// A fifth of all passes count as quiet, so that threads which always share cores are not crowded.
static double quiet_reference(Arena *arena, const Run *runs, uint32_t count) {
    enum { PART = 5 };
    LIST(double) references = {0};
    for (const Run *run = runs; run < runs + count; run++)
        for (uint32_t s = 0; s < run->series.count; s++)
            for (uint32_t r = 0; r < run->series.items[s].rows.count; r++)
                if (run->series.items[s].rows.items[r].reference_ns > 0)
                    *LIST_PUSH(arena, references) = run->series.items[s].rows.items[r].reference_ns;
    if (!references.count)
        return 0;
    median_of(references.items, references.count); // which sorts them
    return references.items[references.count / PART];
}

static bool has_quiet_runs(const Run *runs, uint32_t count, const char *name) {
    enum { ENOUGH = 4 };
    uint32_t quiet = 0;
    for (const Run *run = runs; run < runs + count && quiet < ENOUGH; run++)
        for (uint32_t s = 0; s < run->series.count; s++)
            quiet += run->series.items[s].crowding <= 0 && !strcmp(run->series.items[s].name, name);
    return quiet >= ENOUGH;
}

// A crowded run teaches nothing of a region's time, unless there is little else to learn from.
double machine_learn(Arena *arena, Run *runs, uint32_t count) {
    double quiet_ns = quiet_reference(arena, runs, count);
    for (uint32_t i = 0; i < count; i++)
        machine_allow_for(&runs[i], quiet_ns);
    for (Run *run = runs; run < runs + count; run++)
        for (uint32_t s = 0; s < run->series.count; s++) {
            Series *series = &run->series.items[s];
            bool is_spare = series->crowding > 0 && has_quiet_runs(runs, count, series->name);
            for (uint32_t r = 0; series->crowding > 0 && r < series->rows.count; r++)
                series->rows.items[r].is_crowded = is_spare;
        }
    return quiet_ns;
}
