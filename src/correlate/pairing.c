#include "correlate/pairing.h"

#include <string.h>

#include "correlate/spelling.h"

// Kernels of both runs that go by one name.
typedef struct {
    uint32_t parent; // a union-find forest; the rest holds at its roots
    uint32_t kernels[SIDE_COUNT];
    bool lacks_grid, lacks_block;
} Family;

typedef struct {
    Arena *arena;
    const Sequence *const *runs;
    Family *families; // the simulated kernels', then the measured ones'
    bool flat_grids, flat_blocks;
    ShapeTable keys;
    uint32_t *key_of[SIDE_COUNT]; // each launch
} Matcher;

static Family *family_of(const Matcher *matcher, Side side, uint32_t kernel) {
    Family *families = matcher->families;
    uint32_t index = kernel + (side == MEASURED ? matcher->runs[SIMULATED]->kernels.count : 0);
    while (families[index].parent != index)
        index = families[index].parent = families[families[index].parent].parent;
    return &families[index];
}

static void unite(const Matcher *matcher, uint32_t simulated, uint32_t measured) {
    family_of(matcher, MEASURED, measured)->parent =
        family_of(matcher, SIMULATED, simulated)->parent;
}

// NULL for a kernel that the other run has under the very same name.
static const Spelling **spell_the_rest(const Matcher *matcher, Side side) {
    const Sequence *run = matcher->runs[side], *other = matcher->runs[!side];
    const Spelling **spellings = ARENA_NEW(matcher->arena, const Spelling *, run->kernels.count);
    for (uint32_t i = 0; i < run->kernels.count; i++) {
        const char *full = run->kernels.items[i].name.full;
        uint32_t same = names_find(&other->by_full_name, full, strlen(full));
        if (same == NAME_MISSING) {
            Spelling *spelling = ARENA_NEW(matcher->arena, Spelling, 1);
            *spelling = spelling_of(matcher->arena, &run->kernels.items[i]);
            spellings[i] = spelling;
        } else if (side == SIMULATED) {
            unite(matcher, i, same);
        }
    }
    return spellings;
}

static void find_families(Matcher *matcher) {
    uint32_t simulated = matcher->runs[SIMULATED]->kernels.count;
    uint32_t measured = matcher->runs[MEASURED]->kernels.count;
    matcher->families = ARENA_NEW(matcher->arena, Family, simulated + measured);
    for (uint32_t i = 0; i < simulated + measured; i++)
        matcher->families[i].parent = i;
    const Spelling **ours = spell_the_rest(matcher, SIMULATED);
    const Spelling **theirs = spell_the_rest(matcher, MEASURED);
    for (uint32_t i = 0; i < simulated; i++)
        for (uint32_t j = 0; ours[i] && j < measured; j++)
            if (theirs[j] && spellings_agree(ours[i], theirs[j]))
                unite(matcher, i, j);
}

static void survey_run(Matcher *matcher, Side side) {
    const Sequence *run = matcher->runs[side];
    bool flat_grids = true, flat_blocks = true;
    for (uint32_t i = 0; i < run->kernels.count; i++)
        family_of(matcher, side, i)->kernels[side]++;
    for (const Shape *shape = run->shapes.items; shape < run->shapes.items + run->shapes.count;
         shape++) {
        Family *family = family_of(matcher, side, shape->kernel);
        family->lacks_grid |= !dim3_volume(shape->grid);
        family->lacks_block |= !dim3_volume(shape->block);
        flat_grids &= shape->grid.y <= 1 && shape->grid.z <= 1;
        flat_blocks &= shape->block.y <= 1 && shape->block.z <= 1;
    }
    // Some exports give only the number of blocks and threads.
    if (side == MEASURED) {
        matcher->flat_grids = flat_grids;
        matcher->flat_blocks = flat_blocks;
    }
}

static Dim3 comparable(Dim3 extent, bool unknown, bool flat) {
    uint64_t volume = unknown ? 0 : dim3_volume(extent);
    return unknown || flat ? (Dim3){(uint32_t)volume, (uint32_t)(volume >> 32), 0} : extent;
}

