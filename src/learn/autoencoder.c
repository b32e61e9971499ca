#include "learn/autoencoder.h"

#include <math.h>
#include <string.h>

enum { MOST_LAYERS = 2 * MOST_ENCODER_LAYERS + 1 };

typedef double Activations[MOST_LAYERS][WIDEST_LAYER];

// Layer 0 is the input, and layer 2 * depth the output.
static uint32_t width_of(const Topology *topology, uint32_t layer) {
    return topology->widths[MIN(layer, 2 * topology->depth - layer)];
}

static uint32_t weights_into(const Topology *topology, uint32_t layer) {
    return (width_of(topology, layer - 1) + 1) * width_of(topology, layer);
}

uint32_t topology_weights(const Topology *topology) {
    uint32_t count = 0;
    for (uint32_t layer = 1; layer <= 2 * topology->depth; layer++)
        count += weights_into(topology, layer);
    return count;
}

Autoencoder autoencoder_make(Arena *arena, const Topology *topology, Random *random) {
    Autoencoder network = {*topology, ARENA_NEW(arena, double, topology_weights(topology))};
    double *unit = network.weights;
    for (uint32_t layer = 1; layer <= 2 * topology->depth; layer++) {
        uint32_t inputs = width_of(topology, layer - 1), units = width_of(topology, layer);
        double limit = sqrt(6.0 / (inputs + units));
        for (uint32_t u = 0; u < units; u++, unit += inputs + 1)
            for (uint32_t i = 0; i < inputs; i++)
                unit[i] = limit * (2 * random_unit(random) - 1);
    }
    return network;
}

static void forward(const Autoencoder *network, const double *input, Activations of) {
    const Topology *topology = &network->topology;
    const double *unit = network->weights;
    uint32_t last = 2 * topology->depth;
    memcpy(of[0], input, topology->widths[0] * sizeof *input);
    for (uint32_t layer = 1; layer <= last; layer++) {
        uint32_t inputs = width_of(topology, layer - 1), units = width_of(topology, layer);
        for (uint32_t u = 0; u < units; u++, unit += inputs + 1) {
            double sum = dot_product(unit, of[layer - 1], inputs) + unit[inputs];
            if (layer < last)
                of[layer][u] = tanh(sum);
            else
                of[layer][u] = topology->is_squashed ? 1 / (1 + exp(-sum)) : sum;
        }
    }
}

void autoencoder_reconstruct(const Autoencoder *network, const double *input, double *output) {
    Activations of;
    forward(network, input, of);
    memcpy(output, of[2 * (size_t)network->topology.depth],
           network->topology.widths[0] * sizeof *output);
}

// `slope` is the loss's derivative by each output unit's sum, and is used up.
static void backward(const Autoencoder *network, Activations of, double *slope, double *gradient) {
    const Topology *topology = &network->topology;
    uint32_t start = topology_weights(topology);
    for (uint32_t layer = 2 * topology->depth; layer > 0; layer--) {
        uint32_t inputs = width_of(topology, layer - 1), units = width_of(topology, layer);
        const double *below = of[layer - 1];
        double pull[WIDEST_LAYER];
        memset(pull, 0, inputs * sizeof *pull);
        start -= weights_into(topology, layer);
        for (uint32_t u = 0, at = start; u < units; u++, at += inputs + 1) {
            for (uint32_t i = 0; i < inputs; i++) {
                gradient[at + i] += slope[u] * below[i];
                pull[i] += slope[u] * network->weights[at + i];
            }
            gradient[at + inputs] += slope[u];
        }
        for (uint32_t i = 0; i < inputs; i++)
            slope[i] = pull[i] * (1 - below[i] * below[i]);
    }
}

double autoencoder_loss(const Autoencoder *network, const double *input, const double *target,
                        double *gradient) {
    const Topology *topology = &network->topology;
    Activations of;
    forward(network, input, of);
    const double *output = of[2 * (size_t)topology->depth];
    double slope[WIDEST_LAYER], squares = 0, count = topology->widths[0];
    for (uint32_t i = 0; i < topology->widths[0]; i++) {
        double difference = output[i] - target[i];
        squares += difference * difference;
        slope[i] = 2 * difference / count;
        if (topology->is_squashed)
            slope[i] *= output[i] * (1 - output[i]);
    }
    if (gradient)
        backward(network, of, slope, gradient);
    return squares / count;
}

// The sum of four uniform numbers is normal enough, and one draw holds them all.
static double noise_of(Random *random) {
    uint64_t bits = random_bits(random), sum = 0;
    for (int part = 0; part < 4; part++, bits >>= 16)
        sum += bits & UINT16_MAX;
    return ((double)sum / UINT16_MAX - 2) * sqrt(3);
}

static double denoising_loss(const Autoencoder *network, const double *row, double noise,
                             Random *random, double *gradient) {
    double noisy[WIDEST_LAYER];
    for (uint32_t i = 0; i < network->topology.widths[0]; i++)
        noisy[i] = row[i] + noise * noise_of(random);
    return autoencoder_loss(network, noisy, row, gradient);
}

