// Puts runs in a store. Usage: fill_store STORE RUNS.json, in the shape that histories.py gives.
#include <json-c/json.h>
#include <stdio.h>
#include <string.h>

#include "store/store.h"

enum { MOST_ITEMS = 8 };

static const char *text_of(json_object *object, const char *key) {
    return json_object_get_string(json_object_object_get(object, key));
}

static double number_of(json_object *object, const char *key) {
    return json_object_get_double(json_object_object_get(object, key));
}

static unsigned choice_of(json_object *object, const char *key, const char *const *names) {
    unsigned choice = 0;
    while (text_of(object, key) && strcmp(names[choice], text_of(object, key)))
        choice++;
    return choice;
}

static bool add_case(Store *store, CaseSet *set, json_object *source, Error *error) {
    Parameter parameters[MOST_ITEMS];
    CaseValue values[MOST_ITEMS];
    ObjectId id;
    Case made = {.benchmark = text_of(source, "benchmark"),
                 .version = text_of(source, "version"),
                 .parameters = parameters,
                 .values = values,
                 .status = choice_of(source, "status", case_status_names),
                 .reason = text_of(source, "reason"),
                 .profile = text_of(source, "profile") ? id.text : NULL};
    json_object_iter each;
    json_object_object_foreachC(json_object_object_get(source, "parameters"), each) {
        parameters[made.parameter_count++] =
            (Parameter){each.key, json_object_get_string(each.val)};
    }
    json_object_object_foreachC(json_object_object_get(source, "values"), each) {
        double value = number_of(each.val, "value"), margin = number_of(each.val, "margin");
        values[made.value_count++] =
            (CaseValue){.name = each.key,
                        .unit = text_of(each.val, "unit"),
                        .better = choice_of(each.val, "better", better_names),
                        .origin = choice_of(each.val, "origin", origin_names),
                        .has_interval = margin > 0,
                        .value = value,
                        .low = value - margin,
                        .high = value + margin};
    }
    return (!made.profile || store_put_attachment(store, text_of(source, "profile"), &id, error)) &&
           case_set_add(set, &made, error);
}

static bool add_run(Store *store, json_object *run, Error *error) {
    CaseSet set = {0};
    bool ok = true;
    json_object_iter each;
    json_object_object_foreachC(json_object_object_get(run, "facts"), each) {
        ok = ok && case_set_text(&set, each.key, json_object_get_string(each.val), error);
    }
    json_object *cases = json_object_object_get(run, "cases");
    for (size_t i = 0; ok && i < json_object_array_length(cases); i++)
        ok = add_case(store, &set, json_object_array_get_idx(cases, i), error);
    StorePlace place = {choice_of(run, "shelf", shelf_names), text_of(run, "label")};
    ok = ok && store_put_results(store, place, &set, error);
    if (ok && text_of(run, "page")) {
        Text name = {0};
        store_page_folder(place, run_fact(&set.info, FACT_COMMIT), &name);
        text_format(&name, "/index.html");
        ok = store_put_pages(store, text_string(&name), text_of(run, "page"), error);
        text_release(&name);
    }
    case_set_release(&set);
    return ok;
}

int main(int argc, char **argv) {
    Error error = {.message = "bad usage"};
    json_object *runs = argc == 3 ? json_object_from_file(argv[2]) : NULL;
    Store *store = runs ? store_open(argv[1], &error) : NULL;
    bool ok = store;
    for (size_t i = 0; ok && i < json_object_array_length(runs); i++)
        ok = add_run(store, json_object_array_get_idx(runs, i), &error);
    ok = ok && store_flush(store, NULL, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    if (store)
        store_close(store);
    json_object_put(runs);
    return !ok;
}
