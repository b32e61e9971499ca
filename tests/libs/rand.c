// cuRAND against known answers, and against NVIDIA's own library, whose host generators need no
// GPU.
#include <curand.h>
#include <dlfcn.h>
#include <stdlib.h>

#include "libs/arrays.h"

static const curandRngType_t kinds[] = {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A,
                                        CURAND_RNG_PSEUDO_PHILOX4_32_10};

typedef enum { BITS, UNIFORM, NORMAL, LOG_NORMAL, UNIFORM_64, NORMAL_64, LOG_NORMAL_64 } Draw;

// A function of NVIDIA's library, or of ours where that is NULL.
#define FROM(library, name) ((library) ? (__typeof__(name) *)dlsym(library, #name) : name)

static void generate(void *library, curandGenerator_t generator, Draw draw, void *to, size_t n) {
    switch (draw) {
    case BITS: assert_ok(FROM(library, curandGenerate)(generator, to, n)); break;
    case UNIFORM: assert_ok(FROM(library, curandGenerateUniform)(generator, to, n)); break;
    case NORMAL: assert_ok(FROM(library, curandGenerateNormal)(generator, to, n, 1, 2)); break;
    case LOG_NORMAL:
        assert_ok(FROM(library, curandGenerateLogNormal)(generator, to, n, 0, 0.5F));
        break;
    case UNIFORM_64: assert_ok(FROM(library, curandGenerateUniformDouble)(generator, to, n)); break;
    case NORMAL_64:
        assert_ok(FROM(library, curandGenerateNormalDouble)(generator, to, n, 1, 2));
        break;
    default: assert_ok(FROM(library, curandGenerateLogNormalDouble)(generator, to, n, 0, 0.5));
    }
}

static double value_at(Draw draw, const void *values, size_t i) {
    return draw == BITS        ? (double)((const unsigned *)values)[i]
           : draw < UNIFORM_64 ? ((const float *)values)[i]
                               : ((const double *)values)[i];
}

static curandGenerator_t host_generator(void *library, curandRngType_t kind, uint64_t offset) {
    curandGenerator_t generator;
    assert_ok(FROM(library, curandCreateGeneratorHost)(&generator, kind));
    assert_ok(FROM(library, curandSetGeneratorOrdering)(generator, CURAND_ORDERING_PSEUDO_LEGACY));
    assert_ok(FROM(library, curandSetPseudoRandomGeneratorSeed)(generator, 0x123456789));
    assert_ok(FROM(library, curandSetGeneratorOffset)(generator, offset));
    return generator;
}

// Two calls each: the second continues the first, and is long enough to go round the streams.
static void compare(void *nvidia, curandRngType_t kind, Draw draw, uint64_t offset, size_t n) {
    curandGenerator_t theirs = host_generator(nvidia, kind, offset);
    curandGenerator_t ours = host_generator(NULL, kind, offset);
    double *expected = calloc(2 * n, sizeof(double)), *found = expected + n;
    for (int call = 0; call < 2; call++) {
        size_t count = call ? n : 6;
        generate(nvidia, theirs, draw, expected, count);
        generate(NULL, ours, draw, found, count);
        for (size_t i = 0; i < count; i++) {
            double want = value_at(draw, expected, i), have = value_at(draw, found, i);
            if (!(fabs(want - have) <= (draw < UNIFORM_64 ? 2e-5 : 1e-12)))
                fail_msg("generator %d, draw %d, offset %d, call %d: result %zu is %.9g, not %.9g",
                         kind, draw, (int)offset, call, i, have, want);
        }
    }
    free(expected);
    assert_ok(FROM(nvidia, curandDestroyGenerator)(theirs));
    assert_ok(curandDestroyGenerator(ours));
}

static void the_sequences_are_nvidias(void **state) {
    (void)state;
    void *nvidia = dlopen(NVIDIA_CURAND, RTLD_NOW | RTLD_LOCAL);
    if (!nvidia)
        skip();
    assert_ptr_not_equal(FROM(nvidia, curandGenerate), curandGenerate);
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        for (Draw draw = BITS; draw <= LOG_NORMAL_64; draw++)
            compare(nvidia, kinds[k], draw, 10, 100);
        bool is_philox = kinds[k] == CURAND_RNG_PSEUDO_PHILOX4_32_10;
        compare(nvidia, kinds[k], BITS, 1000003, is_philox ? 270000 : 4200);
        compare(nvidia, kinds[k], NORMAL_64, 0, is_philox ? 270000 : 8400);
    }
}

// From the test vectors of Random123, for a counter and a key of zeros.
static void philox_gives_its_known_answer(void **state) {
    (void)state;
    curandGenerator_t generator;
    unsigned found[4];
    assert_ok(curandCreateGeneratorHost(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    assert_ok(curandGenerate(generator, found, 4));
    assert_memory_equal(found, ((unsigned[]){0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}), 16);
    assert_ok(curandDestroyGenerator(generator));
}

static void an_offset_skips_results(void **state) {
    (void)state;
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        curandGenerator_t generator;
        Array whole = array_poisoned(CUDA_R_32F, 200), parts = array_poisoned(CUDA_R_32F, 200);
        assert_ok(curandCreateGenerator(&generator, kinds[k]));
        assert_ok(curandGenerateUniform(generator, whole.device, 199));
        assert_ok(curandSetGeneratorOffset(generator, 3));
        assert_ok(curandGenerateUniform(generator, array_at(&parts, 3), 70));
        assert_ok(curandGenerateUniform(generator, array_at(&parts, 73), 126));
        array_download(&whole);
        for (int i = 3; i < 199; i++) {
            assert_true(creal(whole.values[i]) > 0 && creal(whole.values[i]) <= 1);
            parts.values[i] = whole.values[i];
        }
        array_expect(&parts, 0);
        assert_int_equal(curandGenerateNormal(generator, whole.device, 3, 0, 1),
                         k < 2 ? CURAND_STATUS_LENGTH_NOT_MULTIPLE : CURAND_STATUS_SUCCESS);
        assert_ok(curandDestroyGenerator(generator));
    }
}

// Within five standard errors.
static void normal_numbers_have_their_moments(void **state) {
    (void)state;
    enum { N = 20000 };
    curandGenerator_t generator;
    Array x = array_poisoned(CUDA_R_32F, N);
    assert_ok(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
    generate(NULL, generator, NORMAL, x.device, N);
    array_download(&x);
    double mean = 0, variance = 0;
    for (int i = 0; i < N; i++) {
        mean += creal(x.values[i]) / N;
        variance += pow(creal(x.values[i]) - 1, 2) / N;
    }
    assert_true(fabs(mean - 1) < 5 * 2 / sqrt(N) && fabs(variance - 4) < 5 * 4 * sqrt(2.0 / N));
    assert_ok(curandDestroyGenerator(generator));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARRAY_TEST(the_sequences_are_nvidias),
        ARRAY_TEST(philox_gives_its_known_answer),
        ARRAY_TEST(an_offset_skips_results),
        ARRAY_TEST(normal_numbers_have_their_moments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
