#include "import/json_tree.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/decimal.h"

enum { DEEPEST = 200, NODES_AT_ONCE = 128, LONGEST_NUMBER = 400 };

typedef struct {
    char *at, *end;
    unsigned line;
    Arena *arena;
    Node *spare, *spare_end;
} Parser;

static _Noreturn void refuse(const Parser *parser, const char *wanted) {
    if (parser->at >= parser->end)
        escape_with(parser->arena->escape, ERROR_INVALID,
                    "its JSON is cut short; did the benchmark finish?");
    int length = 0;
    while (length < 30 && (uint8_t)parser->at[length] >= ' ')
        length++;
    escape_with(parser->arena->escape, ERROR_INVALID,
                "line %u: the JSON is broken: %s should come before '%.*s'", parser->line, wanted,
                length, parser->at);
}

static inline char peek(Parser *parser) {
    char *at = parser->at;
    for (; *at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'; at++)
        parser->line += *at == '\n';
    parser->at = at;
    return *at;
}

// -1 where there is none.
static int32_t take_code_unit(Parser *parser) {
    char digits[5] = {0};
    if (parser->at[0] != '\\' || parser->at[1] != 'u')
        return -1;
    for (int i = 0; i < 4; i++)
        if (!isxdigit((uint8_t)(digits[i] = parser->at[2 + i])))
            return -1;
    parser->at += 6;
    return (int32_t)strtol(digits, NULL, 16);
}

static char *put_code_point(Parser *parser, int32_t code, char *to) {
    enum { REPLACEMENT = 0xFFFD, HIGH = 0xD800, LOW = 0xDC00, MASK = 0xFC00, BITS = 0x3FF };
    static const uint8_t first_bytes[] = {0x00, 0xC0, 0xE0, 0xF0};
    char *after = parser->at;
    int32_t low = (code & MASK) == HIGH ? take_code_unit(parser) : -1;
    if (low >= 0 && (low & MASK) == LOW)
        code = 0x10000 + ((code & BITS) << 10) + (low & BITS);
    else
        parser->at = after;
    if (!code || (code >= HIGH && code <= LOW + BITS))
        code = REPLACEMENT;
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(first_bytes[more] | code >> 6 * more);
    while (more--)
        *to++ = (char)(0x80 | (code >> 6 * more & 0x3F));
    return to;
}

// Old Google Benchmarks do not escape a Windows path, so an unknown escape stays as it is.
static char *unescape(Parser *parser, char *to) {
    static const char letters[] = "bfnrt\"\\/", meanings[] = "\b\f\n\r\t\"\\/";
    int32_t code = take_code_unit(parser);
    if (code >= 0)
        return put_code_point(parser, code, to);
    const char *letter = parser->at[1] ? strchr(letters, parser->at[1]) : NULL;
    parser->at += letter ? 2 : 1;
    *to = (char)(letter ? meanings[letter - letters] : '\\');
    return to + 1;
}

static const char *parse_string(Parser *parser) {
    char *start = ++parser->at, *to = start;
    for (;;) {
        size_t plain = strcspn(parser->at, "\"\\");
        if (to != parser->at)
            memmove(to, parser->at, plain);
        to += plain;
        parser->at += plain;
        if (*parser->at != '\\')
            break;
        to = unescape(parser, to);
    }
    if (*parser->at != '"')
        refuse(parser, "a closing quote");
    parser->at++;
    *to = '\0';
    return start;
}

static bool is_word(const char *text, size_t length, const char *word) {
    return length == strlen(word) && !strncasecmp(text, word, length);
}

// Up to 15 digits and a power of ten up to 22 are exact in a double, and so is their product.
static bool read_short_number(const char *at, const char *end, double *number) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const char *start = at, *point = NULL;
    uint64_t digits = 0;
    for (; at < end && at - start < 15 && (isdigit((uint8_t)*at) || (*at == '.' && !point)); at++)
        if (*at == '.')
            point = at;
        else
            digits = digits * 10 + (uint64_t)(*at - '0');
    long scale = point ? at - point - 1 : 0;
    if (at - start == (point != NULL))
        return false;
    if (end - at == 4 && at[0] == 'e' && at[1] == '-' && isdigit((uint8_t)at[2]) &&
        isdigit((uint8_t)at[3]))
        scale += (at[2] - '0') * 10 + (at[3] - '0');
    else if (at != end)
        return false;
    *number = scale < (long)COUNT_OF(powers) ? (double)digits / powers[scale] : 0;
    return scale < (long)COUNT_OF(powers);
}

