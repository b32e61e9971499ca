// A denoising autoencoder: dense, mirrored layers of tanh units, trained by Adam on squared error.
#pragma once

#include "learn/matrix.h"
#include "learn/random.h"

enum { MOST_ENCODER_LAYERS = 3, WIDEST_LAYER = 512 };

// The decoder has the encoder's widths in reverse.
typedef struct {
    uint32_t depth;                           // the encoder's layers, 1 or more
    uint32_t widths[MOST_ENCODER_LAYERS + 1]; // the input's, and then theirs
    bool is_squashed;                         // the output is a sigmoid's, and not linear
} Topology;

typedef struct {
    Topology topology;
    double *weights; // layer by layer; for each unit its inputs' weights, and then its bias
} Autoencoder;

uint32_t topology_weights(const Topology *topology);

// With Glorot's random weights.
Autoencoder autoencoder_make(Arena *arena, const Topology *topology, Random *random);

void autoencoder_reconstruct(const Autoencoder *network, const double *input, double *output);

// The mean squared difference between `target` and the reconstruction of `input`. Its derivative by
// each weight is added to `gradient`, unless that is NULL.
double autoencoder_loss(const Autoencoder *network, const double *input, const double *target,
                        double *gradient);

typedef struct {
    double noise;  // the deviation of what is added to each input
    double effort; // at most this many weights times examples shown
} Lesson;

// There must be a row.
Autoencoder autoencoder_train(Arena *arena, const Topology *topology, const Matrix *rows,
                              Lesson lesson, Random *random);

// Adds encoder layers while they lower the denoising error on rows that were held out. After a
// layer of n units the next has from max(6, n/4) to 3n/4 - 1. There must be two rows.
Topology topology_search(Arena *arena, const Matrix *rows, bool is_squashed, Lesson lesson,
                         Random *random);
