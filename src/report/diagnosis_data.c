// A diagnosis as JSON and CSV, and as the data of its page.
#include "report/csv.h"
#include "report/diagnosis.h"

const char *assessment_measure(const Norms *norms, const Assessment *assessment) {
    if (assessment_is_by_time(assessment))
        return norms->setting.counters.items[norms->setting.landmarks.time].name;
    return isfinite(assessment->work_change) ? "priced_work" : NULL;
}

double assessment_change(const Assessment *assessment) {
    return assessment_is_by_time(assessment) ? assessment_time_change(assessment)
                                             : assessment->work_change;
}

static json_object *json_blame(const Blame *blame) {
    json_object *object = json_object_new_object();
    json_put(object, "metric", json_text(blame->counter->name));
    json_put(object, "cause", json_text(blame->cause));
    json_put(object, "expected", json_number(blame->expected));
    json_put(object, "actual", json_number(blame->actual));
    json_put(object, "deviations", json_number(blame->deviations));
    json_put(object, "source", json_place(blame->where));
    return object;
}

static json_object *json_time(const Assessment *it) {
    if (!isfinite(it->actual_time))
        return NULL;
    json_object *object = json_object_new_object();
    json_put(object, "expected", json_number(it->expected_time));
    json_put(object, "actual", json_number(it->actual_time));
    json_put(object, "change_percent", json_number(100 * assessment_time_change(it)));
    json_put(object, "margin_percent", json_number(100 * it->time_margin));
    return object;
}

static json_object *json_assessment(const Norms *norms, const JudgedRun *run,
                                    const Assessment *it) {
    json_object *object = json_object_new_object();
    json_object *metrics = json_object_new_array(), *causes = json_object_new_array();
    for (uint32_t i = 0; i < it->blamed_count; i++) {
        json_object_array_add(metrics, json_text(it->blamed[i].counter->name));
        json_object_array_add(causes, json_blame(&it->blamed[i]));
    }
    json_put(object, "name", json_text(it->series->name));
    json_put(object, "profile", json_text(run->run.name));
    json_put(object, "state", json_text(state_names[it->state]));
    json_put(object, "samples", json_number((double)it->series->samples));
    json_put(object, "score", json_number(it->score));
    json_put(object, "measure", json_text(assessment_measure(norms, it)));
    json_put(object, "change_percent", json_number(100 * assessment_change(it)));
    json_put(object, "time", json_time(it));
    json_put(object, "work_change_percent", json_number(100 * it->work_change));
    json_put(object, "beyond_training", json_object_new_boolean(it->is_beyond));
    json_put(object, "metrics", metrics);
    json_put(object, "causes", causes);
    return object;
}

static json_object *json_errors(const ErrorCounts *errors) {
    json_object *array = json_object_new_array_ext(ERROR_BINS);
    for (int i = 0; i < ERROR_BINS; i++)
        json_object_array_add(array, json_number(errors->samples[i]));
    return array;
}

static void add_for_page(json_object *object, const Assessment *it, uint32_t run) {
    json_put(object, "run", json_number(run));
    json_put(object, "brief", json_text(it->series->brief));
    json_put(object, "errors", json_errors(&it->errors));
    json_put(object, "good_errors", it->norm ? json_errors(&it->norm->errors) : NULL);
}

static json_object *json_run(const Diagnosed *diagnosed, uint32_t index) {
    const JudgedRun *run = &diagnosed->diagnosis->runs.items[index];
    json_object *object = json_object_new_object();
    json_put(object, "profile", json_text(run->run.name));
    json_put(object, "verdict", json_text(outcome_names[run->outcome]));
    json_put(object, "score", json_number(run->obstacle ? NAN : run->score));
    json_put(object, "obstacles", json_texts(&run->obstacle, run->obstacle != NULL));
    json_put(object, "crowded", json_object_new_boolean(run->was_crowded));
    json_put(object, "warnings", json_texts(run->warnings.items, run->warnings.count));
    if (diagnosed->evaluation)
        json_put(object, "label",
                 json_text(index < diagnosed->evaluation->good_runs ? "good" : "bad"));
    return object;
}

static json_object *json_evaluation(const Evaluation *it) {
    json_object *object = json_object_new_object(), *curve = json_object_new_array();
    for (const RocPoint *at = it->curve.items; at && at < it->curve.items + it->curve.count; at++) {
        json_object *point = json_object_new_object();
        json_put(point, "score", json_number(at->score));
        json_put(point, "false_alarm_rate", json_number(at->false_alarm_rate));
        json_put(point, "recall", json_number(at->recall));
        json_put(point, "precision", json_number(at->precision));
        json_object_array_add(curve, point);
    }
    json_put(object, "true_positives", json_number(it->true_positives));
    json_put(object, "false_negatives", json_number(it->false_negatives));
    json_put(object, "false_positives", json_number(it->false_positives));
    json_put(object, "true_negatives", json_number(it->true_negatives));
    json_put(object, "without_verdict", json_number(it->without_verdict));
    json_put(object, "false_alarm_rate", json_number(it->false_alarm_rate));
    json_put(object, "recall", json_number(it->recall));
    json_put(object, "precision", json_number(it->precision));
    json_put(object, "f1", json_number(it->f1));
    json_put(object, "roc_area", json_number(it->area));
    json_put(object, "roc", curve);
    return object;
}

