// A commit's results, put together from its shards and reruns.
#include <stdlib.h>

#include "profile/case_building.h"
#include "store/layout.h"

typedef struct {
    uint32_t rank; // of its commit
    StoreEntry entry;
    CaseSet set;
} Piece;

typedef struct {
    Store *store;
    StorePlace place;
    const char *const *commits;
    uint32_t commit_count;
    StoredRuns *runs;
    LIST(Piece) pieces;
} Gathering;

static void check(const Gathering *gathering, bool ok) {
    if (!ok)
        longjmp(gathering->runs->arena.escape->target, 1);
}

static bool is_in_place(const StoreEntry *entry, StorePlace place) {
    if (place.shelf == SHELF_COMMITS)
        return entry->place.shelf != SHELF_PULLS;
    return entry->place.shelf == place.shelf &&
           (!place.label || !strcmp(place.label, entry->place.label));
}

static int by_rank_and_date(const void *a, const void *b) {
    const Piece *left = a, *right = b;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    int64_t left_date = case_set_date(&left->set, FACT_RUN_DATE),
            right_date = case_set_date(&right->set, FACT_RUN_DATE);
    if (left_date != right_date)
        return left_date < right_date ? -1 : 1;
    return strcmp(id_in_name(left->entry.name), id_in_name(right->entry.name));
}

static void choose_pieces(Gathering *gathering, Error *error) {
    Arena *arena = &gathering->runs->arena;
    StoreListing listing;
    check(gathering, store_list(gathering->store, &listing, error));
    NameTable ranks = {0};
    for (uint32_t i = gathering->commit_count; i--;)
        names_put(&ranks, arena, gathering->commits[i], strlen(gathering->commits[i]), i);
    LIST(StoreEntry) chosen = {0};
    for (const StoreEntry *entry = listing.items; entry < listing.items + listing.count; entry++) {
        uint32_t rank = names_find(&ranks, entry->commit, strlen(entry->commit));
        if (!is_in_place(entry, gathering->place) ||
            (gathering->commit_count && rank == NAME_MISSING))
            continue;
        if (rank == NAME_MISSING) {
            rank = ranks.count;
            names_put(&ranks, arena, entry->commit, strlen(entry->commit), rank);
        }
        *LIST_PUSH(arena, gathering->pieces) = (Piece){.rank = rank, .entry = *entry};
        *LIST_PUSH(arena, chosen) = *entry;
    }
    check(gathering, store_fetch(gathering->store, chosen.items, chosen.count, error));
}

static void load_pieces(Gathering *gathering, Error *error) {
    StoredRuns *runs = gathering->runs;
    for (uint32_t i = 0; i < gathering->pieces.count; i++) {
        Piece *piece = &gathering->pieces.items[i];
        if (store_load(gathering->store, &piece->entry, &piece->set, error))
            continue;
        check(gathering, error->kind == ERROR_INVALID || error->kind == ERROR_NOT_FOUND);
        const char *message = arena_copy(&runs->arena, error->message);
        *LIST_PUSH(&runs->arena, runs->damaged) = message;
        case_set_release(&piece->set);
        piece->rank = NAME_MISSING;
    }
    if (gathering->pieces.count)
        qsort(gathering->pieces.items, gathering->pieces.count, sizeof(Piece), by_rank_and_date);
}

static bool can_merge(const StoredRuns *runs, const CaseSet *earlier, const CaseSet *later) {
    if (setting_difference(&earlier->info, &later->info))
        return false;
    for (uint32_t i = 0; runs->keeps_versions && i < later->cases.count; i++) {
        const Case *now = &later->cases.items[i], *then = case_set_find(earlier, now->key);
        if (then && then->status == CASE_OK && then->version && now->version &&
            strcmp(then->version, now->version))
            return false;
    }
    return true;
}

static void gather(void *context) {
    Gathering *gathering = context;
    StoredRuns *runs = gathering->runs;
    Error *error = runs->arena.escape->error;
    choose_pieces(gathering, error);
    load_pieces(gathering, error);
    uint32_t first_of_commit = runs->sets.count;
    for (uint32_t i = 0; i < gathering->pieces.count; i++) {
        Piece *piece = &gathering->pieces.items[i];
        if (piece->rank == NAME_MISSING)
            break;
        if (i && piece->rank != piece[-1].rank)
            first_of_commit = runs->sets.count;
        uint32_t same = first_of_commit;
        while (same < runs->sets.count && !can_merge(runs, &runs->sets.items[same], &piece->set))
            same++;
        if (same < runs->sets.count) {
            check(gathering, case_set_merge(&runs->sets.items[same], &piece->set, error));
            continue;
        }
        *LIST_PUSH(&runs->arena, runs->sets) = piece->set;
        piece->set = (CaseSet){0};
    }
}

bool store_read(Store *store, StorePlace place, const char *const *commits, uint32_t commit_count,
                StoredRuns *runs, Error *error) {
    Gathering gathering = {store, place, commits, commit_count, .runs = runs};
    bool ok = run_guarded(&runs->arena, gather, &gathering, error);
    for (uint32_t i = 0; i < gathering.pieces.count; i++)
        case_set_release(&gathering.pieces.items[i].set);
    return ok;
}

void stored_runs_release(StoredRuns *runs) {
    for (uint32_t i = 0; i < runs->sets.count; i++)
        case_set_release(&runs->sets.items[i]);
    arena_release(&runs->arena);
    *runs = (StoredRuns){0};
}
