#include "diagnose/laws.h"

#include <math.h>

#include "learn/matrix.h"

// A law this near is as good as exact.
static const double exact = 1e-4;

Terms terms_of(const Shape *shape, double volume) {
    double size = shape->size;
    return (Terms){{[TERM_VOLUME] = volume,
                    [TERM_SIZE] = size,
                    [TERM_ONE] = 1,
                    [TERM_BLOCKS] = shape->blocks,
                    [TERM_ACROSS] = shape->across,
                    [TERM_DOWN] = shape->down,
                    [TERM_CONTENTION] = volume * (shape->threads - 1),
                    [TERM_SIZE_ACROSS] = size * shape->across,
                    [TERM_SIZE_DOWN] = size * shape->down,
                    [TERM_SIZE_ROOT] = size * sqrt(size),
                    [TERM_SIZE_LOG] = size * log2(1 + size),
                    [TERM_SIZE_SQUARED] = size * size}};
}

double law_value(const Law *law, const Terms *terms) {
    double sum = 0;
    for (uint32_t i = 0; i < law->count; i++)
        sum += law->factors[i] * terms->of[law->terms[i]];
    return law->count ? fmax(sum, 0) : NAN;
}

// Least squares of relative errors. Each term is scaled to unit length.
typedef struct {
    Point *points;
    uint32_t count;
    double columns[TERM_COUNT][MOST_POINTS], lengths[TERM_COUNT];
    double targets[MOST_POINTS];
    bool is_noisy, has_volume;
    Law best;
    double best_score;
} Fit;

// Gram-Schmidt. False where a term says nothing that the earlier ones do not.
static bool orthogonalise(const Fit *fit, const Law *law, double basis[][MOST_POINTS],
                          double triangle[][MOST_TERMS]) {
    static const double least_novelty = 1e-3;
    for (uint32_t k = 0; k < law->count; k++) {
        for (uint32_t i = 0; i < fit->count; i++)
            basis[k][i] = fit->columns[law->terms[k]][i];
        for (uint32_t j = 0; j < k; j++) {
            triangle[j][k] = dot_product(basis[j], basis[k], fit->count);
            for (uint32_t i = 0; i < fit->count; i++)
                basis[k][i] -= triangle[j][k] * basis[j][i];
        }
        triangle[k][k] = sqrt(dot_product(basis[k], basis[k], fit->count));
        if (triangle[k][k] < least_novelty)
            return false;
        for (uint32_t i = 0; i < fit->count; i++)
            basis[k][i] /= triangle[k][k];
    }
    return true;
}

// Gives the law its factors and its error.
static bool solve(const Fit *fit, Law *law, double *misses) {
    double basis[MOST_TERMS][MOST_POINTS], triangle[MOST_TERMS][MOST_TERMS], along[MOST_TERMS];
    if (!orthogonalise(fit, law, basis, triangle))
        return false;
    for (uint32_t k = 0; k < law->count; k++)
        along[k] = dot_product(basis[k], fit->targets, fit->count);
    double squares = 0;
    for (uint32_t i = 0; i < fit->count; i++) {
        double residual = fit->targets[i], freedom = 1;
        for (uint32_t k = 0; k < law->count; k++) {
            residual -= along[k] * basis[k][i];
            freedom -= basis[k][i] * basis[k][i];
        }
        // Over the mean of value and prediction, which is near the logarithm of their ratio.
        double miss = fmin(residual / fmax(freedom, 1e-9), 1);
        misses[i] = miss / (1 - miss / 2);
        squares += misses[i] * misses[i];
    }
    law->error = fit->count > 1 ? sqrt(squares / fit->count) : 0;
    for (uint32_t k = law->count; k--;) {
        for (uint32_t j = k + 1; j < law->count; j++)
            along[k] -= triangle[k][j] * along[j];
        along[k] /= triangle[k][k];
        law->factors[k] = along[k] / fit->lengths[law->terms[k]];
    }
    return true;
}

