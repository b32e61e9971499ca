// warpgauge run
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/processors.h"
#include "cli/accounting.h"
#include "cli/harnessing.h"
#include "cli/provenance.h"
#include "cli/saving.h"
#include "cli/simulating.h"
#include "gpu/builtin.h"
#include "gpu/description.h"
#include "report/words.h"

enum {
    OPTION_SAMPLE = OPTION_AFTER_SIMULATING,
    OPTION_SKIP_BLOCKS,
    OPTION_SELECTION,
    OPTION_THREADS,
    OPTION_DEVICES,
    OPTION_CHECK,
    OPTION_ALLOW_STRAY_LOADS,
    OPTION_CPU_TIME,
    OPTION_TIME_FROM,
    OPTION_CHECKPOINT,
    OPTION_SAVE,
    OPTION_SUITE,
    OPTION_FILTER,
    OPTION_CASE_TIMEOUT,
    OPTION_DIGEST,
    OPTION_REUSE,
};

enum { MOST_THREADS = 65536, MOST_DEVICES = 64, MOST_SECONDS = 100000000 };

static struct {
    Simulating simulating;
    Choices choices;
    SuiteRequest suite;
    const char *selection, *checkpoint, *reuse;
    uint64_t threads, devices;
    bool check, only_races, allow_stray_loads, cpu_time, sample, skip_blocks, digest;
} request = {.simulating = {.gpu = DEFAULT_GPU, .max_instructions = DEFAULT_MAX_INSTRUCTIONS},
             .devices = 1};

static bool take_time_from(const char *value, Error *error) {
    LaunchChoice *start = &request.choices.time_from;
    *start = (LaunchChoice){0};
    if (choice_parse(start, value, error) &&
        (start->first == start->last ||
         error_set(error, ERROR_INVALID, "'%s' is more than one launch", value)))
        return true;
    error_prefix(error, "--time-from: ");
    return false;
}

static bool take_case_timeout(const char *value, Error *error) {
    char *end;
    double seconds = request.suite.timeout_s = strtod(value, &end);
    return (!*end && seconds > 0 && seconds <= MOST_SECONDS) ||
           error_set(error, ERROR_INVALID, "--case-timeout takes seconds above 0, not '%s'", value);
}

static bool take_option(int option, const char *value, Error *error) {
    switch (option) {
    case OPTION_SELECTION: request.selection = value; return true;
    case OPTION_CHECK:
        request.check = true;
        request.only_races = value != NULL;
        return !value || !strcmp(value, "races") ||
               error_set(error, ERROR_INVALID, "--check takes no value but 'races', not '%s'",
                         value);
    case OPTION_ALLOW_STRAY_LOADS: request.allow_stray_loads = true; return true;
    case OPTION_CPU_TIME: request.cpu_time = true; return true;
    case OPTION_THREADS:
        return parse_whole("--threads", value, 1, MOST_THREADS, &request.threads, error);
    case OPTION_DEVICES:
        return parse_whole("--devices", value, 1, MOST_DEVICES, &request.devices, error);
    case OPTION_SKIP_BLOCKS: request.skip_blocks = true; return true;
    case OPTION_SAMPLE: request.sample = true; return true;
    case OPTION_TIME_FROM: return take_time_from(value, error);
    case OPTION_CHECKPOINT: request.checkpoint = value; return true;
    case OPTION_SAVE: return add_choice(&request.choices, "--save", value, error);
    case OPTION_SUITE: return suite_request_harness(&request.suite, value, error);
    case OPTION_FILTER: return suite_request_filter(&request.suite, value, error);
    case OPTION_CASE_TIMEOUT: return take_case_timeout(value, error);
    case OPTION_REUSE: request.reuse = value; return request.digest = true;
    case OPTION_DIGEST: return request.digest = true;
    default: return simulating_take_option(&request.simulating, option, value, error);
    }
}

static RunSettings settings_for(const char *gpu_description) {
    return (RunSettings){.gpu_description = gpu_description,
                         .mode = request.simulating.mode,
                         .cold_cache = request.simulating.cache == CACHE_COLD,
                         .threads =
                             request.threads ? (uint32_t)request.threads : processors_available(),
                         .devices = (uint32_t)request.devices,
                         .max_instructions = request.simulating.max_instructions,
                         .check = request.check,
                         .allow_stray_loads = request.allow_stray_loads,
                         .check_only_races = request.only_races,
                         .sample = request.sample,
                         .skip_blocks = request.skip_blocks,
                         .account_cpu = request.cpu_time};
}

