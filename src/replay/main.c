// warpgauge-replay CHECKPOINT EDITS ENTRY GRID BLOCK SHARED_BYTES
// The launcher has checked the arguments; one that was not given is empty.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/chosen.h"
#include "device/launch.h"
#include "gpu/description.h"
#include "metrics/facts.h"
#include "replay/difference.h"

enum { EXIT_BAD_INPUT = 2 };

enum {
    ARGUMENT_CHECKPOINT = 1,
    ARGUMENT_EDITS,
    ARGUMENT_ENTRY,
    ARGUMENT_GRID,
    ARGUMENT_BLOCK,
    ARGUMENT_SHARED_BYTES,
    ARGUMENT_COUNT
};

typedef struct {
    Replay replay;
    Kernels kernels;
    char **arguments;
    LIST(uint32_t) chosen; // indices in the checkpoint
    uint64_t replayed, edited, uncompared, differing;
    double clock_ns;
} Session;

void give_up(const char *format, ...) {
    Error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&error, ERROR_INVALID, format, arguments);
    va_end(arguments);
    give_up_with(&error);
}

void give_up_with(const Error *error) {
    channel_notice(NOTICE_REMARK, "%s", error->message);
    _Exit(EXIT_BAD_INPUT);
}

KernelWords kernel_words(const char *mangled) {
    KernelWords words;
    char *name = demangle_kernel(mangled);
    snprintf(words.text, sizeof words.text, "%s", name ? name : mangled);
    free(name);
    return words;
}

static const SavedLaunch *saved_launch(Session *session, uint32_t index) {
    Error error;
    const SavedLaunch *launch = checkpoint_launch(session->replay.checkpoint, index, &error);
    if (!launch)
        give_up_with(&error);
    return launch;
}

// "X,Y,Z"
static void override_extent(Dim3 *extent, char *text) {
    uint32_t *axes[] = {&extent->x, &extent->y, &extent->z};
    for (size_t i = 0; *text && i < COUNT_OF(axes); i++)
        *axes[i] = (uint32_t)strtoul(text + (i > 0), &text, 10);
}

static Launch shape_of(const Session *session, const SavedLaunch *saved,
                       const ReplayKernel *kernel) {
    Launch launch = {.grid = saved->grid,
                     .block = saved->block,
                     .dynamic_shared_bytes = saved->dynamic_shared_bytes,
                     .carve_out = saved->carve_out,
                     .id = saved->id,
                     .start_ns = saved->start_ns,
                     .stack_limit = saved->stack_limit,
                     .grid_workspace = saved->grid_workspace,
                     .max_instructions = session->replay.settings.max_instructions};
    if (session->kernels.edits.path && !kernel->is_edited)
        return launch;
    const char *shared_bytes = session->arguments[ARGUMENT_SHARED_BYTES];
    override_extent(&launch.grid, session->arguments[ARGUMENT_GRID]);
    override_extent(&launch.block, session->arguments[ARGUMENT_BLOCK]);
    if (*shared_bytes)
        launch.dynamic_shared_bytes = (uint32_t)strtoul(shared_bytes, NULL, 10);
    return launch;
}

// NULL when the card can run it.
static const char *obstacle_to(const Launch *launch, const Kernel *kernel, const Gpu *gpu) {
    const PtxProgram *program = kernel_program(kernel);
    if (!launch_shape_is_valid(program, launch->grid, launch->block))
        return "its grid or block is past CUDA's limits, or against the kernel's launch bounds";
    if ((uint64_t)program->static_shared_bytes + launch->dynamic_shared_bytes >
        gpu_max_shared_per_block(gpu))
        return "a block needs more shared memory than the card has";
    uint64_t blocks = launch_occupancy(kernel, launch).blocks_per_sm;
    if (!blocks)
        return "a block needs more registers or warps than an SM has";
    if (launch->grid_workspace && dim3_volume(launch->grid) > blocks * gpu->sms)
        return "it is cooperative, and its blocks do not all fit on the card at once";
    return NULL;
}

// `first` is the kernel of the first chosen launch, or NULL while there is none.
static void check_entry_has_one_place(Session *session, const char **first, const char *kernel) {
    if (!*first)
        *first = arena_string(&session->replay.arena, kernel, strlen(kernel));
    if (session->kernels.edits.entry && strcmp(*first, kernel))
        give_up("--entry replaces one kernel, and there are launches of %s and of %s; choose "
                "with --only",
                kernel_words(*first).text, kernel_words(kernel).text);
}

// Whatever is wrong with the input is found before anything runs.
static void choose_launches(Session *session) {
    Replay *replay = &session->replay;
    const Edits *edits = &session->kernels.edits;
    bool has_edited = false;
    const char *first = NULL;
    for (uint32_t i = 0; i < checkpoint_launch_count(replay->checkpoint); i++) {
        const SavedLaunch *saved = saved_launch(session, i);
        LaunchIdentity identity = {saved->number, saved->kernel, &(PointerList){0}};
        if (!launch_is_chosen(channel_choices(), &identity))
            continue;
        *LIST_PUSH(&replay->arena, session->chosen) = i;
        check_entry_has_one_place(session, &first, saved->kernel);
        const ReplayKernel *kernel = kernels_get(&session->kernels, saved);
        Launch launch = shape_of(session, saved, kernel);
        const char *obstacle = obstacle_to(&launch, kernel->kernel, &replay->gpu);
        if (obstacle)
            give_up("launch %" PRIu64 ", of %s, cannot run on %s: %s; see --grid, --block, "
                    "--shared-bytes and --only",
                    saved->number, kernel_words(saved->kernel).text, replay->gpu.name, obstacle);
        has_edited |= kernel->is_edited;
    }
    if (edits->entry && first && !has_edited)
        give_up("%s has no kernel called %s", edits->path, edits->entry);
    if (edits->path && first && !has_edited)
        give_up("%s has none of the kernels to be replayed, such as %s; --entry takes one of "
                "another name",
                edits->path, kernel_words(first).text);
}

