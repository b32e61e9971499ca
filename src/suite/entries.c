#include "suite/entries.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/decimal.h"
#include "suite/script.h"

Reader start_entry(Arena *arena, const char *origin, const Section *section, uint32_t at) {
    const Entry *entry = &section->entries.items[at];
    Reader reader = {arena, origin, entry, {.typed = entry->key}};
    for (const Entry *earlier = section->entries.items; earlier < entry; earlier++)
        if (!strcmp(earlier->key, entry->key) ||
            (!strchr(entry->key, '.') && !strcasecmp(earlier->key, entry->key)))
            REJECT(&reader, "%s was already given on line %u", entry->key, earlier->line);
    return reader;
}

bool key_is(Reader *reader, const char *key) {
    suggestion_offer(&reader->suggestion, key);
    return !strcasecmp(reader->entry->key, key);
}

void reject_key(const Reader *reader, const Section *section) {
    Error error;
    error_set(&error, ERROR_INVALID, "[%s] has no key '%s'", section->kind, reader->entry->key);
    suggestion_add_to(&reader->suggestion, &error);
    REJECT(reader, "%s", error.message);
}

Strings take_list(const Reader *reader, bool at_commas) {
    Strings items = {0};
    if (!list_read(reader->arena, reader->entry->value, at_commas, &items))
        REJECT(reader, "a quote is not closed");
    return items;
}

Strings take_distinct(const Reader *reader) {
    Strings items = take_list(reader, true), seen = {0};
    if (!items.count)
        REJECT(reader, "%s needs a value", reader->entry->key);
    for (uint32_t i = 0; i < items.count; i++) {
        Text text = {0};
        parameter_normalize(items.items[i], &text);
        const char *normal = text_kept(reader->arena, &text);
        if (strings_have(&seen, normal))
            REJECT(reader, "%s has the value '%s' twice", reader->entry->key, items.items[i]);
        strings_add(reader->arena, &seen, normal);
    }
    return items;
}

const char *take_text(const Reader *reader) {
    Strings words = take_list(reader, false);
    if (!words.count)
        REJECT(reader, "%s needs a value", reader->entry->key);
    return strings_joined(reader->arena, &words, " ");
}

// A number of 0 or more. What follows it is left in `unit`.
static bool take_amount(const Reader *reader, double *number, const char **unit) {
    const char *text = take_text(reader);
    text += *text == '+';
    size_t length = strspn(text, "0123456789.");
    *unit = text + length + strspn(text + length, " ");
    return decimal_parse(arena_string(reader->arena, text, length), number);
}

double take_fraction(const Reader *reader, const char *boundless) {
    double percent;
    const char *unit;
    if (!strcasecmp(take_text(reader), boundless))
        return INFINITY;
    if (!take_amount(reader, &percent, &unit) || (*unit && strcmp(unit, "%") != 0))
        REJECT(reader, "%s takes a percentage such as 2.5%%, or '%s', not '%s'", reader->entry->key,
               boundless, take_text(reader));
    return percent / 100;
}

double take_seconds(const Reader *reader) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
    double number;
    const char *unit;
    if (take_amount(reader, &number, &unit) && number > 0)
        for (size_t i = 0; i < COUNT_OF(units); i++)
            if (!strcasecmp(unit, units[i].name))
                return number * units[i].seconds;
    REJECT(reader, "%s takes a time such as 90s, 10m or 2h, not '%s'", reader->entry->key,
           take_text(reader));
}

bool take_yes_or_no(const Reader *reader) {
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!strcasecmp(take_text(reader), words[i]))
            return i % 2;
    REJECT(reader, "%s takes yes or no, not '%s'", reader->entry->key, take_text(reader));
}
