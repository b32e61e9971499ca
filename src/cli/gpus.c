// warpgauge gpus
#include <stdlib.h>

#include "cli/command.h"
#include "gpu/builtin.h"
#include "gpu/description.h"

static bool list_gpus(const Output *output, Error *error) {
    size_t count = 1;
    while (builtin_gpus[count].name)
        count++;
    Gpu *gpus = calloc(count, sizeof *gpus);
    bool ok = gpus || error_no_memory(error);
    for (size_t i = 0; ok && i < count; i++)
        ok = gpu_load(&gpus[i], builtin_gpus[i].name, error);
    ok = ok && report_gpu_list(output, gpus, count, error);
    free(gpus);
    return ok;
}

static int execute(const Arguments *arguments) {
    if (arguments->operand_count > 1)
        return fail_usage(&gpus_command, "takes at most one name");
    Output output = output_to(stdout, arguments->format);
    const char *name = arguments->operands[0];
    Error error;
    Gpu gpu;
    bool ok = name ? gpu_load(&gpu, name, &error) && report_gpu(&output, &gpu, &error)
                   : list_gpus(&output, &error);
    return ok ? EXIT_FINE : fail_with(&error);
}

static const Option options[] = {
    FORMAT_OPTION("of the list or the description"),
    {0},
};

const Command gpus_command = {
    .name = "gpus",
    .summary = "list or print GPU descriptions",
    .usage = "[GPU|FILE] [OPTION]...",
    .about = "List the built-in GPUs, or print one description with the meaning of each key.",
    .options = options,
    .examples =
        "warpgauge gpus\n"
        "warpgauge gpus a100 > mine.ini      # edit it, then: warpgauge run --gpu mine.ini ...\n"
        "warpgauge gpus mine.ini             # check the edits\n",
    .execute = execute,
};
