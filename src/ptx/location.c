// .loc directives. Code inlined from the toolkit's headers is charged to the line that called it,
// since that is the line a user can change.
#include "ptx/constant.h"
#include "ptx/parser.h"

typedef struct {
    uint32_t file, line, column;
} Place;

static bool is_toolkit_header(const char *path) {
    const char *include = strstr(path, "/include/");
    if (!include)
        return false;
    size_t root = (size_t)(include - path);
    return memmem(path, root, "/cuda", 5) || memmem(path, root, "/targets/", 9) ||
           memmem(path, root, "/nvidia/", 8) || !strncmp(path, "/usr/include/", 13);
}

static Place place(Parser *parser) {
    Token file = lexer_expect_kind(&parser->lexer, TOKEN_NUMBER, "a file number");
    const Unit *unit = &parser->linker->module->units[parser->unit];
    Place read = {.file = names_find(&unit->file_numbers, file.text, file.length)};
    read.line = (uint32_t)parse_count(&parser->lexer, UINT32_MAX);
    read.column = (uint32_t)parse_count(&parser->lexer, UINT32_MAX);
    return read;
}

static PtxLocation location_of(const Parser *parser, Place at) {
    const Unit *unit = &parser->linker->module->units[parser->unit];
    return (PtxLocation){at.file == NAME_MISSING ? NULL : unit->files.items[at.file], at.line,
                         NULL};
}

static const PtxLocation *keep(Parser *parser, PtxLocation location) {
    PtxLocation *kept = ARENA_NEW(&parser->linker->program->arena, PtxLocation, 1);
    *kept = location;
    return kept;
}

// Starts after the directive.
void parse_location(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    Arena *scratch = &parser->linker->scratch;
    Place *here = ARENA_NEW(scratch, Place, 1);
    *here = place(parser);
    PtxLocation location = location_of(parser, *here);
    while (lexer_accept(lexer, ",")) {
        if (lexer_accept(lexer, "function_name")) {
            lexer_take(lexer);
            parse_offset(lexer);
            continue;
        }
        lexer_expect(lexer, "inlined_at");
        Place caller = place(parser);
        uint32_t known = names_find(&parser->places, (const char *)&caller, sizeof caller);
        PtxLocation outer =
            known == NAME_MISSING ? location_of(parser, caller) : parser->locations.items[known];
        if (!location.file || is_toolkit_header(location.file))
            location = outer;
        else if (outer.file && outer.line)
            location.caller = keep(parser, outer);
    }
    names_put(&parser->places, scratch, (const char *)here, sizeof *here, parser->locations.count);
    *LIST_PUSH(scratch, parser->locations) = location;
    if (location.line)
        parser->location = location;
}
