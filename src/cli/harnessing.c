#include "cli/harnessing.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/folders.h"
#include "base/process.h"
#include "report/cases.h"
#include "report/words.h"
#include "suite/case_tally.h"

static const Harness *const harnesses[] = {&nvbench_harness, &gbench_harness, &asv_harness,
                                           &npbench_harness};

bool suite_request_harness(SuiteRequest *request, const char *name, Error *error) {
    const char *names[COUNT_OF(harnesses)];
    for (size_t i = 0; i < COUNT_OF(harnesses); i++)
        names[i] = harnesses[i]->name;
    unsigned choice;
    if (!parse_choice("--suite", name, names, COUNT_OF(names), &choice, error))
        return false;
    request->harness = harnesses[choice];
    return true;
}

void suite_request_release(SuiteRequest *request) {
    if (request->filter)
        regfree(&request->pattern);
    request->filter = NULL;
}

bool suite_request_filter(SuiteRequest *request, const char *filter, Error *error) {
    suite_request_release(request);
    int status = regcomp(&request->pattern, filter, REG_EXTENDED | REG_NOSUB);
    char cause[128];
    regerror(status, &request->pattern, cause, sizeof cause);
    request->filter = status ? NULL : filter;
    return !status ||
           error_set(error, ERROR_INVALID,
                     "--filter takes a regular expression, and '%s' is none: %s", filter, cause);
}

typedef struct {
    const SuiteRequest *request;
    const Gpu *gpu;
    const RunSettings *settings;
    Profile *profile;
    Reuse *reuse;

    Harnessed suite;
    Text folder, libraries, label;
    LIST(HarnessCase *) chosen;
    Recording recording; // of the process in hand
    CaseTally tally;
    CaseSet results;
    uint64_t counts[CASE_STATUS_COUNT];
    int interruption;
} SuiteRun;

// The callee has filled in the escape's error.
static void check(SuiteRun *run, bool ok) {
    if (!ok)
        longjmp(run->suite.arena.escape->target, 1);
}

static Error *error_of(SuiteRun *run) {
    return run->suite.arena.escape->error;
}

static void end_process(SuiteRun *run) {
    recording_release(&run->recording);
    collector_destroy(run->recording.collector);
    run->recording = (Recording){0};
    case_tally_release(&run->tally);
}

static Stopwatch *prepare_process(SuiteRun *run, const RunSettings *settings) {
    end_process(run);
    unlink(run->suite.answer);
    run->tally = (CaseTally){.gpu = run->gpu};
    run->recording = (Recording){.collector = collector_create(settings, error_of(run)),
                                 .profile = run->profile,
                                 .timed = settings->mode == MODE_TIMING,
                                 .publishes_later = true,
                                 .log = run->suite.log,
                                 .watch = case_tally_add,
                                 .watcher = &run->tally};
    check(run, run->recording.collector);
    return &collector_choices(run->recording.collector)->stopwatch;
}

static void prepare(SuiteRun *run) {
    Harnessed *suite = &run->suite;
    Arena *arena = &suite->arena;
    check(run, folder_make_temporary(&run->folder, error_of(run)) &&
                   append_installed_path(&run->libraries, "", error_of(run)));
    suite->libraries = run->libraries.bytes;
    suite->answer = arena_format(arena, "%s/answer.json", run->folder.bytes);
    suite->log = arena_format(arena, "%s/log", run->folder.bytes);
    suite->l2_bytes = (uint64_t)run->gpu->l2_kib << 10;
    const char *library = run->request->harness->audit_library, *others = getenv("LD_AUDIT");
    if (library)
        setenv("LD_AUDIT",
               arena_format(arena, "%s%s%s%s", suite->libraries, library, others ? ":" : "",
                            others ? others : ""),
               true);
    setenv("PYTHONHASHSEED", "0", false); // so that sets have one order
}

static const char *last_output(SuiteRun *run, unsigned lines) {
    const char *end = last_lines(harnessed_read(&run->suite, run->suite.log), lines, 1000);
    size_t length = strlen(end);
    while (length && end[length - 1] == '\n')
        length--;
    return arena_string(&run->suite.arena, end, length);
}

