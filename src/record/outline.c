// Each function here takes the place of a token, and gives the place after what it has read.
#include "record/outline.h"

#include <ctype.h>
#include <stdio.h>

enum { LONGEST_NAME = 1024, MOST_NESTED = 64 };

typedef struct {
    Arena *arena;
    Definitions *definitions;
    Tokens all;
    LIST(const Token *) live; // those that are not inert
} Outliner;

static const Token *token_at(const Outliner *outliner, uint32_t at) {
    static const Token nothing = {.text = ""};
    return at < outliner->live.count ? outliner->live.items[at] : &nothing;
}

static bool is(const Outliner *outliner, uint32_t at, const char *text) {
    return token_is(token_at(outliner, at), text);
}

// The list has a space at both ends of each entry.
static bool is_among(const Outliner *outliner, uint32_t at, const char *list) {
    const Token *token = token_at(outliner, at);
    for (const char *entry = list; token->length && (entry = strchr(entry + 1, *token->text));)
        if (entry[-1] == ' ' && !strncmp(entry, token->text, token->length) &&
            entry[token->length] == ' ')
            return true;
    return false;
}

static uint32_t skip_brackets(const Outliner *outliner, uint32_t at) {
    for (int depth = 0; at < outliner->live.count;) {
        depth += is_among(outliner, at, " ( [ { ") - is_among(outliner, at, " ) ] } ");
        if (at++, depth <= 0)
            break;
    }
    return at;
}

// Template arguments. A '<' that is never closed was a comparison.
static uint32_t skip_angles(const Outliner *outliner, uint32_t start) {
    int depth = 0;
    for (uint32_t at = start; at < outliner->live.count && !is_among(outliner, at, " ; { } ");) {
        depth += is(outliner, at, "<") - is(outliner, at, ">");
        at = is(outliner, at, "(") ? skip_brackets(outliner, at) : at + 1;
        if (!depth)
            return at;
    }
    return start + 1;
}

static uint64_t hash_tokens(uint64_t hash, const Token *first, const Token *last) {
    for (const Token *token = first; token <= last; token++)
        for (uint32_t i = 0; i <= token->length; i++)
            hash = hash_mix(hash, i < token->length ? (uint8_t)token->text[i] : 0);
    return hash;
}

static uint64_t hash_span(const Outliner *outliner, uint64_t hash, uint32_t start, uint32_t end) {
    end = MIN(end, outliner->live.count);
    return start < end ? hash_tokens(hash, token_at(outliner, start), token_at(outliner, end - 1))
                       : hash;
}

static void append(char *name, const char *text, size_t length) {
    size_t used = strlen(name);
    snprintf(name + used, LONGEST_NAME - used, "%.*s", (int)length, text);
}

static void append_token(char *name, const Token *token) {
    append(name, token->text, token->length);
}

// What comes before a brace or a semicolon.
typedef struct {
    char function[LONGEST_NAME]; // the name before the parameters, or ""
    char scope[LONGEST_NAME];    // the name after `namespace` or `class`, with "::"
    bool is_namespace, is_class, is_enum, is_assigned, has_initialisers;
} Head;

static uint32_t read_operator(const Outliner *outliner, uint32_t at, char *name) {
    uint32_t first = at;
    for (; at < outliner->live.count && !is(outliner, at, ";") &&
           (at <= first + 1 || !is(outliner, at, "("));
         at++) {
        const Token *token = token_at(outliner, at);
        append(name, " ", at > first && token->is_word);
        append_token(name, token);
    }
    return at;
}

// A::B<T>::~B
static uint32_t read_name(const Outliner *outliner, uint32_t at, char *name) {
    for (*name = '\0';; append_token(name, token_at(outliner, at++))) {
        if (is(outliner, at, "operator"))
            return read_operator(outliner, at, name);
        if (is(outliner, at, "~"))
            append_token(name, token_at(outliner, at++));
        append_token(name, token_at(outliner, at++));
        if (is(outliner, at, "<"))
            at = skip_angles(outliner, at);
        if (!is(outliner, at, "::"))
            return at;
    }
}

