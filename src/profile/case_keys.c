// When two cases are the same case: by name and parameters, whatever their order and spelling.
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/decimal.h"
#include "profile/case_building.h"

// In place of a case's place: several cases have this key, so each is known by its own spelling.
#define SHARED_KEY (NAME_MISSING - 1)

typedef struct {
    const char *at;
    size_t length;
} Span;

static Span trimmed(const char *text) {
    while (*text == ' ')
        text++;
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    return (Span){text, length};
}

// Python writes 'a', and once wrote u'a'.
static Span unquoted(Span span) {
    size_t prefix = span.length && span.at[0] == 'u';
    if (span.length < prefix + 2)
        return span;
    char quote = span.at[prefix];
    if ((quote != '\'' && quote != '"') || span.at[span.length - 1] != quote)
        return span;
    return (Span){span.at + prefix + 1, span.length - prefix - 2};
}

static bool append_number(Span span, Text *normal) {
    char digits[40];
    if (span.length >= sizeof digits || !(isdigit((uint8_t)*span.at) || strchr("+-.", *span.at)))
        return false;
    memcpy(digits, span.at, span.length);
    digits[span.length] = '\0';
    double number;
    // Whole numbers stay as they are, since a double would round the longest.
    bool is_whole = *digits != '0' && !digits[strspn(digits, "0123456789")];
    if (is_whole || !decimal_parse(digits, &number))
        return false;
    text_format(normal, "%s", decimal_format(number).text);
    return true;
}

static bool append_word(Span span, Text *normal) {
    static const char *const spellings[][2] = {
        {"true", "true"}, {"false", "false"}, {"none", "null"}, {"null", "null"}};
    for (size_t i = 0; (span.length == 4 || span.length == 5) && i < COUNT_OF(spellings); i++)
        if (strlen(spellings[i][0]) == span.length &&
            !strncasecmp(span.at, spellings[i][0], span.length)) {
            text_append(normal, spellings[i][1], strlen(spellings[i][1]));
            return true;
        }
    return false;
}

// (1, 'a') and [1,"a"] are one list.
static bool append_list(Span span, Text *normal) {
    char last = span.at[span.length - 1];
    if (!(*span.at == '(' && last == ')') && !(*span.at == '[' && last == ']'))
        return false;
    for (size_t i = 0; i < span.length; i++) {
        char letter = span.at[i];
        if (letter == ' ' || letter == '\'' || letter == '"' ||
            (letter == ',' && span.at[i + 1] == ')'))
            continue;
        text_append(normal, letter == '[' ? "(" : letter == ']' ? ")" : &span.at[i], 1);
    }
    return true;
}

// <function f at 0x7f00> has another address in every run.
static bool append_object(Span span, Text *normal) {
    const char *address = *span.at == '<' ? memmem(span.at, span.length, " at 0x", 6) : NULL;
    if (!address || span.at[span.length - 1] != '>')
        return false;
    text_append(normal, span.at, (size_t)(address - span.at));
    text_append(normal, ">", 1);
    return true;
}

void parameter_normalize(const char *value, Text *normal) {
    Span span = unquoted(trimmed(value));
    if (!span.length || !(append_number(span, normal) || append_word(span, normal) ||
                          append_list(span, normal) || append_object(span, normal)))
        text_append(normal, span.at, span.length);
}

static bool comes_before(const Parameter *a, const Parameter *b) {
    int order = strcmp(a->name, b->name);
    return order ? order < 0 : a < b;
}

// The first parameter after `previous`, by name. Cases have too few to be worth sorting.
static const Parameter *next_by_name(const Case *of, const Parameter *previous) {
    const Parameter *next = NULL;
    for (const Parameter *at = of->parameters; at < of->parameters + of->parameter_count; at++)
        if (at != previous && (!previous || comes_before(previous, at)) &&
            (!next || comes_before(at, next)))
            next = at;
    return next;
}

static void spell_key(Text *key, const Case *of, bool literally) {
    text_clear(key);
    text_append(key, of->benchmark, strlen(of->benchmark));
    const Parameter *parameter = NULL;
    for (uint32_t i = 0; i < of->parameter_count; i++) {
        parameter = next_by_name(of, parameter);
        text_append(key, "\x1e", 1);
        text_append(key, parameter->name, strlen(parameter->name));
        text_append(key, literally ? "\x1d" : "\x1f", 1);
        if (literally)
            text_append(key, parameter->value, strlen(parameter->value));
        else
            parameter_normalize(parameter->value, key);
    }
}

static uint32_t place_of_key(CaseSet *set) {
    if (set->scratch.failed)
        escape_with(set->arena.escape, ERROR_NO_MEMORY, "the host is out of memory");
    return names_find(&set->places, text_string(&set->scratch), set->scratch.length);
}

static const char *claim_key(CaseSet *set, uint32_t place) {
    const char *key = arena_string(&set->arena, set->scratch.bytes, set->scratch.length);
    names_put(&set->places, &set->arena, key, set->scratch.length, place);
    return key;
}

// Cases that are spelt alike too are told apart by their order.
static void key_by_spelling(CaseSet *set, uint32_t place) {
    Case *of = &set->cases.items[place];
    spell_key(&set->scratch, of, true);
    text_append(&set->scratch, "\x1c", 1);
    uint32_t earlier = place_of_key(set);
    uint32_t repeat = earlier == NAME_MISSING ? 0 : SHARED_KEY - earlier;
    claim_key(set, SHARED_KEY - repeat - 1); // counts down, far from any place
    text_format(&set->scratch, "%u", repeat);
    place_of_key(set);
    of->key = claim_key(set, place);
}

void case_set_adopt(CaseSet *set, const Case *adopted) {
    uint32_t place = set->cases.count;
    *LIST_PUSH(&set->arena, set->cases) = *adopted;
    spell_key(&set->scratch, adopted, false);
    uint32_t holder = place_of_key(set);
    if (holder == NAME_MISSING) {
        set->cases.items[place].key = claim_key(set, place);
        return;
    }
    if (holder < place) {
        claim_key(set, SHARED_KEY);
        key_by_spelling(set, holder);
    }
    key_by_spelling(set, place);
}
