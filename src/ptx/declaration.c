#include "ptx/declaration.h"

#include "ptx/constant.h"

#define MAX_VARIABLE_BYTES (UINT64_C(1) << 40)
#define MAX_ALIGNMENT (1U << 24)

static PtxSpace space_directive(Token token) {
    static const char *const names[] = {[SPACE_GLOBAL] = ".global",
                                        [SPACE_SHARED] = ".shared",
                                        [SPACE_LOCAL] = ".local",
                                        [SPACE_CONST] = ".const",
                                        [SPACE_PARAM] = ".param"};
    for (PtxSpace space = SPACE_GLOBAL; space <= SPACE_PARAM; space++)
        if (token_is(token, names[space]))
            return space;
    return SPACE_GENERIC;
}

static bool starts_declaration(Token token) {
    return token_is(token, ".reg") || space_directive(token) != SPACE_GENERIC;
}

void skip_parentheses(Lexer *lexer) {
    for (unsigned depth = lexer_accept(lexer, "("); depth;) {
        if (lexer->token.kind == TOKEN_END)
            lexer_expected(lexer, "')'");
        Token token = lexer_take(lexer);
        depth = depth + token_is(token, "(") - token_is(token, ")");
    }
}

const char *skip_initializer(Lexer *lexer) {
    if (!lexer_accept(lexer, "="))
        return NULL;
    const char *start = lexer->token.text;
    if (lexer_sees(lexer, "{"))
        lexer_skip_braces(lexer);
    while (lexer->token.kind != TOKEN_END && !lexer_sees(lexer, ";") && !lexer_sees(lexer, ","))
        lexer_take(lexer);
    return start;
}

static uint64_t alignment(Lexer *lexer) {
    const char *at = lexer->token.text;
    uint64_t value = parse_count(lexer, MAX_ALIGNMENT);
    if (count_bits(value) != 1)
        lexer_fail(lexer, at, ERROR_INVALID, "an alignment must be a power of two");
    return value;
}

// `.ptr .global .align 16` describes what a parameter points to, not the parameter.
static void pointer_attributes(Lexer *lexer) {
    if (space_directive(lexer->token) != SPACE_GENERIC)
        lexer_take(lexer);
    if (lexer_accept(lexer, ".align"))
        alignment(lexer);
}

static void attribute(Lexer *lexer, Declaration *declaration) {
    Lexer inside = *lexer;
    lexer_expect(&inside, "(");
    declaration->managed |= lexer_sees(&inside, ".managed");
    skip_parentheses(lexer);
}

static void specifier(Lexer *lexer, Declaration *declaration) {
    Token token = lexer_take(lexer);
    PtxType type = ptx_type_named(token.text + 1, token.length - 1);
    if (type != TYPE_NONE && declaration->type == TYPE_NONE)
        declaration->type = type;
    else if (token_is(token, ".align"))
        declaration->alignment = alignment(lexer);
    else if (token_is(token, ".v2") || token_is(token, ".v4"))
        declaration->vector = (unsigned)(token.text[2] - '0');
    else if (token_is(token, ".ptr"))
        pointer_attributes(lexer);
    else if (token_is(token, ".attribute"))
        attribute(lexer, declaration);
    else if (token_is(token, ".texref") || token_is(token, ".surfref") ||
             token_is(token, ".samplerref"))
        lexer_fail(lexer, token.text, ERROR_UNSUPPORTED,
                   "texture and surface references went with CUDA 12; use objects instead");
    else
        lexer_fail(lexer, token.text, ERROR_INVALID, "unexpected %.*s in a declaration",
                   TOKEN_ARGUMENTS(token));
}

Declaration parse_specifiers(Lexer *lexer) {
    if (!starts_declaration(lexer->token))
        lexer_expected(lexer, "a declaration");
    Token first = lexer_take(lexer);
    Declaration declaration = {
        .is_register = token_is(first, ".reg"), .space = space_directive(first), .vector = 1};
    while (lexer->token.kind == TOKEN_DIRECTIVE)
        specifier(lexer, &declaration);
    bool is_predicate = declaration.type == TYPE_PRED && declaration.is_register;
    if (ptx_bits(declaration.type) < 8 && !is_predicate)
        lexer_expected(lexer, "a type such as .b32");
    declaration.alignment =
        MAX(declaration.alignment, divide_up(ptx_bits(declaration.type), 8) * declaration.vector);
    return declaration;
}

// The length of `name[] = {...}`.
static uint64_t count_initializers(Lexer lexer) {
    while (lexer.token.kind != TOKEN_END && !lexer_sees(&lexer, ";") && !lexer_sees(&lexer, "=") &&
           !lexer_sees(&lexer, ",") && !lexer_sees(&lexer, ")"))
        lexer_take(&lexer);
    if (!lexer_accept(&lexer, "=") || !lexer_accept(&lexer, "{"))
        return 0;
    uint64_t count = 1;
    while (lexer.token.kind != TOKEN_END && !lexer_sees(&lexer, "}")) {
        if (lexer_sees(&lexer, "{"))
            lexer_skip_braces(&lexer);
        else
            count += token_is(lexer_take(&lexer), ",");
    }
    return count;
}

void parse_declarator(Lexer *lexer, Declaration *declaration) {
    declaration->name = lexer_expect_kind(lexer, TOKEN_WORD, "a name");
    declaration->bytes = divide_up(ptx_bits(declaration->type), 8) * declaration->vector;
    declaration->dimension_count = 0;
    declaration->family = 0;
    if (declaration->is_register) {
        if (lexer_accept(lexer, "<")) {
            declaration->family = (uint32_t)parse_count(lexer, INT32_MAX);
            lexer_expect(lexer, ">");
        }
        return;
    }
    while (lexer_accept(lexer, "[")) {
        const char *at = lexer->token.text;
        bool is_open = !declaration->dimension_count && lexer_sees(lexer, "]");
        uint64_t length = is_open ? count_initializers(*lexer) : parse_constant(lexer).bits;
        if (declaration->dimension_count == MAX_DIMENSIONS)
            lexer_fail(lexer, at, ERROR_INVALID, "more dimensions than the limit of %d",
                       MAX_DIMENSIONS);
        if (__builtin_mul_overflow(declaration->bytes, length, &declaration->bytes) ||
            declaration->bytes > MAX_VARIABLE_BYTES)
            lexer_fail(lexer, at, ERROR_INVALID, "this array is larger than the limit of 1 TiB");
        declaration->dimensions[declaration->dimension_count++] = length;
        lexer_expect(lexer, "]");
    }
}
