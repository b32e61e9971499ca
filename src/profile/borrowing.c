// Detail for launches whose times come from an earlier profile: today's lines, that run's stalls.
#include "base/guarded.h"
#include "profile/database.h"
#include "profile/digests.h"

static DetailRow row_of(const GatheredKernel *kernel, const GatheredLine *line) {
    DetailRow row = {.kind = line->text ? ROW_PTX_LINE : ROW_SOURCE_LINE,
                     .text = line->text,
                     .values = line->values};
    for (; line; line = line->caller ? kernel->lines.items[line->caller - 1] : NULL)
        row.frames[row.depth++] = line->where;
    return row;
}

bool profile_take_rows(Profile *profile, const Profile *other, Error *error) {
    bool ok = true;
    for (uint32_t k = 0; k < other->gathered.kernels.count; k++) {
        const GatheredKernel *kernel = other->gathered.kernels.items[k];
        for (uint32_t i = 0; ok && i < kernel->lines.count; i++) {
            DetailRow row = row_of(kernel, kernel->lines.items[i]);
            ok = profile_add_rows(profile, kernel->name, &row, 1, error);
        }
        for (uint32_t i = 0; ok && i < kernel->opcodes.count; i++) {
            const DetailOpcode *opcode = &kernel->opcodes.items[i];
            DetailRow row = {.kind = ROW_OPCODE, .text = opcode->name, .values = opcode->values};
            ok = profile_add_rows(profile, kernel->name, &row, 1, error);
        }
    }
    return ok;
}

// For each file, the first of its lines that has counts.
typedef LIST(SourceLine) Firsts;

typedef struct {
    Arena arena;
    const GatheredKernel *kernel;
    const KernelDetail *earlier;
    Firsts old_firsts, new_firsts;
    NameTable by_frames; // the kernel's lines
    LIST(DetailRow) rows;
    bool agrees;
} Borrower;

static SourceLine *first_in(const Firsts *firsts, const char *file) {
    for (uint32_t i = 0; i < firsts->count; i++)
        if (!strcmp(firsts->items[i].file, file))
            return &firsts->items[i];
    return NULL;
}

static void note_line(Arena *arena, Firsts *firsts, SourceLine where) {
    SourceLine *first = first_in(firsts, where.file);
    if (first)
        first->line = MIN(first->line, where.line);
    else
        *LIST_PUSH(arena, *firsts) = where;
}

static size_t common_ending(const char *a, const char *b) {
    size_t a_length = strlen(a), b_length = strlen(b), length = 0;
    while (length < MIN(a_length, b_length) && a[a_length - length - 1] == b[b_length - length - 1])
        length++;
    return length;
}

// A kernel's lines in one file have all moved by the same distance, or its digest would differ.
static SourceLine moved(const Borrower *borrower, SourceLine old) {
    const SourceLine *from = first_in(&borrower->old_firsts, old.file);
    if (!from)
        return old;
    const Firsts *files = &borrower->new_firsts;
    const SourceLine *to = &files->items[MIN(from - borrower->old_firsts.items, files->count - 1)];
    for (uint32_t i = 0; i < files->count; i++)
        if (common_ending(files->items[i].file, old.file) > common_ending(to->file, old.file))
            to = &files->items[i];
    return (SourceLine){to->file, old.line - from->line + to->line};
}

static const char *key_of(Arena *arena, const DetailRow *row) {
    const char *key = "";
    for (uint32_t i = 0; i < row->depth; i++)
        key = arena_format(arena, "%s%u:%s\n", key, row->frames[i].line, row->frames[i].file);
    return key;
}

static bool has_any(const DetailValues *values, DetailMetric first, DetailMetric end) {
    while (first < end && !values->of[first])
        first++;
    return first < end;
}

static DetailValues timed_part(DetailValues values) {
    memset(values.of, 0, DETAIL_FIRST_TIMED * sizeof *values.of);
    return values;
}

