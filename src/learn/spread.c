#include "learn/spread.h"

#include <math.h>

#include "learn/ranks.h"
#include "learn/statistics.h"

#define DEVIATIONS_99 2.576
#define DEVIATIONS_PER_MAD 1.4826

double spread_about(const double *samples, uint32_t count, double centre, Arena *arena) {
    enum { FEWEST_FOR_A_MEDIAN = 5 };
    Moments moments = {0};
    double *distances = ARENA_NEW(arena, double, count);
    for (uint32_t i = 0; i < count; i++)
        if (isfinite(samples[i])) {
            distances[moments.count] = fabs(samples[i] - centre);
            moments_add(&moments, samples[i]);
        }
    double robust = DEVIATIONS_PER_MAD * median_of(distances, (uint32_t)moments.count);
    return moments.count >= FEWEST_FOR_A_MEDIAN && robust > 0 ? robust
                                                              : sqrt(moments_variance(&moments));
}

double doubt_99(double spread, double count) {
    // Student's t for 1 to 5 degrees of freedom. The formula for more is within 4%.
    static const double student[] = {63.66, 9.925, 5.841, 4.604, 4.032};
    double t = count >= 2 && count < 7 ? student[(int)count - 2] : DEVIATIONS_99 + 6 / (count - 1);
    return t * spread / sqrt(count);
}
