#include "profile/demangle.h"

#include <libiberty/demangle.h>
#include <string.h>

// The demangler keeps its working set on the stack, in proportion to the name. Its own limit, 1024
// characters, is too low for the kernels of Thrust and CUTLASS. Output is bounded too, because
// back-references let it grow exponentially.
enum { LONGEST_MANGLED = 16 << 10, LONGEST_DEMANGLED = 64 << 10 };

typedef struct {
    char text[LONGEST_DEMANGLED];
    size_t length;
    jmp_buf overflow; // the demangler allocates nothing, so leaving it this way is safe
} Output;

static void collect(const char *piece, size_t length, void *context) {
    Output *output = context;
    if (length > sizeof output->text - output->length)
        longjmp(output->overflow, 1);
    memcpy(output->text + output->length, piece, length);
    output->length += length;
}

static bool demangle_into(Output *output, const char *mangled, int options) {
    output->length = 0;
    if (setjmp(output->overflow))
        return false;
    return cplus_demangle_v3_callback(mangled, options | DMGL_NO_RECURSE_LIMIT, collect, output);
}

// With -rdc, nvcc puts a prefix that holds a hash of the file before a static kernel's name.
static const char *without_static_prefix(const char *name) {
    static const char prefix[] = "__nv_static_";
    const char *inner = strncmp(name, prefix, strlen(prefix)) ? NULL : strstr(name, "__Z");
    return inner ? inner + 1 : name;
}

// Where the bracketed group that ends at `end` starts; `end` if there is none.
static const char *before_group(const char *start, const char *end, const char brackets[2]) {
    if (end == start || end[-1] != brackets[1])
        return end;
    size_t depth = 0;
    for (const char *at = end - 1; at > start; at--) {
        depth += *at == brackets[1];
        depth -= *at == brackets[0];
        if (!depth)
            return at;
    }
    return end;
}

// For the names that profilers have demangled already.
static const char *brief_of(Arena *arena, const char *full) {
    static const char result[] = "void ";
    bool has_result = !strncmp(full, result, strlen(result)) && full[strlen(result)];
    const char *start = full + (has_result ? strlen(result) : 0);
    const char *end = before_group(start, start + strlen(start), "()");
    return arena_string(arena, start, (size_t)(end - start));
}

// Numba puts a hash of its options into such tags. NULL stays NULL.
static const char *without_abi_tags(Arena *arena, const char *name) {
    char *copy = name && strstr(name, "[abi:") ? arena_string(arena, name, strlen(name)) : NULL;
    for (char *tag = copy, *end; tag && (tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
    return copy ? copy : name;
}

static const char *base_of(Arena *arena, const char *brief) {
    const char *end = before_group(brief, brief + strlen(brief), "<>"), *start = end;
    while (start > brief && start[-1] != ':')
        start--;
    return start < end ? arena_string(arena, start, (size_t)(end - start)) : brief;
}

KernelName demangle(Arena *arena, const char *mangled) {
    Output output;
    const char *name = without_static_prefix(mangled);
    KernelName result;
    if (strlen(name) > LONGEST_MANGLED || !demangle_into(&output, name, DMGL_PARAMS | DMGL_ANSI)) {
        result.full = arena_string(arena, mangled, strlen(mangled));
        result.brief = brief_of(arena, result.full);
    } else {
        result.full = arena_string(arena, output.text, output.length);
        result.brief = demangle_into(&output, name, DMGL_ANSI)
                           ? arena_string(arena, output.text, output.length)
                           : result.full;
    }
    result.brief = without_abi_tags(arena, result.brief);
    result.base = base_of(arena, result.brief);
    return result;
}
