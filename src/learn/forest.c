#include "learn/forest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/crew.h"
#include "learn/random.h"

typedef struct {
    double target;
    uint32_t row;
} Member;

// A node's rows. They stay in order of target, so that a median needs no sorting.
typedef struct {
    uint32_t first, count;
    uint32_t parent; // where this is a right child; else TREE_LEAF
} Span;

// One worker's memory.
typedef struct {
    Member *members, *spare;
    float *values; // of one feature, for the node's members
    uint32_t *features;
    Span *pending;
    Random random;
} Bench;

typedef struct {
    ForestSettings settings;
    uint32_t rows, columns;
    float *by_column;
    Member *sorted;
    uint64_t seed;
    Bench *benches;
    Tree *trees;
    double *gains; // by tree, then feature
} Growth;

typedef struct {
    uint32_t feature;
    float threshold;
    double cost;
} Split;

// The sum of absolute deviations from the median is the upper half less the lower half.
static inline double side_of_median(uint32_t rank, uint32_t count) {
    return (2 * rank + 1 > count) - (2 * rank + 1 < count);
}

// The error that is left, apart from a term that is the same for all splits of the node. Members
// are taken from the first, which keeps large targets from cancelling.
static double cost_of(SplitCriterion criterion, const Member *members, const float *values,
                      uint32_t count, float threshold, uint32_t on_left) {
    double left = 0, all = 0, origin = members[0].target;
    if (criterion == SPLIT_SQUARED) {
        for (uint32_t i = 0; i < count; i++) {
            double offset = members[i].target - origin;
            all += offset;
            left += offset * (values[i] <= threshold);
        }
        return -left * left / on_left - (all - left) * (all - left) / MAX(count - on_left, 1);
    }
    for (uint32_t i = 0, seen = 0; i < count; i++) {
        uint32_t goes_left = values[i] <= threshold;
        all += (members[i].target - origin) *
               side_of_median(goes_left ? seen : i - seen, goes_left ? on_left : count - on_left);
        seen += goes_left;
    }
    return all;
}

// False for a feature that is constant in the node.
static bool try_feature(const Growth *growth, Bench *bench, Span span, uint32_t feature,
                        Split *best) {
    const float *column = growth->by_column + (size_t)feature * growth->rows;
    const Member *members = bench->members + span.first;
    float *values = bench->values, least = INFINITY, most = -INFINITY;
    for (uint32_t i = 0; i < span.count; i++) {
        float value = values[i] = column[members[i].row];
        least = MIN(least, value);
        most = MAX(most, value);
    }
    if (least == most)
        return false;
    float threshold = (float)(least + random_unit(&bench->random) * ((double)most - least));
    threshold = threshold < most ? threshold : least;
    uint32_t on_left = 0;
    for (uint32_t i = 0; i < span.count; i++)
        on_left += values[i] <= threshold;
    if (MIN(on_left, span.count - on_left) < growth->settings.least_leaf)
        return true;
    double cost =
        cost_of(growth->settings.criterion, members, values, span.count, threshold, on_left);
    if (cost < best->cost)
        *best = (Split){feature, threshold, cost};
    return true;
}

// A constant feature uses up a try, but the search goes on until one is not.
static Split best_split(const Growth *growth, Bench *bench, Span span) {
    const Member *members = bench->members + span.first;
    Split best = {.feature = TREE_LEAF, .cost = INFINITY};
    if (span.count < 2 * growth->settings.least_leaf ||
        members[0].target == members[span.count - 1].target)
        return best;
    bool has_varied = false;
    for (uint32_t i = 0;
         i < growth->columns && (i < growth->settings.tried_features || !has_varied); i++) {
        random_draw(&bench->random, bench->features + i, growth->columns - i, 1);
        has_varied |= try_feature(growth, bench, span, bench->features[i], &best);
    }
    return best;
}

static double leaf_value(SplitCriterion criterion, const Member *members, uint32_t count) {
    if (criterion == SPLIT_ABSOLUTE)
        return (members[(count - 1) / 2].target + members[count / 2].target) / 2;
    double sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += members[i].target;
    return sum / count;
}

// Gives how many went left.
static uint32_t partition(const Growth *growth, Bench *bench, Span span, Split split) {
    const float *column = growth->by_column + (size_t)split.feature * growth->rows;
    Member *members = bench->members + span.first;
    uint32_t left = 0;
    for (uint32_t i = 0; i < span.count; i++) {
        Member member = members[i];
        members[left] = bench->spare[i - left] = member;
        left += column[member.row] <= split.threshold;
    }
    memcpy(members + left, bench->spare, (span.count - left) * sizeof *members);
    return left;
}

