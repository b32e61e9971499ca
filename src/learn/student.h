// Student's t distribution.
#pragma once

#include <stdint.h>

// The value that is exceeded with probability `tail`, from 1e-12 to 0.5. `freedom` is at least 1.
double student_quantile(double tail, uint32_t freedom);
