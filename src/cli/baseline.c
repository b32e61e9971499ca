#include "cli/baseline.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/git.h"
#include "base/guarded.h"
#include "base/worktree.h"
#include "cli/command.h"
#include "record/changed.h"

typedef struct {
    const Baseline *baseline;
    Arena arena;
    Worktree worktree;
    char self[PATH_MAX];
    const char *root;
    NameList changed; // functions
    Runs *good, *judged;
    Error *error;
} Campaign;

// A checkout, and where its runs go.
typedef struct {
    const char *name;
    const char *root, *folder; // the second is the one that matches our own
    Runs *runs;                // for each input
} Side;

typedef LIST(const char *) WordList;

static void need(const Campaign *campaign, bool ok) {
    if (!ok)
        longjmp(campaign->arena.escape->target, 1);
}

static bool has_makefile(Arena *arena, const char *folder) {
    static const char *const names[] = {"GNUmakefile", "makefile", "Makefile"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!access(arena_format(arena, "%s/%s", folder, names[i]), F_OK))
            return true;
    return false;
}

// What a program prints is shown only if it fails.
static bool run_quietly(const Side *side, const char *const *argv, int tolerated, Error *error) {
    Text printed = {0};
    Ending ending;
    Invocation invocation = {.argv = argv,
                             .folder = side->folder,
                             .variables = WORDS(WITHOUT_GIT_VARIABLES),
                             .output = &printed,
                             .errors = &printed};
    bool ok = process_run(&invocation, &ending, error) &&
              (!ending.status || ending.status == tolerated ||
               error_set(error, ERROR_INVALID, "it ended with status %d:\n%s", ending.status,
                         last_lines(text_string(&printed), 12, 1200)));
    text_release(&printed);
    return ok;
}

static void build(Campaign *campaign, const Side *side) {
    const char *command = campaign->baseline->build;
    if (!command && !has_makefile(&campaign->arena, side->folder))
        return;
    command = command ? command : "make";
    say("building %s: %s", side->name, command);
    if (run_quietly(side, WORDS("sh", "-c", command), 0, campaign->error))
        return;
    error_prefix(campaign->error, "cannot build %s: ", side->name);
    need(campaign, false);
}

// An absolute path to the program must not lead both sides to the working tree's.
static const char *program_of(Campaign *campaign, const Side *side) {
    const char *program = campaign->baseline->program[0];
    char real[PATH_MAX];
    size_t length = strlen(campaign->root);
    if (program[0] == '/' && realpath(program, real) && !strncmp(real, campaign->root, length) &&
        real[length] == '/')
        program = arena_format(&campaign->arena, "%s%s", side->root, real + length);
    else if (program[0] != '/' && strchr(program, '/'))
        program = arena_format(&campaign->arena, "%s/%s", side->folder, program);
    if (strchr(program, '/') && access(program, F_OK))
        escape_with(campaign->arena.escape, ERROR_NOT_FOUND,
                    "%s has no %s; give --build the command that makes it", side->name,
                    campaign->baseline->program[0]);
    return program;
}

// The input takes the place of each {}; without any, its words go last.
static void add_arguments(Campaign *campaign, WordList *words, const char *input) {
    Arena *arena = &campaign->arena;
    bool is_placed = !input;
    for (char *const *argument = campaign->baseline->program + 1; *argument; argument++) {
        const char *done = "", *rest = *argument;
        for (const char *mark; input && (mark = strstr(rest, "{}")); rest = mark + 2) {
            done = arena_format(arena, "%s%.*s%s", done, (int)(mark - rest), rest, input);
            is_placed = true;
        }
        *LIST_PUSH(arena, *words) = arena_format(arena, "%s%s", done, rest);
    }
    for (size_t length; !is_placed && *(input += strspn(input, " ")); input += length) {
        length = strcspn(input, " ");
        *LIST_PUSH(arena, *words) = arena_string(arena, input, length);
    }
}

