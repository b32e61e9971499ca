// JSON as a tree in an arena, for result files. json-c refuses the nan, -NaN and inf that Google
// Benchmark writes, and allocates every node apart, which a history of millions of values feels.
#pragma once

#include "base/arena.h"

typedef enum {
    NODE_NULL,
    NODE_FALSE,
    NODE_TRUE,
    NODE_NUMBER,
    NODE_STRING,
    NODE_ARRAY,
    NODE_OBJECT
} NodeKind;

typedef struct Node {
    const struct Node *next; // in its array or object
    const char *key;         // NULL in an array
    union {
        const struct Node *first;
        const char *text; // a number's is not terminated, and `count` long
    };
    uint32_t count;
    NodeKind kind;
} Node;

// Strings are unescaped where they are, and stay there. A NUL must follow the text. Whatever is not
// JSON leaves through the arena's escape.
const Node *json_tree_parse(char *text, size_t length, Arena *arena);

// All of these take NULL, or a node of another kind, and then give NULL, NaN or false.
const Node *node_member(const Node *object, const char *key);
const char *node_string(const Node *node);
double node_number(const Node *node); // also of a string that holds one

// A string, number or word as text.
const char *node_spelling(const Node *node, Arena *arena);

static inline bool node_is(const Node *node, NodeKind kind) {
    return node && node->kind == kind;
}

static inline const Node *node_first(const Node *node) {
    return node && node->kind >= NODE_ARRAY ? node->first : NULL;
}

static inline const char *member_string(const Node *object, const char *key) {
    return node_string(node_member(object, key));
}

static inline double member_number(const Node *object, const char *key) {
    return node_number(node_member(object, key));
}

// Of an array or an object.
#define FOR_EACH_NODE(item, container)                                                             \
    for (const Node *item = node_first(container); item; (item) = (item)->next)
