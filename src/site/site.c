#include <string.h>

#include "site/steps.h"

const char *const site_kind_names[KIND_COUNT] = {"step", "drift", "unconfirmed", "failure"};
const char *const site_state_names[STATE_COUNT] = {"regressed", "unsure",   "accepted",
                                                   "recovered", "improved", "changed"};

bool site_guarded(Site *site, void (*step)(Site *site, const void *context), const void *context,
                  Error *error) {
    Escape escape = {.error = error};
    site->arena.escape = site->scratch.escape = &escape;
    volatile bool ok = false;
    if (!setjmp(escape.target)) {
        step(site, context);
        ok = true;
    }
    site->arena.escape = site->scratch.escape = NULL;
    return ok;
}

const char *site_keep_text(Site *site) {
    site_require(site, !site->text.failed || error_no_memory(site_error(site)));
    const char *kept = arena_copy(&site->arena, text_string(&site->text));
    text_clear(&site->text);
    return kept;
}

void site_clear_scratch(Site *site) {
    arena_release(&site->scratch);
    site->scratch.escape = site->arena.escape;
}

uint64_t hash_text(uint64_t hash, const char *text) {
    do
        hash = hash_mix(hash, (uint8_t)*text);
    while (*text++);
    return hash;
}

static void read_all(Site *site, const void *unused) {
    (void)unused;
    gather_history(site);
    gather_pulls(site);
    name_benchmarks(site);
    arrange_lines(site, order_commits(site));
    find_changes(site);
    find_failures(site);
    find_acceptances(site);
    group_changes(site);
}

bool site_read(Site *site, const SiteOptions *options, Error *error) {
    *site = (Site){.options = *options};
    return site_guarded(site, read_all, NULL, error);
}

void site_release(Site *site) {
    stored_runs_release(&site->runs);
    text_release(&site->text);
    arena_release(&site->scratch);
    arena_release(&site->arena);
}
