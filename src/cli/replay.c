// warpgauge replay
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/processors.h"
#include "checkpoint/reader.h"
#include "cli/provenance.h"
#include "cli/simulating.h"
#include "gpu/description.h"
#include "metrics/facts.h"
#include "report/words.h"

enum {
    OPTION_ONLY = OPTION_AFTER_SIMULATING,
    OPTION_WITH,
    OPTION_ENTRY,
    OPTION_GRID,
    OPTION_BLOCK,
    OPTION_SHARED_BYTES,
};

// The last five are passed on as text, and are empty where they were not given.
static struct {
    Simulating simulating;
    Choices choices;
    const char *edits, *entry;
    Words grid, block, shared_bytes;
} request = {.simulating.max_instructions = DEFAULT_MAX_INSTRUCTIONS, .edits = "", .entry = ""};

static bool parse_extent(const char *option, const char *value, Words *words, Error *error) {
    unsigned long axes[3] = {1, 1, 1};
    char *end = NULL;
    for (size_t i = 0; i < COUNT_OF(axes); i++) {
        axes[i] = strtoul(end ? end + 1 : value, &end, 10);
        if (!axes[i] || axes[i] > INT32_MAX || (*end && !strchr(",x", *end)))
            break;
        if (!*end) {
            snprintf(words->text, sizeof words->text, "%lu,%lu,%lu", axes[0], axes[1], axes[2]);
            return true;
        }
    }
    return error_set(error, ERROR_INVALID,
                     "%s takes up to three whole numbers from 1, such as 32,8, not '%s'", option,
                     value);
}

static bool take_only(const char *value, Error *error) {
    Choices *choices = &request.choices;
    return add_choice(choices, "--only", value, error) &&
           (choices->chosen[choices->chosen_count - 1].kind != CHOOSE_RANGE ||
            error_set(error, ERROR_INVALID,
                      "--only takes numbers or a kernel; choose a range when saving, with --save"));
}

static bool take_option(int option, const char *value, Error *error) {
    uint64_t bytes = 0;
    if (!*value && (option == OPTION_WITH || option == OPTION_ENTRY))
        return error_set(error, ERROR_INVALID, "--with and --entry each need a name");
    switch (option) {
    case OPTION_ONLY: return take_only(value, error);
    case OPTION_WITH: request.edits = value; return true;
    case OPTION_ENTRY: request.entry = value; return true;
    case OPTION_GRID: return parse_extent("--grid", value, &request.grid, error);
    case OPTION_BLOCK: return parse_extent("--block", value, &request.block, error);
    case OPTION_SHARED_BYTES:
        return parse_whole("--shared-bytes", value, 0, INT32_MAX, &bytes, error) &&
               snprintf(request.shared_bytes.text, sizeof(Words), "%" PRIu64, bytes) > 0;
    default: return simulating_take_option(&request.simulating, option, value, error);
    }
}

// A description from another version may have other keys; the card's name still means the same.
static bool load_saved_gpu(const SavedRun *run, Gpu *gpu, Text *changes, Error *error) {
    if (gpu_parse(gpu, run->gpu_description, "the saved GPU description", error)) {
        text_format(changes, "%s", run->gpu_changes);
        return true;
    }
    Error ignored;
    if (*run->gpu_changes || strpbrk(run->gpu, "/.") || !gpu_load(gpu, run->gpu, &ignored)) {
        error_prefix(error, "choose a card with --gpu: ");
        return false;
    }
    say("the saved description is from Warpgauge %s, so today's %s is used", run->model_version,
        run->gpu);
    return true;
}

static bool choose_gpu(const char *path, Gpu *gpu, Text *changes, Error *error) {
    const Simulating *simulating = &request.simulating;
    Checkpoint *checkpoint = checkpoint_open(path, error);
    bool ok = checkpoint &&
              (simulating->gpu ? gpu_load(gpu, simulating->gpu, error)
                               : load_saved_gpu(checkpoint_run(checkpoint), gpu, changes, error)) &&
              simulating_change_gpu(simulating, gpu, error);
    simulating_list_changes(simulating, changes);
    checkpoint_close(checkpoint);
    return ok;
}

static uint64_t counted(const Summary *summary, const char *key) {
    const char *value = run_fact(&summary->info, key);
    return value ? strtoull(value, NULL, 10) : 0;
}

static void print_verdict(const Summary *summary) {
    uint64_t replayed = counted(summary, FACT_REPLAYED_LAUNCHES);
    uint64_t uncompared = counted(summary, FACT_UNCOMPARED_LAUNCHES);
    uint64_t differing = counted(summary, FACT_DIFFERING_LAUNCHES);
    putchar('\n');
    if (*request.edits)
        printf("%s ran edited code.\n",
               words_plural(counted(summary, FACT_EDITED_LAUNCHES), "launch", "launches").text);
    if (uncompared)
        printf("%s faulted when saved, and left no output to compare.\n",
               words_plural(uncompared, "launch", "launches").text);
    if (differing)
        printf("The output of %" PRIu64 " of %s differs from what was saved, first in launch %s at "
               "%s.\n",
               differing, words_plural(replayed, "launch", "launches").text,
               run_fact(&summary->info, FACT_DIFFERENCE_LAUNCH),
               run_fact(&summary->info, FACT_DIFFERENCE_ADDRESS));
    else if (replayed > uncompared)
        printf("The output of %s is the same as what was saved.\n",
               words_plural(replayed - uncompared, "launch", "launches").text);
}

