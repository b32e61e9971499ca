// One instruction: its guard, its spelling, and its place in the function.
#include <stdio.h>

#include "ptx/values.h"

// Before sm_20, every instruction on f32 that can flush subnormals did so.
static bool match_with_implied_flush(Linker *linker, const char *text, PtxForm *form) {
    const char *type = strrchr(text, '.');
    if (!linker->module->target || linker->module->target >= 20 || !type || strcmp(type, ".f32"))
        return false;
    size_t bytes = strlen(text) + sizeof ".ftz";
    char *flushing = ARENA_NEW(&linker->program->arena, char, bytes);
    snprintf(flushing, bytes, "%.*s.ftz.f32", (int)(type - text), text);
    Error ignored;
    return ptx_form_match(flushing, form, &ignored);
}

const PtxForm *intern_form(Parser *parser, Token spelling) {
    Linker *linker = parser->linker;
    uint32_t known = names_find(&linker->spellings, spelling.text, spelling.length);
    if (known != NAME_MISSING)
        return linker->forms.items[known];

    PtxForm *form = ARENA_NEW(&linker->program->arena, PtxForm, 1);
    char *text = arena_string(&linker->program->arena, spelling.text, spelling.length);
    Error error;
    if (!match_with_implied_flush(linker, text, form) && !ptx_form_match(text, form, &error))
        lexer_fail(&parser->lexer, parser->lexer.token.text, error.kind, "%s", error.message);
    names_put(&linker->spellings, &linker->scratch, text, spelling.length, linker->forms.count);
    *LIST_PUSH(&linker->scratch, linker->forms) = form;
    return form;
}

// Hand-written PTX may have spaces before its modifiers.
static const PtxForm *spelling(Parser *parser) {
    if (parser->lexer.token.kind != TOKEN_WORD)
        lexer_expected(&parser->lexer, "an instruction");
    Lexer ahead = parser->lexer;
    Token whole = lexer_take(&ahead);
    char joined[256];
    if (ahead.token.kind == TOKEN_DIRECTIVE && whole.length < sizeof joined) {
        whole.text = memcpy(joined, whole.text, whole.length);
        while (ahead.token.kind == TOKEN_DIRECTIVE &&
               ahead.token.length < sizeof joined - whole.length) {
            memcpy(joined + whole.length, ahead.token.text, ahead.token.length);
            whole.length += lexer_take(&ahead).length;
        }
    }
    const PtxForm *form = intern_form(parser, whole);
    parser->lexer = ahead;
    return form;
}

static void append(Parser *parser, const PtxInstruction *instruction) {
    if (++parser->linker->instruction_count > PTX_MAX_INSTRUCTIONS)
        lexer_fail(&parser->lexer, instruction->text, ERROR_INVALID,
                   "more instructions than the limit of %d", PTX_MAX_INSTRUCTIONS);
    *LIST_PUSH(&parser->linker->scratch, parser->instructions) = *instruction;
    parser->instructions.items[parser->instructions.count - 1].no_unroll = parser->no_unroll;
    parser->no_unroll = false;
}

void emit_implicit(Parser *parser, const PtxInstruction *cause, const char *spelling,
                   const PtxOperand *operands, uint32_t destinations, uint32_t sources) {
    PtxInstruction implied = *cause;
    implied.form = intern_form(parser, (Token){TOKEN_WORD, (uint32_t)strlen(spelling), spelling});
    implied.implicit = true;
    implied.destinations =
        ARENA_NEW(&parser->linker->program->arena, PtxOperand, destinations + sources);
    memcpy(implied.destinations, operands, (destinations + sources) * sizeof *operands);
    implied.destination_count = destinations;
    implied.sources = implied.destinations + destinations;
    implied.source_count = sources;
    append(parser, &implied);
}

// A predicate crosses as a byte that is 0 or 1.
static void emit_predicate_transfer(Parser *parser, const PtxInstruction *cause, Spill spill,
                                    bool is_store) {
    PtxOperand predicate = register_operand(TYPE_PRED, spill.value.index);
    PtxOperand number = spill.value = register_operand(TYPE_B32, new_register(parser, 32));
    PtxOperand one = {.kind = OPERAND_IMMEDIATE, .type = TYPE_B32, .value = 1};
    PtxOperand zero = {.kind = OPERAND_IMMEDIATE, .type = TYPE_B32};
    if (is_store)
        emit_implicit(parser, cause, "selp.b32", (PtxOperand[]){number, one, zero, predicate}, 1,
                      3);
    emit_frame_transfer(parser, cause, spill, is_store);
    if (!is_store)
        emit_implicit(parser, cause, "setp.ne.b32", (PtxOperand[]){predicate, number, zero}, 1, 2);
}

void emit_frame_transfer(Parser *parser, const PtxInstruction *cause, Spill spill, bool is_store) {
    const PtxRegister *registers = parser->linker->program->registers.items;
    if (spill.value.kind == OPERAND_REGISTER &&
        registers[spill.value.index].storage == CLASS_PREDICATE) {
        emit_predicate_transfer(parser, cause, spill, is_store);
        return;
    }
    char text[32];
    snprintf(text, sizeof text, "%s.param.b%u", is_store ? "st" : "ld", spill.span.bytes * 8);
    PtxOperand operands[2];
    operands[!is_store] = (PtxOperand){
        .kind = OPERAND_FRAME, .type = TYPE_U64, .is_address = true, .value = spill.span.offset};
    operands[is_store] = spill.value;
    operands[is_store].type = bits_type(spill.span.bytes * 8);
    emit_implicit(parser, cause, text, operands, !is_store, 1 + is_store);
}

void emit_instruction(Parser *parser, const PtxInstruction *instruction) {
    PtxOpcode opcode = instruction->form->opcode;
    for (uint32_t i = 0; opcode == PTX_RET && i < parser->register_results.count; i++)
        emit_frame_transfer(parser, instruction, parser->register_results.items[i], true);
    if (opcode == PTX_ALLOCA)
        parser->linker->program->unbounded_stack = true;
    append(parser, instruction);
}

void parse_instruction(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    PtxInstruction instruction = {.guard = PTX_NONE, .location = parser->location};
    if (lexer_accept(lexer, "@")) {
        instruction.guard_negated = lexer_accept(lexer, "!");
        instruction.guard = parse_predicate_register(parser);
    }
    instruction.text = lexer->token.text;
    instruction.form = spelling(parser);
    if (instruction.form->opcode == PTX_CALL) {
        parse_call(parser, &instruction);
    } else {
        parse_operands(parser, &instruction);
        emit_instruction(parser, &instruction);
    }
    lexer_expect(lexer, ";");
}
