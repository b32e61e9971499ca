#include "device/survey.h"

#include <math.h>
#include <stdlib.h>

enum {
    BLOCK_SAMPLING = 32, // other lines in each block, so that one hot line is not all or nothing
    RECENT_LINES = 256,
    ATOMIC_GROUPS = 256,
    TAGS_PER_PASS = 4,
    TYPICAL_TRIP_CYCLES = 300,
};

// A resident block.
typedef struct {
    uint64_t salt;
    Path slowest;
    uint32_t running; // warps
} Tenant;

typedef struct {
    uint64_t key;
    unsigned sectors;
} RecentLine;

struct Survey {
    const Kernel *kernel;
    uint32_t warps_per_block;
    uint64_t blocks, shared_passes, l1_passes, block_sectors, uncached_sectors, host_sectors;
    Path paths;
    double longest;
    Reuse reuse;
    uint64_t updates[ATOMIC_GROUPS];
    RecentLine recent[RECENT_LINES];
    Path *warps;
    Tenant tenants[];
};

Survey *survey_start(Kernel *kernel, uint64_t blocks, Occupancy occupancy) {
    Simulator *simulator = kernel->simulator;
    if (!simulator->history)
        simulator->history = reuse_history_create();
    if (!kernel->survey_plan)
        kernel->survey_plan = survey_plan_create(kernel->program, kernel->lowered, &simulator->gpu);
    size_t places = MIN(blocks, (uint64_t)simulator->gpu.sms * occupancy.blocks_per_sm);
    size_t place_bytes = sizeof(Tenant) + occupancy.warps_per_block * sizeof(Path);
    Survey *survey = simulator->history && kernel->survey_plan
                         ? calloc(1, sizeof *survey + places * place_bytes)
                         : NULL;
    if (!survey)
        return NULL;
    survey->kernel = kernel;
    survey->warps_per_block = occupancy.warps_per_block;
    survey->warps = (Path *)(survey->tenants + places);
    if (simulator->empties_l2)
        reuse_history_clear(simulator->history);
    reuse_start(&survey->reuse, simulator->history);
    return survey;
}

static void note_block_read(Survey *survey, uint64_t key, unsigned sectors) {
    RecentLine *recent = &survey->recent[hash_mix(key, 0) % RECENT_LINES];
    unsigned known = recent->key == key ? recent->sectors : 0;
    survey->block_sectors += count_bits(sectors & ~known);
    *recent = (RecentLine){key, known | sectors};
}

// All but plain loads and stores of device memory.
static void note_rare_lines(Survey *survey, SurveyedSite site, const uint8_t *at, unsigned count) {
    for (; count; count--, at += sizeof(TraceLine)) {
        TraceLine line = trace_line_at(at);
        unsigned sectors = count_bits(trace_line_sectors(line));
        if (trace_line_space(line) == LINE_HOST)
            survey->host_sectors += sectors;
        if (trace_line_space(line) != LINE_DEVICE)
            continue;
        if (site.reads && site.writes)
            survey->updates[reuse_hash(line) >> 32 & (ATOMIC_GROUPS - 1)] +=
                site.combines_lanes ? 1 : MAX(sectors, trace_line_updates(line));
        else if (site.reads)
            survey->uncached_sectors += sectors;
        if (reuse_samples(reuse_hash(line)))
            reuse_touch(&survey->reuse, line, site.reads, site.writes);
    }
}

// Where execution has not counted them, sectors at one place in their lines conflict. The first
// few lines tell a stride, where all do, from chance, where about a third do.
static unsigned scattered_passes(const uint8_t *at, unsigned count, bool is_atomic) {
    enum { TELLING_LINES = 5 };
    TraceLine first = trace_line_at(at), differences = 0;
    if (!is_atomic && trace_line_passes(first))
        return MAX(trace_line_passes(first), count / TAGS_PER_PASS + 1);
    for (unsigned i = 1; i < MIN(count, TELLING_LINES); i++)
        differences |= first ^ trace_line_at(at + i * sizeof first);
    return trace_line_sectors(differences) ? count / 3 + 1 : count;
}

ALWAYS_INLINE void note_lines(Survey *survey, SurveyedSite site, uint64_t salt, const uint8_t *at,
                              unsigned count) {
    TraceLine first = trace_line_at(at);
    bool is_atomic = site.reads && site.writes;
    unsigned passes = count <= 2 ? 1 : scattered_passes(at, count, is_atomic);
    survey->l1_passes += MAX(passes, site.least_l1_passes);
    if (UNLIKELY(is_atomic || site.bypasses_l1 || trace_line_space(first) != LINE_DEVICE)) {
        note_rare_lines(survey, site, at, count);
        return;
    }
    for (; count; count--, at += sizeof(TraceLine)) {
        TraceLine line = trace_line_at(at);
        uint64_t hash = reuse_hash(line);
        if (UNLIKELY(reuse_samples(hash)))
            reuse_touch(&survey->reuse, line, site.reads, site.writes);
        if (UNLIKELY(hash + salt <= UINT64_MAX / BLOCK_SAMPLING) && site.reads)
            note_block_read(survey, hash_mix(salt, hash), trace_line_sectors(line));
    }
}

