#include "import/case_names.h"

#include <ctype.h>
#include <string.h>

#include "profile/case_building.h"

// Up to the first `stop` that is outside brackets and quotes.
static size_t span_until(const char *text, char stop) {
    size_t length = 0, depth = 0;
    for (char quote = 0; text[length] && (depth || quote || text[length] != stop); length++) {
        char letter = text[length];
        if (quote)
            quote = letter == quote ? '\0' : quote;
        else if (letter == '\'' || letter == '"')
            quote = letter;
        else if (strchr("<([{", letter))
            depth++;
        else if (depth && strchr(">)]}", letter))
            depth--;
    }
    return length;
}

static bool says_how_long(const char *name) {
    static const char *const options[] = {"iterations", "repeats", "min_time", "min_warmup_time"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (!strcmp(name, options[i]))
            return true;
    return false;
}

static bool is_number(const char *text) {
    return isdigit((uint8_t)text[*text == '-']);
}

void name_google_benchmark(const char *name, Arena *arena, Case *named) {
    LIST(Parameter) parameters = {0};
    size_t length = span_until(name, '/');
    char *benchmark = ARENA_NEW(arena, char, strlen(name) + 1);
    char *end = mempcpy(benchmark, name, length);
    for (const char *at = name + length; *at++; at += length) {
        length = span_until(at, '/');
        char *part = arena_string(arena, at, length), *colon = strrchr(part, ':');
        if (colon && colon > part && colon[-1] != ':' && is_number(colon + 1)) {
            *colon = '\0';
            if (!says_how_long(part))
                *LIST_PUSH(arena, parameters) = (Parameter){part, colon + 1};
        } else if (is_number(part)) {
            Parameter unnamed = {arena_format(arena, "arg%u", parameters.count + 1), part};
            *LIST_PUSH(arena, parameters) = unnamed;
        } else {
            end = mempcpy(end, at - 1, length + 1);
        }
    }
    named->benchmark = benchmark;
    named->parameters = parameters.items;
    named->parameter_count = parameters.count;
}

static const char *without_padding(Arena *arena, const char *text, size_t length,
                                   const char *padding) {
    for (; length && strchr(padding, *text); length--)
        text++;
    while (length && strchr(padding, text[length - 1]))
        length--;
    return arena_string(arena, text, length);
}

Parameter *name_python_dict(const char *text, Arena *arena, uint32_t *count) {
    LIST(Parameter) items = {0};
    size_t length = strlen(text);
    bool is_dict = *text == '{' && text[length - 1] == '}';
    const char *at = is_dict ? arena_string(arena, text + 1, length - 2) : "";
    while (is_dict && at[strspn(at, " ")]) {
        size_t item = span_until(at, ','), key = span_until(at, ':');
        is_dict = key < item;
        if (!is_dict)
            break;
        Parameter parameter = {without_padding(arena, at, key, " '\""),
                               without_padding(arena, at + key + 1, item - key - 1, " ")};
        *LIST_PUSH(arena, items) = parameter;
        at += item + (at[item] != '\0');
    }
    if (!is_dict)
        items.count = 0;
    if (!is_dict && length) {
        Parameter whole = {"key", arena_copy(arena, text)};
        *LIST_PUSH(arena, items) = whole;
    }
    *count = items.count;
    (void)LIST_PUSH(arena, items);
    return items.items;
}
