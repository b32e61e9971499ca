// Each dimension is transformed in turn: in one pass if it fits in shared memory, in several if
// its length has only small factors, and otherwise as Bluestein's convolution with a chirp.
#include "libs/fft/transform.h"

#include <stdlib.h>

enum {
    LINES_OF_A_PARTIAL_PASS = 16, // whose values are far apart, so that accesses run across lines
    LEAST_ACCESS_BYTES = 32,
    USUAL_BLOCK_VALUES = 1024,
    VALUES_PER_THREAD = 4,
    OTHER_SHARED_BYTES = 12 << 10,
};

extern KernelImage fft_kernels;

typedef struct {
    const Transform *transform;
    Card card;
    size_t value_bytes;
    uint32_t capacity; // of a block, in values
    bool only_measures;
    CUstream stream;
    char *scratch;
    size_t used, most_used;
} Run;

// Sequences of one length, and where they are.
typedef struct {
    Side input, output;
    uint32_t length, outer_counts[MAX_RANK];
} Sequences;

static void *take_scratch(Run *run, uint64_t values) {
    size_t start = run->used;
    run->used += values * run->value_bytes;
    run->most_used = MAX(run->most_used, run->used);
    return run->only_measures ? NULL : run->scratch + start;
}

static uint64_t count_sequences(const Sequences *work) {
    return (uint64_t)work->outer_counts[0] * work->outer_counts[1] * work->outer_counts[2];
}

static Side packed_side(Run *run, const Sequences *work) {
    Side side = {take_scratch(run, work->length * count_sequences(work)), 1, .count = work->length};
    for (int d = 0; d < MAX_RANK; d++)
        side.outer_strides[d] =
            d ? side.outer_strides[d - 1] * work->outer_counts[d - 1] : work->length;
    return side;
}

// Returns what is left of the length. The first radix goes in the lowest four bits.
static uint32_t divide_by_radices(uint32_t length, uint64_t *radices) {
#define LISTED(radix) radix,
    static const unsigned known[] = {FFT_RADICES(LISTED)};
    unsigned shift = 0;
    *radices = 0;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        for (; length % known[i] == 0; length /= known[i], shift += 4)
            *radices |= shift < 64 ? (uint64_t)known[i] << shift : 0;
    return length;
}

static bool has_only_small_factors(uint32_t length) {
    uint64_t radices;
    return divide_by_radices(length, &radices) == 1;
}

static bool has_closer_lines(const PassArguments *pass, const Side *side) {
    return pass->lines > 1 && llabs(side->outer_strides[0]) < llabs(side->stride);
}

static CUresult launch_pass(const Run *run, PassArguments pass) {
    if (run->only_measures)
        return CUDA_SUCCESS;
    bool is_partial = pass.span < pass.length;
    divide_by_radices(pass.span, &pass.radices);
    pass.reads_across = is_partial || has_closer_lines(&pass, &pass.input);
    pass.writes_across = is_partial ? pass.done > 1 : has_closer_lines(&pass, &pass.output);
    uint64_t lines = MIN(USUAL_BLOCK_VALUES / pass.span, divide_up(pass.lines, run->card.sms));
    if (pass.reads_across || pass.writes_across)
        lines = MAX(lines, 2 * LEAST_ACCESS_BYTES / run->value_bytes);
    lines = MIN(MIN(lines, pass.lines), MIN(run->capacity / pass.span, MAX_LINES));
    pass.lines_per_block = MAX(lines, 1);
    pass.pitch = FFT_PLACE(pass.span) | 1;
    uint64_t threads = round_up(divide_up(pass.lines_per_block * pass.span, VALUES_PER_THREAD), 32);
    Launch launch = {.grid = {divide_up(pass.lines, pass.lines_per_block)},
                     .block = {MIN(threads, MAX_FFT_THREADS)},
                     .shared_bytes = 2 * pass.lines_per_block * pass.pitch * run->value_bytes,
                     .stream = run->stream};
    return library_launch(&fft_kernels, launch, &pass, "standin_cufft_pass_%s",
                          run->transform->is_double ? "f64" : "f32");
}

