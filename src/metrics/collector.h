// The launcher's end of the channel: it gathers the records of every process of one run.
#pragma once

#include "base/error.h"
#include "metrics/channel.h"
#include "metrics/plan.h"

typedef struct Collector Collector;

// The same thread must create and destroy it.
Collector *collector_create(const RunSettings *settings, Error *error);

// Processes that still write are let go, and their records dropped.
void collector_destroy(Collector *collector);

// "NAME=VALUE": the environment variable that leads a process to this collector.
const char *collector_variable(const Collector *collector);

// Zeroed memory of the size that the settings gave.
Plan *collector_plan(const Collector *collector);

// Zeroed at first.
Choices *collector_choices(const Collector *collector);

typedef enum {
    MESSAGE_NONE,    // nothing is waiting
    MESSAGE_DAMAGED, // the program overwrote the channel; what was waiting is lost
    MESSAGE_HELLO,
    MESSAGE_LAUNCH,
    MESSAGE_COPY,
    MESSAGE_PROGRESS,
    MESSAGE_NOTICE,
    MESSAGE_QUESTION, // a process waits until this kernel's name is entered in the plan
    MESSAGE_REGION,
    MESSAGE_FACT,
    MESSAGE_ROWS,
    MESSAGE_ACTIVITY,
} MessageKind;

typedef union {
    int32_t process;
    const char *question;
    LaunchRecord launch;
    CopyRecord copy;
    RegionRecord region;
    struct {
        const char *key, *value;
    } fact;
    struct {
        const char *kernel;
        uint64_t blocks_done, blocks;
    } progress;
    struct {
        NoticeKind kind;
        const char *text;
    } notice;
    struct {
        const char *kernel;
        const DetailRow *items;
        uint32_t count;
    } rows;
    struct {
        const char *kernel;
        ActivitySeries series;
    } activity;
} Message;

// Never waits. What the message points to lasts until the next call.
MessageKind collector_next(Collector *collector, Message *message);

// The sum of all that channel_send_cpu_time was given.
uint64_t collector_cpu_ns(const Collector *collector);
// The same for channel_send_kernel_wall_time.
uint64_t collector_kernel_wall_ns(const Collector *collector);