static json_object *json_diagnosis(const Diagnosed *diagnosed, bool is_for_page) {
    const Diagnosis *diagnosis = diagnosed->diagnosis;
    json_object *document = json_document(), *runs = json_object_new_array(), *lists[STATE_COUNT];
    json_put(document, "verdict", json_text(outcome_names[diagnosis->outcome]));
    json_put(document, "method", json_text(detector_names[diagnosis->norms->detector]));
    json_put(document, "threshold_percent", json_number(100 * diagnosis->threshold));
    for (State state = 0; state < STATE_COUNT; state++)
        json_put(document, state == STATE_REGRESSED ? "findings" : state_names[state],
                 lists[state] = json_object_new_array());
    for (uint32_t r = 0; r < diagnosis->runs.count; r++) {
        const JudgedRun *run = &diagnosis->runs.items[r];
        json_object_array_add(runs, json_run(diagnosed, r));
        for (uint32_t i = 0; i < run->assessments.count; i++) {
            const Assessment *it = &run->assessments.items[i];
            json_object *object = json_assessment(run->norms, run, it);
            if (is_for_page)
                add_for_page(object, it, r);
            json_object_array_add(lists[it->state], object);
        }
    }
    json_put(document, "runs", runs);
    if (diagnosed->evaluation)
        json_put(document, "evaluation", json_evaluation(diagnosed->evaluation));
    return document;
}

bool diagnosis_as_page(FILE *file, const Diagnosed *diagnosed, Error *error) {
    const Norms *norms = diagnosed->diagnosis->norms;
    json_object *data = json_diagnosis(diagnosed, true);
    json_put(data, "subject", json_text(norms->setting.conditions.is_of_cpu ? "region" : "kernel"));
    json_put(data, "good_runs", json_number(norms->runs));
    json_put(data, "false_alarm_rate", json_number(norms->false_alarm_rate));
    json_put(data, "least_error_power", json_number(LEAST_ERROR_POWER));
    json_put(data, "bins_per_decade", json_number(BINS_PER_DECADE));
    return page_print(file, &diagnosis_bundle, data, error);
}

static void csv_header(Csv *csv, const char *const *titles) {
    for (; *titles; titles++)
        csv_text(csv, *titles);
    csv_end_row(csv);
}

static void diagnosis_as_csv(Csv *csv, const Diagnosis *diagnosis) {
    csv_header(csv,
               (const char *[]){"profile", "name", "state", "samples", "score", "measure",
                                "change_percent", "metric", "cause", "expected", "actual", NULL});
    for (uint32_t r = 0; r < diagnosis->runs.count; r++) {
        const JudgedRun *run = &diagnosis->runs.items[r];
        for (uint32_t i = 0; i < run->assessments.count; i++) {
            const Assessment *it = &run->assessments.items[i];
            const Blame *first = it->blamed_count ? it->blamed : NULL;
            csv_text(csv, run->run.name);
            csv_text(csv, it->series->name);
            csv_text(csv, state_names[it->state]);
            csv_number(csv, (double)it->series->samples);
            csv_number(csv, it->score);
            csv_text(csv, assessment_measure(run->norms, it));
            csv_number(csv, 100 * assessment_change(it));
            csv_text(csv, first ? first->counter->name : NULL);
            csv_text(csv, first ? first->cause : NULL);
            csv_number(csv, first ? first->expected : NAN);
            csv_number(csv, first ? first->actual : NAN);
            csv_end_row(csv);
        }
    }
}

static void curve_as_csv(Csv *csv, const Evaluation *it) {
    csv_header(csv, (const char *[]){"score", "false_alarm_rate", "recall", "precision", NULL});
    for (uint32_t i = 0; i < it->curve.count; i++) {
        csv_number(csv, it->curve.items[i].score);
        csv_number(csv, it->curve.items[i].false_alarm_rate);
        csv_number(csv, it->curve.items[i].recall);
        csv_number(csv, it->curve.items[i].precision);
        csv_end_row(csv);
    }
}

bool report_diagnosis(const Output *output, const Diagnosed *diagnosed, Error *error) {
    Csv csv = {.file = output->file};
    if (output->format == FORMAT_JSON) {
        bool ok = json_print(output->file, json_diagnosis(diagnosed, false), error);
        fputc('\n', output->file);
        return ok;
    }
    if (output->format == FORMAT_TEXT && diagnosed->evaluation)
        return evaluation_as_text(output, diagnosed, error);
    if (output->format == FORMAT_TEXT)
        diagnosis_as_text(output, diagnosed->diagnosis);
    else if (diagnosed->evaluation)
        curve_as_csv(&csv, diagnosed->evaluation);
    else
        diagnosis_as_csv(&csv, diagnosed->diagnosis);
    return true;
}