static const char *sampling_name(void) {
    if (request.selection)
        return SAMPLING_BY_SELECTION;
    if (request.skip_blocks)
        return request.sample ? "sample, skip-blocks" : "skip-blocks";
    return request.sample ? "sample" : NULL;
}

static bool store_request(Profile *profile, const Gpu *gpu, const SavedRun *run, Error *error) {
    const LaunchChoice *start = &request.choices.time_from;
    return simulating_store(&request.simulating, profile, gpu, run->gpu_changes,
                            run->gpu_description, error) &&
           profile_set_text(profile, FACT_SAMPLING, sampling_name(), error) &&
           (!start->kind ||
            profile_set_text(profile, FACT_TIME_FROM, choice_words(start).text, error)) &&
           profile_set_number(profile, "devices", (int64_t)request.devices, error);
}

static bool print_summary(const Recording *recording, Format format, Error *error) {
    Output output = output_to(stderr, format);
    Summary read_back = {0}, *summary = recording->summary ? recording->summary : &read_back;
    bool ok = recording->summary ? summary_finish(summary, recording->profile, error)
                                 : summary_read(summary, recording->profile, error);
    if (ok && (format != FORMAT_TEXT || summary->launches || !*recording->problem)) {
        fputs(format == FORMAT_TEXT ? "\n" : "", stderr);
        ok = report_profile(&output, recording->profile, summary, &(ProfileView){.brief = true},
                            error);
    }
    summary_release(&read_back);
    return ok;
}

static void explain_problem(const Recording *recording) {
    bool explained = recording->faulted || recording->refused;
    if (!recording_reached_simulator(recording) && !explained && !recording->child.interruption)
        say("the program never reached the simulator: it made no CUDA call, or made them in a "
            "process that is fully static or setuid, or that was started without LD_AUDIT and "
            "WARPGAUGE_CHANNEL in its environment");
    if (*recording->problem && (request.simulating.path || recording_reached_simulator(recording) ||
                                WIFSIGNALED(recording->child.status)))
        say("%s is incomplete: %s", request.simulating.path ? request.simulating.path : "the run",
            recording->problem);
}

static int conclude_saving(Saving *saving, const Choices *choices) {
    Error error;
    if (!saving_end(saving, choices, &error))
        return fail_with(&error);
    bool all_met = check_choices_met(choices, "--save");
    if (choices->saved)
        say("%s holds %s in %s", saving->path,
            words_plural(choices->saved, "launch", "launches").text,
            words_bytes((double)choices->checkpoint_bytes).text);
    else
        say("no launch was saved, so %s was not written", saving->path);
    if (choices->unsaved) {
        say("%s could not be saved", words_plural(choices->unsaved, "launch", "launches").text);
        return EXIT_NOT_SIMULATED;
    }
    return all_met && choices->saved ? EXIT_FINE : EXIT_NO_VERDICT;
}

static int conclude_choices(const Recording *recording, Saving *saving) {
    const Choices *choices = collector_choices(recording->collector);
    int status = saving->path ? conclude_saving(saving, choices) : EXIT_FINE;
    if (!request.choices.time_from.kind || choices->is_timing)
        return status;
    say("--time-from: nothing matched %s in %s, so nothing was timed",
        choice_words(&request.choices.time_from).text,
        words_plural(choices->launches, "launch", "launches").text);
    return status ? status : EXIT_NO_VERDICT;
}

static int conclude(Recording *recording, Saving *saving, Format format) {
    int status = child_exit_status(&recording->child);
    Error *error = &recording->store_error;
    if (recording->store_failed ||
        (request.cpu_time && !account_for_host(recording, format, error)) ||
        !print_summary(recording, format, error)) {
        say("%s", error->message);
        return status ? status : EXIT_BAD_INPUT;
    }
    for (uint32_t i = 0; recording->following && i < recording->following->warnings.count; i++)
        say("%s", recording->following->warnings.items[i]);
    explain_problem(recording);
    int choices_status = conclude_choices(recording, saving);
    const Following *following = recording->following;
    if (!choices_status && following && (following->matched_nothing || following->problem.kind))
        choices_status = EXIT_NO_VERDICT;
    bool failed = recording->faulted || recording->refused || recording->damaged;
    return status ? status : failed ? EXIT_NOT_SIMULATED : choices_status;
}

