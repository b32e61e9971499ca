// warpgauge record
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/child.h"
#include "cli/command.h"
#include "cli/provenance.h"
#include "record/changed.h"
#include "record/recorder.h"
#include "report/passes.h"

#define COUNTERS_FILE "COUNTERS"

enum {
    OPTION_COUNTERS = OPTION_OWN,
    OPTION_FUNCTION,
    OPTION_CHANGED_SINCE,
    OPTION_MAX_PASSES,
    OPTION_PER_RUN,
    OPTION_FLAGS,
};

enum { MOST_REPEATS = 1024 };

static struct {
    const char *path, *counters_file, *revision;
    const char *events[MOST_REPEATS], *functions[MOST_REPEATS];
    uint32_t event_count, function_count;
    uint64_t max_passes, per_run;
    bool wants_flags;
} request = {.max_passes = 100000, .per_run = MAX_GROUP};

static bool take_repeated(const char *option, const char *value, const char **list, uint32_t *count,
                          Error *error) {
    if (!*value || *count == MOST_REPEATS)
        return error_set(error, ERROR_INVALID, "%s takes a name, at most %d times", option,
                         MOST_REPEATS);
    list[(*count)++] = value;
    return true;
}

static bool take_option(int option, const char *value, Error *error) {
    switch (option) {
    case 'e': return take_repeated("--event", value, request.events, &request.event_count, error);
    case OPTION_FUNCTION:
        return take_repeated("--function", value, request.functions, &request.function_count,
                             error);
    case OPTION_COUNTERS: request.counters_file = value; return true;
    case OPTION_CHANGED_SINCE: request.revision = value; return true;
    case OPTION_MAX_PASSES:
        return parse_whole("--max-passes", value, 1, UINT32_MAX, &request.max_passes, error);
    case OPTION_PER_RUN:
        return parse_whole("--events-per-run", value, 1, MAX_GROUP, &request.per_run, error);
    case OPTION_FLAGS: request.wants_flags = true; return true;
    default: request.path = value; return true;
    }
}

static void check(Recorder *recorder, bool ok) {
    if (!ok)
        longjmp(recorder->arena.escape->target, 1);
}

// As under AutoPerf, a COUNTERS file in the working folder is used unasked.
static NameList chosen_events(Recorder *recorder) {
    Arena *arena = &recorder->arena;
    NameList names = {0};
    const char *file = request.counters_file, *index = getenv("PERFPOINT_EVENT_INDEX");
    if (!file && !request.event_count && (index || !access(COUNTERS_FILE, F_OK)))
        file = COUNTERS_FILE;
    if (file)
        events_read_file(file, arena, &names);
    uint64_t chosen;
    if (file && index) {
        check(recorder, parse_whole("PERFPOINT_EVENT_INDEX", index, 0, names.count - 1, &chosen,
                                    arena->escape->error));
        names.items[0] = names.items[chosen];
        names.count = 1;
    }
    for (uint32_t i = 0; i < request.event_count; i++) {
        char *rest = arena_string(arena, request.events[i], strlen(request.events[i]));
        for (char *name; (name = strsep(&rest, ", "));)
            if (*name)
                *LIST_PUSH(arena, names) = name;
    }
    if (names.count >= MAX_COUNTERS - STANDARD_COUNTERS)
        escape_with(arena->escape, ERROR_INVALID, "at most %d events can be recorded, not %u",
                    MAX_COUNTERS - STANDARD_COUNTERS - 1, names.count);
    return names;
}

static void choose_functions(Recorder *recorder) {
    NameList *patterns = &recorder->settings.patterns;
    for (uint32_t i = 0; i < request.function_count; i++)
        *LIST_PUSH(&recorder->arena, *patterns) = request.functions[i];
    recorder->named_patterns = patterns->count;
    NameList changed = {0};
    if (request.revision)
        check(recorder, changed_functions(".", request.revision, &recorder->arena, &changed,
                                          recorder->arena.escape->error));
    for (uint32_t i = 0; i < changed.count; i++)
        *LIST_PUSH(&recorder->arena, *patterns) = changed.items[i];
}

static bool put_in_front(const char *variable, const char *value) {
    const char *old = getenv(variable);
    Text both = {0};
    text_format(&both, "%s%s%s", value, old && *old ? ":" : "", old ? old : "");
    bool ok = !both.failed && !setenv(variable, both.bytes, 1);
    text_release(&both);
    return ok;
}