static void read_records(Survey *survey, uint64_t salt, Path *warp, const uint8_t *at,
                         const uint8_t *end) {
    const SurveyPlan *plan = survey->kernel->survey_plan;
    Path path = *warp;
    uint64_t shared_passes = 0;
    while (at < end) {
        uint32_t head = trace_word_at(at);
        at += sizeof head;
        if (head & TRACE_EVENT) {
            at += sizeof(uint32_t);
            continue;
        }
        const SurveyedBlock *block = &plan->blocks[head];
        path.cycles += block->path.cycles;
        path.trips += block->path.trips;
        if (!block->sites)
            continue; // as a branch, the next record's place need not wait for this one's size
        const SurveyedSite *site = &plan->sites[block->first_site];
        const TraceSite *traced = (const TraceSite *)at, *traced_end = traced + block->sites;
        for (at = (const uint8_t *)traced_end; traced < traced_end; traced++, site++) {
            if (traced->passes)
                shared_passes +=
                    (uint64_t)site->pass_cycles * MAX(traced->passes, site->least_passes);
            if (traced->lines) {
                note_lines(survey, *site, salt, at, traced->lines);
                at += traced->lines * sizeof(TraceLine);
            }
        }
    }
    *warp = path;
    survey->shared_passes += shared_passes;
}

static double length_of(Path path) {
    return path.cycles + TYPICAL_TRIP_CYCLES * path.trips;
}

static void end_warp(Survey *survey, Tenant *tenant, Path *warp) {
    if (length_of(*warp) > length_of(tenant->slowest))
        tenant->slowest = *warp;
    *warp = (Path){0};
    if (--tenant->running)
        return;
    survey->paths.cycles += tenant->slowest.cycles;
    survey->paths.trips += tenant->slowest.trips;
    survey->longest = MAX(survey->longest, length_of(tenant->slowest));
}

void survey_read(Survey *survey, const TraceLog *log, size_t from) {
    while (from < log->length) {
        LogEntry entry;
        const uint8_t *contents = trace_log_next(log, &from, &entry);
        Tenant *tenant = &survey->tenants[entry.place];
        if (entry.kind == LOG_BLOCK_STARTS) {
            *tenant = (Tenant){hash_mix(hash_mix(++survey->blocks, 0), 0),
                               .running = survey->warps_per_block};
        } else if (entry.kind != LOG_SLICE_ENDS) {
            Path *warp = &survey->warps[(size_t)entry.place * survey->warps_per_block + entry.warp];
            read_records(survey, tenant->salt, warp, contents, contents + entry.length);
            if (entry.kind == LOG_LAST_RECORDS)
                end_warp(survey, tenant, warp);
        }
    }
}

static void report_prices(const Survey *survey, const BlockTally *tallies, double *of) {
    for (uint32_t b = 0; b < survey->kernel->program->blocks.count; b++) {
        const BlockPrice *price = &survey->kernel->survey_plan->prices[b];
        if (!tallies[b].visits)
            continue;
        for (unsigned i = 0; i < FLUX_TOTALS; i++)
            of[METRIC_FLUX_INSTRUCTIONS + i] += (double)tallies[b].threads * price->flux.of[i];
        for (unsigned i = 0; i < WORK_KINDS; i++)
            of[METRIC_WORK_ISSUES + i] += (double)tallies[b].visits * price->work[i];
    }
}

void survey_report(const Survey *survey, const Execution *execution, double weight,
                   LaunchRecord *record) {
    MetricValues values = {0};
    double *of = values.value, all_paths = length_of(survey->paths);
    report_prices(survey, execution_tallies(execution)->blocks, of);
    of[METRIC_WORK_SHARED] += (double)survey->shared_passes;
    of[METRIC_WORK_L1] = (double)survey->l1_passes;
    for (unsigned i = 0; i < ATOMIC_GROUPS; i++) {
        of[METRIC_WORK_ATOMIC] += (double)survey->updates[i];
        of[METRIC_WORK_ATOMIC_SERIAL] =
            MAX(of[METRIC_WORK_ATOMIC_SERIAL], (double)survey->updates[i]);
    }
    of[METRIC_PATH_CYCLES] = survey->paths.cycles;
    of[METRIC_PATH_TRIPS] = survey->paths.trips;
    of[METRIC_PATH_IMBALANCE] =
        all_paths ? survey->longest * (double)survey->blocks / all_paths : 1;
    of[METRIC_BLOCK_READ_BYTES] =
        (double)(survey->block_sectors * BLOCK_SAMPLING + survey->uncached_sectors) * SECTOR_BYTES;
    of[METRIC_HOST_BYTES] = (double)survey->host_sectors * SECTOR_BYTES;
    reuse_report(&survey->reuse, &values);
    for (Metric metric = METRIC_FLUX_INSTRUCTIONS; metric <= METRIC_EARLIER_BYTES; metric++) {
        bool adds_up = metric_info[metric].combine == COMBINE_SUM;
        metric_put(&record->metrics, metric, adds_up ? rint(weight * of[metric]) : of[metric]);
        record->projected[metric] = weight != 1;
    }
}