static bool record(Recording *recording, Reuse *reuse, const Arguments *arguments, Error *error) {
    if (!recording_begin(recording->profile, error) ||
        !reuse_follow(reuse, "", recording, arguments->operands, error))
        return false;
    reuse_end(reuse, recording);
    recording_end(recording);
    if (reuse_count(reuse) && arguments->format == FORMAT_TEXT)
        say("the GPU's work is that of %s, so its times were reused", request.reuse);
    return true;
}

// `following` is NULL without a selection.
static int run_program(const Arguments *arguments, const RunSettings *settings, const SavedRun *run,
                       Profile *profile, Following *following, Reuse *reuse) {
    Error error;
    Summary summary = {0}; // a selection projects its values only at the end
    Recording recording = {.collector = collector_create(settings, &error),
                           .profile = profile,
                           .following = following,
                           .summary = following || reuse ? NULL : &summary,
                           .timed = settings->mode == MODE_TIMING};
    if (!recording.collector)
        return fail_with(&error);
    if (following)
        following_lay_out(following, collector_plan(recording.collector));
    Choices *choices = collector_choices(recording.collector);
    *choices = request.choices;
    Saving saving = {.path = request.checkpoint};
    bool ran = (!saving.path || saving_begin(&saving, run, choices, &error)) &&
               record(&recording, reuse, arguments, &error);
    int status = ran ? conclude(&recording, &saving, arguments->format) : fail_with(&error);
    summary_release(&summary);
    saving_release(&saving);
    recording_release(&recording);
    collector_destroy(recording.collector);
    return status;
}

static int simulate(const Arguments *arguments, Following *following) {
    Error error;
    Gpu gpu;
    if (!gpu_load(&gpu, request.simulating.gpu, &error) ||
        !simulating_change_gpu(&request.simulating, &gpu, &error))
        return fail_with(&error);
    Text description = {0}, changes = {0};
    simulating_list_changes(&request.simulating, &changes);
    gpu_write(&gpu, &description);
    RunSettings settings = settings_for(text_string(&description));
    settings.plan_bytes = following ? following_plan_bytes(following) : 0;
    SavedRun run = {WARPGAUGE_VERSION, gpu.name, text_string(&changes), settings.gpu_description};
    Profile *profile = profile_create(request.simulating.path, &error);
    Reuse *reuse = NULL;
    bool is_ready = profile && store_request(profile, &gpu, &run, &error) &&
                    provenance_store(profile, arguments->operands, &error) &&
                    (!request.digest ||
                     (reuse = reuse_open(request.reuse, &settings, &request.choices, &error)));
    int status = !is_ready ? fail_with(&error)
                 : request.suite.harness
                     ? run_suite(&request.suite, arguments, &gpu, &settings, profile, reuse)
                     : run_program(arguments, &settings, &run, profile, following, reuse);
    reuse_close(reuse);
    profile_close(profile);
    text_release(&description);
    text_release(&changes);
    return status;
}

// NULL where the options agree.
static const char *find_conflict(void) {
    bool counts = request.simulating.mode == MODE_COUNT;
    bool time_from = request.choices.time_from.kind;
    bool is_one_process = request.selection || request.checkpoint || request.cpu_time;
    if (sampling_name() && counts)
        return "--sample, --skip-blocks and --selection choose what to time, and --mode count "
               "times nothing; leave one out";
    if (time_from && (request.selection || counts))
        return "--time-from goes with neither --selection nor --mode count; leave one out";
    if (request.choices.chosen_count && !request.checkpoint)
        return "--save needs --checkpoint, for the file to save in";
    if (request.checkpoint && request.skip_blocks)
        return "--skip-blocks leaves outputs invalid, and --checkpoint would save them; leave one "
               "out";
    if (request.checkpoint && request.simulating.path &&
        !strcmp(request.checkpoint, request.simulating.path))
        return "needs different files for -o and --checkpoint";
    if (request.selection && (request.sample || request.skip_blocks))
        return "--selection already says what to time; leave out --sample and --skip-blocks";
    if ((request.suite.filter || request.suite.timeout_s) && !request.suite.harness)
        return "--filter and --case-timeout are for the cases of a --suite";
    if (request.suite.harness && (is_one_process || time_from))
        return "--suite goes with none of --selection, --time-from, --checkpoint and --cpu-time";
    if (request.digest && (counts || request.skip_blocks || request.selection))
        return "--digest and --reuse go with none of --mode count, --skip-blocks and --selection";
    if (request.reuse && is_one_process)
        return "--reuse goes with neither --checkpoint nor --cpu-time";
    return NULL;
}

