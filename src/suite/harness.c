#include "suite/harness.h"

#include <json-c/json_tokener.h>

#include "base/folders.h"

void harnessed_release(Harnessed *suite) {
    json_object_put(suite->json);
    arena_release(&suite->arena);
}

Strings strings_from(Arena *arena, char *const *words, size_t count) {
    Strings list = {0};
    for (size_t i = 0; i < count && words[i]; i++)
        strings_add(arena, &list, words[i]);
    return list;
}

const char *harnessed_read(Harnessed *suite, const char *path) {
    Text text = {0};
    Error error;
    Escape *escape = suite->arena.escape;
    suite->arena.escape = NULL; // so that the text is released
    const char *kept = file_read_whole(path, &text, &error)
                           ? arena_string(&suite->arena, text_string(&text), text.length)
                           : "";
    suite->arena.escape = escape;
    text_release(&text);
    if (!kept)
        escape_with(escape, ERROR_NO_MEMORY, "out of memory");
    return kept;
}

// A program may print anything before its harness does.
json_object *harnessed_read_member(Harnessed *suite, const char *path, const char *member) {
    const char *text = harnessed_read(suite, path);
    for (const char *at = text; (at = strchr(at, '{')); at++) {
        if (at > text && at[-1] != '\n')
            continue;
        json_object_put(suite->json);
        suite->json = json_tokener_parse(at);
        json_object *found = json_object_object_get(suite->json, member);
        if (found)
            return found;
    }
    return NULL;
}

const char *json_member_text(Arena *arena, const json_object *object, const char *member) {
    return arena_copy(arena, json_object_get_string(json_object_object_get(object, member)));
}

size_t json_list_length(const json_object *list) {
    return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}