// Preloading brings the hooks of -finstrument-functions to a program that was never linked to us.
static bool offer_library(Error *error) {
    Text folder = {0}, library = {0};
    bool ok = append_installed_path(&folder, "record", error) &&
              append_installed_path(&library, "record/libwarpgauge.so", error);
    if (ok && access(library.bytes, R_OK))
        ok = error_set(error, ERROR_NOT_FOUND,
                       "cannot read %s: %s; bin/ and lib/warpgauge/ must stay side by side",
                       library.bytes, strerror(errno));
    if (ok && strchr(library.bytes, ':'))
        ok = error_set(error, ERROR_INVALID,
                       "the dynamic linker cannot load %s; move Warpgauge to a path without ':'",
                       library.bytes);
    if (ok)
        ok = (put_in_front("LD_LIBRARY_PATH", folder.bytes) &&
              put_in_front("LD_PRELOAD",
                           strchr(library.bytes, ' ') ? "libwarpgauge.so" : library.bytes) &&
              put_in_front("ASAN_OPTIONS", "verify_asan_link_order=0")) ||
             error_no_memory(error);
    text_release(&folder);
    text_release(&library);
    return ok;
}

// Each thread needs a descriptor for each event. They go above those that select() can watch, where
// the limit allows. Gives the first.
static int make_room_for_descriptors(void) {
    enum { FIRST = 1024, WANTED = 16384 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit))
        return 0;
    limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, WANTED));
    setrlimit(RLIMIT_NOFILE, &limit);
    return (int)MIN(FIRST, limit.rlim_cur / 2);
}

static void say_remarks(const Recorder *recorder, uint32_t first) {
    for (uint32_t i = first; i < recorder->remarks.count; i++)
        say("%s", recorder->remarks.items[i]);
}

// Gives the program's exit status.
static int execute_once(Recorder *recorder, Profile *profile, char **argv) {
    Error *error = recorder->arena.escape->error;
    Child child;
    recorder_begin_execution(recorder);
    int64_t start = (int64_t)clock_ns(CLOCK_MONOTONIC);
    check(recorder, child_start_natively(&child, argv, recorder->log.variable, error));
    for (ChildState state; (state = child_wait(&child, 1000)) != CHILD_ENDED;)
        if (state == CHILD_SUSPENDING)
            child_suspend(&child);
    int status = child_exit_status(&child);
    int64_t taken = (int64_t)clock_ns(CLOCK_MONOTONIC) - start;
    if (!recorder->executions)
        check(recorder, profile_set_number(profile, FACT_WALL_NS, taken, error));
    if (child.interruption)
        recorder_problem(recorder, "the run was interrupted (%s)", strsignal(child.interruption));
    else if (WIFSIGNALED(child.status))
        recorder_problem(recorder, "the program was killed (%s)",
                         strsignal(WTERMSIG(child.status)));
    else if (status)
        recorder_problem(recorder, "the program exited with status %d", status);
    recorder_end_execution(recorder);
    return status;
}

static int execute_all(Recorder *recorder, Profile *profile, char **argv) {
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    int status = execute_once(recorder, profile, argv);
    while (recorder->executions < recorder->plan.executions.count && !recorder->problem &&
           recorder->first.passes.passes.count) {
        if (input_start >= 0)
            lseek(STDIN_FILENO, input_start, SEEK_SET);
        status = execute_once(recorder, profile, argv);
    }
    return status;
}

static bool print_summary(Profile *profile, Format format, Error *error) {
    Output output = output_to(stderr, format);
    PassTotals totals;
    bool ok = pass_totals_read(&totals, profile, error) &&
              report_passes(&output, &totals, &(ProfileView){.brief = true}, error);
    pass_totals_release(&totals);
    return ok;
}

