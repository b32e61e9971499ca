// An LD_AUDIT library that `run --suite gbench` adds to the redirect. It makes Google Benchmark's
// timer press our stopwatch, the first time that a benchmark's loop runs.
#include "cuda/gbench/hooks.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"
#include "cuda/exports/export_table.h"
#include "cuda/gbench/calls.h"
#include "cuda/redirect/libraries.h"

#define HOOK __attribute__((visibility("default")))

// Members of benchmark::State.
typedef void Member(void *state);
typedef enum { START, FINISH, PAUSE, RESUME, MEMBER_COUNT } MemberIndex;

static const char *const symbols[MEMBER_COUNT] = {
    [START] = "_ZN9benchmark5State16StartKeepRunningEv",
    [FINISH] = "_ZN9benchmark5State17FinishKeepRunningEv",
    [PAUSE] = "_ZN9benchmark5State11PauseTimingEv",
    [RESUME] = "_ZN9benchmark5State12ResumeTimingEv",
};

static Member *originals[MEMBER_COUNT];
static atomic_bool has_finished;
// The members may call one another through us, or not.
static _Thread_local bool is_in_first_loop, is_running;

// In the program's own namespace, and not in ours.
static void *find_function(const char *library, const char *name) {
    void *handle = library ? dlmopen(LM_ID_BASE, library, RTLD_NOW | RTLD_LOCAL) : NULL;
    return handle ? dlsym(handle, name) : NULL;
}

static const WarpgaugeTable *find_table(void) {
    char *path = libraries_path("libcuda.so.1");
    __typeof__(cuGetExportTable) *get = find_function(path, "cuGetExportTable");
    free(path);
    const void *table = NULL;
    if (get)
        get(&table, &WARPGAUGE_TABLE_ID);
    return table;
}

// If this fails, the launcher sees that the stopwatch never ran.
static void set_running(bool runs) {
    static const WarpgaugeTable *_Atomic table;
    if (!is_in_first_loop || is_running == runs)
        return;
    is_running = runs;
    const WarpgaugeTable *found = table;
    if (!found)
        table = found = find_table();
    if (found)
        found->press_stopwatch(runs);
}

// Through the program's own exit, so that the simulator sends what it still holds.
static void end_program(void) {
    static atomic_bool is_ending;
    void (*leave)(int) = find_function("libc.so.6", "exit");
    while (atomic_exchange(&is_ending, true))
        pause();
    if (leave)
        leave(0);
}

// Threads meet in both of these, so all have started before any has finished.
static void start_loop(void *state) {
    bool is_first = !has_finished;
    if (!is_first && getenv(GBENCH_ONE_LOOP_VARIABLE))
        end_program();
    originals[START](state);
    is_in_first_loop = is_first;
    set_running(true);
}

static void finish_loop(void *state) {
    set_running(false);
    is_in_first_loop = false;
    originals[FINISH](state);
    has_finished = true;
}

static void pause_timing(void *state) {
    set_running(false);
    originals[PAUSE](state);
}

static void resume_timing(void *state) {
    originals[RESUME](state);
    set_running(true);
}

static Member *const replacements[MEMBER_COUNT] = {
    [START] = start_loop, [FINISH] = finish_loop, [PAUSE] = pause_timing, [RESUME] = resume_timing};

static MemberIndex member_named(const char *name) {
    MemberIndex member = 0;
    while (member < MEMBER_COUNT && strcmp(name, symbols[member]))
        member++;
    return member;
}

static void hook_static_library(const Object *object) {
    Diversion diversions[MEMBER_COUNT] = {0};
    for (size_t symbol = 0; symbol < object->symbol_count; symbol++) {
        Code code;
        const char *name = object_function(object, symbol, &code);
        MemberIndex member = name && name[0] == '_' ? member_named(name) : MEMBER_COUNT;
        if (member < MEMBER_COUNT)
            diversions[member] = (Diversion){code, replacements[member]};
    }
    if (!diversions[START].original.size || !diversions[FINISH].original.size)
        return;
    for (MemberIndex member = 0; member < MEMBER_COUNT; member++)
        originals[member] = (Member *)diversions[member].original.start;
    calls_divert(object_code_pages(object, diversions[START].original.start), diversions,
                 MEMBER_COUNT);
}

HOOK unsigned la_version(unsigned version) {
    return libraries_locate() ? MIN(version, LAV_CURRENT) : 0;
}

HOOK unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie) {
    (void)cookie;
    if (lmid != LM_ID_BASE)
        return 0;
    if (!strncmp(basename(map->l_name), "libbenchmark.so", strlen("libbenchmark.so")))
        return LA_FLG_BINDFROM | LA_FLG_BINDTO;
    Object object;
    if (object_open(map, &object)) {
        hook_static_library(&object);
        object_close(&object);
    }
    return LA_FLG_BINDFROM;
}

HOOK uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *user, uintptr_t *owner,
                            unsigned *flags, const char *name) {
    (void)index;
    (void)user;
    (void)owner;
    (void)flags;
    MemberIndex member = member_named(name);
    if (member == MEMBER_COUNT)
        return symbol->st_value;
    originals[member] = (Member *)symbol->st_value; // NOLINT(performance-no-int-to-ptr)
    return (uintptr_t)replacements[member];
}
