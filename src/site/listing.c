// The changes as text, JSON or CSV.
#include <math.h>
#include <string.h>

#include "report/cases.h"
#include "report/csv.h"
#include "report/words.h"
#include "site/steps.h"

enum { MOST_RANGES = 20, MOST_CHANGES = 6 };

void describe_range(const Site *site, uint32_t from, uint32_t to, Text *text) {
    const Commit *last = &site->commits.items[to];
    uint32_t length = range_length(site, from, to);
    if (from == NO_COMMIT || length == 1) {
        text_format(text, "%.8s%s%s", last->hash, last->subject ? " " : "",
                    last->subject ? last->subject : "");
        return;
    }
    text_format(text, "%.8s..%.8s", site->commits.items[from].hash, last->hash);
    if (length)
        text_format(text, " (%u commits)", length);
}

void describe_change(const SiteChange *change, Text *text) {
    if (!change->stretch) {
        const char *reason = change->reason ? change->reason : "";
        text_format(text, "fails%s%.*s", *reason ? ": " : "", (int)strcspn(reason, "\n"), reason);
        return;
    }
    static const char *const words[][2] = {{VALUE_TIME, "time"},
                                           {VALUE_HOST_TIME, "host time"},
                                           {VALUE_ENERGY, "energy"},
                                           {VALUE_PEAK_MEMORY, "peak memory"}};
    const char *name = change->stretch->name;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        name = strcmp(name, words[i][0]) ? name : words[i][1];
    text_format(text, "%s %s   ", words_change(change_size(change)).text, name);
    case_amount(change->before, change->stretch->unit, text);
    text_format(text, " -> ");
    case_amount(change->after, change->stretch->unit, text);
}

void describe_cause(const SiteCause *cause, Text *text) {
    text_format(text, "%s: %s %s -> %s%s%s", cause->kernel, cause->label, cause->before,
                cause->after, *cause->place ? "   " : "", cause->place);
}

static void print_range(FILE *file, const Site *site, const Range *range, Text *line) {
    text_format(line, "%s", range->is_drift ? "Drift over " : "");
    describe_range(site, range->from, range->to, line);
    print_and_clear(file, line);
    const SiteChange *explained = NULL;
    for (uint32_t i = 0; i < MIN(range->changes.count, MOST_CHANGES); i++) {
        const SiteChange *change = range->changes.items[i];
        text_format(line, "  %-9s  %s on %s  ", site_state_names[change->state], change->of->label,
                    site->targets.items[change->target].label);
        describe_change(change, line);
        if (!range->is_drift && (change->from != range->from || change->to != range->to))
            text_format(line, "   somewhere in %.8s..%.8s", site->commits.items[change->from].hash,
                        site->commits.items[change->to].hash);
        print_and_clear(file, line);
        if (change->causes.count && (!explained || !strcmp(change->stretch->name, VALUE_TIME))) {
            explained = change;
            text_format(line, "               ");
            describe_cause(change->causes.items, line);
            print_and_clear(file, line);
        }
    }
    if (range->changes.count > MOST_CHANGES)
        fprintf(file, "  and %u more\n", range->changes.count - MOST_CHANGES);
    fputc('\n', file);
}

static bool print_text(FILE *file, const Site *site, Error *error) {
    Text line = {0};
    uint32_t standing = 0;
    for (uint32_t r = 0; r < site->ranges.count; r++) {
        standing += site->ranges.items[r].changes.items[0]->state == STATE_REGRESSED;
        if (r < MOST_RANGES)
            print_range(file, site, &site->ranges.items[r], &line);
    }
    if (site->ranges.count > MOST_RANGES)
        fprintf(file, "These are the latest %d ranges; JSON and CSV list all.\n", MOST_RANGES);
    fprintf(file, "%s over %s, in %s order: ",
            words_plural(site->benchmarks.count, "benchmark", "benchmarks").text,
            words_plural(site->commits.count, "commit", "commits").text,
            site->branch ? "git's" : "date");
    if (site->ranges.count)
        fprintf(file, "%s in %s, %u with a regression that stands.\n",
                words_plural(site->changes.count, "change", "changes").text,
                words_plural(site->ranges.count, "range", "ranges").text, standing);
    else
        fputs("no changes.\n", file);
    bool ok = !line.failed || error_no_memory(error);
    text_release(&line);
    return ok;
}

static const char *hash_at(const Site *site, uint32_t commit) {
    return commit == NO_COMMIT ? NULL : site->commits.items[commit].hash;
}

json_object *json_causes(const SiteChange *change) {
    json_object *causes = json_object_new_array_ext((int)change->causes.count + 1);
    for (uint32_t i = 0; i < change->causes.count; i++) {
        const SiteCause *cause = &change->causes.items[i];
        json_object *object = json_object_new_object();
        json_put(object, "kernel", json_text(cause->kernel));
        json_put(object, "metric", json_text(cause->metric));
        json_put(object, "label", json_text(cause->label));
        json_put(object, "old", json_text(cause->before));
        json_put(object, "new", json_text(cause->after));
        json_put(object, "source", json_text(*cause->place ? cause->place : NULL));
        json_object_array_add(causes, object);
    }
    return causes;
}

