#include "online/projection.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#include "base/bits.h"

// A window is whole waves, since blocks in step make the rate swing within each.
#define LEAST_WINDOW_CYCLES 3000.0
// A first wave this long is judged by its own quarters; one more would cost too much.
#define LONG_WAVE_CYCLES 30000.0
#define STEADY 0.02
// A gap ends when its blocks differ this much from the last that were timed.
#define MOST_DRIFT 0.15
// Until a launch has replaced L2's contents, its traffic to DRAM may yet change.
#define MOST_UNSETTLED_TRAFFIC 0.3
#define LEAST_UNCERTAINTY 0.01

enum { CHECKS_PER_WAVE = 8, LEAST_CHECKED_BLOCKS = 8 };
enum { GAP_GROWTH = 4, SETTLING_WINDOWS = 2, TAIL_WINDOWS = SETTLING_WINDOWS + 1 };

void projection_start(Projection *projection, uint64_t blocks, uint64_t wave) {
    memset(projection, 0, offsetof(Projection, gaps));
    projection->blocks = blocks;
    projection->wave = wave;
    projection->early_step = LONG_WAVE_CYCLES / EARLY_PACES;
}

bool projection_wants_pace(const Projection *projection, double cycles) {
    double last =
        projection->early_count ? projection->early[projection->early_count - 1].cycles : 0;
    return !projection->mark.cycles && cycles >= last + projection->early_step;
}

// Keeps evenly spaced paces, however long the wave turns out to be.
void projection_note_pace(Projection *projection, Pace pace) {
    if (projection->early_count == EARLY_PACES) {
        for (uint32_t i = 0; i < EARLY_PACES / 2; i++)
            projection->early[i] = projection->early[2 * i + 1];
        projection->early_count /= 2;
        projection->early_step *= 2;
    }
    projection->early[projection->early_count++] = pace;
}

static double rate_between(Pace from, Pace to) {
    return to.issued > from.issued ? (to.cycles - from.cycles) / (to.issued - from.issued) : 0;
}

static double difference(double a, double b) {
    return a == b ? 0 : fabs(a - b) / MAX(a, b);
}

// How far the last three quarters of the first wave are from one rate.
static double early_wobble(const Projection *projection, Pace now) {
    uint32_t quarter = projection->early_count / 4;
    if (!quarter || now.cycles < LONG_WAVE_CYCLES)
        return 1;
    double rates[3];
    for (uint32_t i = 0; i < 3; i++)
        rates[i] = rate_between(projection->early[(i + 1) * quarter - 1],
                                i < 2 ? projection->early[(i + 2) * quarter - 1] : now);
    return MAX(difference(rates[0], rates[1]), difference(rates[1], rates[2]));
}

static bool is_l2_settled(Pace from, Pace to) {
    return from.l2_fills >= 1 ||
           to.fill_cycles - from.fill_cycles < MOST_UNSETTLED_TRAFFIC * (to.cycles - from.cycles);
}

static void add_work(BlockWork *sum, BlockWork work) {
    sum->blocks += work.blocks;
    sum->instructions += work.instructions;
    sum->accesses += work.accesses;
    sum->issued += work.issued;
    for (unsigned bin = 0; bin < MIX_BINS; bin++)
        sum->mix.of[bin] += work.mix.of[bin];
}

static double instructions_each(BlockWork work) {
    return work.blocks ? work.instructions / work.blocks : 0;
}

static bool have_drifted(BlockWork a, BlockWork b) {
    // Accesses that are rare against instructions do not decide the rate.
    double rare = 0.05;
    return difference(instructions_each(a), instructions_each(b)) > 2 * MOST_DRIFT ||
           difference(rare + a.accesses / a.instructions, rare + b.accesses / b.instructions) >
               MOST_DRIFT;
}

BlockRole projection_take_block(Projection *projection) {
    projection->next_block++;
    if (!projection->left_in_gap)
        return (BlockRole){true, projection->timed_blocks++ / projection->wave};
    projection->left_in_gap--;
    return (BlockRole){false, projection->gap_count - 1};
}

bool projection_is_at_wave(const Projection *projection) {
    return projection->timed_blocks % projection->wave == 0;
}

// Gaps add up to whole waves, so that the last one is as full as it would have been.
static uint64_t gap_length(const Projection *projection, uint64_t window, bool is_long) {
    uint64_t wave = projection->wave, left = projection->blocks - projection->next_block;
    uint64_t tail = is_long ? divide_up(wave, 4) : TAIL_WINDOWS * window + wave;
    uint64_t most = left > tail ? left - tail : 0;
    if (!is_long)
        most = MIN(most, GAP_GROWTH * projection->next_block);
    uint64_t surplus = (projection->next_block - projection->timed_blocks + most) % wave;
    return most > surplus ? most - surplus : 0;
}

static void note_window_after(Gap *gap, Pace from, Pace to, double rate) {
    gap->after = rate;
    if (++gap->windows_after > SETTLING_WINDOWS)
        return;
    gap->settling_cycles += to.cycles - from.cycles;
    gap->settling_issued += to.issued - from.issued;
}

// The blocks after a gap miss in caches that the gap's own blocks would have filled.
static double cold_cycles(const Gap *gap) {
    double usual = gap->settling_issued * MAX(gap->before, gap->after);
    return gap->windows_after > SETTLING_WINDOWS && !gap->has_turned
               ? MAX(gap->settling_cycles - usual, 0)
               : 0;
}

