// Our values as json-c objects. As in json-c, NULL stands for JSON's null.
#pragma once

#include <json-c/json_object.h>
#include <stdio.h>

#include "base/error.h"
#include "metrics/records.h"

enum { JSON_FORMAT_VERSION = 1 };

// An object that already has its "format".
json_object *json_document(void);

json_object *json_text(const char *text); // bytes that are not UTF-8 become U+FFFD
json_object *json_number(double number);  // null unless finite
json_object *json_texts(const char *const *texts, uint32_t count);
json_object *json_extent(Dim3 extent);
json_object *json_place(SourceLine where);
json_object *json_metrics(const MetricValues *values);

// The object takes over the value. The key must be a constant.
void json_put(json_object *object, const char *key, json_object *value);

// Both release the value. The second leaves the object open, for members too large to hold.
bool json_print(FILE *file, json_object *value, Error *error);
bool json_print_line(FILE *file, json_object *document, Error *error); // and a line break
bool json_print_members(FILE *file, json_object *object, Error *error);
