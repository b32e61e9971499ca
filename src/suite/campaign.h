// Measuring whatever the store lacks of some revisions, in rounds of jobs.
#pragma once

#include "suite/session.h"

// Afterwards every wanted point of each has a result, which may be a failure. With `retries`, a
// point that had failed as a whole before this command is tried again.
bool campaign_run(Session *session, const Revisions *revisions, bool retries, Error *error);
