// Extremely randomised trees for regression (Geurts, Ernst and Wehenkel, 2006). Every tree sees all
// rows. A node draws one uniform threshold for each of some features, and keeps the best.
#pragma once

#include "learn/matrix.h"

typedef enum { SPLIT_SQUARED, SPLIT_ABSOLUTE, SPLIT_CRITERION_COUNT } SplitCriterion;

typedef struct {
    uint32_t trees;
    uint32_t tried_features; // at each node
    uint32_t least_leaf;     // rows
    SplitCriterion criterion;
} ForestSettings;

#define TREE_LEAF UINT32_MAX

// In preorder, so the left child is the next node. Rows at or below the threshold go there.
typedef struct {
    float value;      // a threshold, or a leaf's answer
    uint32_t feature; // or TREE_LEAF
    uint32_t right;   // how many nodes further on
} TreeNode;

typedef struct {
    TreeNode *nodes;
    uint32_t count;
} Tree;

typedef struct {
    Tree *trees;
    uint32_t count;
    double *importance; // each feature's share of the error that splits removed; only when grown
} Forest;

// There must be a row and a column, and all values must fit a float. A tree depends on the seed and
// its own number alone: not on the threads, nor on how many trees follow.
Forest forest_grow(Arena *arena, const Matrix *features, const double *targets,
                   ForestSettings settings, uint64_t seed, uint32_t threads);

// The mean answer of the first `trees` trees.
double forest_predict(const Forest *forest, uint32_t trees, const double *row);

// Of the deepest leaf; the root's is 0.
uint32_t tree_depth(Arena *arena, const Tree *tree);