static uint32_t *keys_of(Matcher *matcher, Side side) {
    const Sequence *run = matcher->runs[side];
    uint32_t *keys = ARENA_NEW(matcher->arena, uint32_t, run->count);
    for (uint32_t id = 0; id < run->count; id++) {
        const Shape *shape = sequence_shape(run, id);
        const Family *family = family_of(matcher, side, shape->kernel);
        Shape key = {.kernel = family->parent,
                     .grid = comparable(shape->grid, family->lacks_grid, matcher->flat_grids),
                     .block = comparable(shape->block, family->lacks_block, matcher->flat_blocks)};
        keys[id] = shapes_add(&matcher->keys, &key);
    }
    return keys;
}

// Where the other run first occurs in this one as an unbroken part; 0 if it never does.
static uint32_t start_of_part(const Matcher *matcher, Side side) {
    size_t size = matcher->runs[side]->count * sizeof(uint32_t);
    size_t part_size = matcher->runs[!side]->count * sizeof(uint32_t);
    const char *whole = (const char *)matcher->key_of[side];
    for (size_t from = 0; part_size && from + part_size <= size; from++) {
        const char *found = memmem(whole + from, size - from, matcher->key_of[!side], part_size);
        if (!found)
            break;
        from = (size_t)(found - whole);
        if (from % sizeof(uint32_t) == 0)
            return (uint32_t)(from / sizeof(uint32_t));
    }
    return 0;
}

static void pair_in_order(const Matcher *matcher, const Buckets *measured, Pairing *pairing) {
    uint32_t *taken = ARENA_NEW(matcher->arena, uint32_t, matcher->keys.count);
    for (uint32_t id = start_of_part(matcher, MEASURED); id--;)
        taken[matcher->key_of[MEASURED][id]]++;
    const Sequence *run = matcher->runs[SIMULATED];
    for (uint32_t id = start_of_part(matcher, SIMULATED); id < run->count; id++) {
        uint32_t key = matcher->key_of[SIMULATED][id];
        if (taken[key] == bucket_size(measured, key))
            continue;
        uint32_t partner = measured->ids[measured->start[key] + taken[key]++];
        const Family *family = &matcher->families[matcher->keys.items[key].kernel];
        pairing->partner[SIMULATED][id] = partner;
        pairing->partner[MEASURED][partner] = id;
        pairing->pairs++;
        pairing->ambiguous += family->kernels[SIMULATED] + family->kernels[MEASURED] > 2;
        pairing->shapeless += family->lacks_grid || family->lacks_block;
    }
}

static Unpaired *explain_the_rest(const Matcher *matcher, Side side, const uint32_t *partner,
                                  const Buckets *others) {
    const Sequence *run = matcher->runs[side];
    Unpaired *unpaired = ARENA_NEW(matcher->arena, Unpaired, run->kernels.count);
    for (uint32_t id = 0; id < run->count; id++) {
        if (partner[id] != NO_INDEX)
            continue;
        uint32_t kernel = sequence_shape(run, id)->kernel;
        UnpairedReason reason = bucket_size(others, matcher->key_of[side][id]) ? UNPAIRED_SURPLUS
                                : family_of(matcher, side, kernel)->kernels[!side]
                                    ? UNPAIRED_SHAPE
                                    : UNPAIRED_KERNEL;
        if (!unpaired[kernel].launches[reason]++)
            unpaired[kernel].first[reason] = id;
    }
    return unpaired;
}

Pairing pairing_of(Arena *arena, const Sequence *const runs[SIDE_COUNT]) {
    Matcher matcher = {
        .arena = arena,
        .runs = runs,
        .keys = shapes_create(arena, runs[SIMULATED]->shapes.count + runs[MEASURED]->shapes.count)};
    Pairing pairing = {0};
    Buckets by_key[SIDE_COUNT];
    find_families(&matcher);
    for (Side side = 0; side < SIDE_COUNT; side++)
        survey_run(&matcher, side);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        matcher.key_of[side] = keys_of(&matcher, side);
        pairing.partner[side] = ARENA_NEW(arena, uint32_t, runs[side]->count);
        for (uint32_t id = 0; id < runs[side]->count; id++)
            pairing.partner[side][id] = NO_INDEX;
    }
    for (Side side = 0; side < SIDE_COUNT; side++)
        by_key[side] =
            buckets_create(arena, matcher.key_of[side], runs[side]->count, matcher.keys.count);
    pair_in_order(&matcher, &by_key[MEASURED], &pairing);
    for (Side side = 0; side < SIDE_COUNT; side++)
        pairing.unpaired[side] =
            explain_the_rest(&matcher, side, pairing.partner[side], &by_key[!side]);
    return pairing;
}