uint64_t projection_end_wave(Projection *projection, Pace pace, bool may_skip) {
    Pace from = projection->mark;
    if (pace.cycles - from.cycles < LEAST_WINDOW_CYCLES)
        return 0;
    double rate = rate_between(from, pace);
    double wobble =
        from.cycles ? difference(rate, projection->last_rate) : early_wobble(projection, pace);
    uint64_t window = projection->timed_blocks - projection->marked_block;
    projection->mark = pace;
    projection->marked_block = projection->timed_blocks;
    double steady_rate = projection->last_rate ? (rate + projection->last_rate) / 2 : rate;
    projection->last_rate = rate;
    if (projection->seeks_after) {
        Gap *gap = &projection->gaps[projection->gap_count - 1];
        note_window_after(gap, from, pace, wobble <= STEADY ? steady_rate : rate);
        projection->seeks_after = wobble > STEADY;
    }
    if (!rate || wobble > STEADY || !is_l2_settled(from, pace) || projection->gap_count == MAX_GAPS)
        return 0;
    uint64_t length = gap_length(projection, window, pace.cycles - from.cycles >= LONG_WAVE_CYCLES);
    if (!length)
        return 0;
    uint64_t wave = projection->timed_blocks / projection->wave - 1;
    projection->gaps[projection->gap_count++] =
        (Gap){.unexecuted = may_skip,
              .before = steady_rate,
              .wobble = wobble,
              .wave_before = wave,
              .leader = projection->waves[wave % RECENT_WAVES].work};
    projection->last_rate = 0;
    projection->seeks_after = true;
    projection->recent_untimed = projection->latest_untimed = (BlockWork){0};
    if (!may_skip) {
        projection->left_in_gap = length;
        return 0;
    }
    projection->gaps[projection->gap_count - 1].work.blocks = (double)length;
    projection->next_block += length;
    return length;
}

static void note_timed_block(Projection *projection, uint64_t wave, BlockWork work) {
    add_work(&projection->timed, work);
    uint64_t *number = &projection->waves[wave % RECENT_WAVES].number;
    BlockWork *sum = &projection->waves[wave % RECENT_WAVES].work;
    if (wave < *number)
        return;
    if (wave > *number)
        *sum = (BlockWork){0};
    *number = wave;
    add_work(sum, work);
    Gap *gap = projection->gap_count ? &projection->gaps[projection->gap_count - 1] : NULL;
    if (gap && wave - gap->wave_before < 2)
        *(wave == gap->wave_before ? &gap->leader : &gap->trailer) = *sum;
}

// Other code may cost any amount more, so this is looked at often, and ends a gap at once.
static void watch_code(Projection *projection, Gap *gap, BlockWork work) {
    BlockWork *latest = &projection->latest_untimed;
    if (mix_distance(&work.mix, &gap->leader.mix) > MOST_DRIFT)
        gap->unlike += work.instructions;
    add_work(latest, work);
    uint64_t enough = MAX(projection->wave / CHECKS_PER_WAVE, LEAST_CHECKED_BLOCKS);
    if (gap->has_turned || latest->blocks < (double)enough)
        return;
    gap->has_turned = mix_distance(&latest->mix, &gap->leader.mix) > MOST_DRIFT;
    if (gap->has_turned)
        projection->left_in_gap = 0;
    else
        gap->unlike = 0;
    *latest = (BlockWork){0};
}

void projection_note_block(Projection *projection, BlockRole role, BlockWork work) {
    if (role.is_timed) {
        note_timed_block(projection, role.number, work);
        return;
    }
    Gap *gap = &projection->gaps[role.number];
    add_work(&gap->work, work);
    if (role.number + 1 != projection->gap_count)
        return;
    watch_code(projection, gap, work);
    BlockWork *recent = &projection->recent_untimed;
    add_work(recent, work);
    if (recent->blocks < (double)projection->wave)
        return;
    if (gap->leader.blocks && have_drifted(*recent, gap->leader))
        projection->left_in_gap %= projection->wave;
    *recent = (BlockWork){0};
}

// Long loops are unrolled, so a gap's own neighbours say best how many machine operations its
// instructions become.
static double issued_for_each(const Gap *gap, double overall) {
    BlockWork around = gap->leader;
    add_work(&around, gap->trailer);
    return around.issued && !gap->has_turned ? around.issued / around.instructions : overall;
}

// A block's time, and the size of blocks that never ran, are taken to change evenly across a gap.
Projected projection_result(const Projection *projection, double issued) {
    Projected result = {0};
    double timed = projection->timed.instructions, executed = timed, all = timed;
    for (uint32_t i = 0; i < projection->gap_count; i++) {
        const Gap *gap = &projection->gaps[i];
        double first = instructions_each(gap->leader), last = instructions_each(gap->trailer);
        double after = gap->after ? gap->after : gap->before;
        double rate = first + last ? (first * gap->before + last * after) / (first + last) : after;
        double doubt = LEAST_UNCERTAINTY + gap->wobble + difference(gap->before, after) / 2;
        double instructions = gap->work.instructions;
        executed += instructions;
        if (gap->has_turned) {
            rate = gap->before + (after - gap->before) * gap->unlike / instructions;
            doubt = LEAST_UNCERTAINTY + gap->wobble +
                    MIN(difference(gap->before, after), MOST_DRIFT) / 2 +
                    gap->unlike * after / (instructions * rate);
        } else if (gap->unexecuted) {
            instructions = gap->work.blocks * (first + last) / 2;
            doubt += difference(first, last) / 2;
        } else {
            // Blocks that did not change evenly may not have run at either rate.
            doubt += difference(instructions_each(gap->work), (first + last) / 2) / 2;
        }
        double cycles = instructions * issued_for_each(gap, issued / timed) * rate;
        result.cycles += cycles - cold_cycles(gap);
        result.uncertainty += cycles * doubt + cold_cycles(gap);
        all += instructions;
    }
    result.timed_share = timed / all;
    result.executed_share = executed / all;
    return result;
}
