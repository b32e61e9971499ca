// warpgauge doctor
#include "cli/child.h"
#include "cli/command.h"
#include "doctor/checkup.h"
#include "gpu/builtin.h"
#include "gpu/description.h"

enum { OPTION_GPU = OPTION_OWN };

static const char *gpu_name = DEFAULT_GPU;

static bool take_option(int option, const char *value, Error *error) {
    (void)option;
    (void)error;
    gpu_name = value;
    return true;
}

static int execute(const Arguments *arguments) {
    static const int statuses[] = {
        [CAN_RUN] = EXIT_FINE, [CANNOT_RUN] = EXIT_NOT_SIMULATED, [MAY_RUN] = EXIT_NO_VERDICT};
    Error error;
    Gpu gpu;
    Text libraries = {0};
    bool ok = gpu_load(&gpu, gpu_name, &error) && append_installed_path(&libraries, "", &error);
    Checkup checkup = {.libraries = libraries.bytes, .command = arguments->operands, .gpu = &gpu};
    Output output = output_to(stdout, arguments->format);
    ok = ok && checkup_make(&checkup, &error) && checkup_print(&output, &checkup, &error);
    int status = ok ? statuses[checkup_prognosis(&checkup)] : fail_with(&error);
    arena_release(&checkup.arena);
    text_release(&libraries);
    return status;
}

static const Option options[] = {
    {OPTION_GPU, "gpu", "GPU|FILE", "the card that it is to run on (default " DEFAULT_GPU ")"},
    FORMAT_OPTION("of the findings"),
    {0},
};

const Command doctor_command = {
    .name = "doctor",
    .summary = "check the installation, and whether a program can run",
    .usage = "[OPTION]... [--] [PROGRAM [ARGUMENT]...]",
    .about =
        "Say what this host has, and whether and why a program can run on the simulator, with a "
        "cure for what stops it. The program is read and not run; only a Python interpreter is "
        "started, to list its packages. PROGRAM may also be a library, a fatbin, a cubin or PTX.",
    .options = options,
    .notes = "Exit status: 0 it can run, 2 bad input, 3 it cannot, 4 that shows only when it runs.",
    .examples = "warpgauge doctor\n"
                "warpgauge doctor ./app --gpu h100\n"
                "warpgauge doctor python train.py\n",
    .take_option = take_option,
    .execute = execute,
};
