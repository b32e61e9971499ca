// The units of an SM that an operation can need.
#pragma once

typedef enum {
    // Each scheduler has its own of these.
    PIPE_NONE, // needs only the issue slot
    PIPE_FP32,
    PIPE_INT,
    PIPE_FP64,
    PIPE_FP16,
    PIPE_SFU,
    PIPE_TENSOR,
    // The SM's one load-store unit, which global accesses also need a miss entry to enter.
    PIPE_SHARED,
    PIPE_GLOBAL,
    PIPE_COUNT
} Pipe;