static void measure(Campaign *campaign, const Side *side, uint32_t number) {
    const Baseline *baseline = campaign->baseline;
    Arena *arena = &campaign->arena;
    const Repeated *inputs = &baseline->inputs;
    const char *input = inputs->count ? inputs->items[number] : NULL;
    const char *path = arena_format(arena, "%s/run.wgp", campaign->worktree.scratch.bytes);
    const char *start[] = {campaign->self, baseline->records ? "record" : "run", "-o", path};
    WordList words = {0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        *LIST_PUSH(arena, words) = start[i];
    for (uint32_t i = 0; i < baseline->passed_on.count; i++)
        *LIST_PUSH(arena, words) = baseline->passed_on.items[i];
    for (uint32_t i = 0; i < campaign->changed.count; i++)
        *LIST_PUSH(arena, words) = arena_format(arena, "--function=%s", campaign->changed.items[i]);
    *LIST_PUSH(arena, words) = "--";
    *LIST_PUSH(arena, words) = program_of(campaign, side);
    add_arguments(campaign, &words, input);
    *LIST_PUSH(arena, words) = NULL;

    const char *name = input ? arena_format(arena, "%s on %s", side->name, input) : side->name;
    // A changed function may be in only one of the programs, or in neither.
    int tolerated = campaign->changed.count ? EXIT_NO_VERDICT : 0;
    Profile *profile = run_quietly(side, words.items, tolerated, campaign->error)
                           ? profile_open(path, campaign->error)
                           : NULL;
    bool ok = profile && runs_add(&side->runs[number], profile, name, campaign->error);
    profile_close(profile);
    if (!ok)
        error_prefix(campaign->error, "cannot measure %s: ", name);
    need(campaign, ok);
    if (!baseline->records && !side->runs[number].runs.items[0].series.count)
        escape_with(arena->escape, ERROR_INVALID,
                    "%s launched no kernel; for regions of a CPU program, add --record", name);
}

static void conduct(void *context) {
    enum { RUNS_TO_SIMULATE = 3, RUNS_TO_RECORD = 20 };
    Campaign *campaign = context;
    const Baseline *baseline = campaign->baseline;
    Arena *arena = &campaign->arena;
    Error *error = campaign->error;
    GitCommit commit;
    const char *within = NULL;
    need(campaign, (campaign->root = git_root(".", arena, error)) &&
                       (within = git_ask(".", WORDS("rev-parse", "--show-prefix"), arena, error)) &&
                       git_commit(".", baseline->revision, arena, &commit, error) &&
                       worktree_open(&campaign->worktree, campaign->root, commit.hash, error));
    const char *checkout = campaign->worktree.path.bytes;
    Side old = {baseline->revision, checkout, arena_format(arena, "%s/%s", checkout, within),
                campaign->good};
    Side new = {"the working tree", campaign->root,
                arena_format(arena, "%s/%s", campaign->root, within), campaign->judged};
    if (baseline->of_changed_functions)
        need(campaign, changed_functions(".", commit.hash, arena, &campaign->changed, error));
    if (baseline->of_changed_functions && !campaign->changed.count)
        escape_with(arena->escape, ERROR_NOT_FOUND,
                    "no function has changed since %s; name some with --function", old.name);
    build(campaign, &old);
    build(campaign, &new);

    uint32_t runs = baseline->runs;
    if (!runs)
        runs = baseline->records ? RUNS_TO_RECORD : RUNS_TO_SIMULATE;
    say("measuring %s %u times on each input, and the working tree once", old.name, runs);
    for (uint32_t input = 0; input < MAX(baseline->inputs.count, 1); input++)
        for (uint32_t run = 0; run < runs; run++) {
            measure(campaign, &old, input);
            // Among the good runs, so that a machine's drift meets both alike.
            if (run == runs / 2)
                measure(campaign, &new, input);
        }
}

bool baseline_measure(const Baseline *baseline, Runs *good, Runs *judged, Error *error) {
    Campaign campaign = {.baseline = baseline, .good = good, .judged = judged, .error = error};
    if (!realpath("/proc/self/exe", campaign.self))
        return error_set(error, ERROR_SYSTEM, "cannot find warpgauge itself: %s", strerror(errno));
    process_catch_interruptions();
    bool ok = run_guarded(&campaign.arena, conduct, &campaign, error);
    worktree_close(&campaign.worktree);
    arena_release(&campaign.arena);
    process_end_if_interrupted();
    return ok;
}
