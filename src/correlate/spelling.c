#include "correlate/spelling.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const char *start, *end;
} Span;

static bool starts_with(const char *text, const char *prefix) {
    return !strncmp(text, prefix, strlen(prefix));
}

static bool is_word(Span span, const char *word) {
    return (size_t)(span.end - span.start) == strlen(word) && starts_with(span.start, word);
}

static const char *past_word(const char *at) {
    while (isalnum((unsigned char)*at) || *at == '_' || *at == '$' || (unsigned char)*at >= 0x80)
        at++;
    return at;
}

// Past the bracket that closes the one at `at`; NULL where the name ends first.
static const char *past_group(const char *at, const char brackets[2]) {
    for (size_t depth = 0; *at; at++) {
        depth += *at == brackets[0];
        if (*at == brackets[1] && !--depth)
            return at + 1;
    }
    return NULL;
}

static const char *past_anonymous(const char *at) {
    static const char *const spellings[] = {"(anonymous namespace)::", "<unnamed>::", "unnamed>::"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (starts_with(at, spellings[i]))
            return at + strlen(spellings[i]);
    if (starts_with(at, "_GLOBAL__N") && starts_with(past_word(at), "::"))
        return past_word(at) + 2;
    return at;
}

static char *put_word(char *out, Span word) {
    if (is_word(word, "const") || is_word(word, "void") || is_word(word, "restrict") ||
        starts_with(word.end, "::"))
        return out;
    if (is_word(word, "true") || is_word(word, "false")) {
        *out++ = *word.start == 't' ? '1' : '0';
    } else {
        while (isdigit((unsigned char)*word.start) && strchr("uUlL", word.end[-1]))
            word.end--;
        out = mempcpy(out, word.start, (size_t)(word.end - word.start));
    }
    *out++ = ' ';
    return out;
}

// Keeps names without their namespaces, numbers, signs, stars and commas. What stands in
// parentheses goes, but for a lambda's number: it is a cast or a list of parameters.
static const char *canonical(Arena *arena, Span span) {
    static const char instance[] = "(instance ";
    char *text = ARENA_NEW(arena, char, 2 * (size_t)(span.end - span.start) + 1), *out = text;
    for (const char *at = span.start; at && at < span.end;) {
        Span word = {at, past_word(at)};
        if (past_anonymous(at) != at) {
            at = past_anonymous(at);
        } else if (word.end > at) {
            // A word that the name ends in may be a part, or a namespace.
            out = word.end[*word.end == ':'] ? put_word(out, word) : out;
            at = word.end;
        } else if (starts_with(at, instance)) {
            at += strlen(instance);
        } else if (*at == '(') {
            at = past_group(at, "()");
        } else if (starts_with("<unnamed>::", at)) {
            break; // cut short inside it
        } else {
            if (strchr("-*,", *at))
                *out++ = *at;
            at++;
        }
    }
    return text;
}

// Reads the bracketed group at `*at`, if there is one.
static const char *take_group(Arena *arena, const char **at, const char brackets[2], bool *cut) {
    const char *start = *at + strspn(*at, " ");
    if (*start != brackets[0])
        return NULL;
    const char *end = past_group(start, brackets);
    *cut = !end;
    *at = end ? end : start + strlen(start);
    return canonical(arena, (Span){start + 1, *at});
}

static const char *without_ellipsis(Arena *arena, const char *name, bool *cut) {
    static const char *const ellipses[] = {"...", "\xe2\x80\xa6"};
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(ellipses); i++) {
        size_t kept = length - strlen(ellipses[i]);
        if (length > strlen(ellipses[i]) && !strcmp(name + kept, ellipses[i])) {
            *cut = true;
            return arena_string(arena, name, kept);
        }
    }
    return name;
}

Spelling spelling_of(Arena *arena, const NamedKernel *kernel) {
    Spelling spelling = {.stored = kernel->stored};
    const char *name = without_ellipsis(arena, kernel->name.full, &spelling.cut);
    const char *at = name + (starts_with(name, "void ") ? strlen("void ") : 0);
    char *scope = ARENA_NEW(arena, char, strlen(name) + 1);
    spelling.scope = scope;
    for (;;) {
        at = past_anonymous(at);
        if (!starts_with(past_word(at), "::"))
            break;
        size_t length = (size_t)(past_word(at) - at) + 2;
        scope = mempcpy(scope, at, length);
        at += length;
    }
    // A name that is not C++ is all function.
    const char *end = past_word(at);
    if (!strchr("<(", end[strspn(end, " ")]))
        end += strlen(end);
    spelling.function = arena_string(arena, at, (size_t)(end - at));
    spelling.arguments = take_group(arena, &end, "<>", &spelling.cut);
    spelling.parameters = take_group(arena, &end, "()", &spelling.cut);
    return spelling;
}

static bool is_inner_scope(const char *part, const char *whole) {
    size_t length = strlen(part), whole_length = strlen(whole);
    if (length > whole_length || strcmp(whole + whole_length - length, part))
        return false;
    return length == whole_length || whole[whole_length - length - 1] == ':';
}

static bool parts_agree(const char *a, bool a_cut, const char *b, bool b_cut) {
    return !a || !b || !strcmp(a, b) || (a_cut && starts_with(b, a)) ||
           (b_cut && starts_with(a, b));
}

static bool ends_in_function(const Spelling *spelling) {
    return spelling->cut && !spelling->arguments && !spelling->parameters;
}

// A mangled name that was cut short cannot be demangled.
static bool is_start_of_mangled(const Spelling *part, const Spelling *whole) {
    return ends_in_function(part) && starts_with(part->function, "_Z") &&
           starts_with(whole->stored, part->function);
}

bool spellings_agree(const Spelling *a, const Spelling *b) {
    if (is_start_of_mangled(a, b) || is_start_of_mangled(b, a))
        return true;
    if (!parts_agree(a->function, ends_in_function(a), b->function, ends_in_function(b)) ||
        (!is_inner_scope(a->scope, b->scope) && !is_inner_scope(b->scope, a->scope)))
        return false;
    // NVIDIA's tools write a template's parameters as T1, T2 and so on.
    if (a->arguments || b->arguments)
        return parts_agree(a->arguments, a->cut && !a->parameters, b->arguments,
                           b->cut && !b->parameters);
    return parts_agree(a->parameters, a->cut, b->parameters, b->cut);
}
