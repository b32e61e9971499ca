#include "record/guest/matching.h"

#include <fnmatch.h>
#include <libiberty/demangle.h>
#include <string.h>

#include "base/bits.h"

static void append(const char *text, size_t length, void *name) {
    size_t used = strlen(name);
    *(char *)mempcpy((char *)name + used, text, MIN(length, LONGEST_REGION_NAME - used)) = 0;
}

static void spell(char *name, const char *symbol, int options) {
    *name = '\0';
    if (cplus_demangle_v3_callback(symbol, options, append, name))
        return;
    *name = '\0';
    append(symbol, strlen(symbol), name);
}

// Drops template arguments, ABI tags and anonymous namespaces, as source code does.
static void simplify(char *plain, const char *brief) {
    static const char anonymous[] = "(anonymous namespace)::", word[] = "operator";
    int depth = 0;
    for (const char *at = brief; *at;) {
        if (!strncmp(at, anonymous, strlen(anonymous))) {
            at += strlen(anonymous);
        } else if (!strncmp(at, "[abi:", 5)) {
            at += strcspn(at, "]");
            at += *at != '\0';
        } else if (!depth && !strncmp(at, word, strlen(word))) {
            size_t length = strlen(word) + strspn(at + strlen(word), "<>=-");
            plain = mempcpy(plain, at, length);
            at += length + !strncmp(at + length, " <", 2);
        } else {
            depth += *at == '<';
            if (!depth)
                *plain++ = *at;
            depth -= depth && *at == '>';
            at++;
        }
    }
    *plain = '\0';
}

void function_name_of(FunctionName *name, const char *symbol) {
    // Compilers add suffixes such as .isra.0 and .lto_priv.0, which change from build to build.
    char *stem = name->plain;
    *stem = '\0';
    append(symbol, strcspn(symbol, ".@"), stem);
    name->symbol = symbol;
    spell(name->full, stem, DMGL_PARAMS | DMGL_ANSI);
    spell(name->brief, stem, DMGL_ANSI);
    simplify(name->plain, name->brief);
}

static bool ends_with_scopes(const char *name, const char *pattern, bool is_wild) {
    for (const char *at = name;; at += 2) {
        if (is_wild ? !fnmatch(pattern, at, 0) : !strcmp(pattern, at))
            return true;
        // A scope among the parameters or template arguments is not the function's.
        int depth = 0;
        for (; *at && (depth || strncmp(at, "::", 2)); at++)
            depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
        if (!*at)
            return false;
    }
}

bool function_matches(const FunctionName *name, const char *pattern) {
    if (!strcmp(pattern, name->symbol))
        return true;
    if (strchr(pattern, '(') && ends_with_scopes(name->full, pattern, false))
        return true;
    bool is_wild = strpbrk(pattern, "*?[") && !strstr(pattern, "operator") && !strchr(pattern, '(');
    return ends_with_scopes(name->plain, pattern, is_wild) ||
           (strchr(pattern, '<') && ends_with_scopes(name->brief, pattern, is_wild));
}
