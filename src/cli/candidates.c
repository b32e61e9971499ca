#include "cli/candidates.h"

#include <ctype.h>
#include <string.h>

#include "cli/help.h"
#include "gpu/builtin.h"
#include "gpu/keys.h"

// The word being typed. Candidates are for what follows its first `kept` bytes, such as "--gpu=".
typedef struct {
    const char *text;
    int kept;
} Typed;

static void offer(Typed typed, const char *candidate, int length, const char *description) {
    const char *start = typed.text + typed.kept;
    if (strlen(start) <= (size_t)length && !strncmp(candidate, start, strlen(start)))
        printf("%.*s%.*s%s%.*s\n", typed.kept, typed.text, length, candidate,
               *description ? "\t" : "", (int)strcspn(description, "\n"), description);
}

static void offer_word(Typed typed, const char *candidate, const char *description) {
    offer(typed, candidate, (int)strlen(candidate), description);
}

static bool is_one_of(const char *part, int length, const char *list) {
    int each_length;
    FOR_EACH_PART (each, each_length, list, " ")
        if (each_length == length && !strncmp(each, part, (size_t)length))
            return true;
    return false;
}

static void offer_keys(Typed typed) {
    for (const GpuKey *key = gpu_keys; key < gpu_keys + GPU_KEY_COUNT; key++) {
        char word[64];
        snprintf(word, sizeof word, "%s=", key->name);
        offer_word(typed, word, key->meaning);
    }
}

static void offer_values(Typed typed, const char *value) {
    static const char files[] = "FILE PATH PROFILE MODEL SELECTION CHECKPOINT SUITE";
    const char *rest = NULL;
    int length;
    FOR_EACH_PART (part, length, value, "|[]") {
        if (islower((unsigned char)*part) && !memchr(part, ':', (size_t)length))
            offer(typed, part, length, "");
        else if (is_one_of(part, length, "GPU"))
            for (const BuiltinGpu *gpu = builtin_gpus; gpu->name; gpu++)
                offer_word(typed, gpu->name, "");
        else if (is_one_of(part, length, "KEY=VALUE"))
            offer_keys(typed);
        else if (is_one_of(part, length, files))
            rest = ":files";
        else if (!rest && is_one_of(part, length, "DIR FOLDER STORE"))
            rest = ":folders";
    }
    if (rest)
        puts(rest);
}

static void offer_options(Typed typed, const Command *command) {
    for (const Option *option = command->options; option->help; option++) {
        char word[64];
        if (option->name)
            snprintf(word, sizeof word, "--%s", option->name);
        else
            snprintf(word, sizeof word, "-%c", option->key);
        if (option->key)
            offer_word(typed, word, option->help);
    }
    offer_word(typed, "--help", "explain the command");
}

// Of a word such as "-o", "--output" or "--output=x".
static const Option *option_named(const Command *command, const char *word) {
    for (const Option *option = command->options; option->help; option++) {
        bool is_long = word[1] == '-' && option->name &&
                       is_one_of(word + 2, (int)strcspn(word + 2, "="), option->name);
        if (is_long || (option->key && word[1] == option->key && !word[2]))
            return option;
    }
    return NULL;
}

static void offer_operands(Typed typed, const Command *command, int earlier) {
    if (command->steps && !earlier) {
        for (const Step *step = command->steps; step->name; step++)
            offer_word(typed, step->name, step->help);
    } else if (!strncmp(command->usage, "[GPU|", strlen("[GPU|"))) {
        offer_values(typed, "GPU|FILE");
    } else {
        puts(":files");
    }
}

static void offer_arguments(const Command *command, char *const *words, int count) {
    Typed typed = {words[count - 1], 0};
    bool takes_options = true;
    int operands = 0;
    for (int i = 1; i < count; i++) {
        bool is_last = i == count - 1, is_option = takes_options && words[i][0] == '-';
        const Option *option = is_option ? option_named(command, words[i]) : NULL;
        const char *value = option ? option->value : NULL, *equals = strchr(words[i], '=');
        if (!is_option && command->runs_program) {
            printf(":program %d\n", i + 1);
            return;
        }
        if (is_last && !is_option) {
            offer_operands(typed, command, operands);
        } else if (is_last && value && equals) {
            offer_values((Typed){typed.text, (int)(equals + 1 - typed.text)}, value);
        } else if (is_last) {
            offer_options(typed, command);
        } else if (value && *value != '[' && !equals && ++i == count - 1) {
            offer_values(typed, value);
        }
        operands += !is_option;
        takes_options &= !is_option || strcmp(words[i], "--") != 0;
    }
}

void print_candidates(char *const *words, int count) {
    Typed typed = {words[count - 1], 0};
    if (count == 1 && typed.text[0] == '-') {
        offer_word(typed, "--help", "list the commands");
        offer_word(typed, "--version", "give the version");
    } else if (count == 1 || (count == 2 && !strcmp(words[0], "help"))) {
        for (const Command *const *command = all_commands; *command; command++)
            offer_word(typed, (*command)->name, (*command)->summary);
    } else {
        Error ignored;
        const Command *command = find_command(words[0], &ignored);
        if (command)
            offer_arguments(command, words, count);
    }
}
