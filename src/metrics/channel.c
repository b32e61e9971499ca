#include "metrics/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "metrics/wire.h"

static Wire *wire; // NULL without a launcher

// Bypasses stdio, whose state belongs to the program, and holds back SIGPIPE.
static void print_line(const char *message) {
    Text line = {0};
    text_format(&line, "warpgauge: %s\n", message);
    sigset_t pipe_only, previous, pending;
    sigemptyset(&pipe_only);
    sigaddset(&pipe_only, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_only, &previous);
    sigpending(&pending);
    for (size_t done = 0; done < line.length;) {
        ssize_t count = write(STDERR_FILENO, line.bytes + done, line.length - done);
        if (count > 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            if (errno == EPIPE && !sigismember(&pending, SIGPIPE))
                sigtimedwait(&pipe_only, NULL, &(struct timespec){0});
            break;
        }
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    text_release(&line);
}

// Returns what went wrong, or NULL.
static const char *map_wire(const char *address) {
    static const char unreachable[] =
        "this process cannot reach `warpgauge run`, so it uses the default GPU and is not recorded";
    char *path;
    uint64_t token = strtoull(address, &path, 16), found[2];
    int file = *path == ':' ? open(path + 1, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK) : -1;
    if (file < 0)
        return unreachable;
    const char *problem = unreachable;
    if (pread(file, found, sizeof found, 0) == sizeof found && found[0] == token) {
        void *memory = MAP_FAILED;
        size_t size = (size_t)lseek(file, 0, SEEK_END);
        if (found[1] == wire_layout())
            memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        else
            problem = "the launcher and its libraries are from different builds, so this process "
                      "is not recorded; rebuild or reinstall Warpgauge";
        wire = memory == MAP_FAILED ? NULL : memory;
    }
    close(file);
    return wire ? NULL : problem;
}

static void attach_once(void) {
    int saved_errno = errno;
    const char *address = getenv(WIRE_VARIABLE);
    const char *problem = address ? map_wire(address) : NULL;
    if (problem)
        print_line(problem);
    errno = saved_errno;
}

static bool attach(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach_once);
    return wire;
}

RunSettings channel_settings(void) {
    RunSettings settings = {.mode = MODE_TIMING,
                            .threads = 1,
                            .devices = 1,
                            .max_instructions = DEFAULT_MAX_INSTRUCTIONS};
    if (attach()) {
        settings = wire->settings;
        settings.gpu_description = wire->gpu_description;
    }
    const char *simd = getenv("WARPGAUGE_SIMD");
    settings.portable |= simd && !strcmp(simd, "portable");
    return settings;
}

Choices *channel_choices(void) {
    static Choices none;
    return attach() ? &wire->choices : &none;
}

static bool launcher_is_gone(void) {
    int status = pthread_mutex_trylock(&wire->launcher_alive);
    if (status == EBUSY)
        return false;
    wire->closed = true;
    if (status == 0 || status == EOWNERDEAD)
        pthread_mutex_unlock(&wire->launcher_alive);
    return true;
}

// A full ring holds the program back, which is what bounds the launcher's memory.
static bool wait_for_room(size_t size) {
    while (wire->written - wire->read + size > WIRE_RING_BYTES) {
        if (wire->closed || launcher_is_gone())
            return false;
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    }
    return true;
}

typedef struct {
    const char *text;
    size_t length;
} String;

static String string_of(const char *text, size_t limit) {
    return text ? (String){text, strnlen(text, limit)} : (String){"", 0};
}

static void send_message(WireKind kind, const void *body, size_t body_size, const String *strings,
                         size_t string_count) {
    if (!attach() || wire->closed)
        return;
    WireHeader header = {kind, (uint32_t)body_size};
    for (size_t i = 0; i < string_count; i++)
        header.size += (uint32_t)strings[i].length + 1;

    // A writer that died holding the lock had published nothing, so there is nothing to repair.
    int status = pthread_mutex_lock(&wire->writer);
    if (status == EOWNERDEAD)
        status = pthread_mutex_consistent(&wire->writer);
    if (status)
        return;
    if (wait_for_room(sizeof header + header.size)) {
        uint64_t at = wire->written;
        wire_put(wire, at, &header, sizeof header);
        wire_put(wire, at + sizeof header, body, body_size);
        at += sizeof header + body_size;
        for (size_t i = 0; i < string_count; i++) {
            wire_put(wire, at, strings[i].text, strings[i].length);
            wire_put(wire, at + strings[i].length, "", 1);
            at += strings[i].length + 1;
        }
        wire->written = at;
    }
    pthread_mutex_unlock(&wire->writer);
}

void channel_open(void) {
    int32_t process = getpid();
    send_message(WIRE_HELLO, &process, sizeof process, NULL, 0);
}

// The question is repeated, in case the program overwrote it.
static uint32_t planned_kernel(const char *name) {
    enum { POLLS_PER_QUESTION = 1000 };
    uint32_t kernel = PLAN_UNSEEN;
    String question = string_of(name, WIRE_NAME_BYTES);
    for (unsigned polls = 0; !plan_find_name(wire_plan(wire), name, &kernel); polls++) {
        if (name[question.length] || wire->closed || launcher_is_gone())
            break;
        if (polls % POLLS_PER_QUESTION == 0)
            send_message(WIRE_QUESTION, "", 0, &question, 1);
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    }
    return kernel;
}

