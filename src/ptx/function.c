// A function's header and the statements of its body.
#include "ptx/constant.h"
#include "ptx/parser.h"

static void register_parameter(Parser *parser, Binding binding, PtxSpans *spans, bool is_result) {
    unsigned bytes = (unsigned)divide_up(binding.bits, 8);
    PtxSpan whole = frame_allocate(parser, (uint64_t)bytes * binding.count, bytes);
    *LIST_PUSH(&parser->linker->program->arena, *spans) = whole;
    for (uint32_t i = 0; i < binding.count; i++) {
        Spill spill = {{.kind = OPERAND_REGISTER, .index = binding.first + i},
                       {whole.offset + i * bytes, bytes}};
        PtxInstruction cause = {.guard = PTX_NONE, .text = parser->lexer.token.text};
        if (is_result)
            *LIST_PUSH(&parser->linker->scratch, parser->register_results) = spill;
        else
            emit_frame_transfer(parser, &cause, spill, false);
    }
}

static PtxSpans parameter_list(Parser *parser, bool is_result) {
    Lexer *lexer = &parser->lexer;
    PtxSpans spans = {0};
    if (!lexer_accept(lexer, "(") || lexer_accept(lexer, ")"))
        return spans;
    do {
        Declaration declaration = parse_specifiers(lexer);
        parse_declarator(lexer, &declaration);
        bool in_register = declaration.is_register && parser->function && !declaration.family;
        if (declaration.space != SPACE_PARAM && !in_register)
            lexer_fail(lexer, declaration.name.text, ERROR_INVALID, "this must be a .param");
        Binding binding = scope_declare(parser, &declaration, true);
        if (in_register)
            register_parameter(parser, binding, &spans, is_result);
        else
            *LIST_PUSH(&parser->linker->program->arena, spans) =
                (PtxSpan){binding.first, binding.count};
    } while (lexer_accept(lexer, ","));
    lexer_expect(lexer, ")");
    return spans;
}

static Dim3 extent(Lexer *lexer) {
    Dim3 read = {(uint32_t)parse_count(lexer, UINT16_MAX), 1, 1};
    if (lexer_accept(lexer, ","))
        read.y = (uint32_t)parse_count(lexer, UINT16_MAX);
    if (lexer_accept(lexer, ","))
        read.z = (uint32_t)parse_count(lexer, UINT16_MAX);
    return read;
}

static void tuning_directive(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    PtxProgram *program = parser->linker->program;
    Token name = lexer_expect_kind(lexer, TOKEN_DIRECTIVE, "'{'");
    if (token_is(name, ".maxntid")) {
        uint64_t threads = dim3_volume(extent(lexer));
        program->max_threads = (uint32_t)MIN(threads, UINT32_MAX);
    } else if (token_is(name, ".reqntid")) {
        program->required_block = extent(lexer);
    } else if (token_is(name, ".maxnreg")) {
        program->max_registers = (uint32_t)parse_count(lexer, UINT16_MAX);
    } else if (token_is(name, ".minnctapersm") || token_is(name, ".maxnctapersm")) {
        program->min_blocks_per_sm = (uint32_t)parse_count(lexer, UINT16_MAX);
    } else if (token_is(name, ".maxclusterrank") || token_is(name, ".abi_preserve") ||
               token_is(name, ".abi_preserve_control")) {
        parse_count(lexer, UINT16_MAX);
    } else if (token_is(name, ".pragma")) {
        lexer_skip_statement(lexer);
    } else if (token_is(name, ".reqnctapercluster")) {
        if (dim3_volume(extent(lexer)) != 1)
            lexer_fail(lexer, name.text, ERROR_UNSUPPORTED,
                       "this kernel needs thread block clusters, which Warpgauge lacks");
    } else if (!token_is(name, ".noreturn") && !token_is(name, ".explicitcluster")) {
        lexer_fail(lexer, name.text, ERROR_UNSUPPORTED, "unsupported directive %.*s",
                   TOKEN_ARGUMENTS(name));
    }
}

static void declarations(Parser *parser) {
    Declaration declaration = parse_specifiers(&parser->lexer);
    do {
        parse_declarator(&parser->lexer, &declaration);
        if (scope_declare(parser, &declaration, false).kind == BOUND_VARIABLE)
            skip_initializer(&parser->lexer);
    } while (lexer_accept(&parser->lexer, ","));
    lexer_expect(&parser->lexer, ";");
}

static void label(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    Arena *scratch = &parser->linker->scratch;
    Token name = lexer_take(lexer);
    lexer_expect(lexer, ":");
    if (names_find(&parser->scope->labels, name.text, name.length) != NAME_MISSING)
        lexer_fail(lexer, name.text, ERROR_INVALID, "the label %.*s is defined twice",
                   TOKEN_ARGUMENTS(name));
    Label defined = {.instruction = parser->instructions.count};
    if (lexer_accept(lexer, ".branchtargets")) {
        do
            *LIST_PUSH(scratch, defined.targets) = lexer_expect_kind(lexer, TOKEN_WORD, "a label");
        while (lexer_accept(lexer, ","));
        lexer_expect(lexer, ";");
    } else if (lexer_sees(lexer, ".callprototype") || lexer_sees(lexer, ".calltargets")) {
        // An indirect call is checked against the function that it really reaches.
        lexer_skip_statement(lexer);
    }
    names_put(&parser->scope->labels, scratch, name.text, name.length, parser->labels.count);
    *LIST_PUSH(scratch, parser->labels) = defined;
}

