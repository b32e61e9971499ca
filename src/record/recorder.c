#include "record/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "profile/cases.h"
#include "profile/pass_join.h"
#include "profile/pass_totals.h"

static PRINTF_LIKE(2, 0) const
    char *formatted(Recorder *recorder, const char *format, va_list arguments) {
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    return arena_string(&recorder->arena, text, strlen(text));
}

void recorder_remark(Recorder *recorder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *remark = formatted(recorder, format, arguments);
    va_end(arguments);
    *LIST_PUSH(&recorder->arena, recorder->remarks) = remark;
}

void recorder_problem(Recorder *recorder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!recorder->problem)
        recorder->problem = formatted(recorder, format, arguments);
    va_end(arguments);
}

static void check(Recorder *recorder, bool ok) {
    if (!ok)
        longjmp(recorder->arena.escape->target, 1);
}

// The first few names, and how many more there are.
typedef struct {
    char text[640];
    uint32_t count;
} Listing;

static void list(Listing *listing, const char *name) {
    enum { MOST_LISTED = 5 };
    size_t used = strlen(listing->text);
    if (listing->count++ < MOST_LISTED)
        snprintf(listing->text + used, sizeof listing->text - used, "%s%.100s", used ? ", " : "",
                 name);
    else
        snprintf(listing->text + strcspn(listing->text, "\t"), 40, "\tand %u more",
                 listing->count - MOST_LISTED);
}

static const char *listed(Listing *listing) {
    char *tab = strchr(listing->text, '\t');
    if (tab)
        *tab = ' ';
    return listing->text;
}

static const char *hardware_excuse(int failure) {
    switch (failure) {
    case EACCES:
    case EPERM:
        return "hardware counters are forbidden here (they need kernel.perf_event_paranoid at 2 or "
               "less, and a container that allows perf_event_open)";
    case EBUSY: return "the hardware counters are all in use";
    default: return "this machine has no hardware counters";
    }
}

void recorder_explain_plan(Recorder *recorder) {
    const CountingPlan *plan = &recorder->plan;
    Listing lost = {0};
    for (uint32_t i = 0; i < plan->left_out.count; i++)
        list(&lost, plan->left_out.items[i]);
    if (plan->hardware_failure)
        recorder_remark(recorder, "%s; using software counters, CPU time and wall time%s%s",
                        hardware_excuse(plan->hardware_failure),
                        lost.count ? ", and leaving out " : "", listed(&lost));
    else if (lost.count)
        recorder_remark(recorder, "left out, since this machine cannot count them for us: %s",
                        listed(&lost));
    if (plan->executions.count > 1)
        recorder_remark(recorder, "the %u events need %u executions of the program",
                        plan->events.count, plan->executions.count);
}

void recorder_begin_execution(Recorder *recorder) {
    check(recorder, run_log_create(&recorder->log, &recorder->settings,
                                   &recorder->plan.executions.items[recorder->executions],
                                   recorder->arena.escape->error));
}

void recorder_end_execution(Recorder *recorder) {
    bool is_first = !recorder->executions;
    RunContents *first = &recorder->first;
    recorder->later_arena.escape = recorder->arena.escape;
    RunContents run = run_log_read(&recorder->log, &recorder->settings, &recorder->plan,
                                   &recorder->plan.executions.items[recorder->executions++],
                                   is_first ? &recorder->arena : &recorder->later_arena);
    run_log_close(&recorder->log);
    if (run.is_damaged)
        recorder_problem(recorder, "the program wrote over the memory that held its passes");
    if (run.is_full)
        recorder_problem(recorder, "the memory for passes ran out; lower --max-passes, or choose "
                                   "fewer regions");
    if (run.survivor)
        recorder_problem(recorder, "the program left process %d running, with regions of its own",
                         run.survivor);
    if (is_first) {
        *first = run;
        return;
    }
    int anchor = recorder->plan.anchor < 0 ? -1 : STANDARD_COUNTERS + recorder->plan.anchor;
    recorder->unmatched += passes_join(&first->passes, &run.passes, anchor);
    first->uncounted += run.uncounted;
    first->counter_failure = run.counter_failure ? run.counter_failure : first->counter_failure;
    arena_release(&recorder->later_arena);
}