// A factor of `rest` within the limit: the least that needs no more passes than the limit would.
static uint32_t choose_span(uint32_t rest, uint32_t limit) {
    uint32_t best = 1, fewest = UINT32_MAX;
    for (uint32_t span = 2; span <= limit; span++) {
        uint32_t passes = 1;
        for (uint64_t reach = span; reach < rest; reach *= span)
            passes++;
        if (rest % span == 0 && passes < fewest) {
            best = span;
            fewest = passes;
        }
    }
    return best;
}

static CUresult run_passes(Run *run, const Sequences *work) {
    size_t mark = run->used;
    Side between[2];
    PassArguments pass = {.output = work->input, .length = work->length, .done = 1};
    for (int d = 0; d < MAX_RANK; d++)
        pass.outer_counts[d] = work->outer_counts[d];
    for (int turn = 0; !turn || pass.done < pass.length; turn++, pass.done *= pass.span) {
        uint32_t rest = pass.length / pass.done;
        pass.span = pass.length <= run->capacity
                        ? pass.length
                        : choose_span(rest, run->capacity / LINES_OF_A_PARTIAL_PASS);
        pass.lines = count_sequences(work) * (pass.length / pass.span);
        if (pass.span < rest && turn < 2)
            between[turn] = packed_side(run, work);
        pass.input = pass.output;
        pass.output = pass.span < rest ? between[turn % 2] : work->output;
        TRY(launch_pass(run, pass));
    }
    run->used = mark;
    return CUDA_SUCCESS;
}

static CUresult convolve_with_chirp(Run *run, const Sequences *work) {
    size_t mark = run->used;
    uint32_t padded = 1;
    while (padded < 2 * work->length - 1)
        padded *= 2;
    Sequences filter = {{.count = work->length, .values = VALUES_CHIRP, .has_chirp = true},
                        .length = padded,
                        .outer_counts = {1, 1, 1}};
    Sequences forth = *work, back = *work;
    forth.length = back.length = padded;
    forth.input.has_chirp = back.output.has_chirp = true;
    filter.output = packed_side(run, &filter);
    forth.output = back.input = packed_side(run, &forth);
    back.input.filter = filter.output.address;
    TRY(run_passes(run, &filter));
    TRY(run_passes(run, &forth));
    TRY(run_passes(run, &back));
    run->used = mark;
    return CUDA_SUCCESS;
}

typedef struct {
    void *address;
    DataLayout layout;
} Data;

static bool is_real(const Transform *transform) {
    return transform->input.values != VALUES_COMPLEX;
}

// The complex side of a real transform keeps half of the last dimension.
static uint32_t complex_size(const Transform *transform, int d) {
    return is_real(transform) && d == transform->rank ? transform->sizes[d] / 2 + 1
                                                      : transform->sizes[d];
}

static Data locate(const Transform *transform, DataLayout layout, void *address, bool is_in_place) {
    int64_t stride = 1;
    for (int d = transform->rank; d >= 0 && layout.is_basic; d--) {
        layout.strides[d] = stride;
        bool is_real_row = layout.values == VALUES_REAL && d == transform->rank;
        stride *= !is_real_row  ? complex_size(transform, d)
                  : is_in_place ? 2 * complex_size(transform, d)
                                : transform->sizes[d];
    }
    return (Data){address, layout};
}

