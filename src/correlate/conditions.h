// What makes two runs unlike, apart from the model.
#pragma once

#include "correlate/correlation.h"

// Adds the warnings and obstacles of a correlation that is otherwise made.
void check_conditions(Correlation *correlation);