// False for text that is no number. NaN and the infinities are numbers.
static bool read_number(const char *text, size_t length, double *number) {
    if (read_short_number(text, text + length, number))
        return true;
    size_t sign = *text == '-' || *text == '+';
    if (is_word(text + sign, length - sign, "nan")) {
        *number = NAN;
        return true;
    }
    if (is_word(text + sign, length - sign, "inf") ||
        is_word(text + sign, length - sign, "infinity")) {
        *number = *text == '-' ? -INFINITY : INFINITY;
        return true;
    }
    char copy[LONGEST_NUMBER];
    if (length >= sizeof copy)
        return false;
    *(char *)mempcpy(copy, text, length) = '\0';
    return decimal_parse(copy, number);
}

// A number is converted only when it is asked for, as most never are.
static void parse_word(Parser *parser, Node *node) {
    char *start = parser->at, *at = start;
    while ((*at >= '-' && *at <= '9' && *at != '/') || *at == '+' ||
           ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z'))
        at++;
    size_t length = (size_t)(at - start);
    double ignored;
    *node = (Node){.key = node->key, .text = start, .count = (uint32_t)length, .kind = NODE_NUMBER};
    if (length && isdigit((uint8_t)*start) && length < LONGEST_NUMBER)
        node->kind = NODE_NUMBER;
    else if (is_word(start, length, "null"))
        node->kind = NODE_NULL;
    else if (is_word(start, length, "true"))
        node->kind = NODE_TRUE;
    else if (is_word(start, length, "false"))
        node->kind = NODE_FALSE;
    else if (!length || !read_number(start, length, &ignored))
        refuse(parser, "a value");
    parser->at = at;
}

static Node *new_node(Parser *parser) {
    if (parser->spare == parser->spare_end) {
        parser->spare = ARENA_NEW(parser->arena, Node, NODES_AT_ONCE);
        parser->spare_end = parser->spare + NODES_AT_ONCE;
    }
    return parser->spare++;
}

static void parse_value(Parser *parser, Node *node, unsigned depth);

static void parse_container(Parser *parser, Node *node, unsigned depth) {
    bool is_object = *parser->at++ == '{';
    char closing = is_object ? '}' : ']';
    node->kind = is_object ? NODE_OBJECT : NODE_ARRAY;
    if (depth == DEEPEST)
        escape_with(parser->arena->escape, ERROR_INVALID, "its JSON is nested too deeply");
    for (const Node **link = &node->first; peek(parser) != closing; node->count++) {
        Node *item = new_node(parser);
        if (is_object) {
            if (*parser->at != '"')
                refuse(parser, "a name in quotes");
            item->key = parse_string(parser);
            if (peek(parser) != ':')
                refuse(parser, "a colon");
            parser->at++;
        }
        parse_value(parser, item, depth + 1);
        *link = item;
        link = &item->next;
        if (peek(parser) == ',')
            parser->at++;
        else if (*parser->at != closing)
            refuse(parser, "a comma");
    }
    parser->at++;
}

static void parse_value(Parser *parser, Node *node, unsigned depth) {
    char first = peek(parser);
    if (first == '{' || first == '[') {
        parse_container(parser, node, depth);
    } else if (first == '"') {
        node->kind = NODE_STRING;
        node->text = parse_string(parser);
    } else {
        parse_word(parser, node);
    }
}

const Node *json_tree_parse(char *text, size_t length, Arena *arena) {
    Parser parser = {.at = text, .end = text + length, .line = 1, .arena = arena};
    Node *root = new_node(&parser);
    parse_value(&parser, root, 0);
    peek(&parser);
    if (parser.at < parser.end)
        refuse(&parser, "the end of the file");
    return root;
}

const Node *node_member(const Node *object, const char *key) {
    if (!node_is(object, NODE_OBJECT))
        return NULL;
    FOR_EACH_NODE (member, object)
        if (!strcmp(member->key, key))
            return member;
    return NULL;
}

const char *node_string(const Node *node) {
    return node_is(node, NODE_STRING) ? node->text : NULL;
}

double node_number(const Node *node) {
    double number;
    size_t length = node_is(node, NODE_NUMBER) ? node->count
                    : node_string(node)        ? strlen(node->text)
                                               : 0;
    return length && read_number(node->text, length, &number) ? number : NAN;
}

const char *node_spelling(const Node *node, Arena *arena) {
    if (!node || node->kind >= NODE_STRING)
        return node_string(node);
    return arena_string(arena, node->text, node->count);
}