static void explain_regions(Recorder *recorder) {
    const RunContents *run = &recorder->first;
    Listing open = {0}, capped = {0};
    uint64_t unfinished = 0, unmeasured = 0;
    for (uint32_t i = 0; i < run->regions.count; i++) {
        const RegionTally *region = &run->regions.items[i];
        unfinished += region->unfinished;
        unmeasured += region->unmeasured;
        if (region->unfinished)
            list(&open, region->name);
        if (region->unmeasured)
            list(&capped, region->name);
    }
    if (unfinished)
        recorder_remark(recorder,
                        "passes that began and never ended are left out: %" PRIu64 " of %s. If an "
                        "end is missing, the passes around them are wrong too",
                        unfinished, listed(&open));
    if (run->stray_ends)
        recorder_remark(recorder, "ends with no region open on their thread were ignored: %" PRIu64,
                        run->stray_ends);
    if (unmeasured)
        recorder_remark(recorder,
                        "passes beyond --max-passes (%" PRIu64 " for each thread), or nested over "
                        "%d deep, are left out: %" PRIu64 " of %s",
                        recorder->settings.max_passes, MAX_NESTING, unmeasured, listed(&capped));
}

static void explain_counters(Recorder *recorder) {
    const RunContents *run = &recorder->first;
    if (run->counter_failure)
        recorder_remark(recorder, "some threads' passes lack their events: %s",
                        run->counter_failure == EBADF    ? "the program closed our descriptors"
                        : run->counter_failure == EMFILE ? "too many open files; raise `ulimit -Hn`"
                                                         : strerror(run->counter_failure));
    if (run->uncounted)
        recorder_remark(recorder,
                        "%" PRIu64 " passes lack their events, since the counters were not theirs "
                        "throughout; stop other profilers, and keep to one kind of core",
                        run->uncounted);
    if (recorder->unmatched)
        recorder_remark(recorder,
                        "the executions differed, and %" PRIu64 " passes found no partner: some "
                        "counters are unknown for those of the first",
                        recorder->unmatched);
}

static void explain_functions(Recorder *recorder) {
    const RunContents *run = &recorder->first;
    const NameList *patterns = &recorder->settings.patterns;
    if (patterns->count && !run->saw_instrumented_code) {
        recorder->lacks_match = true;
        recorder_remark(recorder, "no function could be chosen: build the program with "
                                  "-finstrument-functions, and do not link it statically");
        return;
    }
    Listing named = {0}, changed = {0};
    for (uint32_t i = 0; i < patterns->count; i++)
        if (!run->is_found[i])
            list(i < recorder->named_patterns ? &named : &changed, patterns->items[i]);
    const char *hint = run->saw_stripped_code ? "; the program's symbols were stripped" : "";
    recorder->lacks_match |= named.count > 0;
    if (named.count)
        recorder_remark(recorder, "--function matched nothing in the instrumented code: %s%s",
                        listed(&named), hint);
    if (changed.count)
        recorder_remark(recorder, "changed, but not in the instrumented code: %s%s",
                        listed(&changed), hint);
}

// "model name" is x86's, and other processors go without.
static const char *processor_name(char *name) {
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[256];
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file))
        found = sscanf(line, "model name : %127[^\n]", name) == 1;
    if (file)
        fclose(file);
    return found ? name : NULL;
}

void recorder_store(Recorder *recorder, Profile *profile) {
    Error *error = recorder->arena.escape->error;
    Passes *passes = &recorder->first.passes;
    explain_functions(recorder);
    explain_regions(recorder);
    explain_counters(recorder);
    recorder->lacks_match |= !passes->passes.count;
    if (!passes->passes.count)
        recorder_problem(recorder, "%s",
                         recorder->settings.patterns.count
                             ? "no chosen function was called and returned"
                             : "the program passed through no region; mark some with "
                               "warpgauge_begin and warpgauge_end, or choose them with --function");
    passes_sort_by_start(passes);
    char processor[128];
    const char *problem = recorder->problem;
    check(recorder,
          profile_add_passes(profile, passes, error) &&
              profile_add_region_cases(profile, passes, error) &&
              profile_set_text(profile, FACT_MODE, MODE_RECORD, error) &&
              profile_set_text(profile, FACT_HARDWARE, processor_name(processor), error) &&
              profile_set_text(profile, FACT_CPU_COUNTERS,
                               recorder->plan.hardware_failure ? "software" : "hardware", error) &&
              profile_set_number(profile, "executions", recorder->executions, error) &&
              profile_set_text(profile, FACT_STATUS, problem ? STATUS_INCOMPLETE : STATUS_COMPLETE,
                               error) &&
              profile_set_text(profile, FACT_REASON, problem, error));
    for (uint32_t i = 0; i < recorder->remarks.count; i++)
        check(recorder,
              profile_add_notice(profile, NOTICE_REMARK, recorder->remarks.items[i], error));
}

void recorder_release(Recorder *recorder) {
    run_log_close(&recorder->log);
    arena_release(&recorder->later_arena);
    arena_release(&recorder->arena);
    events_release();
}
