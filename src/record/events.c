#include "record/events.h"

#include <ctype.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/folders.h"
#include "base/suggest.h"

enum { LONGEST_NAME = 255 };

static const struct {
    const char *name, *events;
} presets[] = {
#define PRESET(name, events) {name, events},
#include "record/presets.def"
};

// Each row is one thing, on various processors.
static const char *const default_events[] = {
    "instructions",
    "cycles",
    // Lines taken from another core's cache.
    "MEM_LOAD_L3_HIT_RETIRED:XSNP_HITM MEM_LOAD_L3_HIT_RETIRED:XSNP_FWD "
    "MEM_LOAD_UOPS_L3_HIT_RETIRED:XSNP_HITM MEM_LOAD_UOPS_LLC_HIT_RETIRED:XSNP_HITM "
    "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:INT_CACHE DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:LOCAL_CCX "
    "DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_LCL_CACHE",
    "cache-misses",
    // Atomic instructions.
    "MEM_INST_RETIRED:LOCK_LOADS MEM_UOPS_RETIRED:LOCK_LOADS",
    // Another socket's memory.
    "MEM_LOAD_L3_MISS_RETIRED:REMOTE_DRAM MEM_LOAD_UOPS_L3_MISS_RETIRED:REMOTE_DRAM "
    "MEM_LOAD_UOPS_LLC_MISS_RETIRED:REMOTE_DRAM DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_RMT "
    "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:DRAM_IO_FAR "
    "DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_RMT_DRAM",
    "branch-misses",
    "L1-dcache-load-misses",
    "dTLB-load-misses",
};

// libpfm4 leaves out perf's names where the kernel has no perf_event_open.
static const char *const generic_names[] = {
    "instructions", "cycles",      "branches",   "branch-misses",    "cache-references",
    "cache-misses", "page-faults", "task-clock", "context-switches", "cpu-migrations"};

// Only the program's own code is counted, which needs no privilege. Switches and migrations happen
// in the kernel, and would then always be 0.
static pfm_err_t encode(const char *name, EventCode *code) {
    struct perf_event_attr attributes = {0};
    pfm_perf_encode_arg_t request = {.attr = &attributes, .size = sizeof request};
    pfm_err_t status = pfm_initialize();
    if (status == PFM_SUCCESS)
        status = pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    bool is_scheduling = attributes.type == PERF_TYPE_SOFTWARE &&
                         (attributes.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                          attributes.config == PERF_COUNT_SW_CPU_MIGRATIONS);
    *code = (EventCode){.config = attributes.config,
                        .config1 = attributes.config1,
                        .config2 = attributes.config2,
                        .type = attributes.type,
                        .in_user = !attributes.exclude_user,
                        .in_kernel = !attributes.exclude_kernel || is_scheduling};
    return status;
}

// libpfm4 refuses to combine unit masks that Intel's manuals allow together.
static bool encode_sum(const char *terms, EventCode *code) {
    uint64_t config = 0;
    char term[LONGEST_NAME + 1];
    for (int length; sscanf(terms, "%255[^+]%n", term, &length) == 1;) {
        if (encode(term, code) != PFM_SUCCESS)
            return false;
        code->config = config |= code->config;
        terms += length + (terms[length] == '+');
    }
    return true;
}

// Leaves the one that it took in `name`.
static bool encode_first(const char *choices, char name[LONGEST_NAME + 1], EventCode *code) {
    for (int length; sscanf(choices, "%255s%n", name, &length) == 1; choices += length)
        if (encode_sum(name, code))
            return true;
    return false;
}

