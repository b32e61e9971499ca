#include "history/pairing.h"

#include "history/likeness.h"

enum { MOST_TABLE_CELLS = 4 << 20, MOST_COMPARED_LINES = 40 };

static PairedSide side_of(Arena *arena, const Listing *listing, bool is_ptx) {
    PairedSide side = {listing, ARENA_NEW(arena, uint64_t, listing->count),
                       ARENA_NEW(arena, uint32_t, listing->count)};
    for (uint32_t i = 0; i < listing->count; i++) {
        const ListingLine *line = &listing->items[i];
        side.partners[i] = UNPAIRED;
        side.hashes[i] = line->text ? line_hash(line->text, is_ptx) : 0;
        // Without its text, a line is known by the kinds of thing that it does.
        for (DetailMetric metric = 0; !line->text && metric < DETAIL_FIRST_TIMED; metric++)
            if (metric == DETAIL_GLOBAL_LOAD_REQUESTS || metric == DETAIL_GLOBAL_STORE_REQUESTS ||
                metric == DETAIL_GLOBAL_ATOMIC_REQUESTS || metric == DETAIL_SHARED_REQUESTS ||
                metric == DETAIL_FP32_INSTRUCTIONS)
                side.hashes[i] = hash_mix(side.hashes[i], 1 + (line->values.of[metric] > 0));
    }
    return side;
}

static void pair(Pairing *pairing, uint32_t before, uint32_t after) {
    pairing->before.partners[before] = after;
    pairing->after.partners[after] = before;
}

typedef struct {
    uint32_t old_first, old_end, new_first, new_end;
} Gap;

// The longest common subsequence. Where its table would be too large, the later passes must do.
static void pair_in_order(Arena *arena, Pairing *pairing) {
    const uint64_t *a = pairing->before.hashes, *b = pairing->after.hashes;
    uint32_t first = 0, old_end = pairing->before.listing->count;
    uint32_t new_end = pairing->after.listing->count;
    for (; first < MIN(old_end, new_end) && a[first] == b[first]; first++)
        pair(pairing, first, first);
    while (first < MIN(old_end, new_end) && a[old_end - 1] == b[new_end - 1])
        pair(pairing, --old_end, --new_end);
    size_t rows = old_end - first, columns = new_end - first, width = columns + 1;
    if (!rows || !columns || rows * columns > MOST_TABLE_CELLS)
        return;
    a += first;
    b += first;
    Arena scratch = {.escape = arena->escape};
    uint16_t *longest = ARENA_NEW(&scratch, uint16_t, (rows + 1) * width);
    for (size_t i = rows; i--;)
        for (size_t j = columns; j--;) {
            uint16_t *cell = &longest[i * width + j];
            *cell = a[i] == b[j] ? (uint16_t)(cell[width + 1] + 1) : MAX(cell[width], cell[1]);
        }
    for (uint32_t i = 0, j = 0; i < rows && j < columns;) {
        if (a[i] == b[j])
            pair(pairing, first + i++, first + j++);
        else if (longest[(i + 1) * width + j] >= longest[i * width + j + 1])
            i++;
        else
            j++;
    }
    arena_release(&scratch);
}

static bool has_run(const PairedSide *side, uint32_t index) {
    return side->listing->items[index].values.of[DETAIL_WARP_INSTRUCTIONS] > 0;
}

static bool is_free(const PairedSide *side, uint32_t index) {
    return side->partners[index] == UNPAIRED && has_run(side, index);
}

static void pair_moved(Arena *arena, Pairing *pairing) {
    const PairedSide *before = &pairing->before, *after = &pairing->after;
    uint32_t *next_equal = ARENA_NEW(arena, uint32_t, before->listing->count);
    NameTable first_equal = {0};
    for (uint32_t i = before->listing->count; i--;) {
        const char *key = (const char *)&before->hashes[i];
        if (!is_free(before, i))
            continue;
        next_equal[i] = names_find(&first_equal, key, sizeof(uint64_t));
        names_put(&first_equal, arena, key, sizeof(uint64_t), i);
    }
    for (uint32_t j = 0; j < after->listing->count; j++) {
        const char *key = (const char *)&after->hashes[j];
        uint32_t i =
            is_free(after, j) ? names_find(&first_equal, key, sizeof(uint64_t)) : NAME_MISSING;
        if (i == NAME_MISSING)
            continue;
        pair(pairing, i, j);
        names_put(&first_equal, arena, key, sizeof(uint64_t), next_equal[i]);
    }
}

static Fingerprint print_of(Arena *arena, const PairedSide *side, uint32_t index, bool is_ptx) {
    const char *text = side->listing->items[index].text;
    return line_fingerprint(arena, text ? text : "", is_ptx);
}

// A line that has also moved needs a closer likeness, and the only one in its gap needs none.
static void pair_edited(Arena *arena, Pairing *pairing, Gap gap, bool has_moved, bool is_ptx) {
    const PairedSide *before = &pairing->before, *after = &pairing->after;
    uint32_t olds[MOST_COMPARED_LINES], news[MOST_COMPARED_LINES], old_count = 0, new_count = 0;
    Fingerprint old_prints[MOST_COMPARED_LINES];
    for (uint32_t j = gap.new_first; j < gap.new_end && new_count < MOST_COMPARED_LINES; j++)
        if (is_free(after, j))
            news[new_count++] = j;
    for (uint32_t i = gap.old_first;
         new_count && i < gap.old_end && old_count < MOST_COMPARED_LINES; i++)
        if (is_free(before, i)) {
            old_prints[old_count] = print_of(arena, before, i, is_ptx);
            olds[old_count++] = i;
        }
    for (uint32_t j = 0; old_count && j < new_count; j++) {
        Fingerprint print = print_of(arena, after, news[j], is_ptx);
        double best = has_moved ? 0.5 : old_count == 1 && new_count == 1 ? -1 : 0.4;
        uint32_t chosen = UNPAIRED;
        for (uint32_t i = 0; i < old_count; i++) {
            double likeness = fingerprint_likeness(&old_prints[i], &print);
            if (is_free(before, olds[i]) && likeness > best) {
                best = likeness;
                chosen = olds[i];
            }
        }
        if (chosen != UNPAIRED)
            pair(pairing, chosen, news[j]);
    }
}

Pairing pairing_make(Arena *arena, const Listing *before, const Listing *after, bool is_ptx) {
    Pairing pairing = {side_of(arena, before, is_ptx), side_of(arena, after, is_ptx)};
    pair_in_order(arena, &pairing);
    LIST(Gap) gaps = {0};
    Gap gap = {0};
    for (uint32_t j = 0; j <= after->count; j++) {
        gap.new_end = j;
        gap.old_end = j < after->count ? pairing.after.partners[j] : before->count;
        if (gap.old_end == UNPAIRED)
            continue;
        if (gap.old_first < gap.old_end && gap.new_first < gap.new_end)
            *LIST_PUSH(arena, gaps) = gap;
        gap = (Gap){.old_first = gap.old_end + 1, .new_first = j + 1};
    }
    pair_moved(arena, &pairing);
    for (uint32_t i = 0; i < gaps.count; i++)
        pair_edited(arena, &pairing, gaps.items[i], false, is_ptx);
    pair_edited(arena, &pairing, (Gap){0, before->count, 0, after->count}, true, is_ptx);
    return pairing;
}
