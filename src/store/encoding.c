// Three parts, which compress better apart: every distinct string, the structure in varints, and
// the numbers. A string in the structure is its place among the strings, from 1; 0 is NULL.
#include "store/encoding.h"

#include <math.h>
#include <string.h>

#include "profile/case_building.h"

enum { FLAG_ASIDE = 1, FLAG_INTERVAL = 2, FLAG_SPREAD = 4, FLAG_LIMIT = 8 };
enum { RECENT_STRINGS = 256 };

typedef struct {
    const CaseSet *set;
    Arena arena;
    NameTable places;
    // Cases of one benchmark mostly share their strings, so that addresses spare the hashing.
    struct {
        const char *text;
        uint32_t place;
    } recent[RECENT_STRINGS];
    Text strings, structure, numbers;
} Encoder;

static void put_varint(Text *bytes, uint64_t number) {
    uint8_t digits[10], count = 0;
    for (; number >= 0x80; number >>= 7)
        digits[count++] = (uint8_t)(number | 0x80);
    digits[count++] = (uint8_t)number;
    text_append(bytes, digits, count);
}

static uint32_t place_of(Encoder *encoder, const char *text) {
    size_t length = strlen(text);
    uint32_t place = names_find(&encoder->places, text, length);
    if (place != NAME_MISSING)
        return place;
    place = encoder->places.count + 1;
    names_put(&encoder->places, &encoder->arena, text, length, place);
    text_append(&encoder->strings, text, length + 1);
    return place;
}

static void put_string(Encoder *encoder, const char *text) {
    size_t slot = hash_mix(0, (uintptr_t)text) % RECENT_STRINGS;
    if (encoder->recent[slot].text != text) {
        encoder->recent[slot].text = text;
        encoder->recent[slot].place = text ? place_of(encoder, text) : 0;
    }
    put_varint(&encoder->structure, encoder->recent[slot].place);
}

static void put_value(Encoder *encoder, const CaseValue *value) {
    put_string(encoder, value->name);
    put_string(encoder, value->unit);
    put_varint(&encoder->structure, value->better);
    put_varint(&encoder->structure, value->origin);
    put_varint(&encoder->structure, (value->is_aside ? FLAG_ASIDE : 0) |
                                        (value->has_interval ? FLAG_INTERVAL : 0) |
                                        (value->spread ? FLAG_SPREAD : 0));
    put_varint(&encoder->structure, value->sample_count);
    double numbers[] = {value->value, value->low, value->high};
    text_append(&encoder->numbers, numbers, value->has_interval ? sizeof numbers : sizeof(double));
    text_append(&encoder->numbers, &value->spread, value->spread ? sizeof(double) : 0);
    text_append(&encoder->numbers, value->samples, value->sample_count * sizeof(double));
}

static void put_case(Encoder *encoder, const Case *of) {
    put_string(encoder, of->benchmark);
    put_string(encoder, of->version);
    put_varint(&encoder->structure, of->status);
    put_string(encoder, of->reason);
    put_string(encoder, of->profile);
    put_varint(&encoder->structure, of->parameter_count);
    for (uint32_t i = 0; i < of->parameter_count; i++) {
        put_string(encoder, of->parameters[i].name);
        put_string(encoder, of->parameters[i].value);
    }
    put_varint(&encoder->structure, of->value_count);
    for (uint32_t i = 0; i < of->value_count; i++)
        put_value(encoder, &of->values[i]);
}

static void put_set(void *context) {
    Encoder *encoder = context;
    const RunInfo *info = &encoder->set->info;
    put_varint(&encoder->structure, info->facts.count);
    for (uint32_t i = 0; i < info->facts.count; i++) {
        put_string(encoder, info->facts.items[i].key);
        put_string(encoder, info->facts.items[i].value);
        put_varint(&encoder->structure, info->facts.items[i].is_number);
    }
    put_varint(&encoder->structure, info->notices.count);
    for (uint32_t i = 0; i < info->notices.count; i++) {
        put_varint(&encoder->structure, info->notices.items[i].kind);
        put_string(encoder, info->notices.items[i].text);
    }
    put_varint(&encoder->structure, encoder->set->cases.count);
    for (uint32_t i = 0; i < encoder->set->cases.count; i++)
        put_case(encoder, &encoder->set->cases.items[i]);
}

bool cases_encode(const CaseSet *set, Text *bytes, Error *error) {
    Encoder encoder = {.set = set};
    bool ok = run_guarded(&encoder.arena, put_set, &encoder, error);
    Text *parts[] = {&encoder.strings, &encoder.structure, &encoder.numbers};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        put_varint(bytes, parts[i]->length);
        text_append(bytes, parts[i]->bytes, parts[i]->length);
        ok = ok && (!(parts[i]->failed || bytes->failed) || error_no_memory(error));
        text_release(parts[i]);
    }
    arena_release(&encoder.arena);
    return ok;
}

typedef struct {
    const char *at, *end;
} Part;

typedef struct {
    CaseSet *set;
    Part whole, structure, numbers;
    LIST(const char *) strings;
} Decoder;

static _Noreturn void malformed(const Decoder *decoder) {
    escape_with(decoder->set->arena.escape, ERROR_INVALID, "its content is malformed");
}

