#include "report/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/bits.h"

PRINTF_LIKE(1, 2) static Words words(const char *format, ...) {
    Words result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

// Three significant digits, in the largest of the units (each 1000 times the last) that fits.
static Words scaled(double value, const char *const *units) {
    const char *const *unit = units;
    for (; fabs(value) >= 999.5 && unit[1]; unit++)
        value /= 1000;
    bool whole = (unit == units && value == floor(value)) || fabs(value) >= 99.95;
    return words("%.*f%s", whole ? 0 : fabs(value) >= 9.995 ? 1 : 2, value, *unit);
}

Words words_time(double nanoseconds) {
    return scaled(nanoseconds, (const char *[]){" ns", " us", " ms", " s", NULL});
}

Words words_count(double count) {
    return scaled(count, (const char *[]){"", "k", "M", "G", "T", NULL});
}

Words words_bytes(double bytes) {
    return scaled(bytes, (const char *[]){" B", " kB", " MB", " GB", " TB", NULL});
}

Words words_energy(double joules) {
    return scaled(joules * 1e9, (const char *[]){" nJ", " uJ", " mJ", " J", " kJ", NULL});
}

Words words_percent(double ratio) {
    return ratio > 0 && ratio < 0.005 ? words("<1%%") : words("%.0f%%", ratio * 100);
}

Words words_change(double ratio) {
    if (isinf(ratio))
        return words("up from 0");
    if (fabs(ratio) < 0.00005) // it would round to a zero with a sign
        return words("0%%");
    int decimals = fabs(ratio) < 0.00995 ? 2 : fabs(ratio) < 0.0995 ? 1 : 0;
    return words("%+.*f%%", decimals, ratio * 100);
}

Words words_metric(Metric metric, double value) {
    const char *unit = metric_info[metric].unit;
    if (!strcmp(unit, "ns"))
        return words_time(value);
    if (!strcmp(unit, "bytes"))
        return words_bytes(value);
    if (!strcmp(unit, "J"))
        return words_energy(value);
    return strcmp(unit, "ratio") ? words_count(value) : words_percent(value);
}

Words words_plural(uint64_t count, const char *one, const char *many) {
    return words("%" PRIu64 " %s", count, count == 1 ? one : many);
}

Words words_extent(Dim3 extent) {
    if (extent.z != 1)
        return words("%ux%ux%u", extent.x, extent.y, extent.z);
    return extent.y != 1 ? words("%ux%u", extent.x, extent.y) : words("%u", extent.x);
}

Words words_place(SourceLine where) {
    return where.file ? words("%.200s:%u", basename(where.file), where.line) : (Words){""};
}

// Past the last "::" that comes before any template arguments or parameters.
static const char *without_namespaces(const char *name) {
    static const char anonymous[] = "(anonymous namespace)";
    const char *start = name;
    for (const char *at = name; *at && *at != '<'; at++) {
        if (*at == '(' && strncmp(at, anonymous, strlen(anonymous)))
            break;
        if (at[0] == ':' && at[1] == ':')
            start = at + 2;
    }
    return start;
}

static Words shortened(const char *name, unsigned width) {
    enum { ELLIPSIS = 3, MOST_BYTES = sizeof(Words) - ELLIPSIS - 5 };
    if (character_count(name) <= width && strlen(name) < MOST_BYTES)
        return words("%s", name);
    int length = 0;
    for (unsigned kept = 0; kept + ELLIPSIS < width && name[length] && length < MOST_BYTES; kept++)
        length += (int)MAX(character_length(name + length), 1);
    return words("%.*s...", length, name);
}

Words words_kernel(const char *name, unsigned width) {
    return shortened(character_count(name) > width ? without_namespaces(name) : name, width);
}

Words words_code(const char *line, unsigned width) {
    enum { TAB_WIDTH = 4 };
    char spaced[2 * sizeof(Words)];
    size_t length = 0;
    for (; *line && length + TAB_WIDTH < sizeof spaced; line++)
        do
            spaced[length++] = (char)(*line == '\t' ? ' ' : *line);
        while (*line == '\t' && length % TAB_WIDTH);
    spaced[length] = '\0';
    return shortened(spaced, width);
}

unsigned character_length(const char *text) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint8_t first = (uint8_t)text[0];
    if (first < 0x80)
        return 1;
    if (first < 0xc0 || first >= 0xf8)
        return 0;
    unsigned length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    uint32_t code = first & (0x7fU >> length);
    for (unsigned i = 1; i < length; i++) {
        if (((uint8_t)text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | ((uint8_t)text[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

unsigned character_count(const char *text) {
    unsigned count = 0;
    for (; *text; count++)
        text += MAX(character_length(text), 1);
    return count;
}

static bool is_control(const char *text) {
    uint8_t first = (uint8_t)text[0];
    return first < ' ' || first == 0x7f || (first == 0xc2 && (uint8_t)text[1] < 0xa0);
}

void print_safely(FILE *file, const char *text, const char *allowed) {
    while (*text) {
        unsigned length = character_length(text);
        if (length && (!is_control(text) || strchr(allowed, *text)))
            fwrite(text, 1, length, file);
        else
            fputc('?', file);
        text += MAX(length, 1);
    }
}

void print_each(FILE *file, const char *start, const char *const *texts, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        fputs(start, file);
        print_safely(file, texts[i], "\n");
        fputc('\n', file);
    }
}

void print_and_clear(FILE *file, Text *line) {
    print_safely(file, text_string(line), "");
    fputc('\n', file);
    text_clear(line);
}
