#include "suite/output.h"

#include <json-c/json_tokener.h>
#include <math.h>

#include "report/case_parts.h"
#include "suite/telling.h"

static void put_point(json_object *object, const Point *point, const char *label) {
    json_put(object, "label", json_text(label));
    json_put(object, "gpu", json_text(point->card ? point->card->name : NULL));
}

static void put_revision(json_object *object, const Revision *revision) {
    json_put(object, "commit", json_text(revision->commit.hash));
    json_put(object, "subject", json_text(revision->commit.subject));
    json_put(object, "release", json_text(revision->release));
    json_put(object, "uncommitted", json_object_new_boolean(revision->has_changes));
}

static void put_review(Session *session, json_object *object, const Review *review) {
    json_object *cases = json_object_new_array(), *causes = json_object_new_array();
    for (uint32_t i = 0; i < review->rulings.count; i++) {
        const Ruling *ruling = &review->rulings.items[i];
        json_object *each = json_case_change(&ruling->change);
        put_point(each, &session->points.items[ruling->point], ruling->label);
        json_put(each, "acceptance", json_text(ruling->acceptance));
        json_object_array_add(cases, each);
    }
    for (uint32_t i = 0; i < review->explanations.count; i++) {
        const Explanation *explanation = &review->explanations.items[i];
        const Point *point = &session->points.items[explanation->point];
        json_object *each = json_object_new_object();
        put_point(each, point, point->label);
        json_put(each, "page", json_text(explanation->page));
        json_put(each, "comparison", json_tokener_parse(explanation->json));
        json_object_array_add(causes, each);
    }
    json_put(object, "baseline", json_text(review->before->commit.hash));
    json_put(object, "verdict", json_text(verdict_names[review->verdict]));
    json_put(object, "obstacles", json_texts(review->obstacles.items, review->obstacles.count));
    json_put(object, "warnings", json_texts(review->warnings.items, review->warnings.count));
    json_put(object, "cases", cases);
    json_put(object, "causes", causes);
}

static json_object *json_results(Session *session, const Revision *revision) {
    json_object *cases = json_object_new_array();
    for (uint32_t index = 0; index < session->points.count; index++) {
        const Point *point = &session->points.items[index];
        const Result *result = &revision->results[index];
        for (uint32_t i = 0; i < result->set.cases.count; i++) {
            const Case *of = &result->set.cases.items[i];
            if (!session_shows_case(session, point, of))
                continue;
            json_object *each = json_case(of);
            put_point(each, point, point_case_label(session->arena, point, of));
            json_put(each, "relative",
                     json_number(relative_to_first_card(session, revision, index, of)));
            json_put(each, "measured_now", json_object_new_boolean(result->is_fresh));
            json_object_array_add(cases, each);
        }
    }
    return cases;
}

static bool history_as_json(Session *session, FILE *file, const Revisions *revisions,
                            const Review *reviews, Error *error) {
    json_object *document = json_document(), *commits = json_object_new_array();
    for (uint32_t i = 0; i < revisions->count; i++) {
        json_object *commit = json_object_new_object();
        json_object *review = reviews[i].before ? json_object_new_object() : NULL;
        if (review)
            put_review(session, review, &reviews[i]);
        put_revision(commit, revisions->items[i]);
        json_put(commit, "cases", json_results(session, revisions->items[i]));
        json_put(commit, "review", review);
        json_object_array_add(commits, commit);
    }
    json_put(document, "commits", commits);
    return json_print_line(file, document, error);
}

static void csv_start_row(Csv *csv, const Revision *revision, const Point *point) {
    csv_text(csv, revision->has_changes ? NULL : revision->commit.hash);
    csv_text(csv, revision->release);
    csv_text(csv, point->card ? point->card->name : NULL);
}

static void results_as_csv(Session *session, Csv *csv, const Revision *revision, uint32_t index) {
    const Point *point = &session->points.items[index];
    const CaseSet *set = &revision->results[index].set;
    for (uint32_t i = 0; i < set->cases.count; i++) {
        const Case *of = &set->cases.items[i];
        uint32_t rows = session_shows_case(session, point, of) ? MAX(of->value_count, 1) : 0;
        for (uint32_t row = 0; row < rows; row++) {
            const CaseValue *value = of->value_count ? &of->values[row] : NULL;
            csv_start_row(csv, revision, point);
            csv_number(csv, value == main_value(of)
                                ? relative_to_first_card(session, revision, index, of)
                                : NAN);
            csv_case_value(csv, of, value);
        }
    }
}

