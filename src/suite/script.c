#include "suite/script.h"

#include <ctype.h>
#include <string.h>

#define VARIABLE "WARPGAUGE_VALUE_"

typedef struct {
    Arena *arena;
    Text word;
    bool in_word;
    char quote; // the open one, or 0
} Splitter;

size_t name_length(const char *text) {
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || text[length] == '_' ||
           (length && isdigit((unsigned char)text[length])))
        length++;
    return length;
}

static void end_word(Splitter *splitter, Strings *words) {
    if (splitter->in_word)
        strings_add(splitter->arena, words, text_kept(splitter->arena, &splitter->word));
    splitter->in_word = false;
}

// Takes one character, or an escaped one, and says how many bytes that was.
static size_t split_next(Splitter *splitter, const char *at, const char *separators,
                         Strings *words) {
    char quote = splitter->quote;
    bool escapes = *at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`\n", at[1])));
    if (escapes && at[1] == '\n')
        return 2;
    if (!quote && strchr(separators, *at)) {
        end_word(splitter, words);
        return 1;
    }
    splitter->in_word = true;
    if (quote ? *at == quote : *at == '"' || *at == '\'')
        splitter->quote = (char)(quote ? 0 : *at);
    else
        text_append(&splitter->word, at + escapes, 1);
    return 1 + escapes;
}

static bool starts_comment(const Splitter *splitter, const char *at, const char *marks) {
    return !splitter->in_word && strchr(marks, *at);
}

bool list_read(Arena *arena, const char *text, bool at_commas, Strings *items) {
    Splitter splitter = {.arena = arena};
    while (*text)
        text += starts_comment(&splitter, text, "#;")
                    ? strcspn(text, "\n")
                    : split_next(&splitter, text, at_commas ? ", \t\n" : " \t\n", items);
    end_word(&splitter, items);
    return !splitter.quote;
}

// Takes a {NAME} that has a value, and says how many bytes that was.
static size_t take_value(Script *script, Splitter *splitter, const char *at,
                         const Parameters *values, Text *code) {
    size_t length = *at == '{' ? name_length(at + 1) : 0;
    if (!length || at[length + 1] != '}' || (code->length && code->bytes[code->length - 1] == '$'))
        return 0;
    const char *name = arena_string(splitter->arena, at + 1, length);
    for (uint32_t i = 0; i < values->count; i++) {
        if (strcmp(values->items[i].name, name) != 0)
            continue;
        const char *leave = splitter->quote == '\'' ? "'" : "";
        // A whole number needs no quotes, and dash refuses them in $(( )).
        const char *value = values->items[i].value;
        bool is_whole = *value && !value[strspn(value, "0123456789-")];
        const char *guard = splitter->quote == '"' || is_whole ? "" : "\"";
        text_format(code, "%s%s${" VARIABLE "%s}%s%s", leave, guard, name, guard, leave);
        text_format(&splitter->word, "%s", value);
        splitter->in_word = true;
        strings_add(splitter->arena, &script->used, name);
        return length + 2;
    }
    if (!splitter->quote && !script->unknown)
        script->unknown = name;
    return 0;
}

static bool means_more_to_shell(const Script *script, const Splitter *splitter, char next) {
    if (splitter->quote)
        return splitter->quote == '"' && strchr("$`", next);
    return strchr("|&;<>()$`*?[~\n", next) || (next == '=' && !script->words.count);
}

Script script_read(Arena *arena, const char *text, const Parameters *values) {
    Script script = {0};
    Splitter splitter = {.arena = arena};
    Text code = {0};
    for (size_t length; *text; text += length) {
        if (starts_comment(&splitter, text, "#")) {
            length = strcspn(text, "\n");
        } else if (!(length = take_value(&script, &splitter, text, values, &code))) {
            script.needs_shell |= means_more_to_shell(&script, &splitter, *text);
            script.is_compound |= !splitter.quote && strchr("|&;\n", *text);
            length = split_next(&splitter, text, " \t\n", &script.words);
            text_append(&code, text, length);
        }
    }
    end_word(&splitter, &script.words);
    script.is_unclosed = splitter.quote;
    script.code = text_kept(arena, &code);
    return script;
}

const char *const *script_argv(Arena *arena, const Script *script) {
    if (!script->needs_shell && script->words.count)
        return script->words.items;
    Strings argv = {0};
    strings_add_all(arena, &argv, (const char *[]){"/bin/sh", "-ec", script->code, NULL});
    return argv.items;
}

const char *const *script_argv_after(Arena *arena, const Script *script, const Strings *launcher) {
    Strings argv = {0};
    const char *code = arena_format(arena, "exec \"$@\" %s%s",
                                    strchr(*script->words.items, '=') ? "env " : "", script->code);
    strings_add_all(arena, &argv, (const char *[]){"/bin/sh", "-c", code, "sh", NULL});
    strings_add_all(arena, &argv, launcher->items);
    return argv.items;
}

const char *word_filled(Arena *arena, const char *word, const Parameters *values, Strings *used) {
    Script script = {0};
    Splitter splitter = {.arena = arena};
    Text code = {0};
    for (size_t length; *word; word += length)
        if (!(length = take_value(&script, &splitter, word, values, &code)))
            text_append(&splitter.word, word, length = 1);
    text_release(&code);
    strings_add_all(arena, used, script.used.items);
    return text_kept(arena, &splitter.word);
}

void script_add_variables(Arena *arena, const Parameters *values, Strings *variables) {
    for (uint32_t i = 0; i < values->count; i++)
        strings_add(
            arena, variables,
            arena_format(arena, VARIABLE "%s=%s", values->items[i].name, values->items[i].value));
}