static bool looks_like_macro(const char *name) {
    for (; *name; name++)
        if (islower((unsigned char)*name))
            return false;
    return true;
}

static uint32_t read_word(const Outliner *outliner, uint32_t at, Head *head) {
    if (is_among(outliner, at,
                 " __attribute__ __declspec alignas _Alignas decltype noexcept throw requires "
                 "__launch_bounds__ asm __asm__ typeof "))
        return is(outliner, at + 1, "(") ? skip_brackets(outliner, at + 1) : at + 1;
    bool opens = is_among(outliner, at, " namespace class struct union ");
    head->is_namespace |=
        is(outliner, at, "namespace") || (is(outliner, at, "extern") && is(outliner, at + 2, "{"));
    head->is_enum |= is(outliner, at, "enum");
    head->is_class |= opens;
    char name[LONGEST_NAME];
    uint32_t end = read_name(outliner, at, name);
    if (head->is_assigned || head->has_initialisers || opens)
        return end;
    if (is(outliner, end, "(") && (!*head->function || !looks_like_macro(name))) {
        strcpy(head->function, name);
    } else if (head->is_class && strcmp(name, "final")) {
        *head->scope = '\0';
        append(head->scope, name, strlen(name));
        append(head->scope, "::", 2);
    }
    return end;
}

static uint32_t read_head(const Outliner *outliner, uint32_t at, Head *head) {
    while (at < outliner->live.count && !is_among(outliner, at, " ; } ")) {
        bool is_braced_initialiser = head->has_initialisers && *head->function && at &&
                                     !is_among(outliner, at - 1, " ) } . ");
        if (is(outliner, at, "{") && !is_braced_initialiser)
            break;
        if (is_among(outliner, at, " public private protected ") && is(outliner, at + 1, ":")) {
            at += 2;
        } else if (is_among(outliner, at, " ( [ { ")) {
            at = skip_brackets(outliner, at);
        } else if (token_at(outliner, at)->is_word || is(outliner, at, "~")) {
            bool was_macro = *head->function && looks_like_macro(head->function);
            if (was_macro && is_among(outliner, at, " namespace class struct enum typedef "))
                *head->function = '\0'; // a macro that needs no semicolon
            at = read_word(outliner, at, head);
        } else {
            head->is_assigned |= is(outliner, at, "=");
            head->has_initialisers |= is(outliner, at++, ":");
        }
    }
    return at;
}

static void define(Outliner *outliner, Definition definition, uint32_t start, uint32_t end) {
    definition.name = arena_string(outliner->arena, definition.name, strlen(definition.name));
    definition.tokens = token_at(outliner, start);
    definition.token_count =
        (uint32_t)(token_at(outliner, MIN(end, outliner->live.count) - 1) - definition.tokens) + 1;
    *LIST_PUSH(outliner->arena, *outliner->definitions) = definition;
}

// Every name that a declaration introduces stands for all of it.
static void define_names(Outliner *outliner, const Head *head, uint32_t start, uint32_t end,
                         uint64_t hash) {
    for (uint32_t at = start; at < end;) {
        if (token_at(outliner, at)->is_word && is_among(outliner, at + 1, " = [ ; , { } : ") &&
            !is_among(outliner, at, " struct class union enum public private protected final ") &&
            (at == start || !is_among(outliner, at - 1, " = : public private protected "))) {
            char name[LONGEST_NAME] = "";
            append_token(name, token_at(outliner, at));
            define(outliner, (Definition){.name = name, .hash = hash}, start, end);
        }
        bool is_closed =
            is_among(outliner, at, " ( [ ") || (is(outliner, at, "{") && !head->is_enum);
        at = is_closed               ? skip_brackets(outliner, at)
             : is(outliner, at, "<") ? skip_angles(outliner, at)
                                     : at + 1;
    }
}