// Whether any processor has an event of this name, and else which name is nearest.
static bool is_known_anywhere(const char *event, Suggestion *suggestion) {
    for (size_t i = 0; i < COUNT_OF(generic_names); i++) {
        if (!strcasecmp(generic_names[i], event))
            return true;
        suggestion_offer(suggestion, generic_names[i]);
    }
    for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
        pfm_pmu_info_t unit = {.size = sizeof unit};
        if (pfm_get_pmu_info(pmu, &unit) != PFM_SUCCESS)
            continue;
        for (int index = unit.first_event; index != -1; index = pfm_get_event_next(index)) {
            pfm_event_info_t info = {.size = sizeof info};
            if (pfm_get_event_info(index, PFM_OS_NONE, &info) != PFM_SUCCESS)
                continue;
            if (!strcasecmp(info.name, event))
                return true;
            if (unit.is_present)
                suggestion_offer(suggestion, info.name);
        }
    }
    return false;
}

static bool looks_like_preset(const char *name) {
    size_t rest = strlen(name) - MIN(strlen(name), 5);
    return !strncasecmp(name, "PAPI_", 5) && rest >= 4 && rest <= 8;
}

EventLookup event_encode(const char *name, EventCode *code, Error *error) {
    char event[LONGEST_NAME + 1];
    for (size_t i = 0; i < COUNT_OF(presets); i++)
        if (!strcasecmp(name, presets[i].name))
            return encode_first(presets[i].events, event, code) ? EVENT_ENCODED : EVENT_ELSEWHERE;
    if (encode(name, code) == PFM_SUCCESS)
        return EVENT_ENCODED;
    // One generation's unit masks are not another's, so only the event itself can be misspelt.
    const char *start = strstr(name, "::") ? strstr(name, "::") + 2 : name;
    snprintf(event, sizeof event, "%.*s", (int)strcspn(start, ":."), start);
    Suggestion suggestion = {.typed = event};
    if (looks_like_preset(name) || is_known_anywhere(event, &suggestion))
        return EVENT_ELSEWHERE;
    error_set(error, ERROR_INVALID, "no processor has an event '%s'%s", name,
              suggestion.nearest ? "" : "; use a name of libpfm4's, or a preset of PAPI's");
    suggestion_add_to(&suggestion, error);
    return EVENT_MISSPELT;
}

bool event_is_hardware(const EventCode *code) {
    return code->type != PERF_TYPE_SOFTWARE && code->type != PERF_TYPE_TRACEPOINT;
}

bool event_codes_equal(const EventCode *a, const EventCode *b) {
    return a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
           a->config2 == b->config2 && a->in_user == b->in_user && a->in_kernel == b->in_kernel;
}

NameList events_by_default(Arena *arena) {
    NameList names = {0};
    for (size_t i = 0; i < COUNT_OF(default_events); i++) {
        char name[LONGEST_NAME + 1];
        EventCode code;
        if (!encode_first(default_events[i], name, &code))
            continue;
        const char *kept = arena_string(arena, name, strlen(name));
        *LIST_PUSH(arena, names) = kept;
    }
    return names;
}

void events_read_file(const char *path, Arena *arena, NameList *names) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    Text text = {0};
    bool is_read = file_read_whole(path, &text, arena->escape->error);
    size_t length = text.length;
    char *rest = is_read ? arena_string(arena, text_string(&text), length) : NULL;
    text_release(&text);
    if (!is_read)
        longjmp(arena->escape->target, 1);
    if (strlen(rest) != length)
        escape_with(arena->escape, ERROR_INVALID, "%s is not UTF-8 text; save it as that", path);
    rest += strncmp(rest, byte_order_mark, 3) ? 0 : 3;
    uint32_t before = names->count;
    for (char *line; (line = strsep(&rest, "\r\n"));) {
        line += strspn(line, " \t");
        size_t end = strcspn(line, "#");
        while (end && isspace((unsigned char)line[end - 1]))
            end--;
        line[end] = '\0';
        if (end)
            *LIST_PUSH(arena, *names) = line;
    }
    if (names->count == before)
        escape_with(arena->escape, ERROR_INVALID, "%s names no event; give it one on each line",
                    path);
}

void events_release(void) {
    pfm_terminate();
}
