#include "learn/student.h"

#include <math.h>

// The probability that |t| < sqrt(freedom) * tan(angle): Abramowitz and Stegun, 26.7.3 and 26.7.4.
static double within(double angle, uint32_t freedom) {
    double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;
    for (uint32_t power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return freedom % 2 ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
}

double student_quantile(double tail, uint32_t freedom) {
    enum { HALVINGS = 60 };
    double low = 0, high = M_PI_2;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(within(middle, freedom) < 1 - 2 * tail ? &low : &high) = middle;
    }
    return sqrt(freedom) * tan(low);
}