// Listing may use the GPU, as importing a module does, and all of that is set-up.
static void list_cases(SuiteRun *run) {
    const Harness *harness = run->request->harness;
    Recording *recording = &run->recording;
    Strings argv = harness->ask_for_cases(&run->suite);
    RunSettings settings = *run->settings;
    settings.mode = MODE_COUNT;
    prepare_process(run, &settings)->kind = STOPWATCH_BY_HOOK;
    check(run, recording_follow(recording, (char **)argv.items, error_of(run)));
    run->interruption = recording->child.interruption;
    if (child_exit_status(&recording->child) || run->interruption) {
        const char *output = last_output(run, 8);
        escape_with(run->suite.arena.escape, ERROR_INVALID, "%s%s%s", recording->problem,
                    *output ? ":\n" : "", output);
    }
    harness->read_cases(&run->suite);
}

static const char *label_of(SuiteRun *run, const Case *named) {
    text_clear(&run->label);
    case_label(named, &run->label);
    return text_string(&run->label);
}

static void choose_cases(SuiteRun *run) {
    const SuiteRequest *request = run->request;
    for (uint32_t i = 0; i < run->suite.cases.count; i++) {
        HarnessCase *each = &run->suite.cases.items[i];
        if (!request->filter ||
            !regexec(&request->pattern, label_of(run, &each->result), 0, NULL, 0))
            *LIST_PUSH(&run->suite.arena, run->chosen) = each;
    }
}

// What the simulator says comes first, since the harness sees only its effect.
static void judge_ending(SuiteRun *run, const Stopwatch *stopwatch, HarnessOutcome *outcome) {
    Arena *arena = &run->suite.arena;
    const Recording *recording = &run->recording;
    const char *failure = NULL;
    if (recording->timed_out) {
        outcome->status = CASE_TIMED_OUT;
        outcome->reason = arena_format(arena, "it took more than %g s", run->request->timeout_s);
    } else if (*recording->complaint) {
        failure = recording->complaint;
    } else if (outcome->status == CASE_OK && *recording->problem) {
        const char *output = last_output(run, 1);
        failure = arena_format(arena, "%s%s%s", recording->problem, *output ? ": " : "", output);
    } else if (outcome->status == CASE_OK && !stopwatch->starts) {
        failure = run->request->harness->unseen;
    }
    if (failure) {
        outcome->status = CASE_FAILED;
        outcome->reason = failure;
    }
}

// False where there is no result.
static bool measure(SuiteRun *run, const HarnessCase *chosen, Case *result, CaseValue *values) {
    const Harness *harness = run->request->harness;
    Recording *recording = &run->recording;
    Stopwatch *stopwatch = prepare_process(run, run->settings);
    stopwatch->kind = harness->stopwatch;
    recording->timeout_s = run->request->timeout_s;
    if (chosen->variable)
        setenv(chosen->variable, "1", true);
    check(run, reuse_follow(run->reuse, label_of(run, result), recording,
                            (char **)chosen->argv.items, error_of(run)));
    if (chosen->variable)
        unsetenv(chosen->variable);
    if (recording->store_failed)
        *error_of(run) = recording->store_error;
    check(run, !recording->store_failed);

    HarnessOutcome outcome = {.iterations = 1};
    harness->read_outcome(&run->suite, chosen, &outcome);
    run->interruption = recording->child.interruption;
    if (run->interruption || outcome.is_no_case)
        return false;
    judge_ending(run, stopwatch, &outcome);
    result->status = outcome.status;
    result->reason = outcome.reason;
    if (result->status != CASE_OK)
        return true;
    uint64_t peak_bytes = stopwatch->peak_bytes - MIN(stopwatch->peak_bytes, outcome.own_bytes);
    result->values = values;
    result->value_count = case_tally_values(&run->tally, recording->timed, outcome.iterations,
                                            (double)peak_bytes, values);
    check(run, result->value_count || error_no_memory(error_of(run)));
    return true;
}