typedef struct {
    double *gradient, *mean, *square;
    double mean_bias, square_bias; // each decay, to the power of the steps taken
} Adam;

static void descend(Adam *adam, double *weights, uint32_t count, double rate) {
    static const double mean_decay = 0.9, square_decay = 0.999, least = 1e-8;
    adam->mean_bias *= mean_decay;
    adam->square_bias *= square_decay;
    double step = rate * sqrt(1 - adam->square_bias) / (1 - adam->mean_bias);
    for (uint32_t i = 0; i < count; i++) {
        double slope = adam->gradient[i];
        adam->mean[i] += (slope - adam->mean[i]) * (1 - mean_decay);
        adam->square[i] += (slope * slope - adam->square[i]) * (1 - square_decay);
        weights[i] -= step * adam->mean[i] / (sqrt(adam->square[i]) + least);
        adam->gradient[i] = 0;
    }
}

Autoencoder autoencoder_train(Arena *arena, const Topology *topology, const Matrix *rows,
                              Lesson lesson, Random *random) {
    enum { BATCH = 16, EPOCHS = 30, FEWEST_STEPS = 100 };
    static const double first_rate = 0.01;
    Autoencoder network = autoencoder_make(arena, topology, random);
    uint32_t count = topology_weights(topology);
    Adam adam = {ARENA_NEW(arena, double, count), ARENA_NEW(arena, double, count),
                 ARENA_NEW(arena, double, count), 1, 1};
    double shown = fmin((double)EPOCHS * rows->rows, lesson.effort / count);
    uint32_t steps = (uint32_t)fmax(shown / BATCH, FEWEST_STEPS);
    for (uint32_t step = 0; step < steps; step++) {
        for (int i = 0; i < BATCH; i++)
            denoising_loss(&network, matrix_row(rows, (uint32_t)random_below(random, rows->rows)),
                           lesson.noise, random, adam.gradient);
        descend(&adam, network.weights, count, first_rate * (steps - step) / steps);
    }
    return network;
}

typedef struct {
    Matrix taught, held_out;
    Lesson lesson;
    uint64_t seed; // every candidate meets the same noise
} Trial;

static double try_topology(Arena *arena, const Trial *trial, const Topology *topology) {
    Random random = {trial->seed};
    Autoencoder network =
        autoencoder_train(arena, topology, &trial->taught, trial->lesson, &random);
    double loss = 0;
    random = (Random){trial->seed};
    for (uint32_t i = 0; i < trial->held_out.rows; i++)
        loss += denoising_loss(&network, matrix_row(&trial->held_out, i), trial->lesson.noise,
                               &random, NULL);
    return loss;
}

static Trial trial_of(Arena *arena, const Matrix *rows, Lesson lesson, Random *random) {
    enum { MOST_ROWS = 5000, HELD_OUT_OF = 5 };
    uint32_t count = MIN(rows->rows, MOST_ROWS), held = MAX(count / HELD_OUT_OF, 1);
    uint32_t *order = ARENA_NEW(arena, uint32_t, rows->rows);
    for (uint32_t i = 0; i < rows->rows; i++)
        order[i] = i;
    random_draw(random, order, rows->rows, count);
    Matrix drawn = matrix_of_zeros(arena, count, rows->columns);
    for (uint32_t i = 0; i < count; i++)
        memcpy(matrix_row(&drawn, i), matrix_row(rows, order[i]), rows->columns * sizeof(double));
    return (Trial){.taught = {count - held, rows->columns, matrix_row(&drawn, held)},
                   .held_out = {held, rows->columns, drawn.values},
                   .lesson = lesson,
                   .seed = random_bits(random)};
}

Topology topology_search(Arena *arena, const Matrix *rows, bool is_squashed, Lesson lesson,
                         Random *random) {
    enum { NARROWEST = 6, WIDTHS_TRIED = 4 };
    Trial trial = trial_of(arena, rows, lesson, random);
    // Inputs too few for the rule get one layer of half their number.
    Topology best = {1, {rows->columns, MAX(rows->columns / 2, 1)}, is_squashed};
    double least_loss = INFINITY;
    for (uint32_t depth = 1; depth <= MOST_ENCODER_LAYERS && best.depth + 1 >= depth; depth++) {
        Topology candidate = best;
        candidate.depth = depth;
        uint32_t above = best.widths[depth - 1];
        uint32_t first = MAX(NARROWEST, above / 4), end = 3 * above / 4;
        uint32_t tries = first < end ? MIN(end - first, WIDTHS_TRIED) : 0;
        for (uint32_t i = 0; i < tries; i++) {
            candidate.widths[depth] = first + (end - 1 - first) * i / MAX(tries - 1, 1);
            double loss = try_topology(arena, &trial, &candidate);
            if (loss < least_loss) {
                least_loss = loss;
                best = candidate;
            }
        }
    }
    return best;
}
