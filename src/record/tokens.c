#include "record/tokens.h"

#include <ctype.h>

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

static const char *after(const char *at, const char *ending) {
    const char *found = strstr(at, ending);
    return found ? found + strlen(ending) : at + strlen(at);
}

// A quote that is never closed, as in the prose of an #if 0, ends with its line.
static const char *after_quoted(const char *at) {
    char quote = *at++;
    for (; *at && *at != quote && *at != '\n'; at++)
        at += *at == '\\' && at[1];
    return at + (*at == quote);
}

static const char *after_raw_string(const char *quote) {
    char ending[20] = ")";
    size_t length = strcspn(quote + 1, "(");
    if (length > 16)
        return after_quoted(quote);
    memcpy(ending + 1, quote + 1, length);
    ending[length + 1] = '"';
    return after(quote + 1 + length, ending);
}

static const char *after_token(const char *at) {
    if (*at == '"' || *at == '\'')
        return after_quoted(at);
    if (!is_word_byte(*at))
        return at + (!strncmp(at, "::", 2) || !strncmp(at, "->", 2) ? 2 : 1);
    bool is_number = isdigit((unsigned char)*at);
    while (is_word_byte(*at) || (is_number && *at == '\''))
        at++;
    return *at == '"' && at[-1] == 'R' ? after_raw_string(at) : at;
}

// Both branches of an #if may open the same function, whose brace must count once.
static void silence_repeated_branches(Tokens *tokens) {
    enum { MOST_NESTED = 64 };
    int depth = 0, depth_at[MOST_NESTED], open = 0, silent_from = 0;
    for (uint32_t i = 0; i < tokens->count; i++) {
        Token *token = &tokens->items[i];
        const char *name = token->starts_directive && i + 1 < tokens->count ? token[1].text : "";
        if (!strncmp(name, "if", 2) && open++ < MOST_NESTED)
            depth_at[open - 1] = depth;
        else if (!strncmp(name, "el", 2) && open && open <= MOST_NESTED && !silent_from)
            silent_from = depth != depth_at[open - 1] ? open : 0;
        else if (!strncmp(name, "endif", 5) && open && open-- == silent_from)
            silent_from = 0;
        token->is_inert = token->in_directive || silent_from;
        if (!token->is_inert)
            depth += token_is(token, "{") - token_is(token, "}");
    }
}

Tokens tokens_of(const char *source, Arena *arena) {
    Tokens tokens = {0};
    bool in_directive = false;
    for (const char *at = source + (strncmp(source, "\xEF\xBB\xBF", 3) ? 0 : 3); *at;) {
        if (*at == '\\' && (at[1] == '\n' || at[1] == '\r')) {
            at = after(at, "\n");
        } else if (isspace((unsigned char)*at)) {
            in_directive &= *at++ != '\n';
        } else if (!strncmp(at, "//", 2)) {
            at += strcspn(at, "\n");
        } else if (!strncmp(at, "/*", 2)) {
            at = after(at + 2, "*/");
        } else {
            const char *end = after_token(at);
            bool starts = *at == '#' && !in_directive;
            in_directive |= starts;
            bool is_word = is_word_byte(*at) && !isdigit((unsigned char)*at) && end[-1] != '"';
            *LIST_PUSH(arena, tokens) =
                (Token){at, (uint32_t)(end - at), is_word, starts, in_directive, false};
            at = end;
        }
    }
    silence_repeated_branches(&tokens);
    return tokens;
}