bool channel_plan_launch(const char *kernel, Dim3 grid, Dim3 block, uint32_t *planned) {
    const PlanStep *step = attach() && wire->settings.plan_bytes
                               ? plan_take(wire_plan(wire), planned_kernel(kernel), grid, block)
                               : NULL;
    *planned = step ? step->id + 1U : 0;
    return !step || step->timed;
}

void channel_send_launch(const LaunchRecord *launch) {
    String strings[2 + MAX_HOTSPOTS] = {string_of(launch->kernel, WIRE_NAME_BYTES),
                                        string_of(launch->where.file, WIRE_PATH_BYTES)};
    for (uint32_t i = 0; i < launch->hotspot_count; i++)
        strings[2 + i] = string_of(launch->hotspots[i].where.file, WIRE_PATH_BYTES);
    send_message(WIRE_LAUNCH, launch, sizeof *launch, strings, 2 + launch->hotspot_count);
}

static void append_string(Text *body, const char *text) {
    String string = string_of(text, WIRE_PATH_BYTES);
    text_append(body, string.text, string.length);
    text_append(body, "", 1);
}

static void append_row(Text *body, const DetailRow *row) {
    WireRow fixed = {.kind = row->kind, .depth = row->depth, .values = row->values};
    for (uint32_t i = 0; i < row->depth; i++)
        fixed.lines[i] = row->frames[i].line;
    text_append(body, &fixed, sizeof fixed);
    append_string(body, row->text);
    for (uint32_t i = 0; i < row->depth; i++)
        append_string(body, row->frames[i].file);
}

void channel_send_rows(const char *kernel, const DetailRow *rows, size_t count) {
    String name = string_of(kernel, WIRE_NAME_BYTES);
    Text body = {0};
    for (size_t done = 0; done < count;) {
        uint32_t taken = 0;
        text_clear(&body);
        text_append(&body, &taken, sizeof taken);
        for (; done < count && taken < WIRE_MOST_ROWS && body.length < WIRE_DETAIL_BYTES; taken++)
            append_row(&body, &rows[done++]);
        if (body.failed)
            break;
        memcpy(body.bytes, &taken, sizeof taken);
        send_message(WIRE_ROWS, body.bytes, body.length, &name, 1);
    }
    text_release(&body);
}

void channel_send_activity(const char *kernel, const ActivitySeries *series) {
    String name = string_of(kernel, WIRE_NAME_BYTES);
    ActivitySeries sent = *series;
    size_t column_bytes = sent.count * sizeof(float);
    // A card with several hundred SMs or channels loses their maps.
    if ((sent.sms + sent.channels) * column_bytes > WIRE_DETAIL_BYTES)
        sent.sms = 0;
    if (sent.channels * column_bytes > WIRE_DETAIL_BYTES)
        sent.channels = 0;
    Text body = {0};
    text_append(&body, &sent, sizeof sent);
    text_append(&body, sent.intervals, sent.count * sizeof *sent.intervals);
    text_append(&body, sent.issued_by_sm, sent.sms * column_bytes);
    text_append(&body, sent.bytes_by_channel, sent.channels * column_bytes);
    if (!body.failed)
        send_message(WIRE_ACTIVITY, body.bytes, body.length, &name, 1);
    text_release(&body);
}

void channel_send_copy(const CopyRecord *copy) {
    send_message(WIRE_COPY, copy, sizeof *copy, NULL, 0);
}

void channel_send_region(const RegionRecord *region) {
    String name = string_of(region->name, WIRE_NAME_BYTES);
    send_message(WIRE_REGION, region, sizeof *region, &name, 1);
}

void channel_send_fact(const char *key, const char *value) {
    String strings[] = {string_of(key, WIRE_PATH_BYTES), string_of(value, WIRE_NAME_BYTES)};
    send_message(WIRE_FACT, "", 0, strings, COUNT_OF(strings));
}

void channel_send_progress(const char *kernel, uint64_t blocks_done, uint64_t blocks) {
    WireProgress progress = {blocks_done, blocks};
    String name = string_of(kernel, WIRE_NAME_BYTES);
    send_message(WIRE_PROGRESS, &progress, sizeof progress, &name, 1);
}

void channel_send_cpu_time(uint64_t nanoseconds) {
    if (attach())
        wire->cpu_ns += nanoseconds;
}

void channel_send_kernel_wall_time(uint64_t nanoseconds) {
    if (attach())
        wire->kernel_wall_ns += nanoseconds;
}

// Remembers hashes without a lock, which a fork could leave held. Past the table's size, every
// message counts as new.
static bool is_repeated(NoticeKind kind, const char *message) {
    static _Atomic uint64_t seen[1024];
    uint64_t hash = kind;
    for (; *message; message++)
        hash = hash_mix(hash, (uint8_t)*message);
    hash |= 1;
    for (size_t i = 0; i < COUNT_OF(seen); i++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&seen[i], &found, hash))
            return false;
        if (found == hash)
            return true;
    }
    return false;
}

void channel_notice(NoticeKind kind, const char *format, ...) {
    int saved_errno = errno;
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    // Messages quote kernel and file names, which must not steer the terminal.
    for (size_t i = 0; i < text.length; i++)
        if ((uint8_t)text.bytes[i] < ' ' && text.bytes[i] != '\n' && text.bytes[i] != '\t')
            text.bytes[i] = '?';
    const char *message = text.failed ? "the host is out of memory" : text_string(&text);
    if (!is_repeated(kind, message)) {
        uint32_t body = kind;
        String string = string_of(message, WIRE_NAME_BYTES);
        send_message(WIRE_NOTICE, &body, sizeof body, &string, 1);
        print_line(message);
    }
    text_release(&text);
    errno = saved_errno;
}
