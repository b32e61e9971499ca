// What the site's one page holds: commits, benchmarks and changes. Histories come on demand.
#include <inttypes.h>
#include <math.h>

#include "site/steps.h"

static double commit_or_none(uint32_t commit) {
    return commit == NO_COMMIT ? NAN : (double)commit;
}

static json_object *json_commit(Site *site, const Commit *commit) {
    json_object *object = json_object_new_object();
    json_put(object, "hash", json_text(commit->hash));
    json_put(object, "date", json_number((double)commit->date));
    uint32_t place = (uint32_t)(commit - site->commits.items);
    if (commit->subject)
        json_put(object, "subject", json_text(commit->subject));
    if (commit->release)
        json_put(object, "release", json_text(commit->release));
    if (commit->release_report)
        json_put(object, "report", json_text(commit->release_report));
    if (commit->is_off_line)
        json_put(object, "offLine", json_object_new_boolean(true));
    if (commit->depth != NO_COMMIT)
        json_put(object, "depth", json_number(commit->depth));
    else if (place && range_length(site, place - 1, place) == 1)
        json_put(object, "follows", json_object_new_boolean(true));
    return object;
}

static json_object *json_benchmark(Site *site, const SiteBenchmark *benchmark) {
    json_object *object = trend_data(site, benchmark), *cases = json_object_new_array();
    json_put(object, "name", json_text(benchmark->name));
    json_put(object, "file", json_text(benchmark->file));
    for (uint32_t c = 0; c < benchmark->cases.count; c++) {
        const SiteCase *of = benchmark->cases.items[c];
        json_object *parameters = json_object_new_array_ext((int)of->parameters.count + 1);
        for (uint32_t p = 0; p < of->parameters.count; p++) {
            const Parameter *each = &of->parameters.items[p];
            json_object_array_add(parameters,
                                  json_texts((const char *[]){each->name, each->value}, 2));
        }
        json_object_array_add(cases, parameters);
    }
    json_put(object, "cases", cases);
    return object;
}

// A row of numbers, and then of texts, since a long history has tens of thousands.
static json_object *json_change(Site *site, const SiteChange *change) {
    const double figures[] = {change->of->benchmark,
                              change->of->number,
                              change->target,
                              change->kind,
                              change->state,
                              commit_or_none(change->from),
                              change->to,
                              change->at,
                              commit_or_none(change->recovered_at),
                              change->before,
                              change->after,
                              change->now};
    Numbers numbers = {0};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        numbers_add(&numbers, figures[i]);
    json_object *finished = numbers_finish(&numbers, &site->arena);
    json_object *row = json_object_new_array_ext(4);
    json_object_array_add(row, finished);
    json_object_array_add(row, json_text(change->stretch ? change->stretch->name : ""));
    json_object_array_add(row, json_text(change->stretch ? change->stretch->unit : ""));
    if (change->reason || change->report) {
        json_object *more = json_object_new_object();
        json_put(more, "reason", json_text(change->reason));
        json_put(more, "report", json_text(change->report));
        json_put(more, "causes", json_causes(change));
        json_object_array_add(row, more);
    }
    return row;
}

static json_object *json_range(Site *site, const Range *range) {
    json_object *object = json_object_new_object(), *changes = json_object_new_array();
    json_put(object, "from", json_number(commit_or_none(range->from)));
    json_put(object, "to", json_number(range->to));
    json_put(object, "drift", json_object_new_boolean(range->is_drift));
    for (uint32_t i = 0; i < range->changes.count; i++)
        json_object_array_add(changes, json_change(site, range->changes.items[i]));
    json_put(object, "changes", changes);
    return object;
}

static json_object *json_pull(Site *site, const Pull *pull) {
    (void)site;
    json_object *object = json_object_new_object();
    json_put(object, "label", json_text(pull->label));
    json_put(object, "commit", json_text(pull->commit));
    json_put(object, "subject", json_text(pull->subject));
    json_put(object, "verdict", json_text(pull->verdict));
    json_put(object, "report", json_text(pull->report));
    json_put(object, "date", json_number((double)pull->date));
    return object;
}

static json_object *json_target(Site *site, const Target *target) {
    (void)site;
    return json_text(target->label);
}

// Puts the list of that name in the document, with each item converted.
#define PUT_LIST(list, convert)                                                                    \
    do {                                                                                           \
        json_object *array = json_object_new_array();                                              \
        json_put(document, #list, array);                                                          \
        for (uint32_t i = 0; i < site->list.count; i++)                                            \
            json_object_array_add(array, convert(site, &site->list.items[i]));                     \
    } while (0)

json_object *index_data(Site *site) {
    json_object *document = json_document();
    json_put(document, "name", json_text(site->options.name));
    json_put(document, "stamp", json_text(arena_format(&site->arena, "%" PRIx64, site->stamp)));
    json_put(document, "branch", json_text(site->branch));
    json_put(document, "commitUrl", json_text(site->options.commit_url));
    json_put(document, "warnings", json_texts(site->warnings.items, site->warnings.count));
    json_put(document, "kinds", json_texts(site_kind_names, KIND_COUNT));
    json_put(document, "states", json_texts(site_state_names, STATE_COUNT));
    PUT_LIST(commits, json_commit);
    PUT_LIST(targets, json_target);
    PUT_LIST(benchmarks, json_benchmark);
    PUT_LIST(ranges, json_range);
    PUT_LIST(pulls, json_pull);
    return document;
}