static int judge(const Recording *recording, const Summary *summary) {
    int status = child_exit_status(&recording->child);
    if (*recording->problem && (request.simulating.path || status))
        say("%s is incomplete: %s",
            request.simulating.path ? request.simulating.path : "the replay", recording->problem);
    if (status)
        return status;
    bool all_met = check_choices_met(collector_choices(recording->collector), "--only");
    if (counted(summary, FACT_DIFFERING_LAUNCHES))
        return EXIT_REGRESSION;
    if (*recording->problem)
        return EXIT_NOT_SIMULATED;
    return all_met && !counted(summary, FACT_UNCOMPARED_LAUNCHES) ? EXIT_FINE : EXIT_NO_VERDICT;
}

static int conclude(const Recording *recording, Format format) {
    if (recording->store_failed)
        return fail_with(&recording->store_error);
    // The replayer has said what is wrong, and an earlier profile stays.
    if (child_exit_status(&recording->child) == EXIT_BAD_INPUT)
        return EXIT_BAD_INPUT;
    Error error;
    if (!profile_publish(recording->profile, &error))
        return fail_with(&error);
    Summary summary;
    Output output = output_to(stdout, format);
    bool ok = summary_read(&summary, recording->profile, &error);
    bool has_results = format != FORMAT_TEXT || summary.launches;
    if (ok && has_results)
        ok = report_profile(&output, recording->profile, &summary, &(ProfileView){.brief = true},
                            &error);
    if (ok && has_results && format == FORMAT_TEXT)
        print_verdict(&summary);
    int status = ok ? judge(recording, &summary) : fail_with(&error);
    summary_release(&summary);
    return status;
}

static bool start_replayer(Recording *recording, char *checkpoint, Error *error) {
    char *edits = (char *)request.edits;
    char *shown[] = {"warpgauge", "replay", checkpoint, *edits ? "--with" : NULL, edits, NULL};
    Text program = {0};
    bool ok = append_installed_path(&program, "warpgauge-replay", error) &&
              provenance_store(recording->profile, shown, error);
    char *argv[] = {program.bytes,
                    checkpoint,
                    edits,
                    (char *)request.entry,
                    request.grid.text,
                    request.block.text,
                    request.shared_bytes.text,
                    NULL};
    ok = ok && recording_run(recording, argv, error);
    text_release(&program);
    return ok;
}

static int replay(const Arguments *arguments, const Gpu *gpu, const char *changes) {
    const Simulating *simulating = &request.simulating;
    Error error;
    Text description = {0};
    gpu_write(gpu, &description);
    RunSettings settings = {.gpu_description = text_string(&description),
                            .mode = simulating->mode,
                            .cold_cache = simulating->cache == CACHE_COLD,
                            .threads = processors_available(),
                            .devices = 1,
                            .max_instructions = simulating->max_instructions};
    Recording recording = {.timed = simulating->mode == MODE_TIMING, .publishes_later = true};
    recording.profile = profile_create(simulating->path, &error);
    recording.collector = recording.profile ? collector_create(&settings, &error) : NULL;
    if (recording.collector)
        *collector_choices(recording.collector) = request.choices;
    bool ran = recording.collector &&
               simulating_store(simulating, recording.profile, gpu, changes,
                                settings.gpu_description, &error) &&
               start_replayer(&recording, arguments->operands[0], &error);
    int status = ran ? conclude(&recording, arguments->format) : fail_with(&error);
    recording_release(&recording);
    collector_destroy(recording.collector);
    profile_close(recording.profile);
    text_release(&description);
    return status;
}

static int execute(const Arguments *arguments) {
    if (arguments->operand_count != 1)
        return fail_usage(&replay_command, "takes one checkpoint");
    if (*request.entry && !*request.edits)
        return fail_usage(&replay_command, "needs --with, for the file that --entry is in");
    Error error;
    Gpu gpu;
    Text changes = {0};
    int status = choose_gpu(arguments->operands[0], &gpu, &changes, &error)
                     ? replay(arguments, &gpu, text_string(&changes))
                     : fail_with(&error);
    text_release(&changes);
    return status;
}

static const Option options[] = {
    {OPTION_GPU, "gpu", "GPU|FILE", "the card (default: the one that they were saved on)"},
    SIMULATION_OPTIONS,
    {OPTION_ONLY, "only", "LAUNCHES", "17, 3-7 or kernel:NAME; may be repeated"},
    {OPTION_WITH, "with", "FILE",
     "run the kernels of the same names in this PTX, fatbin or program"},
    {OPTION_ENTRY, "entry", "NAME",
     "take this kernel of that file, whatever the saved one is called"},
    {OPTION_GRID, "grid", "X[,Y[,Z]]", "another grid, for the replaced kernels or else for all"},
    {OPTION_BLOCK, "block", "X[,Y[,Z]]", "likewise, another block"},
    {OPTION_SHARED_BYTES, "shared-bytes", "N", "likewise, of dynamic shared memory"},
    FORMAT_OPTION("of the summary"),
    {0},
};

const Command replay_command = {
    .name = "replay",
    .summary = "run saved launches again, without their program",
    .usage = "CHECKPOINT [OPTION]...",
    .about = "Run the launches that `run --checkpoint` saved, without their program, and check "
             "their outputs.",
    .options = options,
    .notes =
        "The exit status is 1 where an output differs from what was saved, and 3 after a fault.",
    .examples = "warpgauge run --checkpoint app.wgc --save kernel:transpose -- ./app\n"
                "warpgauge replay app.wgc --gpu v100 --set l2_kib=12288\n"
                "nvcc -arch=sm_80 -fatbin edited.cu -o edited.fatbin\n"
                "warpgauge replay app.wgc --with edited.fatbin --block 32,8 -o edited.wgp\n",
    .take_option = take_option,
    .execute = execute,
};