// Each further or unusual term must halve the error, or noise would choose among so many laws; only
// a simulation's overheads are admitted for less. A term may subtract, as a stencil's border does,
// only in a law that is all but exact; and the volume gives way to an unusual term only in a close
// one.
static void consider(Fit *fit, Law law) {
    static const double clear_gain = 2, slight_gain = 1.1, nearly_exact = 0.004, close = 0.012;
    double misses[MOST_POINTS];
    if ((law.count > 1 && law.count >= fit->count) || !solve(fit, &law, misses))
        return;
    double score = fmax(law.error, exact);
    for (uint32_t k = 0; k < law.count; k++) {
        bool is_unusual = law.terms[k] > TERM_CONTENTION;
        if ((law.factors[k] < 0 && law.error > nearly_exact) ||
            (is_unusual && fit->has_volume && law.error > close))
            return;
        bool is_overhead = law.terms[k] <= TERM_ONE && !fit->is_noisy;
        score *= !k ? 1 : is_overhead ? 1 + 3.0 / fit->count : clear_gain;
        score *= is_unusual ? clear_gain : 1;
        score *= law.terms[k] > TERM_ONE ? slight_gain * slight_gain : 1;
    }
    if (score * (fit->best.count == law.count ? slight_gain : 1) >= fit->best_score)
        return;
    fit->best = law;
    fit->best_score = score;
    for (uint32_t i = 0; i < fit->count; i++)
        fit->points[i].miss = fit->count > 1 ? misses[i] : 0;
}

// Gives the terms that are not zero throughout.
static unsigned prepare(Fit *fit, unsigned allowed) {
    for (uint32_t i = 0; i < fit->count; i++)
        fit->targets[i] = fit->points[i].value / (fit->points[i].value + fit->points[i].trifle);
    for (Term term = 0; term < TERM_COUNT; term++) {
        double *column = fit->columns[term];
        if (!(allowed >> term & 1))
            continue;
        for (uint32_t i = 0; i < fit->count; i++) {
            const Point *point = &fit->points[i];
            column[i] = point->terms.of[term] / (point->value + point->trifle);
        }
        fit->lengths[term] = sqrt(dot_product(column, column, fit->count));
        if (!isnormal(fit->lengths[term]))
            allowed &= ~(1U << term);
        else
            for (uint32_t i = 0; i < fit->count; i++)
                column[i] /= fit->lengths[term];
    }
    return allowed;
}

// Relative errors favour the low points, which would make every noisy counter look high.
static void remove_bias(Law *law, const Point *points, uint32_t count) {
    double actual = 0, predicted = 0;
    for (uint32_t i = 0; i < count; i++) {
        double value = law_value(law, &points[i].terms);
        actual += points[i].value / (value + points[i].trifle);
        predicted += value / (value + points[i].trifle);
    }
    for (uint32_t k = 0; predicted > 0 && k < law->count; k++)
        law->factors[k] *= actual / predicted;
}

Law law_fit(Point *points, uint32_t count, LawRules rules) {
    Fit fit = {.points = points,
               .count = count,
               .is_noisy = rules.is_noisy,
               .has_volume = rules.terms >> TERM_VOLUME & 1,
               .best_score = INFINITY};
    uint32_t terms[TERM_COUNT], usable = 0;
    unsigned allowed = prepare(&fit, rules.terms);
    for (Term term = 0; term < TERM_COUNT; term++)
        if (allowed >> term & 1)
            terms[usable++] = term;
    uint32_t firsts = rules.has_first ? MIN(usable, 1) : usable;
    for (uint32_t a = 0; a < firsts; a++)
        consider(&fit, (Law){.count = 1, .terms = {terms[a]}});
    for (uint32_t a = 0; a < firsts && fit.best.error > exact; a++)
        for (uint32_t b = a + 1; b < usable; b++)
            consider(&fit, (Law){.count = 2, .terms = {terms[a], terms[b]}});
    Law pair = fit.best;
    for (uint32_t c = 0; pair.count == 2 && pair.error > exact && count > 4 && c < usable; c++)
        consider(&fit, (Law){.count = 3, .terms = {pair.terms[0], pair.terms[1], terms[c]}});
    remove_bias(&fit.best, points, count);
    return fit.best;
}
