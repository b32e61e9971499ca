// The steps that make a site, in their order. They give up through the escape of its arena.
#pragma once

#include "profile/case_building.h"
#include "report/page.h"
#include "site/site.h"

#define HISTORY_FOLDER "history"
#define REPORT_FOLDER "steps"
#define INDEX_FILE "index.html"
#define FEED_FILE "feed.xml"
#define FEED_MARK "<generator>Warpgauge</generator>"

// Runs a step with escapes in place.
bool site_guarded(Site *site, void (*step)(Site *site, const void *context), const void *context,
                  Error *error);

static inline Error *site_error(const Site *site) {
    return site->arena.escape->error;
}

// For a call that was given site_error.
static inline void site_require(const Site *site, bool ok) {
    if (!ok)
        longjmp(site->arena.escape->target, 1);
}

// Moves site->text into the arena.
const char *site_keep_text(Site *site);
void site_clear_scratch(Site *site);
uint64_t hash_text(uint64_t hash, const char *text);

void gather_history(Site *site);
void gather_pulls(Site *site);

// Joins those that are one benchmark under several names, and gives each its file.
void name_benchmarks(Site *site);

// The case's stretch whose values may be compared with those of `like`, or NULL.
Stretch *stretch_find(SiteCase *of, const Stretch *like);

// Sorts the commits, and gives the new place of each.
const uint32_t *order_commits(Site *site);

// Renumbers commits by `places`, and joins settings into targets and stretches into lines.
void arrange_lines(Site *site, const uint32_t *places);

void find_changes(Site *site);
void find_failures(Site *site);
void find_acceptances(Site *site);
void group_changes(Site *site);

// The suite's benchmark that gave the name or the case, or NULL.
const Benchmark *declaration_named(const Site *site, const char *name);
const Benchmark *declaration_of(const Site *site, const SiteCase *of);

static inline bool is_judged(const Site *site, const Stretch *stretch, uint32_t commit) {
    return stretch->judges_off_line || !site->commits.items[commit].is_off_line;
}

static inline double change_size(const SiteChange *change) {
    return change->stretch ? relative_change(change->before, change->after) : __builtin_nan("");
}

// How many commits the range holds, measured or not; 0 where that is not known.
uint32_t range_length(const Site *site, uint32_t from, uint32_t to);

// These append words for people: "1a2b3c4d..5e6f7a8b", and "+38% time_ns  4.99 us -> 6.89 us".
void describe_range(const Site *site, uint32_t from, uint32_t to, Text *text);
void describe_change(const SiteChange *change, Text *text);
void describe_cause(const SiteCause *cause, Text *text);

// What the pages read; web/site/data.js and history.js give the shapes.
json_object *index_data(Site *site);
json_object *history_data(Site *site, const SiteBenchmark *benchmark);
json_object *trend_data(Site *site, const SiteBenchmark *benchmark);
json_object *json_causes(const SiteChange *change);

bool feed_print(FILE *file, const Site *site, Error *error);
