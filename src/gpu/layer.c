#include "gpu/layer.h"

#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/decimal.h"
#include "gpu/description.h"

typedef struct {
    GpuLayer *layer;
    const char *rest; // the text that inih has not seen yet
    int line, failed_line;
    Error *error;
} Parser;

// Removes blanks, then one pair of quotes, from both ends.
static char *trim(char *text) {
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && strchr(" \t", text[length - 1]))
        length--;
    if (length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0]) {
        text++;
        length -= 2;
    }
    text[length] = '\0';
    return text;
}

// Text pasted from a page or a spreadsheet brings no-break spaces with it.
static size_t blank_length(const char *text) {
    return *text == ' ' || *text == '\t' ? 1 : strncmp(text, "\xc2\xa0", 2) ? 0 : 2;
}

// Gives inih one line without its indentation, which would make it a continuation, and without
// its comment, which may be of any length. Each run of blanks becomes one space.
static char *next_line(char *buffer, int size, void *context) {
    Parser *parser = context;
    if (!*parser->rest || parser->failed_line)
        return NULL;
    parser->line++;
    const char *at = parser->rest, *end = at + strcspn(at, "\r\n");
    parser->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    int length = 0;
    for (; !strchr(";#\r\n", *at) && length < size - 2; at += MAX(blank_length(at), 1))
        if (!blank_length(at))
            buffer[length++] = *at;
        else if (length && buffer[length - 1] != ' ')
            buffer[length++] = ' ';
    buffer[length] = '\0';
    if (length < size - 2)
        return buffer;
    error_set(parser->error, ERROR_INVALID, "the line is too long");
    parser->failed_line = parser->line;
    return NULL;
}

static bool check_format(const char *value, Error *error) {
    double version;
    if (decimal_parse(value, &version) && version == GPU_FORMAT_VERSION)
        return true;
    return error_set(error, ERROR_UNSUPPORTED,
                     "the description has format '%s', and this Warpgauge reads format %d; "
                     "a newer Warpgauge may read it",
                     value, GPU_FORMAT_VERSION);
}

static bool claim(Parser *parser, const char *name, int *line) {
    if (*line)
        return error_set(parser->error, ERROR_INVALID,
                         "%s was already set on line %d; remove one of the two", name, *line);
    *line = parser->line;
    return true;
}

static bool assign(Parser *parser, const char *name, const char *value) {
    GpuLayer *layer = parser->layer;
    if (!strcasecmp(name, "format"))
        return check_format(value, parser->error);
    if (!strcasecmp(name, "extends")) {
        snprintf(layer->base, sizeof layer->base, "%s", value);
        return claim(parser, "extends", &layer->base_line) &&
               (*value || error_set(parser->error, ERROR_INVALID,
                                    "extends needs the name of a GPU or the path of a file"));
    }
    const GpuKey *key = gpu_key_find(name, parser->error);
    return key && claim(parser, key->name, &layer->line_of[key - gpu_keys]) &&
           gpu_key_store(&layer->gpu, key, value, parser->error);
}

// Keys are unique across sections, so sections only group them for the reader.
static int on_assignment(void *context, const char *section, const char *name, const char *value) {
    (void)section;
    Parser *parser = context;
    char copy[INI_MAX_LINE];
    snprintf(copy, sizeof copy, "%s", value);
    if (!assign(parser, name, trim(copy)))
        parser->failed_line = parser->line;
    return !parser->failed_line;
}

bool gpu_layer_parse(GpuLayer *layer, const char *text, const char *origin, Error *error) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (!strncmp(text, byte_order_mark, strlen(byte_order_mark)))
        text += strlen(byte_order_mark);
    *layer = (GpuLayer){0};
    Parser parser = {.layer = layer, .rest = text, .error = error};
    int first_bad_line = ini_parse_stream(next_line, &parser, on_assignment, &parser);
    if (first_bad_line && first_bad_line != parser.failed_line) {
        error_set(error, ERROR_INVALID, "expected 'key = value', '[section]' or a '#' comment");
        parser.failed_line = first_bad_line;
    }
    if (parser.failed_line)
        error_prefix(error, "%s:%d: ", origin, parser.failed_line);
    return !parser.failed_line;
}

bool gpu_set(Gpu *gpu, const char *assignment, Error *error) {
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return error_set(error, ERROR_INVALID, "'%s' is not KEY=VALUE, as in sms=54", assignment);
    char *name = strdup(assignment);
    if (!name)
        return error_no_memory(error);
    char *value = name + (equals - assignment);
    *value++ = '\0';
    const GpuKey *key = gpu_key_find(trim(name), error);
    bool ok = key && gpu_key_store(gpu, key, trim(value), error);
    free(name);
    return ok;
}
