// cuRAND's host API, for the generators XORWOW, MRG32k3a and Philox.
#include <curand.h>
#include <stdlib.h>

#include "libs/common/library.h"
#include "libs/rand/arguments.h"

enum { VERSION = 10400, LEGACY_STREAMS = 4096, MRG32K3A_STREAMS = 81920 };

extern KernelImage random_kernels;

typedef struct {
    const char *name;
    uint32_t streams; // as cuRAND documents its default ordering
} Kind;

static const Kind xorwow = {"xorwow", LEGACY_STREAMS};
static const Kind mrg32k3a = {"mrg32k3a", MRG32K3A_STREAMS};
static const Kind philox = {"philox", PHILOX_STREAMS};

struct curandGenerator_st {
    const Kind *kind;
    bool is_for_host, is_legacy;
    uint64_t seed, offset;
    CUstream stream;
    void *states;

    bool has_started;
    Streams origin;  // where the seed and the offset put it
    uint32_t seeded; // streams, from the origin's first. Seeding is dear, so it waits for a use.
    uint64_t drawn;  // since the origin: draws, or for Philox results
    size_t width;    // of Philox's results since the origin
};

static curandStatus_t status_from(CUresult result) {
    return result == CUDA_SUCCESS               ? CURAND_STATUS_SUCCESS
           : result == CUDA_ERROR_OUT_OF_MEMORY ? CURAND_STATUS_ALLOCATION_FAILED
                                                : CURAND_STATUS_LAUNCH_FAILURE;
}

static curandStatus_t find_kind(curandRngType_t type, const Kind **kind) {
    switch (type) {
    case CURAND_RNG_PSEUDO_DEFAULT:
    case CURAND_RNG_PSEUDO_XORWOW: *kind = &xorwow; return CURAND_STATUS_SUCCESS;
    case CURAND_RNG_PSEUDO_MRG32K3A: *kind = &mrg32k3a; return CURAND_STATUS_SUCCESS;
    case CURAND_RNG_PSEUDO_PHILOX4_32_10: *kind = &philox; return CURAND_STATUS_SUCCESS;
    case CURAND_RNG_PSEUDO_MTGP32: return library_refuse("cuRAND's generator MTGP32");
    case CURAND_RNG_PSEUDO_MT19937: return library_refuse("cuRAND's generator MT19937");
    default:
        if (type >= CURAND_RNG_QUASI_DEFAULT && type <= CURAND_RNG_QUASI_SCRAMBLED_SOBOL64)
            return library_refuse("cuRAND's Sobol generator");
        return CURAND_STATUS_TYPE_ERROR;
    }
}

