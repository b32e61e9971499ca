#include "device/feed.h"

#include <math.h>
#include <stdlib.h>

#include "device/stitch.h"
#include "trace/overflow.h"

// A launch needs at least this many waves before any can be left out.
enum { LEAST_PROJECTED_WAVES = 3 };

// A warp's records stay in memory up to the largest of these: some slices, some bytes, and its
// share of what a whole launch may hold.
enum { HELD_SLICES = 2, HELD_WARP_BYTES = 1024, HELD_LAUNCH_BYTES = 2 << 20 };

static void note_lull(void *context) {
    const Feed *feed = context;
    if (feed->lookahead)
        lookahead_urge(feed->lookahead);
}

bool feed_start(Feed *feed, Kernel *kernel, uint64_t blocks, Occupancy occupancy, bool projects,
                Error *error) {
    Simulator *simulator = kernel->simulator;
    uint64_t wave = (uint64_t)simulator->gpu.sms * occupancy.blocks_per_sm;
    feed->kernel = kernel;
    feed->traces.warps_per_block = occupancy.warps_per_block;
    feed->places = MIN(blocks, wave);
    feed->seats = malloc(feed->places * sizeof *feed->seats);
    projects &= blocks / wave >= LEAST_PROJECTED_WAVES;
    feed->projection = projects ? malloc(sizeof *feed->projection) : NULL;
    if (!kernel->tallies)
        kernel->tallies = calloc(lowered_op_count(kernel->lowered), sizeof *kernel->tallies);
    if (!feed->seats || !kernel->tallies ||
        (projects && (!feed->projection || !kernel_warmer(kernel))))
        return error_no_memory(error);
    if (projects)
        projection_start(feed->projection, blocks, wave);
    backlog_settle(&simulator->backlog);
    if (simulator->empties_l2)
        card_empty_l2(simulator->card);
    TimedLaunch launch = {.code = kernel->lowered,
                          .blocks = blocks,
                          .occupancy = occupancy,
                          .traces = &feed->traces,
                          .tallies = kernel->tallies,
                          .crew = simulator->crew,
                          .note_lull = note_lull,
                          .context = feed};
    feed->timing = timing_start(simulator->card, &launch, error);
    return feed->timing != NULL;
}

void feed_release(Feed *feed) {
    lookahead_destroy(feed->lookahead);
    timing_destroy(feed->timing);
    trace_queue_release(&feed->traces);
    free(feed->projection);
    free(feed->seats);
    text_release(&feed->joined);
}

static Pace pace_of(const Timing *timing) {
    TimingProgress progress = timing_progress(timing);
    return (Pace){progress.cycles, progress.issued, progress.fill_cycles, progress.l2_fills};
}

static bool seat_block(Feed *feed, Seat *seat, bool may_skip) {
    Projection *projection = feed->projection;
    *seat = (Seat){.role = projection ? projection_take_block(projection) : (BlockRole){true, 0},
                   .work.blocks = 1};
    if (!seat->role.is_timed) {
        timing_omit_blocks(feed->timing, 1);
        return true;
    }
    if (projection && projection_is_at_wave(projection)) {
        feed->skipped = projection_end_wave(projection, pace_of(feed->timing), may_skip);
        timing_omit_blocks(feed->timing, feed->skipped);
    }
    seat->trace = trace_start_block(&feed->traces);
    return seat->trace != NULL;
}

static bool take_records(Feed *feed, LogEntry entry, const uint8_t *records) {
    TraceBlock *trace = feed->seats[entry.place].trace;
    if (!trace) {
        warmer_add(feed->kernel->warmer, entry.place, records, entry.length);
        return true;
    }
    TraceStream *stream = trace_tail(&trace->warps[entry.warp]);
    stream->ended = entry.kind == LOG_LAST_RECORDS;
    uint32_t unread = stream->written - stream->read;
    if (!stitch_records(feed->kernel->lowered, &feed->joined, stream, records, entry.length))
        return false;
    feed->seats[entry.place].slice_bytes += stream->written - stream->read - unread;
    if (feed->projection)
        feed->seats[entry.place].work.issued +=
            (double)count_stitched_ops(feed->kernel->lowered, stream, stream->read + unread);
    return true;
}