// Nothing else runs, so a wait that cannot end by itself never will.
static SimulationStatus run_to_end(Simulation *simulation, const char *name, uint64_t blocks) {
    for (;;) {
        SimulationStatus status = simulation_continue(simulation);
        if (status == SIMULATION_DONE || status == SIMULATION_FAULTED)
            return status;
        if (status == SIMULATION_WAITING && simulation_is_stuck(simulation)) {
            simulation_give_up(simulation);
            return SIMULATION_FAULTED;
        }
        if (status == SIMULATION_RUNNING)
            channel_send_progress(name, simulation_blocks_done(simulation), blocks);
    }
}

static void record_launch(Session *session, const Simulation *simulation) {
    LaunchRecord record = {.start_ns = session->clock_ns + session->replay.gpu.launch_gap_ns};
    session->clock_ns = record.start_ns + simulation_report(simulation, &record);
    channel_send_launch(&record);
    simulation_send_detail(simulation, &record);
}

static void check_output(Session *session, const Scene *scene, const ReplayKernel *kernel) {
    Difference difference = difference_find(session->replay.checkpoint, scene);
    if (difference.bytes && !session->differing++)
        difference_report(&difference, scene, kernel->kernel);
    session->replayed++;
    session->edited += kernel->is_edited;
    session->uncompared += scene->launch->faulted;
}

// False after a fault.
static bool replay_launch(Session *session, const SavedLaunch *saved) {
    static Scene scene;
    const ReplayKernel *kernel = kernels_get(&session->kernels, saved);
    scene_set(&scene, session->replay.checkpoint, saved, &kernel->module);
    Launch launch = shape_of(session, saved, kernel);
    launch.parameters = scene.parameters;
    launch.memory = &scene.memory;
    launch.services = scene_services(&scene);
    Error error;
    Simulation *simulation = simulation_start(kernel->kernel, &launch, TIME_ALWAYS, &error);
    if (!simulation)
        give_up("cannot start launch %" PRIu64 ": %s", saved->number, error.message);
    bool done = run_to_end(simulation, saved->kernel, dim3_volume(launch.grid)) == SIMULATION_DONE;
    if (done) {
        record_launch(session, simulation);
        check_output(session, &scene, kernel);
    } else {
        channel_notice(NOTICE_FAULT, "launch %" PRIu64 ", of kernel %s: %s", saved->number,
                       kernel_words(saved->kernel).text, simulation_fault(simulation)->message);
    }
    simulation_destroy(simulation);
    scene_release(&scene);
    return done;
}

static void send_count(const char *key, uint64_t count) {
    char number[32];
    snprintf(number, sizeof number, "%" PRIu64, count);
    channel_send_fact(key, number);
}

static void replay_all(Session *session) {
    Replay *replay = &session->replay;
    Edits *edits = &session->kernels.edits;
    char **arguments = session->arguments;
    Error error;
    Crew *crew = crew_create(replay->settings.threads);
    if (!gpu_parse(&replay->gpu, replay->settings.gpu_description, "the GPU description", &error) ||
        !(replay->checkpoint = checkpoint_open(arguments[ARGUMENT_CHECKPOINT], &error)) ||
        !(replay->simulator = simulator_create(&replay->gpu, &replay->settings, crew, &error)))
        give_up_with(&error);
    edits->path = *arguments[ARGUMENT_EDITS] ? arguments[ARGUMENT_EDITS] : NULL;
    edits->entry = *arguments[ARGUMENT_ENTRY] ? arguments[ARGUMENT_ENTRY] : NULL;
    if (edits->path)
        edits_load(edits, replay);
    choose_launches(session);
    for (uint32_t i = 0; i < session->chosen.count; i++)
        if (!replay_launch(session, saved_launch(session, session->chosen.items[i])))
            break;
    send_count(FACT_REPLAYED_LAUNCHES, session->replayed);
    send_count(FACT_EDITED_LAUNCHES, session->edited);
    send_count(FACT_UNCOMPARED_LAUNCHES, session->uncompared);
    send_count(FACT_DIFFERING_LAUNCHES, session->differing);
    kernels_release(&session->kernels);
    simulator_destroy(replay->simulator);
    crew_destroy(crew);
    checkpoint_close(replay->checkpoint);
    arena_release(&replay->arena);
}

int main(int argc, char **argv) {
    static Session session;
    static Error error;
    static Escape escape = {.error = &error};
    session.replay = (Replay){.settings = channel_settings(), .arena.escape = &escape};
    session.kernels.replay = &session.replay;
    session.arguments = argv;
    if (argc != ARGUMENT_COUNT || !session.replay.settings.gpu_description)
        give_up("this program is a part of `warpgauge replay`; use that");
    channel_open();
    if (setjmp(escape.target))
        give_up_with(&error);
    replay_all(&session);
    return 0;
}
