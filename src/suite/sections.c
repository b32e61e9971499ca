#include "suite/sections.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t"

void reject_line(Arena *arena, const char *origin, unsigned line, const char *format, ...) {
    Error *error = arena->escape->error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, ERROR_INVALID, format, arguments);
    va_end(arguments);
    error_prefix(error, "%s:%u: ", origin, line);
    longjmp(arena->escape->target, 1);
}

static char *trimmed(char *text) {
    text += strspn(text, BLANKS);
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

static bool is_comment(const char *text) {
    return !*text || *text == '#' || *text == ';';
}

// A title may hold brackets, so the heading ends at the first that only a comment follows.
static bool parse_heading(char *text, Section *section) {
    char *end = text;
    while ((end = strchr(end + 1, ']')) && !is_comment(end + 1 + strspn(end + 1, BLANKS)))
        continue;
    if (!end)
        return false;
    *end = '\0';
    char *rest = trimmed(text + 1);
    section->kind = strsep(&rest, BLANKS);
    rest = rest ? trimmed(rest) : end;
    size_t length = strlen(rest);
    if (length > 1 && *rest == '"' && rest[length - 1] == '"') {
        rest[length - 1] = '\0';
        rest++;
    }
    section->title = rest;
    return true;
}

Sections sections_parse(Arena *arena, const char *text, const char *origin) {
    const char *unmarked = after_prefix(text, "\xef\xbb\xbf");
    text = unmarked ? unmarked : text;
    char *rest = arena_string(arena, text, strlen(text));
    for (char *at = rest; (at = strstr(at, "\xc2\xa0"));) // a no-break space, as web pages have
        at[0] = at[1] = ' ';
    const char *line_end = strchr(rest, '\n') ? "\n" : "\r";
    Sections sections = {0};
    Entry *open = NULL;
    size_t open_indent = 0;
    for (unsigned number = 1; rest; number++) {
        char *line = strsep(&rest, line_end);
        size_t indent = strspn(line, BLANKS);
        line = trimmed(line);
        if (is_comment(line))
            continue;
        if (open && indent > open_indent) {
            open->value =
                arena_format(arena, "%s%s%s", open->value, *open->value ? "\n" : "", line);
        } else if (*line == '[') {
            Section *section = LIST_PUSH(arena, sections);
            section->line = number;
            open = NULL;
            if (!parse_heading(line, section))
                reject_line(arena, origin, number, "the heading does not end with ']'");
        } else if (!strchr(line, '=')) {
            reject_line(arena, origin, number,
                        "expected KEY = VALUE or a [heading]; indent a line to continue a value");
        } else if (!sections.count) {
            reject_line(arena, origin, number, "put [suite] above the first key");
        } else {
            open = LIST_PUSH(arena, sections.items[sections.count - 1].entries);
            open->key = trimmed(strsep(&line, "="));
            open->value = trimmed(line);
            open->line = number;
            open_indent = indent;
        }
    }
    return sections;
}