static bool sees_label(const Lexer *lexer) {
    const char *after = lexer->token.text + lexer->token.length;
    return lexer->token.kind == TOKEN_WORD && after[strspn(after, " \t\r\n")] == ':';
}

static void pragma(Parser *parser) {
    parser->no_unroll |= lexer_sees(&parser->lexer, "\"nounroll\"");
    lexer_skip_statement(&parser->lexer);
}

// Indexing has already bounded the depth of braces.
static void compound_statement(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    lexer_expect(lexer, "{");
    scope_open(parser);
    uint32_t frame_top = parser->frame_top, local_bytes = parser_function(parser)->local_bytes;
    while (!lexer_sees(lexer, "}")) {
        if (lexer_sees(lexer, "{"))
            compound_statement(parser);
        else if (sees_label(lexer))
            label(parser);
        else if (lexer_accept(lexer, ".loc"))
            parse_location(parser);
        else if (lexer_accept(lexer, ".pragma"))
            pragma(parser);
        else if (lexer_sees(lexer, ";"))
            lexer_skip_statement(lexer);
        else if (lexer->token.kind == TOKEN_DIRECTIVE)
            declarations(parser);
        else
            parse_instruction(parser);
    }
    // Each call has braces around its arguments, and the next call can use the same bytes.
    if (parser_function(parser)->local_bytes == local_bytes)
        parser->frame_top = frame_top;
    parser->scope = parser->scope->outer;
    lexer_take(lexer);
}

// A function may run off its end.
static void emit_final_return(Parser *parser, const char *text) {
    PtxInstruction final = {.form = intern_form(parser, (Token){TOKEN_WORD, 3, "ret"}),
                            .guard = PTX_NONE,
                            .implicit = true,
                            .text = text,
                            .location = parser->location};
    emit_instruction(parser, &final);
}

static const Label *find_label(const Parser *parser, const Scope *scope, Token name, bool is_list) {
    for (; scope; scope = scope->outer) {
        uint32_t found = names_find(&scope->labels, name.text, name.length);
        if (found != NAME_MISSING && (parser->labels.items[found].targets.count > 0) == is_list)
            return &parser->labels.items[found];
    }
    lexer_fail(&parser->lexer, name.text, ERROR_INVALID, "there is no %s named %.*s",
               is_list ? ".branchtargets list" : "label", TOKEN_ARGUMENTS(name));
}

// brx.idx gets one source for each label of its list, after the index.
static void resolve_label(Parser *parser, const LabelUse *use) {
    PtxInstruction *branch = &parser->instructions.items[use->instruction];
    const Label *named = find_label(parser, use->scope, use->name, branch->form->opcode == PTX_BRX);
    if (!named->targets.count) {
        branch->sources[0].index = named->instruction;
        return;
    }
    parser->linker->instruction_count += named->targets.count;
    if (parser->linker->instruction_count > PTX_MAX_INSTRUCTIONS)
        lexer_fail(&parser->lexer, use->name.text, ERROR_INVALID,
                   "more branch targets than the limit of %d", PTX_MAX_INSTRUCTIONS);
    PtxOperand index = branch->sources[0];
    branch->source_count = 1 + named->targets.count;
    branch->sources = ARENA_NEW(&parser->linker->program->arena, PtxOperand, branch->source_count);
    branch->sources[0] = index;
    for (uint32_t i = 0; i < named->targets.count; i++)
        branch->sources[1 + i] = (PtxOperand){
            .kind = OPERAND_BLOCK,
            .index = find_label(parser, use->scope, named->targets.items[i], false)->instruction};
}

void parse_function(Linker *linker, uint32_t function) {
    const Symbol *symbol = linker->function_symbols.items[function];
    const PtxSource *source = &linker->module->units[symbol->unit].source;
    Parser parser = {.linker = linker,
                     .lexer = lexer_at(source, symbol->text, &linker->escape),
                     .unit = symbol->unit,
                     .function = function,
                     .carry = PTX_NONE};
    uint32_t first_register = linker->program->registers.count;
    scope_open(&parser);

    if (function) {
        PtxSpans results = parameter_list(&parser, true);
        parser_function(&parser)->results = results;
    }
    lexer_expect_kind(&parser.lexer, TOKEN_WORD, "the function's name");
    PtxSpans parameters = parameter_list(&parser, false);
    parser_function(&parser)->parameters = parameters;
    while (!lexer_sees(&parser.lexer, "{"))
        tuning_directive(&parser);
    compound_statement(&parser);
    emit_final_return(&parser, symbol->text);

    for (uint32_t i = 0; i < parser.label_uses.count; i++)
        resolve_label(&parser, &parser.label_uses.items[i]);
    build_blocks(&parser);
    analyse_liveness(linker, parser_function(&parser), first_register);
}
