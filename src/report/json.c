#include "report/json.h"

#include <math.h>
#include <string.h>

#include "base/decimal.h"
#include "base/text.h"
#include "report/words.h"

json_object *json_document(void) {
    json_object *document = json_object_new_object();
    json_put(document, "format", json_number(JSON_FORMAT_VERSION));
    return document;
}

json_object *json_text(const char *text) {
    static const char replacement[] = "\xef\xbf\xbd";
    if (!text)
        return NULL;
    Text valid = {0};
    while (*text) {
        unsigned length = character_length(text);
        text_append(&valid, length ? text : replacement, length ? length : strlen(replacement));
        text += MAX(length, 1);
    }
    json_object *value = json_object_new_string(text_string(&valid));
    text_release(&valid);
    return value;
}

json_object *json_number(double number) {
    return isfinite(number) ? json_object_new_double_s(number, decimal_format(number).text) : NULL;
}

json_object *json_texts(const char *const *texts, uint32_t count) {
    json_object *array = json_object_new_array();
    for (uint32_t i = 0; i < count; i++)
        json_object_array_add(array, json_text(texts[i]));
    return array;
}

json_object *json_extent(Dim3 extent) {
    json_object *array = json_object_new_array_ext(3);
    json_object_array_add(array, json_number(extent.x));
    json_object_array_add(array, json_number(extent.y));
    json_object_array_add(array, json_number(extent.z));
    return array;
}

json_object *json_place(SourceLine where) {
    if (!where.file)
        return NULL;
    json_object *place = json_object_new_object();
    json_put(place, "file", json_text(where.file));
    json_put(place, "line", json_number(where.line));
    return place;
}

json_object *json_metrics(const MetricValues *values) {
    json_object *object = json_object_new_object();
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (values->present[metric])
            json_put(object, metric_info[metric].name, json_number(values->value[metric]));
    return object;
}

void json_put(json_object *object, const char *key, json_object *value) {
    json_object_object_add_ex(object, key, value, JSON_C_OBJECT_KEY_IS_CONSTANT);
}

static bool print_without(FILE *file, json_object *value, const char *ending, Error *error) {
    size_t length;
    const char *text = json_object_to_json_string_length(
        value, JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE, &length);
    if (text)
        fwrite(text, 1, length - strlen(ending), file);
    bool ok = text || error_no_memory(error);
    json_object_put(value);
    return ok;
}

bool json_print(FILE *file, json_object *value, Error *error) {
    return print_without(file, value, "", error);
}

bool json_print_members(FILE *file, json_object *object, Error *error) {
    return print_without(file, object, " }", error);
}

bool json_print_line(FILE *file, json_object *document, Error *error) {
    bool ok = json_print(file, document, error);
    fputc('\n', file);
    return ok;
}
