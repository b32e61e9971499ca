#include "predict/grid.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/decimal.h"
#include "predict/files.h"

typedef enum { KEY_FEATURES, KEY_CRITERION, KEY_LEAF, KEY_TREES, KEY_BOOTSTRAP, KEY_COUNT } Key;

static const char *const key_names[KEY_COUNT] = {"max_features", "criterion", "min_samples_leaf",
                                                 "n_estimators", "bootstrap"};

enum { MOST_VALUES = 16, LONGEST_FILE = 1 << 20 };

typedef struct {
    uint32_t count, values[MOST_VALUES];
} Axis;

static bool parse_value(Key key, const char *word, uint32_t *value) {
    static const struct {
        Key key;
        const char *word;
        uint32_t value;
    } words[] = {{KEY_FEATURES, "all", TRY_ALL},
                 {KEY_FEATURES, "none", TRY_ALL},
                 {KEY_FEATURES, "null", TRY_ALL},
                 {KEY_FEATURES, "~", TRY_ALL},
                 {KEY_FEATURES, "auto", TRY_ALL},
                 {KEY_FEATURES, "log2", TRY_LOG2},
                 {KEY_FEATURES, "sqrt", TRY_SQRT},
                 {KEY_CRITERION, "mse", SPLIT_SQUARED},
                 {KEY_CRITERION, "squared_error", SPLIT_SQUARED},
                 {KEY_CRITERION, "mae", SPLIT_ABSOLUTE},
                 {KEY_CRITERION, "absolute_error", SPLIT_ABSOLUTE},
                 {KEY_BOOTSTRAP, "false", 0}};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i].key == key && !strcasecmp(word, words[i].word)) {
            *value = words[i].value;
            return true;
        }
    double number;
    if ((key != KEY_LEAF && key != KEY_TREES) || !decimal_parse(word, &number) || number < 1 ||
        number > MAX_TREES || number != floor(number))
        return false;
    *value = (uint32_t)number;
    return true;
}

// Mangrove's time models wrap the trees, so their keys start with "regressor__".
static Key key_named(const char *word) {
    const char *inner = strstr(word, "__");
    Key key = 0;
    while (key < KEY_COUNT && strcasecmp(inner ? inner + 2 : word, key_names[key]))
        key++;
    return key;
}

// A grid is keys, each followed by its values, so lists in brackets and in lines read alike.
static void read_axes(Study *study, const char *path, Axis axes[KEY_COUNT]) {
    static const char gaps[] = " \t\r\n[]{},:'\"\xef\xbb\xbf";
    const char *at = (const char *)file_read(study, path, LONGEST_FILE).at;
    Key key = KEY_COUNT;
    for (size_t length; *(at += strspn(at, gaps)); at += length) {
        length = strcspn(at, *at == '#' ? "\r\n" : gaps);
        const char *word = arena_string(&study->arena, at, length);
        if (*word == '#' || strspn(word, "-") == length)
            continue;
        if (key_named(word) != KEY_COUNT)
            axes[key = key_named(word)].count = 0;
        else if (key == KEY_COUNT || axes[key].count == MOST_VALUES ||
                 !parse_value(key, word, &axes[key].values[axes[key].count++]))
            study_fail(study,
                       "%s: cannot use '%s'; a grid has up to %d values for each of "
                       "n_estimators, min_samples_leaf, criterion (mse, mae), max_features "
                       "(null, log2, sqrt) and bootstrap (false)",
                       path, word, MOST_VALUES);
    }
    for (Key each = 0; each < KEY_COUNT; each++)
        if (!axes[each].count || key == KEY_COUNT)
            study_fail(study, "%s gives no value for %s", path, key_names[each]);
}

static Grid product_of(Study *study, const Axis axes[KEY_COUNT]) {
    Grid grid = {0};
    uint32_t count = 1;
    for (Key key = 0; key <= KEY_TREES; key++)
        count *= axes[key].count;
    for (uint32_t number = 0; number < count; number++) {
        uint32_t of[KEY_COUNT], rest = number;
        for (Key key = KEY_TREES + 1; key--; rest /= axes[key].count)
            of[key] = axes[key].values[rest % axes[key].count];
        *LIST_PUSH(&study->arena, grid) =
            (Parameters){of[KEY_TREES], of[KEY_LEAF], of[KEY_FEATURES], of[KEY_CRITERION], 1};
    }
    return grid;
}

Grid grid_of_mangrove(Study *study, const char *path) {
    Axis axes[KEY_COUNT] = {[KEY_FEATURES] = {3, {TRY_ALL, TRY_LOG2, TRY_SQRT}},
                            [KEY_CRITERION] = {2, {SPLIT_SQUARED, SPLIT_ABSOLUTE}},
                            [KEY_LEAF] = {1, {1}},
                            [KEY_TREES] = {4, {128, 256, 512, 1024}},
                            [KEY_BOOTSTRAP] = {1, {0}}};
    if (path)
        read_axes(study, path, axes);
    return product_of(study, axes);
}

Grid grid_for_training(Study *study, const Inputs *inputs, uint32_t trees, uint32_t least_leaf) {
    Axis axes[KEY_COUNT] = {[KEY_FEATURES] = {2, {TRY_ALL, TRY_SQRT}},
                            [KEY_CRITERION] = {2, {SPLIT_SQUARED, SPLIT_ABSOLUTE}},
                            [KEY_LEAF] = {1, {least_leaf}},
                            [KEY_TREES] = {1, {trees}}};
    Grid grid = product_of(study, axes);
    for (uint32_t i = 0, count = grid.count; inputs->parts && i < count; i++) {
        Parameters wary = grid.items[i];
        wary.trust = 0.5;
        *LIST_PUSH(&study->arena, grid) = wary;
    }
    return grid;
}

Grid grid_of_one(Study *study, Parameters parameters) {
    Grid grid = {0};
    *LIST_PUSH(&study->arena, grid) = parameters;
    return grid;
}