static void note_work(const Feed *feed, Seat *seat, SliceWork work) {
    _Static_assert((int)MIX_BINS == (int)CODE_BINS, "a mix is the log's bins");
    for (unsigned bin = 0; bin < MIX_BINS; bin++) {
        seat->work.instructions += work.instructions[bin];
        seat->work.mix.of[bin] += work.instructions[bin];
    }
    seat->work.accesses += work.accesses;
    if (work.ends_block)
        projection_note_block(feed->projection, seat->role, seat->work);
}

static void end_slice(Feed *feed, Seat *seat, const uint8_t *contents) {
    SliceWork work;
    memcpy(&work, contents, sizeof work);
    if (feed->projection)
        note_work(feed, seat, work);
    if (seat->trace && !work.ends_block && ++seat->slices > HELD_SLICES) {
        size_t of_block = MAX(HELD_SLICES * seat->slice_bytes, HELD_LAUNCH_BYTES / feed->places);
        trace_relieve(&feed->traces, seat->trace,
                      MAX(of_block / feed->traces.warps_per_block, HELD_WARP_BYTES));
    }
    seat->slice_bytes = 0;
}

static TimingStatus advance(Feed *feed) {
    Projection *projection = feed->projection;
    if (projection)
        warmer_flush(feed->kernel->warmer);
    TimingStatus status = timing_advance(feed->timing);
    if (projection && projection_wants_pace(projection, (double)timing_cycles(feed->timing)))
        projection_note_pace(projection, pace_of(feed->timing));
    return status;
}

TimingStatus feed_slice(Feed *feed, const TraceLog *log, size_t *at, bool may_skip) {
    for (;;) {
        LogEntry entry;
        const uint8_t *contents = trace_log_next(log, at, &entry);
        Seat *seat = &feed->seats[entry.place];
        if (entry.kind == LOG_SLICE_ENDS) {
            end_slice(feed, seat, contents);
            return timing_is_starved(feed->timing) ? TIMING_STARVED : advance(feed);
        }
        if (entry.kind == LOG_BLOCK_STARTS ? !seat_block(feed, seat, may_skip)
                                           : !take_records(feed, entry, contents))
            return TIMING_NO_MEMORY;
    }
}

double feed_report(const Feed *feed, MetricValues *values) {
    timing_report(feed->timing, values);
    if (!feed->projection || !feed->projection->gap_count)
        return 1;
    double overhead = values->value[METRIC_OVERHEAD_CYCLES], timed = values->value[METRIC_CYCLES];
    double ns_per_cycle = 1000 / feed->kernel->simulator->gpu.clock_mhz;
    Projected gaps = projection_result(feed->projection, values->value[METRIC_ISSUED_INSTRUCTIONS]);
    double cycles = rint(timed + gaps.cycles);
    scale_sums(values, 1 / gaps.timed_share);
    // The units were as busy in the gaps as around them, and idle only for the overhead.
    double busier = (cycles - overhead) / cycles * timed / (timed - overhead);
    for (Metric metric = METRIC_SM_UTILIZATION; metric <= METRIC_HOST_LINK_UTILIZATION; metric++)
        values->value[metric] = MIN(values->value[metric] * busier, 1);
    metric_put(values, METRIC_OVERHEAD_CYCLES, overhead);
    metric_put(values, METRIC_CYCLES, cycles);
    metric_put(values, METRIC_TIME_NS, cycles * ns_per_cycle);
    metric_put(values, METRIC_TIME_UNCERTAINTY_NS, gaps.uncertainty * ns_per_cycle);
    metric_put(values, METRIC_TIMED_BLOCKS, (double)feed->projection->timed_blocks);
    return gaps.executed_share;
}