static void run_case(SuiteRun *run, uint32_t index, bool shows_progress) {
    const HarnessCase *chosen = run->chosen.items[index];
    Case result = chosen->result;
    CaseValue values[MOST_TALLY_VALUES];
    uint64_t reused = reuse_count(run->reuse);
    if (result.status == CASE_OK && !measure(run, chosen, &result, values))
        return;
    check(run, case_set_add(&run->results, &result, error_of(run)));
    run->counts[result.status]++;
    if (shows_progress)
        say("[%u/%u] %s: %s%s", index + 1, run->chosen.count, label_of(run, &result),
            case_status_names[result.status],
            !result.status && reuse_count(run->reuse) > reused ? ", reused" : "");
}

// Whatever its cases did, the run itself is whole unless it was interrupted.
static void store_results(SuiteRun *run, int status) {
    end_process(run);
    Recording *ending = &run->recording;
    *ending = (Recording){.profile = run->profile, .child.status = W_EXITCODE(status, 0)};
    if (run->interruption)
        snprintf(ending->problem, sizeof ending->problem, "the run was interrupted by SIG%s",
                 sigabbrev_np(run->interruption));
    check(run,
          profile_set_text(run->profile, "harness", run->request->harness->name, error_of(run)) &&
              profile_add_cases(run->profile, &run->results, error_of(run)));
    reuse_end(run->reuse, ending);
    recording_end(ending);
    if (ending->store_failed)
        *error_of(run) = ending->store_error;
    check(run, !ending->store_failed && profile_publish(run->profile, error_of(run)));
}

static void print_results(SuiteRun *run, Format format) {
    Output output = output_to(stderr, format);
    case_set_release(&run->results);
    fputs(format == FORMAT_TEXT ? "\n" : "", stderr);
    check(run, profile_read_cases(run->profile, &run->results, error_of(run)) &&
                   report_cases(&output, &run->results, error_of(run)));
}

static int run_all(SuiteRun *run, Format format, Escape *escape) {
    volatile bool is_listing = true;
    if (setjmp(escape->target)) {
        if (is_listing)
            error_prefix(escape->error,
                         "cannot list the %s cases of %s: ", run->request->harness->label,
                         run->suite.command[0]);
        fail_with(escape->error);
        return run->interruption ? 128 + run->interruption : EXIT_BAD_INPUT;
    }
    prepare(run);
    list_cases(run);
    is_listing = false;
    choose_cases(run);
    for (uint32_t i = 0; i < run->chosen.count && !run->interruption; i++)
        run_case(run, i, format == FORMAT_TEXT);
    if (!run->results.cases.count && !run->interruption) {
        if (run->request->filter && !run->chosen.count)
            say("--filter: '%s' matches none of the suite's %s", run->request->filter,
                words_plural(run->suite.cases.count, "case", "cases").text);
        else
            say("the suite has no cases");
        return EXIT_NO_VERDICT;
    }
    bool failed = run->counts[CASE_FAILED] || run->counts[CASE_TIMED_OUT];
    int status = run->interruption ? 128 + run->interruption
                 : failed          ? EXIT_NOT_SIMULATED
                                   : EXIT_FINE;
    store_results(run, status);
    print_results(run, format);
    return status;
}

int run_suite(const SuiteRequest *request, const Arguments *arguments, const Gpu *gpu,
              const RunSettings *settings, Profile *profile, Reuse *reuse) {
    Error error;
    Escape escape = {.error = &error};
    SuiteRun run = {request,  gpu,
                    settings, profile,
                    reuse,    .suite = {.command = arguments->operands, .arena.escape = &escape}};
    int status = run_all(&run, arguments->format, &escape);
    end_process(&run);
    if (run.folder.length)
        folder_remove(run.folder.bytes);
    text_release(&run.folder);
    text_release(&run.libraries);
    text_release(&run.label);
    case_set_release(&run.results);
    harnessed_release(&run.suite);
    return status;
}
