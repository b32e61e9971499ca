// One run's samples of a subject, added up against what was expected of them.
#pragma once

#include "diagnose/norms.h"

typedef struct {
    double actual, expected, trifle, samples; // sums, over the samples that have both values
    double explained; // the network's part of the deviation, weighted as below
    double *ratios;   // the logarithm for each sample, of a processor's clocks alone
} Sums;

// Sums of each sample's figure times its volume, so that the costly samples count most.
typedef struct {
    Sums *of; // each counter's
    double weight, squared_weight;
    double growth, beyond, below, unseen, stretch, ragged, odd_rows, count_doubt, time_doubt;
    double most_time; // a plain sum
} Ledger;

// A sample's logarithms of actual over expected, divided by their growth; NaN where there is none.
typedef struct {
    double *of;
    double weight; // its volume times that growth
} Residuals;

Ledger ledger_start(Arena *arena, const Setting *setting, uint32_t rows);
void ledger_add(Ledger *ledger, const Setting *setting, const Expectation *expectation,
                const Row *row, Residuals *residuals);

// Takes from the residuals what the networks make of them, and notes it in the ledger.
void ledger_explain(Ledger *ledger, const Norm *norm, const NormCluster *cluster,
                    const Autoencoder *networks, uint32_t count, Residuals *residuals);

// The cluster's inputs, in deviations.
void network_input(const Norm *norm, const NormCluster *cluster, const Residuals *residuals,
                   double *input);

// The mean square of what the networks left, in its own deviations.
double sample_error(const Setting *setting, const Norm *norm, const Residuals *residuals);

// A deviation without the part that a doubt about the counts covers. Doubts are added when a run is
// judged, and must not also widen the scatter of all runs.
double beyond_doubt(const Counter *counter, double deviation, double count_doubt);

// Logarithms, positive for worse; NaN where the run lacks the counter.
double ledger_deviation(const Ledger *ledger, const Setting *setting, uint32_t counter);
double ledger_leftover(const Ledger *ledger, const Setting *setting, uint32_t counter);

// The ratio that a clock's quickest few samples stay below; NaN where there are too few. A busy
// machine slows some passes a lot, which moves their mean, whereas slower code slows the quickest
// as well.
double ledger_quickest(const Ledger *ledger, uint32_t counter);

// A smaller deviation is never an alarm, however steady the good runs were. The second is for the
// mean, which is trusted less where the quickest samples can be judged.
double least_deviation(const Setting *setting, const Norm *norm, uint32_t counter);
double least_mean_deviation(const Setting *setting, const Norm *norm, uint32_t counter);

// The deviation that good runs would rarely exceed.
double tolerance_of(const Norm *norm, Role role, double spread, double doubt);