static curandStatus_t create(curandGenerator_t *result, curandRngType_t type, bool is_for_host) {
    const Kind *kind = NULL;
    Card card;
    CUdeviceptr states = 0;
    TRY(find_kind(type, &kind));
    if (!result || library_card(&card) != CUDA_SUCCESS)
        return CURAND_STATUS_INITIALIZATION_FAILED;
    if (kind != &philox)
        TRY(status_from(cuMemAlloc(&states, (size_t)kind->streams * STATE_BYTES)));
    *result = calloc(1, sizeof **result);
    if (!*result) {
        cuMemFree(states);
        return CURAND_STATUS_ALLOCATION_FAILED;
    }
    **result = (struct curandGenerator_st){kind, is_for_host, .states = (void *)states};
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandCreateGenerator(curandGenerator_t *generator, curandRngType_t type) {
    return create(generator, type, false);
}

curandStatus_t curandCreateGeneratorHost(curandGenerator_t *generator, curandRngType_t type) {
    return create(generator, type, true);
}

#define REQUIRE_GENERATOR(generator)                                                               \
    do {                                                                                           \
        if (!(generator))                                                                          \
            return CURAND_STATUS_NOT_INITIALIZED;                                                  \
    } while (0)

curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
    REQUIRE_GENERATOR(generator);
    if (generator->states)
        cuMemFree((CUdeviceptr)generator->states);
    free(generator);
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGetProperty(libraryPropertyType type, int *value) {
    const int parts[] = {VERSION / 1000, VERSION / 100 % 10, VERSION % 100};
    if (!value || type > PATCH_LEVEL)
        return CURAND_STATUS_OUT_OF_RANGE;
    *value = parts[type];
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGetVersion(int *version) {
    if (!version)
        return CURAND_STATUS_OUT_OF_RANGE;
    *version = VERSION;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
    REQUIRE_GENERATOR(generator);
    generator->stream = stream;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator,
                                                  unsigned long long seed) {
    REQUIRE_GENERATOR(generator);
    generator->seed = seed;
    generator->has_started = false;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset) {
    REQUIRE_GENERATOR(generator);
    generator->offset = offset;
    generator->has_started = false;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t ordering) {
    REQUIRE_GENERATOR(generator);
    if (ordering == CURAND_ORDERING_PSEUDO_SEEDED && generator->kind == &xorwow)
        return library_refuse("CURAND_ORDERING_PSEUDO_SEEDED");
    if (ordering < CURAND_ORDERING_PSEUDO_BEST || ordering > CURAND_ORDERING_PSEUDO_DYNAMIC ||
        ordering == CURAND_ORDERING_PSEUDO_SEEDED)
        return CURAND_STATUS_OUT_OF_RANGE;
    generator->is_legacy = ordering == CURAND_ORDERING_PSEUDO_LEGACY;
    generator->has_started = false;
    return CURAND_STATUS_SUCCESS;
}

static void start(curandGenerator_t generator) {
    if (generator->has_started)
        return;
    bool is_philox = generator->kind == &philox;
    uint32_t count = generator->is_legacy && !is_philox ? LEGACY_STREAMS : generator->kind->streams;
    uint64_t skipped = is_philox ? 0 : generator->offset;
    generator->origin =
        (Streams){generator->states, generator->seed, skipped / count, count, skipped % count};
    generator->drawn = generator->offset - skipped;
    generator->seeded = generator->width = 0;
    generator->has_started = true;
}

static Launch launch_for(curandGenerator_t generator, uint64_t threads) {
    return (Launch){.grid = {divide_up(threads, RANDOM_THREADS)},
                    .block = {RANDOM_THREADS},
                    .stream = generator->stream};
}

static CUresult seed_streams(curandGenerator_t generator, uint64_t wanted) {
    SeedArguments work = {generator->origin, generator->seeded,
                          MIN(round_up(wanted, RANDOM_THREADS), generator->origin.count)};
    if (generator->kind == &philox || work.to <= work.from)
        return CUDA_SUCCESS;
    TRY(library_launch(&random_kernels, launch_for(generator, work.to - work.from), &work,
                       "standin_curand_%s_seed", generator->kind->name));
    generator->seeded = work.to;
    return CUDA_SUCCESS;
}

curandStatus_t curandGenerateSeeds(curandGenerator_t generator) {
    REQUIRE_GENERATOR(generator);
    start(generator);
    return status_from(seed_streams(generator, generator->origin.count));
}

// Doubles use the counter twice as fast, so a change of width moves on to fresh values of it.
static void place_philox(curandGenerator_t generator, size_t width, DrawArguments *work) {
    enum { ROUND_RESULTS = PHILOX_GROUP * PHILOX_STREAMS };
    if (generator->width && generator->width != width) {
        generator->origin.round +=
            divide_up(generator->drawn, ROUND_RESULTS) * (generator->width / sizeof(uint32_t));
        generator->drawn = 0;
    }
    generator->width = width;
    work->streams.round =
        generator->origin.round + generator->drawn / ROUND_RESULTS * (width / sizeof(uint32_t));
    work->streams.first = generator->drawn / PHILOX_GROUP % PHILOX_STREAMS;
    work->skipped = generator->drawn % PHILOX_GROUP;
}

static CUresult draw(curandGenerator_t generator, DrawArguments work, size_t width) {
    start(generator);
    bool is_normal = work.shape >= SHAPE_NORMAL;
    uint64_t draws = work.length, threads;
    work.streams = generator->origin;
    if (generator->kind == &philox) {
        place_philox(generator, width, &work);
        threads = divide_up(work.skipped + work.length, PHILOX_GROUP);
    } else {
        threads = draws /= is_normal ? 2 : 1;
        work.streams.first = (work.streams.first + generator->drawn) % work.streams.count;
        TRY(seed_streams(generator, generator->drawn + draws));
    }
    const char *type = work.shape == SHAPE_BITS ? "u32" : width == sizeof(float) ? "f32" : "f64";
    TRY(library_launch(&random_kernels, launch_for(generator, MIN(threads, work.streams.count)),
                       &work, "standin_curand_%s_%s_%s", generator->kind->name,
                       is_normal ? "normal" : "uniform", type));
    generator->drawn += draws;
    return CUDA_SUCCESS;
}

// The same numbers are documented for both, so the device makes the host's too.
static CUresult draw_for_host(curandGenerator_t generator, DrawArguments work, size_t width) {
    void *on_host = work.output;
    Scratch scratch;
    TRY(scratch_acquire(&scratch, work.length * width, (Workspace){0}, generator->stream));
    work.output = scratch.address;
    CUresult result = draw(generator, work, width);
    if (result == CUDA_SUCCESS)
        result = cuMemcpyDtoHAsync(on_host, (CUdeviceptr)scratch.address, work.length * width,
                                   generator->stream);
    scratch_release(&scratch);
    return result == CUDA_SUCCESS ? cuStreamSynchronize(generator->stream) : result;
}

static curandStatus_t generate(curandGenerator_t generator, DrawArguments work, size_t width) {
    REQUIRE_GENERATOR(generator);
    if (work.shape >= SHAPE_NORMAL && work.length % 2 && generator->kind != &philox)
        return CURAND_STATUS_LENGTH_NOT_MULTIPLE;
    if (!work.length)
        return CURAND_STATUS_SUCCESS;
    return status_from((generator->is_for_host ? draw_for_host : draw)(generator, work, width));
}

#define UNIFORM(name, T, kind)                                                                     \
    curandStatus_t name(curandGenerator_t generator, T *to, size_t n) {                            \
        return generate(generator, (DrawArguments){.output = to, .length = n, .shape = kind},      \
                        sizeof *to);                                                               \
    }
#define NORMAL(name, T, kind)                                                                      \
    curandStatus_t name(curandGenerator_t generator, T *to, size_t n, T mu, T sigma) {             \
        DrawArguments work = {                                                                     \
            .output = to, .length = n, .shape = kind, .mean = mu, .deviation = sigma};             \
        return generate(generator, work, sizeof *to);                                              \
    }

UNIFORM(curandGenerate, unsigned, SHAPE_BITS)
UNIFORM(curandGenerateUniform, float, SHAPE_UNIFORM)
UNIFORM(curandGenerateUniformDouble, double, SHAPE_UNIFORM)
NORMAL(curandGenerateNormal, float, SHAPE_NORMAL)
NORMAL(curandGenerateNormalDouble, double, SHAPE_NORMAL)
NORMAL(curandGenerateLogNormal, float, SHAPE_LOG_NORMAL)
NORMAL(curandGenerateLogNormalDouble, double, SHAPE_LOG_NORMAL)