static int record(Recorder *recorder, Profile *profile, const Arguments *arguments) {
    Error *error = recorder->arena.escape->error;
    choose_functions(recorder);
    if (request.revision && !recorder->settings.patterns.count) {
        say("no C or C++ function has changed since %s, so nothing was recorded", request.revision);
        return EXIT_NO_VERDICT;
    }
    PlanRequest wanted = {chosen_events(recorder), (uint32_t)request.per_run, probe_machine};
    recorder->plan = plan_counting(&wanted, &recorder->arena);
    recorder->settings.max_passes = request.max_passes;
    recorder->settings.first_file = make_room_for_descriptors();
    recorder_explain_plan(recorder);
    check(recorder, provenance_store(profile, arguments->operands, error) && offer_library(error));
    bool is_text = arguments->format == FORMAT_TEXT;
    if (is_text)
        say_remarks(recorder, 0);
    uint32_t said = recorder->remarks.count;
    int status = execute_all(recorder, profile, arguments->operands);
    recorder_store(recorder, profile);
    check(recorder, profile_set_number(profile, "exit_status", status, error) &&
                        profile_publish(profile, error) &&
                        print_summary(profile, arguments->format, error));
    if (arguments->format != FORMAT_JSON) // which holds them
        say_remarks(recorder, is_text ? said : 0);
    if (recorder->problem)
        say("%s is incomplete: %s", request.path ? request.path : "the run", recorder->problem);
    return status ? status : recorder->lacks_match ? EXIT_NO_VERDICT : EXIT_FINE;
}

static int try_recording(Recorder *recorder, Profile *profile, const Arguments *arguments) {
    if (setjmp(recorder->arena.escape->target))
        return fail_with(recorder->arena.escape->error);
    return record(recorder, profile, arguments);
}

static int print_flags(void) {
    Text folder = {0};
    Error error;
    bool ok = append_installed_path(&folder, "record", &error);
    // Wherever they stand among the compiler's arguments, the library must be kept.
    if (ok)
        printf("-I%s -L%s -Wl,-rpath,%s,--push-state,--no-as-needed,-lwarpgauge,--pop-state\n",
               folder.bytes, folder.bytes, folder.bytes);
    text_release(&folder);
    return ok ? EXIT_FINE : fail_with(&error);
}

static int execute(const Arguments *arguments) {
    if (request.wants_flags)
        return arguments->operand_count
                   ? fail_usage(&record_command, "takes no program with --flags")
                   : print_flags();
    if (!arguments->operand_count)
        return fail_usage(&record_command, "needs a program after '--'");
    Error error;
    Profile *profile = profile_create(request.path, &error);
    if (!profile)
        return fail_with(&error);
    Escape escape = {.error = &error};
    Recorder recorder = {.arena.escape = &escape};
    int status = try_recording(&recorder, profile, arguments);
    recorder_release(&recorder);
    profile_close(profile);
    return status;
}

static const Option options[] = {
    {'o', "output", "PROFILE", "keep the results, for `show`, `compare`, `learn` and `diagnose`"},
    {OPTION_FUNCTION, "function", "NAME",
     "a function to record, in a program built with -finstrument-functions; it may have "
     "wildcards, and may be repeated"},
    {OPTION_CHANGED_SINCE, "changed-since", "REVISION",
     "likewise, the functions that differ from a git revision"},
    {'e', "event", "NAME,...", "events of libpfm4 or presets of PAPI; may be repeated"},
    {OPTION_COUNTERS, "counters", "FILE", "events, one on each line (default ./COUNTERS, if any)"},
    {OPTION_PER_RUN, "events-per-run", "N",
     "the most events in one execution (default all that fit)"},
    {OPTION_MAX_PASSES, "max-passes", "N",
     "measure at most N passes of each region on each thread (default 100000)"},
    {OPTION_FLAGS, "flags", NULL, "print the compiler's flags for warpgauge.h and perfpoint.h"},
    FORMAT_OPTION("of the closing summary"),
    {0},
};

const Command record_command = {
    .name = "record",
    .summary = "count what regions of a CPU program cost",
    .usage = "[OPTION]... -- PROGRAM [ARGUMENT]...\n--flags",
    .about = "Run a CPU program, and measure each thread's passes through its regions: times, "
             "software counters, and hardware counters where the machine has them. Events that do "
             "not fit together make the program run again.",
    .options = options,
    .notes = "The exit status is the program's, or 4 where it returned 0 but nothing was recorded, "
             "or --function matched nothing.",
    .examples = "cc -O2 app.c $(warpgauge record --flags) -o app\n"
                "warpgauge record -o app.wgp -- ./app\n"
                "warpgauge record --function 'Solver::*' -e cycles,PAPI_L1_DCM -- ./app\n"
                "warpgauge record --changed-since main -o new.wgp -- ./app\n",
    .runs_program = true,
    .take_option = take_option,
    .execute = execute,
};
