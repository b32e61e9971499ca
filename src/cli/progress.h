// A progress bar on the terminal's last line. The lines above it scroll on their own, so the bar
// and the program's output never overwrite each other.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/clock.h"

typedef struct {
    bool enabled;
    unsigned rows; // of the terminal, while its last line is ours; else 0
    double start_s, drawn_s;
    uint64_t launches, blocks_done, blocks;
    char kernel[1024]; // mangled; empty between kernels
} Progress;

Progress progress_start(void);
void progress_note_blocks(Progress *progress, const char *kernel, uint64_t done, uint64_t blocks);
void progress_note_launch(Progress *progress);

// Does nothing unless stderr is a terminal, and the run has lasted long enough to wonder about.
void progress_draw(Progress *progress);
void progress_erase(Progress *progress);
