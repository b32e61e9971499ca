#include "profile/excerpts.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_FILE_BYTES = 16 << 20,
    MOST_LINE_BYTES = 400,
    LINES_BEFORE = 2,
    LINES_AFTER = 2,
    LONGEST_FILLED_GAP = 12,
};

// NULL unless it is a plain file of text.
static char *read_whole(Arena *arena, const char *path, time_t *modified) {
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_size > MOST_FILE_BYTES)
        return NULL;
    *modified = status.st_mtime;
    size_t size = (size_t)status.st_size;
    char *text = ARENA_NEW(arena, char, size + 1);
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    bool is_whole = read(file, text, size) == status.st_size;
    close(file);
    return is_whole && strlen(text) == size ? text : NULL;
}

// Cuts between characters.
static void shorten(char *line, size_t length) {
    if (length <= MOST_LINE_BYTES)
        return;
    for (length = MOST_LINE_BYTES; length && (line[length] & 0xc0) == 0x80;)
        length--;
    line[length] = '\0';
}

static SourceFile read_source(Arena *arena, const char *path) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    SourceFile source = {.path = path};
    char *line = read_whole(arena, path, &source.modified);
    if (line && !strncmp(line, byte_order_mark, strlen(byte_order_mark)))
        line += strlen(byte_order_mark);
    while (line && *line) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        shorten(line, (size_t)(end - line));
        *LIST_PUSH(arena, source.lines) = line;
        line = next;
    }
    return source;
}

static SourceFile source_at(SourceFiles *files, const char *path) {
    uint32_t index = names_find(&files->by_path, path, strlen(path));
    if (index != NAME_MISSING)
        return files->files.items[index];
    SourceFile source = read_source(files->arena, path);
    names_put(&files->by_path, files->arena, path, strlen(path), files->files.count);
    *LIST_PUSH(files->arena, files->files) = source;
    return source;
}

// The lines are of one file, and in order.
static void add_passages(SourceFiles *files, const LineText *used, uint32_t count,
                         Excerpts *excerpts) {
    const char *path = used->where.file;
    SourceFile source = source_at(files, path);
    if (used[count - 1].where.line > source.lines.count)
        return;
    uint32_t next = 0; // the first line after those that were added; 0 before any
    for (uint32_t i = 0; i < count; i++) {
        uint32_t line = used[i].where.line, first = line > LINES_BEFORE ? line - LINES_BEFORE : 1;
        if (!next || first > next + LONGEST_FILLED_GAP)
            next = first;
        for (; next <= MIN(line + LINES_AFTER, source.lines.count); next++)
            *LIST_PUSH(files->arena, *excerpts) =
                (LineText){{path, next}, source.lines.items[next - 1]};
    }
}

Excerpts excerpts_of(SourceFiles *files, const GatheredKernel *kernel) {
    Excerpts used = {0}, excerpts = {0};
    for (uint32_t i = 0; i < kernel->lines.count; i++) {
        const GatheredLine *line = kernel->lines.items[i];
        *LIST_PUSH(files->arena, *(line->text ? &excerpts : &used)) =
            (LineText){line->where, line->text};
    }
    if (used.count)
        qsort(used.items, used.count, sizeof(LineText), source_line_order);
    for (uint32_t first = 0, end = 0; first < used.count; first = end) {
        while (end < used.count &&
               !strcmp(used.items[end].where.file, used.items[first].where.file))
            end++;
        add_passages(files, used.items + first, end - first, &excerpts);
    }
    return excerpts;
}
