// The assignment step of k-means. More work: it takes the root of distances that it only compares.
#include <math.h>

#define PASSES 400
#include "crew.h"

enum { DIMENSIONS = 4, CENTRES = 16 };

static const uint8_t *points, *centres;

static void prepare(void) {
    points = random_bytes(25 * size * DIMENSIONS);
    centres = random_bytes(CENTRES * DIMENSIONS);
}

static double distance(const uint8_t *a, const uint8_t *b) {
    int squares = 0;
    for (int i = 0; i < DIMENSIONS; i++)
        squares += (a[i] - b[i]) * (a[i] - b[i]);
    return PLANTED ? sqrt(squares) : squares;
}

static uint64_t pass(int thread, int number) {
    size_t count = chunk_of(25 * size, thread, number);
    uint64_t digest = 0;
    WARPGAUGE_REGION("assign");
    warpgauge_work((double)count);
    for (size_t point = 0; point < count; point++) {
        double least = INFINITY;
        int nearest = 0;
        for (int centre = 0; centre < CENTRES; centre++) {
            double far = distance(points + point * DIMENSIONS, centres + centre * DIMENSIONS);
            nearest = far < least ? centre : nearest;
            least = far < least ? far : least;
        }
        digest += (uint64_t)nearest;
    }
    return digest;
}