static int execute(const Arguments *arguments) {
    const char *conflict =
        arguments->operand_count ? find_conflict() : "needs a program after '--'";
    Error error;
    Following following = {0};
    int status = conflict             ? fail_usage(&run_command, conflict)
                 : !request.selection ? simulate(arguments, NULL)
                 : following_open(&following, request.selection, &error)
                     ? simulate(arguments, &following)
                     : fail_with(&error);
    following_release(&following);
    suite_request_release(&request.suite);
    return status;
}

static const Option options[] = {
    {OPTION_GPU, "gpu", "GPU|FILE",
     "the card; `warpgauge gpus` lists them (default " DEFAULT_GPU ")"},
    SIMULATION_OPTIONS,
    {OPTION_SAMPLE, "sample", NULL, "time launches and blocks only while their time is uncertain"},
    {OPTION_SKIP_BLOCKS, "skip-blocks", NULL,
     "do not even execute untimed blocks; the outputs are then invalid"},
    {OPTION_SELECTION, "selection", "FILE",
     "time only the launches that `select` chose, and project the rest"},
    {OPTION_TIME_FROM, "time-from", "LAUNCH",
     "run untimed until 17, kernel:NAME or (NVTX) range:NAME"},
    {OPTION_CHECKPOINT, "checkpoint", "FILE",
     "save launches with their code and memory, for `replay`"},
    {OPTION_SAVE, "save", "LAUNCHES", "only 17, 3-7, kernel:NAME or range:NAME; may be repeated"},
    {OPTION_SUITE, "suite", "nvbench|gbench|asv|npbench",
     "measure each case of a benchmark suite once, without its set-up"},
    {OPTION_FILTER, "filter", "REGEX", "only the cases whose name matches"},
    {OPTION_CASE_TIMEOUT, "case-timeout", "SECONDS", "stop a case that takes longer"},
    {OPTION_DIGEST, "digest", NULL, "store what a later --reuse needs"},
    {OPTION_REUSE, "reuse", "PROFILE",
     "take its times where the GPU's work is the same; the program may run twice"},
    {OPTION_CHECK, "check", "[races]", "also find shared-memory races and uninitialised reads"},
    {OPTION_ALLOW_STRAY_LOADS, "allow-stray-loads", NULL,
     "give zeros for loads out of bounds, which a card often lets pass"},
    {OPTION_DEVICES, "devices", "N", "how many cards the program sees (default 1)"},
    {OPTION_THREADS, "threads", "N", "simulate on at most N threads; results do not depend on it"},
    {OPTION_CPU_TIME, "cpu-time", NULL, "also report the CPU time and memory that simulating took"},
    FORMAT_OPTION("of the closing summary"),
    {0},
};

const Command run_command = {
    .name = "run",
    .summary = "run a CUDA program on a simulated GPU",
    .usage = "[OPTION]... -- PROGRAM [ARGUMENT]...",
    .about = "Run a CUDA program on a simulated GPU, then print a table of its kernels on stderr.",
    .options = options,
    .notes =
        "The exit status is the program's, or 3 where it returned 0 although a kernel faulted or "
        "needed something that Warpgauge lacks, or 4 where --time-from or --save matched nothing. "
        "With --suite it is 3 where a case failed, and 4 where there was none.",
    .examples = "warpgauge run -- ./app\n"
                "warpgauge run --gpu v100 -o app.wgp -- ./app 4096\n"
                "warpgauge run --set sms=54 --set dram_gbps=1000 -- ./app\n"
                "warpgauge run --time-from range:step -- ./app\n"
                "warpgauge run --checkpoint app.wgc --save 3-7 --save kernel:transpose -- ./app\n"
                "warpgauge run --suite nvbench -o new.wgp --reuse old.wgp -- ./benchmarks\n"
                "warpgauge run --suite asv --filter Reduce -- python benchmarks\n"
                "warpgauge run --mode count --check -- ctest\n",
    .runs_program = true,
    .take_option = take_option,
    .execute = execute,
};
