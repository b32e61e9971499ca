// `run --cpu-time`: what simulating cost the host.
#pragma once

#include "cli/command.h"
#include "cli/recording.h"

// Only on request: these are the only facts that differ between two runs of one program.
bool account_for_host(const Recording *recording, Format format, Error *error);
