#include "report/page.h"

#include <math.h>
#include <string.h>

static const char *as_text(json_object *value, size_t *length) {
    return json_object_to_json_string_length(
        value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, length);
}

size_t page_bytes_of(json_object *value) {
    size_t length = 0;
    as_text(value, &length);
    return length;
}

// Only a '<' can end a script element or change how it is read, and JSON has one only in strings.
static void print_in_script(FILE *file, const char *json) {
    for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
        fwrite(json, 1, (size_t)(bracket - json), file);
        fputs("\\u003c", file);
    }
    fputs(json, file);
}

bool page_print(FILE *file, const PageBundle *bundle, json_object *data, Error *error) {
    size_t length;
    const char *json = as_text(data, &length);
    if (json) {
        fputs(bundle->before_data, file);
        print_in_script(file, json);
        fputs(bundle->after_data, file);
    }
    bool ok = json || error_no_memory(error);
    json_object_put(data);
    return ok;
}

void numbers_add(Numbers *numbers, double number) {
    char text[32] = {numbers->text.length ? ',' : '['};
    int length;
    if (!isfinite(number))
        length = snprintf(text + 1, sizeof text - 1, "null");
    else if (fabs(number) < 1e18 && (number == floor(number) || fabs(number) >= 1e6))
        length = snprintf(text + 1, sizeof text - 1, "%lld", llround(number));
    else
        length = snprintf(text + 1, sizeof text - 1, "%.6g", number);
    text_append(&numbers->text, text, 1 + (size_t)length);
}

json_object *numbers_finish(Numbers *numbers, Arena *arena) {
    text_format(&numbers->text, "%s", numbers->text.length ? "]" : "[]");
    // json-c prints such a number as the text that it is given.
    json_object *array =
        numbers->text.failed ? NULL : json_object_new_double_s(0, numbers->text.bytes);
    text_release(&numbers->text);
    if (!array)
        escape_with(arena->escape, ERROR_NO_MEMORY, "out of memory");
    return array;
}
