#include "profile/gathered.h"

#include "profile/database.h"

void gathered_release(Gathered *gathered) {
    for (uint32_t i = 0; i < gathered->kernels.count; i++)
        text_release(&gathered->kernels.items[i]->activity_arrays);
    text_release(&gathered->key);
    arena_release(&gathered->arena);
    *gathered = (Gathered){0};
}

static GatheredKernel *kernel_named(Gathered *gathered, const char *name) {
    Arena *arena = &gathered->arena;
    size_t length = strlen(name);
    uint32_t index = names_find(&gathered->by_name, name, length);
    if (index != NAME_MISSING)
        return gathered->kernels.items[index];
    GatheredKernel *kernel = ARENA_NEW(arena, GatheredKernel, 1);
    kernel->name = arena_string(arena, name, length);
    names_put(&gathered->by_name, arena, kernel->name, length, gathered->kernels.count);
    *LIST_PUSH(arena, gathered->kernels) = kernel;
    return kernel;
}

// Its index plus 1. The key is the caller, the line's number, and then two strings.
static uint32_t line_at(Gathered *gathered, GatheredKernel *kernel, uint32_t caller,
                        SourceLine where, const char *text) {
    Arena *arena = &gathered->arena;
    Text *key = &gathered->key;
    const uint32_t numbers[] = {caller, where.line};
    size_t file_bytes = strlen(where.file) + 1;
    text_clear(key);
    text_append(key, numbers, sizeof numbers);
    text_append(key, where.file, file_bytes);
    if (text)
        text_append(key, text, strlen(text));
    if (key->failed)
        escape_with(arena->escape, ERROR_NO_MEMORY, "out of memory");
    uint32_t index = names_find(&kernel->by_line_key, key->bytes, key->length);
    if (index != NAME_MISSING)
        return index + 1;
    const char *kept = arena_string(arena, key->bytes, key->length), *file = kept + sizeof numbers;
    GatheredLine *line = ARENA_NEW(arena, GatheredLine, 1);
    *line = (GatheredLine){
        .where = {file, where.line}, .caller = caller, .text = text ? file + file_bytes : NULL};
    names_put(&kernel->by_line_key, arena, kept, key->length, kernel->lines.count);
    *LIST_PUSH(arena, kernel->lines) = line;
    return kernel->lines.count;
}

static DetailValues *values_of_line(Gathered *gathered, GatheredKernel *kernel,
                                    const DetailRow *row) {
    const char *text = row->kind == ROW_PTX_LINE ? row->text : NULL;
    uint32_t line = 0;
    for (uint32_t frame = row->depth; frame--;)
        line = line_at(gathered, kernel, line, row->frames[frame], text);
    kernel->is_ptx |= row->kind == ROW_PTX_LINE;
    return &kernel->lines.items[line - 1]->values;
}

static DetailValues *values_of_opcode(Arena *arena, GatheredKernel *kernel, const char *name) {
    size_t length = strlen(name);
    uint32_t index = names_find(&kernel->by_opcode, name, length);
    if (index == NAME_MISSING) {
        const char *kept = arena_string(arena, name, length);
        index = kernel->opcodes.count;
        LIST_PUSH(arena, kernel->opcodes)->name = kept;
        names_put(&kernel->by_opcode, arena, kept, length, index);
    }
    return &kernel->opcodes.items[index].values;
}

static void add_rows(Gathered *gathered, const char *name, const DetailRow *rows, size_t count) {
    GatheredKernel *kernel = kernel_named(gathered, name);
    for (size_t i = 0; i < count; i++)
        detail_add(rows[i].kind == ROW_OPCODE
                       ? values_of_opcode(&gathered->arena, kernel, rows[i].text)
                       : values_of_line(gathered, kernel, &rows[i]),
                   &rows[i].values);
}

bool profile_add_rows(Profile *profile, const char *kernel, const DetailRow *rows, size_t count,
                      Error *error) {
    Escape escape = {.error = error};
    profile->gathered.arena.escape = &escape;
    volatile bool ok = false;
    if (!setjmp(escape.target)) {
        add_rows(&profile->gathered, kernel, rows, count);
        ok = true;
    }
    profile->gathered.arena.escape = NULL;
    return ok;
}

static bool keep_activity(GatheredKernel *kernel, const ActivitySeries *series) {
    Text *arrays = &kernel->activity_arrays;
    size_t sm_cells = (size_t)series->count * series->sms;
    text_clear(arrays);
    text_append(arrays, series->intervals, series->count * sizeof *series->intervals);
    text_append(arrays, series->issued_by_sm, sm_cells * sizeof(float));
    text_append(arrays, series->bytes_by_channel,
                (size_t)series->count * series->channels * sizeof(float));
    ActivitySeries *kept = &kernel->activity;
    *kept = (ActivitySeries){0};
    if (arrays->failed)
        return false;
    *kept = *series;
    kept->intervals = (const ActivityInterval *)arrays->bytes;
    kept->issued_by_sm = (const float *)(kept->intervals + kept->count);
    kept->bytes_by_channel = kept->issued_by_sm + sm_cells;
    return true;
}

bool profile_offer_activity(Profile *profile, const char *kernel, const ActivitySeries *series,
                            Error *error) {
    if (!profile_add_rows(profile, kernel, NULL, 0, error))
        return false;
    GatheredKernel *known = kernel_named(&profile->gathered, kernel);
    return !series->count || series->time_ns <= known->activity.time_ns ||
           keep_activity(known, series) || error_no_memory(error);
}

void profile_note_build_time(Profile *profile, time_t built) {
    profile->gathered.built = built;
}
