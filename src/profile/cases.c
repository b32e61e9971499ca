// A set of cases in memory.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/case_building.h"

const char *const case_status_names[] = {"ok", "failed", "timed-out", "skipped"};
const char *const better_names[] = {"lower", "higher", "neither"};

void case_set_release(CaseSet *set) {
    arena_release(&set->arena);
    text_release(&set->scratch);
    *set = (CaseSet){0};
}

void case_set_reserve(CaseSet *set, uint32_t count) {
    if (set->cases.count)
        return;
    set->cases.items = ARENA_NEW(&set->arena, Case, count);
    set->cases.capacity = count;
}

// Facts stay in the order of their keys, as a profile gives them.
void case_set_put_fact(CaseSet *set, const char *key, const char *value, bool is_number) {
    RunInfo *info = &set->info;
    uint32_t at = 0;
    while (at < info->facts.count && strcmp(info->facts.items[at].key, key) < 0)
        at++;
    Fact fact = {arena_copy(&set->arena, key), arena_copy(&set->arena, value), is_number};
    if (at < info->facts.count && !strcmp(info->facts.items[at].key, key))
        memmove(&info->facts.items[at], &info->facts.items[at + 1],
                (--info->facts.count - at) * sizeof fact);
    if (!value)
        return;
    (void)LIST_PUSH(&set->arena, info->facts);
    memmove(&info->facts.items[at + 1], &info->facts.items[at],
            (info->facts.count - 1 - at) * sizeof fact);
    info->facts.items[at] = fact;
}

void case_set_put_number(CaseSet *set, const char *key, int64_t value) {
    case_set_put_fact(set, key, arena_format(&set->arena, "%" PRId64, value), true);
}

void case_set_put_notice(CaseSet *set, NoticeKind kind, const char *text) {
    for (uint32_t i = 0; i < set->info.notices.count; i++)
        if (!strcmp(set->info.notices.items[i].text, text))
            return;
    Notice notice = {kind, arena_copy(&set->arena, text)};
    *LIST_PUSH(&set->arena, set->info.notices) = notice;
}

bool case_value_settle(CaseValue *value, Arena *arena) {
    double factor;
    value->unit = base_unit(value->unit ? value->unit : "", &factor);
    value->value *= factor;
    value->low *= factor;
    value->high *= factor;
    value->spread = isfinite(value->spread * factor) ? fabs(value->spread * factor) : 0;
    value->has_interval &= isfinite(value->low) && isfinite(value->high);
    if (!value->has_interval)
        value->low = value->high = 0;
    double *samples = value->sample_count ? ARENA_NEW(arena, double, value->sample_count) : NULL;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < value->sample_count; i++)
        if (isfinite(value->samples[i] * factor))
            samples[kept++] = value->samples[i] * factor;
    value->samples = samples;
    value->sample_count = kept;
    return isfinite(value->value);
}

static Case copy_case(Arena *arena, const Case *source) {
    Parameter *parameters = ARENA_NEW(arena, Parameter, source->parameter_count);
    CaseValue *values = ARENA_NEW(arena, CaseValue, source->value_count);
    Case copy = {.benchmark = arena_copy(arena, source->benchmark),
                 .version = arena_copy(arena, source->version),
                 .parameters = parameters,
                 .parameter_count = source->parameter_count,
                 .values = values,
                 .status = source->status,
                 .reason = arena_copy(arena, source->reason),
                 .profile = arena_copy(arena, source->profile)};
    for (uint32_t i = 0; i < source->parameter_count; i++)
        parameters[i] = (Parameter){arena_copy(arena, source->parameters[i].name),
                                    arena_copy(arena, source->parameters[i].value)};
    for (uint32_t i = 0; i < source->value_count; i++) {
        CaseValue value = source->values[i];
        value.name = arena_copy(arena, value.name);
        value.unit = arena_copy(arena, value.unit);
        if (case_value_settle(&value, arena))
            values[copy.value_count++] = value;
    }
    return copy;
}

typedef struct {
    CaseSet *set;
    const void *source;
} Edit;

static void put_fact(void *context) {
    const Edit *edit = context;
    const Fact *fact = edit->source;
    case_set_put_fact(edit->set, fact->key, fact->value, fact->is_number);
}

bool case_set_text(CaseSet *set, const char *key, const char *value, Error *error) {
    return run_guarded(&set->arena, put_fact, &(Edit){set, &(Fact){key, value, false}}, error);
}

bool case_set_number(CaseSet *set, const char *key, int64_t value, Error *error) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    return run_guarded(&set->arena, put_fact, &(Edit){set, &(Fact){key, digits, true}}, error);
}

int64_t case_set_date(const CaseSet *set, const char *key) {
    const char *text = run_fact(&set->info, key);
    return text ? strtoll(text, NULL, 10) : 0;
}

static void put_remark(void *context) {
    const Edit *edit = context;
    case_set_put_notice(edit->set, NOTICE_REMARK, edit->source);
}

bool case_set_remark(CaseSet *set, const char *text, Error *error) {
    return run_guarded(&set->arena, put_remark, &(Edit){set, text}, error);
}

static void add_case(void *context) {
    const Edit *edit = context;
    Case copy = copy_case(&edit->set->arena, edit->source);
    case_set_adopt(edit->set, &copy);
}

bool case_set_add(CaseSet *set, const Case *added, Error *error) {
    return run_guarded(&set->arena, add_case, &(Edit){set, added}, error);
}

static void merge(void *context) {
    const Edit *edit = context;
    CaseSet *set = edit->set;
    const CaseSet *later = edit->source;
    for (uint32_t i = 0; i < later->info.facts.count; i++)
        put_fact(&(Edit){set, &later->info.facts.items[i]});
    for (uint32_t i = 0; i < later->info.notices.count; i++)
        case_set_put_notice(set, later->info.notices.items[i].kind,
                            later->info.notices.items[i].text);
    uint32_t earlier_count = set->cases.count;
    for (uint32_t i = 0; i < later->cases.count; i++) {
        Case copy = copy_case(&set->arena, &later->cases.items[i]);
        const Case *earlier = case_set_find(set, later->cases.items[i].key);
        if (earlier && earlier < set->cases.items + earlier_count) {
            copy.key = earlier->key;
            set->cases.items[earlier - set->cases.items] = copy;
        } else {
            case_set_adopt(set, &copy);
        }
    }
}

bool case_set_merge(CaseSet *set, const CaseSet *later, Error *error) {
    return run_guarded(&set->arena, merge, &(Edit){set, later}, error);
}

const Case *case_set_find(const CaseSet *set, const char *key) {
    uint32_t place = names_find(&set->places, key, strlen(key));
    return place < set->cases.count ? &set->cases.items[place] : NULL;
}

const CaseValue *case_value(const Case *of, const char *name) {
    for (uint32_t i = 0; i < of->value_count; i++)
        if (!strcmp(of->values[i].name, name))
            return &of->values[i];
    return NULL;
}

void case_label(const Case *of, Text *label) {
    text_format(label, "%s", of->benchmark);
    for (uint32_t i = 0; i < of->parameter_count; i++)
        text_format(label, "%s%s=%s", i ? ", " : "(", of->parameters[i].name,
                    of->parameters[i].value);
    if (of->parameter_count)
        text_format(label, ")");
}