static const char *text_of(const KernelDetail *detail, SourceLine where) {
    for (uint32_t i = 0; i < detail->texts.count; i++)
        if (!source_line_compare(detail->texts.items[i].where, where))
            return detail->texts.items[i].text;
    return "";
}

// A line may have been issued without being counted, and then is not among today's.
static void borrow_line(Borrower *borrower, const DetailLine *old) {
    const GatheredKernel *kernel = borrower->kernel;
    DetailRow row = {.kind = kernel->is_ptx ? ROW_PTX_LINE : ROW_SOURCE_LINE};
    for (const DetailLine *line = old; line; line = line->caller)
        row.frames[row.depth++] = moved(borrower, line->where);
    const char *key = key_of(&borrower->arena, &row);
    uint32_t index = names_find(&borrower->by_frames, key, strlen(key));
    if (index != NAME_MISSING)
        row = row_of(kernel, kernel->lines.items[index]);
    else if (kernel->is_ptx)
        row.text = text_of(borrower->earlier, old->where);
    for (DetailMetric count = DETAIL_WARP_INSTRUCTIONS; count <= DETAIL_THREAD_INSTRUCTIONS;
         count++)
        borrower->agrees &= row.values.of[count] == old->values.of[count];
    row.values = timed_part(old->values);
    if (has_any(&row.values, DETAIL_FIRST_TIMED, DETAIL_COUNT))
        *LIST_PUSH(&borrower->arena, borrower->rows) = row;
}

static void find_rows(void *context) {
    Borrower *borrower = context;
    Arena *arena = &borrower->arena;
    const GatheredKernel *kernel = borrower->kernel;
    const KernelDetail *earlier = borrower->earlier;
    DetailValues total = {0};
    for (uint32_t i = 0; i < kernel->lines.count; i++) {
        DetailRow row = row_of(kernel, kernel->lines.items[i]);
        const char *key = key_of(arena, &row);
        names_put(&borrower->by_frames, arena, key, strlen(key), i);
        note_line(arena, &borrower->new_firsts, row.frames[0]);
        detail_add(&total, &row.values);
    }
    borrower->agrees =
        kernel->lines.count && !total.of[DETAIL_ISSUED_INSTRUCTIONS] &&
        total.of[DETAIL_WARP_INSTRUCTIONS] == earlier->total.of[DETAIL_WARP_INSTRUCTIONS];
    for (uint32_t i = 0; i < earlier->lines.count; i++)
        if (has_any(&earlier->lines.items[i]->values, 0, DETAIL_FIRST_TIMED))
            for (const DetailLine *line = earlier->lines.items[i]; line; line = line->caller)
                note_line(arena, &borrower->old_firsts, line->where);
    for (uint32_t i = 0; borrower->agrees && i < earlier->lines.count; i++)
        borrow_line(borrower, earlier->lines.items[i]);
    for (uint32_t i = 0; i < earlier->opcodes.count; i++)
        *LIST_PUSH(arena, borrower->rows) =
            (DetailRow){.kind = ROW_OPCODE,
                        .text = earlier->opcodes.items[i].name,
                        .values = timed_part(earlier->opcodes.items[i].values)};
}

bool profile_borrow_detail(Profile *profile, const char *kernel, const KernelDetail *earlier,
                           Error *error) {
    uint32_t index = names_find(&profile->gathered.by_name, kernel, strlen(kernel));
    if (index == NAME_MISSING)
        return true;
    Borrower borrower = {.kernel = profile->gathered.kernels.items[index], .earlier = earlier};
    bool ok = run_guarded(&borrower.arena, find_rows, &borrower, error);
    if (ok && borrower.agrees)
        ok = profile_add_rows(profile, kernel, borrower.rows.items, borrower.rows.count, error) &&
             (!earlier->activity.count ||
              profile_offer_activity(profile, kernel, &earlier->activity, error));
    arena_release(&borrower.arena);
    return ok;
}
