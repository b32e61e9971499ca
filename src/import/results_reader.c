#include "import/results_reader.h"

#include <iconv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "learn/ranks.h"
#include "learn/spread.h"

// With more repetitions than this, a case keeps only their summary.
enum { MOST_SAMPLES = 2000 };

void reader_refuse(ResultsReader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(reader->arena->escape->error, ERROR_INVALID, format, arguments);
    va_end(arguments);
    longjmp(reader->arena->escape->target, 1);
}

void reader_remark(ResultsReader *reader, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    case_set_put_notice(reader->set, NOTICE_REMARK, text);
}

// Windows PowerShell's ">" writes UTF-16.
static char *from_utf16(Text *bytes, Arena *arena, size_t *length) {
    size_t left = bytes->length, room = 2 * left;
    char *text = ARENA_NEW(arena, char, room + 1), *from = bytes->bytes, *to = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter != -1) {
        iconv(converter, &from, &left, &to, &room);
        iconv_close(converter);
    }
    *length = (size_t)(to - text);
    return text;
}

char *reader_load(ResultsReader *reader, const char *path, Arena *arena, size_t *length) {
    static const char mark[] = "\xEF\xBB\xBF";
    Stream *stream = &reader->stream;
    Text *bytes = &reader->bytes;
    stream->escape = reader->arena->escape;
    stream->interrupted = reader->interrupted;
    text_clear(bytes);
    stream_open(stream, path);
    do {
        text_append(bytes, stream->at, (size_t)(stream->end - stream->at));
        stream->at = stream->end;
    } while (!bytes->failed && stream_fill(stream));
    stream_close(stream);
    if (bytes->failed)
        escape_with(stream->escape, ERROR_NO_MEMORY, "it does not fit in memory");
    const char *start = text_string(bytes);
    if (!strncmp(start, "\xFF\xFE", 2) || !strncmp(start, "\xFE\xFF", 2))
        return from_utf16(bytes, arena, length);
    size_t skipped = 0;
    while (!strncmp(start + skipped, mark, strlen(mark)))
        skipped += strlen(mark);
    *length = bytes->length - skipped;
    return arena_string(arena, start + skipped, *length);
}

void reader_fact(ResultsReader *reader, const char *key, const char *value) {
    if (value && *value)
        case_set_put_fact(reader->set, key, value, false);
}

void reader_date(ResultsReader *reader, const char *key, double seconds) {
    if (seconds >= 1 && seconds < 1e12)
        case_set_put_number(reader->set, key, (int64_t)seconds);
}

void draft_parameter(ResultsReader *reader, CaseDraft *draft, const char *name, const char *value) {
    if (!name || !value)
        reader_refuse(reader, "a parameter of %.200s lacks its name or its value",
                      draft->known.benchmark);
    *LIST_PUSH(reader->arena, draft->parameters) = (Parameter){name, value};
}

void draft_value(ResultsReader *reader, CaseDraft *draft, CaseValue value) {
    value.origin = ORIGIN_MEASURED;
    if (case_value_settle(&value, reader->arena))
        *LIST_PUSH(reader->arena, draft->values) = value;
}

void draft_finish(ResultsReader *reader, CaseDraft *draft) {
    Case *finished = &draft->known;
    if (finished->status == CASE_OK && (!draft->values.count || draft->values.items->is_aside)) {
        finished->status = CASE_FAILED;
        finished->reason = "it gave no finite time";
    }
    if (draft->parameters.count) {
        finished->parameters = draft->parameters.items;
        finished->parameter_count = draft->parameters.count;
    }
    finished->values = draft->values.items;
    finished->value_count = finished->status == CASE_OK ? draft->values.count : 0;
    case_set_adopt(reader->set, finished);
}

CaseValue value_of_samples(ResultsReader *reader, const char *name, const char *unit,
                           const Numbers *samples) {
    double *sorted = ARENA_NEW(&reader->scratch, double, samples->count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < samples->count; i++)
        if (isfinite(samples->items[i]))
            sorted[count++] = samples->items[i];
    CaseValue value = {.name = name, .unit = unit, .value = median_of(sorted, count)};
    if (count < 2)
        return value;
    value.spread = spread_about(samples->items, samples->count, value.value, &reader->scratch);
    if (count > MOST_SAMPLES) {
        value_set_spread(&value, value.spread, count);
    } else {
        value.samples = samples->items;
        value.sample_count = samples->count;
    }
    return value;
}

void value_set_spread(CaseValue *value, double spread, double count) {
    if (!(spread >= 0) || count < 2)
        return;
    double doubt = doubt_99(spread, count);
    value->spread = spread;
    value->has_interval = true; // unless the count is unknown, and so the doubt
    value->low = value->value - doubt;
    value->high = value->value + doubt;
}
