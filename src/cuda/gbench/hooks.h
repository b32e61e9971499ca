// What the launcher knows of the hooks in Google Benchmark.
#pragma once

#define GBENCH_HOOKS_LIBRARY "libwarpgauge-gbench.so"

// Where it is set, the program ends when its loop would start a second time.
#define GBENCH_ONE_LOOP_VARIABLE "WARPGAUGE_GBENCH_ONE_LOOP"
