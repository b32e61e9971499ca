// The list of commands.
#include <string.h>

#include "base/suggest.h"
#include "cli/command.h"

const Command *const all_commands[] = {&run_command,     &show_command,       &compare_command,
                                       &report_command,  &gpus_command,       &import_command,
                                       &select_command,  &replay_command,     &correlate_command,
                                       &predict_command, &model_command,      &record_command,
                                       &learn_command,   &diagnose_command,   &bench_command,
                                       &publish_command, &bisect_command,     &doctor_command,
                                       &manual_command,  &completion_command, NULL};

const Command *find_command(const char *name, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (const Command *const *command = all_commands; *command; command++) {
        if (!strcmp((*command)->name, name))
            return *command;
        suggestion_offer(&suggestion, (*command)->name);
    }
    error_set(error, ERROR_INVALID, "unknown command '%s'%s", name,
              suggestion.nearest ? "" : "; `warpgauge --help` lists the commands");
    suggestion_add_to(&suggestion, error);
    return NULL;
}
