// Findings as JSON or CSV.
#include <math.h>

#include "report/csv.h"
#include "report/findings.h"

static const char *measure_name(const Summary *summary) {
    return summary->timed ? "time_ns" : "work";
}

static json_object *json_finding(const Summary *summary, const Finding *finding) {
    json_object *object = json_object_new_object(), *calls = json_object_new_array();
    for (const DetailLine *call = finding->caller; call; call = call->caller)
        json_object_array_add(calls, json_place(call->where));
    json_put(object, "kind", json_text(finding_info[finding->kind].name));
    json_put(object, "title", json_text(finding_info[finding->kind].title));
    json_put(object, "kernel", json_text(finding->kernel->name.full));
    json_put(object, "source", json_place(finding->where));
    json_put(object, "inlined_at", calls);
    json_put(object, "text", json_text(finding->text));
    json_put(object, "measure", json_text(measure_name(summary)));
    json_put(object, "at_stake", json_number(finding->stake));
    json_put(object, "share", json_number(finding->share));
    json_put(object, "evidence", json_text(finding->evidence));
    json_put(object, "cure", json_text(finding->cure));
    return object;
}

bool findings_into_json(json_object *document, const Summary *summary, const ProfileView *view,
                        Error *error) {
    Findings findings;
    bool ok = findings_make(&findings, summary, error);
    json_object *array = json_object_new_array();
    for (uint32_t i = 0; ok && i < findings.list.count; i++)
        if (view_includes(view, findings.list.items[i].kernel))
            json_object_array_add(array, json_finding(summary, &findings.list.items[i]));
    json_put(document, "findings", array);
    findings_release(&findings);
    return ok;
}

bool findings_as_csv(FILE *file, const Summary *summary, const ProfileView *view, Error *error) {
    Findings findings;
    bool ok = findings_make(&findings, summary, error);
    if (ok)
        fputs("kind,kernel,file,line,text,measure,at_stake,share,evidence,cure\n", file);
    Csv csv = {.file = file};
    for (uint32_t i = 0; ok && i < findings.list.count; i++) {
        const Finding *finding = &findings.list.items[i];
        if (!view_includes(view, finding->kernel))
            continue;
        csv_text(&csv, finding_info[finding->kind].name);
        csv_text(&csv, finding->kernel->name.full);
        csv_text(&csv, finding->where.file);
        csv_number(&csv, finding->where.file ? (double)finding->where.line : NAN);
        csv_text(&csv, finding->text);
        csv_text(&csv, measure_name(summary));
        csv_number(&csv, finding->stake);
        csv_number(&csv, finding->share);
        csv_text(&csv, finding->evidence);
        csv_text(&csv, finding->cure);
        csv_end_row(&csv);
    }
    findings_release(&findings);
    return ok;
}