static json_object *json_change(const Site *site, const SiteChange *change) {
    const Stretch *stretch = change->stretch;
    json_object *object = json_object_new_object();
    json_put(object, "benchmark", json_text(site->benchmarks.items[change->of->benchmark].name));
    json_put(object, "case", json_text(change->of->label));
    json_put(object, "target", json_text(site->targets.items[change->target].label));
    json_put(object, "kind", json_text(site_kind_names[change->kind]));
    json_put(object, "state", json_text(site_state_names[change->state]));
    json_put(object, "from", json_text(hash_at(site, change->from)));
    json_put(object, "to", json_text(hash_at(site, change->to)));
    json_put(object, "commit", json_text(hash_at(site, change->at)));
    json_put(object, "recovered_at", json_text(hash_at(site, change->recovered_at)));
    json_put(object, "value", json_text(stretch ? stretch->name : NULL));
    json_put(object, "unit", json_text(stretch ? stretch->unit : NULL));
    json_put(object, "origin", json_text(stretch ? origin_names[stretch->origin] : NULL));
    json_put(object, "old", json_number(stretch ? change->before : NAN));
    json_put(object, "new", json_number(stretch ? change->after : NAN));
    json_put(object, "change_percent", json_number(change_size(change) * 100));
    json_put(object, "now_percent", json_number(stretch ? change->now * 100 : NAN));
    json_put(object, "reason", json_text(change->reason));
    json_put(object, "causes", json_causes(change));
    json_put(object, "report", json_text(change->report));
    return object;
}

static json_object *json_range(const Site *site, const Range *range) {
    json_object *object = json_object_new_object(), *changes = json_object_new_array();
    uint32_t length = range_length(site, range->from, range->to);
    json_put(object, "from", json_text(hash_at(site, range->from)));
    json_put(object, "to", json_text(hash_at(site, range->to)));
    json_put(object, "commits", length ? json_number(length) : NULL);
    json_put(object, "subject", json_text(site->commits.items[range->to].subject));
    json_put(object, "drift", json_object_new_boolean(range->is_drift));
    for (uint32_t i = 0; i < range->changes.count; i++)
        json_object_array_add(changes, json_change(site, range->changes.items[i]));
    json_put(object, "changes", changes);
    return object;
}

static bool print_json(FILE *file, const Site *site, Error *error) {
    json_object *document = json_document();
    json_put(document, "order", json_text(site->branch ? "git" : "date"));
    json_put(document, "commits", json_number(site->commits.count));
    json_put(document, "benchmarks", json_number(site->benchmarks.count));
    json_put(document, "values", json_number((double)site->value_count));
    json_put(document, "warnings", json_texts(site->warnings.items, site->warnings.count));
    bool ok = json_print_members(file, document, error);
    fputs(", \"ranges\": [", file);
    for (uint32_t r = 0; ok && r < site->ranges.count; r++) {
        fputs(r ? ",\n" : "\n", file);
        ok = json_print(file, json_range(site, &site->ranges.items[r]), error);
    }
    fputs("] }\n", file);
    return ok;
}

static void print_row(Csv *csv, const Site *site, const Range *range, const SiteChange *change) {
    const Stretch *stretch = change->stretch;
    const SiteCause *cause = change->causes.count ? change->causes.items : NULL;
    const char *const texts[] = {hash_at(site, range->from),
                                 hash_at(site, range->to),
                                 hash_at(site, change->at),
                                 site->commits.items[change->at].subject,
                                 site->benchmarks.items[change->of->benchmark].name,
                                 change->of->label,
                                 site->targets.items[change->target].label,
                                 site_kind_names[change->kind],
                                 site_state_names[change->state],
                                 hash_at(site, change->recovered_at),
                                 change->reason,
                                 cause ? cause->metric : NULL,
                                 cause ? cause->place : NULL,
                                 stretch ? stretch->name : NULL,
                                 stretch ? stretch->unit : NULL};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        csv_text(csv, texts[i]);
    const double numbers[] = {change->before, change->after, change_size(change) * 100,
                              change->now * 100};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        csv_number(csv, stretch ? numbers[i] : NAN);
    csv_end_row(csv);
}

bool site_list_changes(const Output *output, const Site *site, Error *error) {
    if (output->format != FORMAT_CSV)
        return (output->format == FORMAT_JSON ? print_json : print_text)(output->file, site, error);
    fputs("from,to,commit,subject,benchmark,case,target,kind,state,recovered_at,reason,cause,"
          "source,value,unit,old,new,change_percent,now_percent\n",
          output->file);
    Csv csv = {.file = output->file};
    for (uint32_t r = 0; r < site->ranges.count; r++)
        for (uint32_t i = 0; i < site->ranges.items[r].changes.count; i++)
            print_row(&csv, site, &site->ranges.items[r], site->ranges.items[r].changes.items[i]);
    return true;
}