static void grow_tree(void *context, uint32_t number, uint32_t worker) {
    const Growth *growth = context;
    SplitCriterion criterion = growth->settings.criterion;
    Bench bench = growth->benches[worker];
    TreeNode *nodes = growth->trees[number].nodes;
    bench.random.state = random_bits(&(Random){hash_mix(growth->seed, number)});
    memcpy(bench.members, growth->sorted, growth->rows * sizeof(Member));
    for (uint32_t i = 0; i < growth->columns; i++)
        bench.features[i] = i;

    uint32_t count = 0, waiting = 0;
    for (bench.pending[waiting++] = (Span){0, growth->rows, TREE_LEAF}; waiting; count++) {
        Span span = bench.pending[--waiting];
        const Member *members = bench.members + span.first;
        if (span.parent != TREE_LEAF)
            nodes[span.parent].right = count - span.parent;
        Split split = best_split(growth, &bench, span);
        nodes[count] = (TreeNode){split.threshold, split.feature, 0};
        if (split.feature == TREE_LEAF) {
            nodes[count].value = (float)leaf_value(criterion, members, span.count);
            continue;
        }
        growth->gains[(size_t)number * growth->columns + split.feature] +=
            cost_of(criterion, members, bench.values, span.count, INFINITY, span.count) -
            split.cost;
        uint32_t left = partition(growth, &bench, span, split);
        bench.pending[waiting++] = (Span){span.first + left, span.count - left, count};
        bench.pending[waiting++] = (Span){span.first, left, TREE_LEAF};
    }
    growth->trees[number].count = count;
}

static int by_target(const void *a, const void *b) {
    const Member *x = a, *y = b;
    if (x->target != y->target)
        return x->target < y->target ? -1 : 1;
    return (x->row > y->row) - (x->row < y->row);
}

static double *importance_of(Arena *arena, const Growth *growth) {
    double *shares = ARENA_NEW(arena, double, growth->columns), total = 0;
    for (size_t i = 0; i < (size_t)growth->settings.trees * growth->columns; i++) {
        shares[i % growth->columns] += fmax(growth->gains[i], 0);
        total += fmax(growth->gains[i], 0);
    }
    for (uint32_t i = 0; total > 0 && i < growth->columns; i++)
        shares[i] /= total;
    return shares;
}

Forest forest_grow(Arena *arena, const Matrix *features, const double *targets,
                   ForestSettings settings, uint64_t seed, uint32_t threads) {
    uint32_t rows = features->rows, columns = features->columns;
    Growth growth = {.settings = settings,
                     .rows = rows,
                     .columns = columns,
                     .by_column = ARENA_NEW(arena, float, (size_t)rows *columns),
                     .sorted = ARENA_NEW(arena, Member, rows),
                     .seed = seed,
                     .benches = ARENA_NEW(arena, Bench, threads),
                     .trees = ARENA_NEW(arena, Tree, settings.trees),
                     .gains = ARENA_NEW(arena, double, (size_t)settings.trees *columns)};
    for (uint32_t row = 0; row < rows; row++) {
        growth.sorted[row] = (Member){targets[row], row};
        for (uint32_t column = 0; column < columns; column++)
            growth.by_column[(size_t)column * rows + row] =
                (float)matrix_row(features, row)[column];
    }
    qsort(growth.sorted, rows, sizeof(Member), by_target);
    for (uint32_t i = 0; i < threads; i++)
        growth.benches[i] = (Bench){.members = ARENA_NEW(arena, Member, rows),
                                    .spare = ARENA_NEW(arena, Member, rows),
                                    .values = ARENA_NEW(arena, float, rows),
                                    .features = ARENA_NEW(arena, uint32_t, columns),
                                    .pending = ARENA_NEW(arena, Span, rows + 1)};
    for (uint32_t i = 0; i < settings.trees; i++)
        growth.trees[i].nodes = ARENA_NEW(arena, TreeNode, 2 * (rows / settings.least_leaf) + 1);
    Crew *crew = crew_create(threads);
    crew_run(crew, settings.trees, grow_tree, &growth);
    crew_destroy(crew);
    return (Forest){growth.trees, settings.trees, importance_of(arena, &growth)};
}

// Trees are walked several at a time and without branches, so that their cache misses overlap.
double forest_predict(const Forest *forest, uint32_t trees, const double *row) {
    enum { ABREAST = 16 };
    double sum = 0;
    for (uint32_t first = 0; first < trees; first += ABREAST) {
        const TreeNode *at[ABREAST];
        uint32_t count = MIN(trees - first, ABREAST);
        for (uint32_t i = 0; i < count; i++)
            at[i] = forest->trees[first + i].nodes;
        for (uint32_t moved = 1; moved;) {
            moved = 0;
            for (uint32_t i = 0; i < count; i++) {
                TreeNode node = *at[i];
                uint32_t inner = -(uint32_t)(node.feature != TREE_LEAF);
                uint32_t right = -(uint32_t)((float)row[node.feature & inner] > node.value);
                at[i] += (1 + ((node.right - 1) & right)) & inner;
                moved |= inner;
            }
        }
        for (uint32_t i = 0; i < count; i++)
            sum += at[i]->value;
    }
    return sum / trees;
}

uint32_t tree_depth(Arena *arena, const Tree *tree) {
    uint32_t *depths = ARENA_NEW(arena, uint32_t, tree->count), deepest = 0;
    for (uint32_t i = 0; i < tree->count; i++) {
        deepest = MAX(deepest, depths[i]);
        if (tree->nodes[i].feature != TREE_LEAF)
            depths[i + 1] = depths[i + tree->nodes[i].right] = depths[i] + 1;
    }
    return deepest;
}