typedef struct {
    char name[LONGEST_NAME]; // with its "::"
    unsigned depth;
    bool is_class;
    uint64_t hash; // of its data members
} Scope;

static uint32_t read_scope(Outliner *outliner, uint32_t at, Scope *scope);

static uint32_t read_inner(Outliner *outliner, uint32_t brace, const Scope *outer, const Head *head,
                           uint64_t *hash) {
    if (outer->depth >= MOST_NESTED)
        return skip_brackets(outliner, brace);
    Scope inner = {.depth = outer->depth + 1, .is_class = !head->is_namespace, .hash = *hash};
    append(inner.name, outer->name, strlen(outer->name));
    append(inner.name, head->scope, strlen(head->scope));
    uint32_t end = read_scope(outliner, brace + 1, &inner) + 1;
    *hash = inner.hash;
    return end;
}

static uint32_t read_definition(Outliner *outliner, uint32_t start, Scope *scope) {
    Head head = {0};
    uint32_t at = read_head(outliner, start, &head);
    uint64_t hash = hash_span(outliner, 0, start, at);
    bool has_body = is(outliner, at, "{") && !head.is_assigned;
    if (has_body && head.is_namespace)
        return read_inner(outliner, at, scope, &head, &hash);
    if (has_body && *head.function) {
        uint32_t end = skip_brackets(outliner, at);
        char name[LONGEST_NAME] = "";
        append(name, scope->name, strlen(scope->name));
        append(name, head.function, strlen(head.function));
        if (strcmp(head.function, "catch"))
            define(outliner, (Definition){name, true, hash_span(outliner, hash, at, end), NULL, 0},
                   start, end);
        return end;
    }
    if (has_body && head.is_class && !head.is_enum)
        at = read_inner(outliner, at, scope, &head, &hash);
    uint32_t rest = at;
    while (at < outliner->live.count && !is_among(outliner, at, " ; } "))
        at = is_among(outliner, at, " ( [ { ") ? skip_brackets(outliner, at) : at + 1;
    at += is(outliner, at, ";");
    hash = hash_span(outliner, hash, rest, at);
    if (*head.function && !head.is_assigned) // a prototype
        return at;
    scope->hash = hash_mix(scope->hash, hash);
    if (!scope->is_class)
        define_names(outliner, &head, start, at, hash);
    return at;
}

static uint32_t read_scope(Outliner *outliner, uint32_t at, Scope *scope) {
    while (at < outliner->live.count && (!is(outliner, at, "}") || !scope->depth))
        at = is(outliner, at, "}") ? at + 1 : read_definition(outliner, at, scope);
    return at;
}

static void define_macros(Outliner *outliner) {
    const Token *tokens = outliner->all.items;
    for (uint32_t start = 0, end; start < outliner->all.count; start = end) {
        end = start + 1;
        while (end < outliner->all.count && tokens[start].starts_directive &&
               tokens[end].in_directive && !tokens[end].starts_directive)
            end++;
        if (end - start < 3 || !token_is(&tokens[start + 1], "define"))
            continue;
        const Token *name = &tokens[start + 2];
        Definition macro = {arena_string(outliner->arena, name->text, name->length), false,
                            hash_tokens(0, name, &tokens[end - 1]), name, end - start - 2};
        *LIST_PUSH(outliner->arena, *outliner->definitions) = macro;
    }
}

void outline_source(const char *source, Arena *arena, Definitions *definitions) {
    Outliner outliner = {arena, definitions, .all = tokens_of(source, arena)};
    for (uint32_t i = 0; i < outliner.all.count; i++)
        if (!outliner.all.items[i].is_inert)
            *LIST_PUSH(arena, outliner.live) = &outliner.all.items[i];
    define_macros(&outliner);
    read_scope(&outliner, 0, &(Scope){0});
}
