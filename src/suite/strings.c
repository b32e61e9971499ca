#include "suite/strings.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

char *text_kept(Arena *arena, Text *text) {
    if (text->failed)
        escape_with(arena->escape, ERROR_NO_MEMORY, "the host is out of memory");
    char *copy = arena_string(arena, text->bytes, text->length);
    text_release(text);
    return copy;
}

void strings_add(Arena *arena, Strings *list, const char *text) {
    *LIST_PUSH(arena, *list) = text;
    *LIST_PUSH(arena, *list) = NULL;
    list->count--;
}

void strings_add_all(Arena *arena, Strings *list, const char *const *texts) {
    for (; texts && *texts; texts++)
        strings_add(arena, list, *texts);
}

bool strings_have(const Strings *list, const char *text) {
    for (uint32_t i = 0; i < list->count; i++)
        if (!strcmp(list->items[i], text))
            return true;
    return false;
}

int strings_order(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *strings_joined(Arena *arena, const Strings *list, const char *separator) {
    Text joined = {0};
    for (uint32_t i = 0; i < list->count; i++)
        text_format(&joined, "%s%s", i ? separator : "", list->items[i]);
    return text_kept(arena, &joined);
}

bool same_text(const char *a, const char *b) {
    return a && b ? !strcmp(a, b) : a == b;
}

const char *after_prefix(const char *text, const char *start) {
    return strncasecmp(text, start, strlen(start)) ? NULL : text + strlen(start);
}

uint64_t digest_bytes(uint64_t digest, const char *bytes, size_t length) {
    digest = hash_mix(digest, length + 2);
    for (size_t i = 0; i < length; i++)
        digest = hash_mix(digest, (unsigned char)bytes[i]);
    return digest;
}

uint64_t digest_text(uint64_t digest, const char *text) {
    return text ? digest_bytes(digest, text, strlen(text)) : hash_mix(digest, 1);
}

const char *digest_name(Arena *arena, uint64_t digest) {
    return arena_format(arena, "%016" PRIx64, digest);
}