bool output_history(Session *session, const Output *output, const Revisions *revisions,
                    const Review *reviews, Error *error) {
    if (output->format == FORMAT_JSON)
        return history_as_json(session, output->file, revisions, reviews, error);
    if (output->format == FORMAT_CSV) {
        fputs("commit,release,gpu,relative," CASE_VALUE_COLUMNS, output->file);
        for (uint32_t i = 0; i < revisions->count; i++)
            for (uint32_t point = 0; point < session->points.count; point++)
                results_as_csv(session, &(Csv){.file = output->file}, revisions->items[i], point);
        return true;
    }
    Document document = {.file = output->file};
    const Revision *last = revisions->items[revisions->count - 1];
    if (revisions->count > 1)
        tell_history(session, &document, revisions, reviews);
    document_heading(&document, 1,
                     arena_format(session->arena, "Results of %s", revision_title(session, last)));
    tell_results(session, &document, last);
    return document_end(&document, error);
}

#define REVIEW_COLUMNS "commit,release,gpu,baseline,acceptance," CASE_CHANGE_COLUMNS

static void review_as_csv(Session *session, FILE *file, const Review *review) {
    Csv csv = {.file = file};
    for (uint32_t i = 0; i < review->rulings.count; i++) {
        const Ruling *ruling = &review->rulings.items[i];
        const CaseChange *change = &ruling->change;
        for (uint32_t row = 0; row < MAX(change->value_count, 1); row++) {
            csv_start_row(&csv, review->after, &session->points.items[ruling->point]);
            csv_text(&csv, review->before->commit.hash);
            csv_text(&csv, ruling->acceptance);
            csv_case_change(&csv, change, change->value_count ? &change->values[row] : NULL,
                            review->verdict);
        }
    }
}

// CSV has no place for these.
static void say_reservations(Session *session, const Review *review) {
    for (uint32_t i = 0; i < review->warnings.count; i++)
        session->request.say("warning: %s", review->warnings.items[i]);
    for (uint32_t i = 0; i < review->obstacles.count; i++)
        session->request.say("no verdict: %s", review->obstacles.items[i]);
}

bool output_review(Session *session, const Output *output, const Review *review, Error *error) {
    if (output->format == FORMAT_JSON) {
        json_object *document = json_document();
        put_revision(document, review->after);
        put_review(session, document, review);
        return json_print_line(output->file, document, error);
    }
    if (output->format == FORMAT_CSV) {
        fputs(REVIEW_COLUMNS, output->file);
        review_as_csv(session, output->file, review);
        say_reservations(session, review);
        return true;
    }
    Document document = {.file = output->file};
    tell_review(session, &document, review);
    return document_end(&document, error);
}

static bool bisection_as_json(Session *session, FILE *file, const Bisection *bisection,
                              Error *error) {
    json_object *document = json_document(), *culprits = json_object_new_array();
    for (uint32_t i = 0; i < bisection->culprits.count; i++) {
        const Culprit *culprit = &bisection->culprits.items[i];
        json_object *each = json_object_new_object();
        put_revision(each, culprit->review.after);
        json_put(each, "suspects", json_number(culprit->suspects));
        json_put(each, "drift", json_object_new_boolean(culprit->is_drift));
        put_review(session, each, &culprit->review);
        json_object_array_add(culprits, each);
    }
    put_revision(document, bisection->ends.after);
    put_review(session, document, &bisection->ends);
    json_put(document, "commits", json_number(bisection->commits));
    json_put(document, "visited", json_number(bisection->visited));
    json_put(document, "culprits", culprits);
    return json_print_line(file, document, error);
}

bool output_bisection(Session *session, const Output *output, const Bisection *bisection,
                      Error *error) {
    if (output->format == FORMAT_JSON)
        return bisection_as_json(session, output->file, bisection, error);
    if (output->format == FORMAT_CSV) {
        fputs(REVIEW_COLUMNS, output->file);
        for (uint32_t i = 0; i < bisection->culprits.count; i++)
            review_as_csv(session, output->file, &bisection->culprits.items[i].review);
        say_reservations(session, &bisection->ends);
        return true;
    }
    Document document = {.file = output->file};
    tell_bisection(session, &document, bisection);
    return document_end(&document, error);
}
