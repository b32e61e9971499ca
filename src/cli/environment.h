// What the user's program inherits from the launcher, so that its CUDA clients need no setting up.
// docs/python.md lists the variables.
#pragma once

#include "base/error.h"

// Changes this process's environment. Doing so twice, as nested launchers do, changes nothing more.
bool environment_prepare(Error *error);
