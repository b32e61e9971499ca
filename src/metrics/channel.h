// A simulated process's end of its connection to the launcher. Any thread may call these. They
// never fail or raise a signal: without a launcher, records are dropped and notices only printed.
#pragma once

#include "base/bits.h"
#include "metrics/choice.h"
#include "metrics/detail.h"

typedef enum { MODE_TIMING, MODE_COUNT } RunMode;

#define DEFAULT_MAX_INSTRUCTIONS UINT64_C(100000000000)

// What `warpgauge run` was asked for; it reaches the process through the channel.
typedef struct {
    const char *gpu_description; // for gpu_parse; NULL without a launcher
    RunMode mode;
    uint32_t threads;          // an upper bound
    uint32_t devices;          // how many cards the program sees
    uint64_t max_instructions; // warp instructions after which a launch counts as runaway
    uint64_t plan_bytes;       // above 0 where a selection says which launches to time
    bool check;                // look for shared-memory races and uninitialised reads
    bool check_only_races;
    bool allow_stray_loads;
    bool sample;      // time launches and blocks only while they are uncertain
    bool skip_blocks; // leave the blocks that are not timed unexecuted
    bool cold_cache;  // empty L2 before every launch
    bool portable;    // leave AVX2 unused
    bool account_cpu; // report CPU time through channel_send_cpu_time
} RunSettings;

RunSettings channel_settings(void);
Choices *channel_choices(void);

// Says that this process reached the simulator.
void channel_open(void);

// Counts a launch off in the run's plan, and says whether to time it. `planned` is for its record.
bool channel_plan_launch(const char *kernel, Dim3 grid, Dim3 block, uint32_t *planned);

void channel_send_launch(const LaunchRecord *launch);
// Rows add to those that were sent before. A series replaces that of a shorter launch.
void channel_send_rows(const char *kernel, const DetailRow *rows, size_t count);
void channel_send_activity(const char *kernel, const ActivitySeries *series);
void channel_send_copy(const CopyRecord *copy);
void channel_send_region(const RegionRecord *region);
void channel_send_fact(const char *key, const char *value);
void channel_send_progress(const char *kernel, uint64_t blocks_done, uint64_t blocks);

// Adds to the CPU time spent inside our libraries.
void channel_send_cpu_time(uint64_t nanoseconds);
void channel_send_kernel_wall_time(uint64_t nanoseconds);

// Prints the message on stderr and stores it in the profile. A repeated message is dropped.
void channel_notice(NoticeKind kind, const char *format, ...) PRINTF_LIKE(2, 3);