static inline uint32_t take_varint(const Decoder *decoder, Part *part, uint64_t limit) {
    uint64_t number = 0;
    for (unsigned shift = 0; part->at < part->end && shift < 35; shift += 7) {
        uint8_t digit = (uint8_t)*part->at++;
        number |= (uint64_t)(digit & 0x7F) << shift;
        if (digit < 0x80 && number < limit && number <= UINT32_MAX)
            return (uint32_t)number;
        if (digit < 0x80)
            break;
    }
    malformed(decoder);
}

static uint32_t take_below(Decoder *decoder, uint64_t limit) {
    return take_varint(decoder, &decoder->structure, limit);
}

// Each item takes at least a byte, which bounds what a count can make us allocate.
static uint32_t take_count(Decoder *decoder) {
    return take_below(decoder, (uint64_t)(decoder->structure.end - decoder->structure.at));
}

static Part take_part(Decoder *decoder) {
    Part *whole = &decoder->whole;
    uint32_t length = take_varint(decoder, whole, UINT32_MAX);
    if (length > (size_t)(whole->end - whole->at))
        malformed(decoder);
    whole->at += length;
    return (Part){whole->at - length, whole->at};
}

static const char *take_optional(Decoder *decoder) {
    return decoder->strings.items[take_below(decoder, decoder->strings.count)];
}

static const char *take_string(Decoder *decoder) {
    const char *text = take_optional(decoder);
    if (!text)
        malformed(decoder);
    return text;
}

static double take_number(Decoder *decoder) {
    double number = NAN;
    if ((size_t)(decoder->numbers.end - decoder->numbers.at) >= sizeof number)
        memcpy(&number, decoder->numbers.at, sizeof number);
    if (!isfinite(number))
        malformed(decoder);
    decoder->numbers.at += sizeof number;
    return number;
}

static void take_value(Decoder *decoder, CaseValue *value) {
    value->name = take_string(decoder);
    value->unit = take_string(decoder);
    value->better = take_below(decoder, BETTER_COUNT);
    value->origin = take_below(decoder, ORIGIN_COUNT);
    uint32_t flags = take_below(decoder, FLAG_LIMIT);
    value->is_aside = flags & FLAG_ASIDE;
    value->has_interval = flags & FLAG_INTERVAL;
    value->sample_count =
        take_below(decoder, (size_t)(decoder->numbers.end - decoder->numbers.at) / sizeof(double));
    value->value = take_number(decoder);
    if (value->has_interval) {
        value->low = take_number(decoder);
        value->high = take_number(decoder);
    }
    if (flags & FLAG_SPREAD)
        value->spread = take_number(decoder);
    if (!value->sample_count)
        return;
    double *samples = ARENA_NEW(&decoder->set->arena, double, value->sample_count);
    for (uint32_t i = 0; i < value->sample_count; i++)
        samples[i] = take_number(decoder);
    value->samples = samples;
}

static void take_case(Decoder *decoder) {
    Arena *arena = &decoder->set->arena;
    Case taken = {.benchmark = take_string(decoder)};
    taken.version = take_optional(decoder);
    taken.status = take_below(decoder, CASE_STATUS_COUNT);
    taken.reason = take_optional(decoder);
    taken.profile = take_optional(decoder);
    taken.parameter_count = take_count(decoder);
    Parameter *parameters = ARENA_NEW(arena, Parameter, taken.parameter_count);
    for (uint32_t i = 0; i < taken.parameter_count; i++) {
        parameters[i].name = take_string(decoder);
        parameters[i].value = take_string(decoder);
    }
    taken.value_count = take_count(decoder);
    CaseValue *values = ARENA_NEW(arena, CaseValue, taken.value_count);
    for (uint32_t i = 0; i < taken.value_count; i++)
        take_value(decoder, &values[i]);
    taken.parameters = parameters;
    taken.values = values;
    case_set_adopt(decoder->set, &taken);
}

static void take_set(void *context) {
    Decoder *decoder = context;
    CaseSet *set = decoder->set;
    Part strings = take_part(decoder);
    decoder->structure = take_part(decoder);
    decoder->numbers = take_part(decoder);
    if (strings.at < strings.end && strings.end[-1])
        malformed(decoder);
    *LIST_PUSH(&set->arena, decoder->strings) = NULL;
    for (; strings.at < strings.end; strings.at += strlen(strings.at) + 1)
        *LIST_PUSH(&set->arena, decoder->strings) = strings.at;
    for (uint32_t left = take_count(decoder); left; left--) {
        Fact *fact = LIST_PUSH(&set->arena, set->info.facts);
        fact->key = take_string(decoder);
        fact->value = take_string(decoder);
        fact->is_number = take_below(decoder, 2);
    }
    for (uint32_t left = take_count(decoder); left; left--) {
        Notice *notice = LIST_PUSH(&set->arena, set->info.notices);
        notice->kind = take_below(decoder, NOTICE_UNSUPPORTED + 1);
        notice->text = take_string(decoder);
    }
    uint32_t count = take_count(decoder);
    case_set_reserve(set, count);
    while (count--)
        take_case(decoder);
}

bool cases_decode(CaseSet *set, const char *bytes, size_t length, Error *error) {
    Decoder decoder = {.set = set, .whole = {bytes, bytes + length}};
    return run_guarded(&set->arena, take_set, &decoder, error);
}