// An axis past the last stands for a copy of complex values. The inverse is the conjugate of the
// forward transform of the conjugate.
static CUresult transform_axis(Run *run, int axis, Data from, Data to, bool is_inverse) {
    const Transform *transform = run->transform;
    Sequences work = {.length = axis > transform->rank ? 1 : transform->sizes[axis],
                      .outer_counts = {1, 1, 1}};
    const Data *data[] = {&from, &to};
    Side *sides[] = {&work.input, &work.output};
    for (int s = 0; s < 2; s++) {
        const DataLayout *layout = &data[s]->layout;
        *sides[s] = (Side){data[s]->address, axis > transform->rank ? 0 : layout->strides[axis],
                           .count = work.length,
                           .values = axis == transform->rank ? layout->values : VALUES_COMPLEX,
                           .is_conjugated = is_inverse};
        for (int d = transform->rank, outer = 0; d >= 0; d--) {
            if (d == axis)
                continue;
            work.outer_counts[outer] = complex_size(transform, d);
            sides[s]->outer_strides[outer++] = layout->strides[d];
        }
    }
    return has_only_small_factors(work.length) ? run_passes(run, &work)
                                               : convolve_with_chirp(run, &work);
}

// A block reads its lines before it writes them. That is enough in place if each row's output
// lies only over its own input.
static bool rows_stay_apart(const Transform *transform, const Data *input, const Data *output) {
    int64_t input_scale = input->layout.values == VALUES_REAL ? 1 : 2;
    int64_t output_scale = output->layout.values == VALUES_REAL ? 1 : 2;
    int last = transform->rank;
    for (int d = 0; d < last; d++)
        if (transform->sizes[d] > 1 &&
            input->layout.strides[d] * input_scale != output->layout.strides[d] * output_scale)
            return false;
    return input->layout.strides[last] == output->layout.strides[last] &&
           (!is_real(transform) || input->layout.strides[last] == 1);
}

static CUresult run_axes(Run *run, void *from, void *to, bool is_in_place, bool is_inverse) {
    const Transform *transform = run->transform;
    Data input = locate(transform, transform->input, from, is_in_place);
    Data output = locate(transform, transform->output, to, is_in_place), middle = output;
    bool ends_real = transform->output.values == VALUES_REAL;
    bool overlaps = is_in_place && !rows_stay_apart(transform, &input, &output);
    if (overlaps || (ends_real && transform->rank > 1)) {
        DataLayout packed = {is_real(transform) ? VALUES_HERMITIAN : VALUES_COMPLEX,
                             .is_basic = true};
        middle = locate(transform, packed, NULL, false);
        middle.address = take_scratch(run, middle.layout.strides[0] * transform->sizes[0]);
    }
    // Real values are at one end of the work, and a lone dimension that overlaps needs a copy too.
    int steps = transform->rank + (overlaps && transform->rank == 1);
    for (int step = 0; step < steps; step++) {
        int from_real_end = ends_real ? steps - 1 - step : step;
        int axis = from_real_end < transform->rank ? transform->rank - from_real_end : steps;
        TRY(transform_axis(run, axis, step ? middle : input, step == steps - 1 ? output : middle,
                           is_inverse));
    }
    return CUDA_SUCCESS;
}

static CUresult measure(Run *run, const Transform *transform, bool is_in_place) {
    *run = (Run){transform, .value_bytes = transform->is_double ? 16 : 8, .only_measures = true};
    TRY(library_card(&run->card));
    size_t buffer_bytes = 32 << 10;
    while (buffer_bytes > 4096 &&
           2 * buffer_bytes + OTHER_SHARED_BYTES > (size_t)run->card.shared_bytes_per_block)
        buffer_bytes /= 2;
    run->capacity = buffer_bytes / run->value_bytes;
    return run_axes(run, NULL, NULL, is_in_place, false);
}

CUresult transform_workspace_bytes(const Transform *transform, size_t *bytes) {
    Run run;
    TRY(measure(&run, transform, false));
    *bytes = run.most_used;
    return CUDA_SUCCESS;
}

CUresult transform_run(const Transform *transform, void *input, void *output, bool is_inverse,
                       Workspace workspace, CUstream stream) {
    Run run;
    Scratch scratch;
    TRY(measure(&run, transform, input == output));
    TRY(scratch_acquire(&scratch, run.most_used, workspace, stream));
    run.only_measures = false;
    run.used = 0;
    run.scratch = scratch.address;
    run.stream = stream;
    CUresult result = run_axes(&run, input, output, input == output, is_inverse);
    scratch_release(&scratch);
    return result;
}
