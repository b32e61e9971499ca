#include "history/likeness.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
    const char *at;
    bool is_ptx;
    const char *name; // a word that counts as any other name would; NULL for none
} Tokens;

static bool is_word_letter(char letter) {
    return isalnum((unsigned char)letter) || letter == '_' || letter == '%' || letter == '$';
}

// False at the end, or at a comment.
static bool next_token(Tokens *tokens, uint64_t *hash) {
    const char *start = tokens->at + strspn(tokens->at, " \t"), *end = start;
    if (!*start || (start[0] == '/' && start[1] == '/'))
        return false;
    while (is_word_letter(*end))
        end++;
    tokens->at = end += end == start;
    size_t length = (size_t)(end - start);
    // Registers and labels are numbered afresh by every build, and symbols hold the kernel's name.
    bool is_numbered = tokens->is_ptx && (*start == '%' || *start == '$');
    bool is_name = tokens->is_ptx ? *start == '_' || memmem(start, length, "_param_", 7)
                                  : tokens->name && length == strlen(tokens->name) &&
                                        !memcmp(start, tokens->name, length);
    *hash = 1;
    for (; start < end && !is_name; start++)
        if (!is_numbered || !isdigit((unsigned char)*start))
            *hash = hash_mix(*hash, (uint8_t)*start);
    return true;
}

uint64_t line_hash(const char *text, bool is_ptx) {
    Tokens tokens = {text, is_ptx, NULL};
    uint64_t hash = 0;
    for (uint64_t token; next_token(&tokens, &token);)
        hash = hash_mix(hash, token);
    return hash;
}

static void add_pairs(Arena *arena, Fingerprint *print, Tokens tokens) {
    for (uint64_t last = 0, token; next_token(&tokens, &token); last = token)
        *LIST_PUSH(arena, *print) = hash_mix(hash_mix(0, last), token);
}

static int ascending(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static Fingerprint sorted(Fingerprint print) {
    if (print.count)
        qsort(print.items, print.count, sizeof *print.items, ascending);
    return print;
}

Fingerprint line_fingerprint(Arena *arena, const char *text, bool is_ptx) {
    Fingerprint print = {0};
    add_pairs(arena, &print, (Tokens){text, is_ptx, NULL});
    return sorted(print);
}

Fingerprint kernel_fingerprint(Arena *arena, const KernelSummary *kernel) {
    const KernelDetail *detail = &kernel->detail;
    Listing listing = listing_make(arena, kernel);
    Fingerprint print = {0};
    for (uint32_t i = 0; i < listing.count; i++) {
        const ListingLine *line = &listing.items[i];
        if (line->text && (line->values.of[DETAIL_WARP_INSTRUCTIONS] || line->inlined_share))
            add_pairs(arena, &print, (Tokens){line->text, detail->is_ptx, kernel->name.base});
    }
    // Without its source, a kernel is known by its opcodes.
    for (uint32_t i = 0; !detail->texts.count && i < detail->opcodes.count; i++)
        *LIST_PUSH(arena, print) = line_hash(detail->opcodes.items[i].name, true);
    return sorted(print);
}

double fingerprint_likeness(const Fingerprint *a, const Fingerprint *b) {
    uint32_t common = 0;
    for (uint32_t i = 0, j = 0; i < a->count && j < b->count;) {
        int order = ascending(&a->items[i], &b->items[j]);
        common += !order;
        i += order <= 0;
        j += order >= 0;
    }
    return share_of(2.0 * common, (double)a->count + b->count);
}
