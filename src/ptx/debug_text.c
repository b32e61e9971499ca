#include "ptx/debug_text.h"

#include <ctype.h>
#include <stdlib.h>

#include "ptx/line_table.h"
#include "ptx/module.h"

// Objects past the first few get no lines, since each costs a pass over the table.
enum { MOST_OBJECTS = 64, DEEPEST_INLINING = 8 };

struct DebugLines {
    Arena arena;
    LineTable of_ptx, of_source;
    const LineRow **sorted; // the rows of of_source, by function and address
    unsigned objects;
};

static int compare_places(const LineRow *a, const LineRow *b) {
    if (a->function != b->function)
        return a->function < b->function ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

static int by_place(const void *left, const void *right) {
    const LineRow *a = *(const LineRow *const *)left, *b = *(const LineRow *const *)right;
    int order = compare_places(a, b);
    return order ? order : (a > b) - (a < b);
}

static bool read_tables(DebugLines *lines, const Cubin *cubin) {
    Error error;
    Escape escape = {.error = &error};
    if (setjmp(escape.target))
        return false;
    lines->arena.escape = &escape;
    lines->of_ptx = line_table_read(cubin, ".nv_debug_line_sass", &lines->arena);
    lines->of_source = line_table_read(cubin, ".debug_line", &lines->arena);
    uint32_t count = lines->of_source.rows.count;
    lines->sorted = ARENA_NEW(&lines->arena, const LineRow *, count + 1);
    for (uint32_t i = 0; i < count; i++)
        lines->sorted[i] = &lines->of_source.rows.items[i];
    qsort(lines->sorted, count, sizeof(const LineRow *), by_place);
    lines->arena.escape = NULL;
    return true;
}

DebugLines *debug_lines_read(const Cubin *cubin) {
    DebugLines *lines = calloc(1, sizeof *lines);
    if (lines && read_tables(lines, cubin))
        return lines;
    debug_lines_destroy(lines);
    return NULL;
}

void debug_lines_destroy(DebugLines *lines) {
    if (lines)
        arena_release(&lines->arena);
    free(lines);
}

// Of several rows for one address, the last holds; those before it are its callers.
static const LineRow *source_at(const DebugLines *lines, const LineRow *place) {
    uint32_t low = 0, high = lines->of_source.rows.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (compare_places(lines->sorted[middle], place) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    const LineRow *row = low ? lines->sorted[low - 1] : NULL;
    return row && row->function == place->function && row->file && row->line ? row : NULL;
}

// Fills in the source of each line of the section that became machine code.
static void find_sources(const DebugLines *lines, const char *section, const LineRow **sources,
                         size_t count) {
    const LineTable *table = &lines->of_ptx;
    for (uint32_t i = 0; i < table->rows.count; i++) {
        const LineRow *row = &table->rows.items[i];
        const char *name = row->file ? table->files.items[row->file - 1].name : ".nv_debug_ptx_txt";
        bool is_last = i + 1 == table->rows.count || compare_places(row, row + 1) != 0;
        if (is_last && row->function && row->line - 1 < count && !sources[row->line - 1] &&
            strcmp(name, section) == 0)
            sources[row->line - 1] = source_at(lines, row);
    }
}

static Bytes take_line(Bytes *text) {
    size_t length = strnlen((const char *)text->start, text->size);
    Bytes line = {text->start, length};
    length = MIN(length + 1, text->size);
    *text = (Bytes){text->start + length, text->size - length};
    return line;
}

// Braces and a comment aside; `before` where the line has nothing else.
static int last_character(Bytes line, int before) {
    const uint8_t *comment = memmem(line.start, line.size, "//", 2);
    for (const uint8_t *at = comment ? comment : line.start + line.size; at > line.start; at--)
        if (!isspace(at[-1]) && at[-1] != '{' && at[-1] != '}')
            return at[-1];
    return before;
}

// The statements between two blank lines shared a directive, though some left no machine code. So
// the first source that is known among them moves to their start, and the others are dropped.
static void move_to_starts(Bytes text, const LineRow **sources) {
    const LineRow **start = NULL;
    for (int last = 0; text.size; sources++) {
        Bytes line = take_line(&text);
        const LineRow *source = *sources;
        *sources = NULL;
        if (!line.size || line.start[0] == '.')
            start = NULL;
        else if (!start && (last == ';' || last == ':'))
            start = sources;
        if (start && !*start)
            *start = source;
        last = last_character(line, last);
    }
}

static void append_location(const LineTable *table, const LineRow *row, Text *ptx) {
    const LineRow *chain[DEEPEST_INLINING];
    size_t depth = 0;
    // Past the limit, each caller takes the last place in turn, so that the outermost is kept.
    for (unsigned steps = 0; row && row->file && steps < PTX_MAX_NESTING; steps++) {
        depth = MIN(depth + 1, COUNT_OF(chain));
        chain[depth - 1] = row;
        row = row->caller ? &table->rows.items[row->caller - 1] : NULL;
    }
    for (size_t i = depth; i--;) {
        text_format(ptx, ".loc %u %u 0", chain[i]->file, chain[i]->line);
        if (i + 1 < depth)
            text_format(ptx, ", inlined_at %u %u 0", chain[i + 1]->file, chain[i + 1]->line);
        text_append(ptx, " ", 1);
    }
}

static void append_escaped(const char *name, Text *ptx) {
    for (const uint8_t *at = (const uint8_t *)name; *at; at++) {
        if (*at < ' ' || *at == '"' || *at == '\\')
            text_format(ptx, "\\%03o", *at);
        else
            text_append(ptx, at, 1);
    }
}

static void append_files(const LineTable *table, Text *ptx) {
    for (uint32_t i = 0; i < table->files.count; i++) {
        text_format(ptx, ".file %u \"", i + 1);
        append_escaped(table->files.items[i].folder, ptx);
        append_escaped(*table->files.items[i].folder ? "/" : "", ptx);
        append_escaped(table->files.items[i].name, ptx);
        text_format(ptx, "\"\n");
    }
}

static Bytes take_object(Bytes *rest, size_t *line_count) {
    Bytes object = *rest;
    bool has_version = false;
    for (*line_count = 0; rest->size; ++*line_count) {
        if (bytes_start_with(*rest, ".version") && has_version)
            break;
        has_version |= bytes_start_with(take_line(rest), ".version");
    }
    object.size -= rest->size;
    return object;
}

void debug_text_take(DebugLines *lines, const char *section, Bytes *rest, Text *ptx) {
    size_t count;
    Bytes object = take_object(rest, &count);
    bool has_lines = lines->of_source.files.count && lines->objects++ < MOST_OBJECTS;
    const LineRow **sources = has_lines ? calloc(count + 1, sizeof(const LineRow *)) : NULL;
    if (sources) {
        find_sources(lines, section, sources, count);
        move_to_starts(object, sources);
    }
    for (size_t i = 0; i < count; i++) {
        if (sources)
            append_location(&lines->of_source, sources[i], ptx);
        Bytes line = take_line(&object);
        text_append(ptx, line.start, line.size);
        text_append(ptx, "\n", 1);
    }
    if (sources)
        append_files(&lines->of_source, ptx);
    free(sources);
}
