// Benchmark cases as a page, whose script is web/cases.
#include "report/case_parts.h"
#include "report/cases.h"
#include "report/page.h"

extern const PageBundle cases_bundle;

json_object *json_reported_cases(const ReportedCases *reported) {
    json_object *data = json_object_new_object(), *runs = json_object_new_array();
    for (uint32_t i = 0; i < reported->count; i++) {
        const RunInfo *info = &reported->sets[i].info;
        json_object *run = json_case_set(&reported->sets[i]);
        Text setting = {0};
        setting_label(info, &setting);
        json_put(run, "path", json_text(reported->paths[i]));
        json_put(run, "setting", json_text(text_string(&setting)));
        json_put(run, "problem", json_text(run_fact(info, FACT_STATUS) ? run_problem(info) : NULL));
        json_object_array_add(runs, run);
        text_release(&setting);
    }
    json_put(data, "runs", runs);
    json_put(data, "comparison",
             reported->comparison ? json_case_comparison(reported->comparison) : NULL);
    return data;
}

bool report_cases_as_page(FILE *file, const ReportedCases *reported, Error *error) {
    json_object *data = json_document();
    json_put(data, "cases", json_reported_cases(reported));
    return page_print(file, &cases_bundle, data, error);
}
