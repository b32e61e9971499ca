#include "predict/model_file.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <zlib.h>

enum { FORMAT = 1, LEAF_BYTE = 255, NODE_BYTES = 5, LONGEST_TEXT = 1 << 16 };

static const char magic[8] = "WGMODEL\n";

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are copied as they are");
_Static_assert((int)MAX_INPUTS < (int)LEAF_BYTE, "a feature's number fits a byte");

// One description of the layout serves both ways: each function below writes its field, or reads
// and checks it.
typedef struct {
    Study *study;
    const char *origin; // NULL while writing
    Bytes unread;
    LIST(uint8_t) written;
} Codec;

static _Noreturn void refuse(const Codec *codec, const char *problem) {
    if (!codec->origin)
        study_fail(codec->study, "the model cannot be stored: %s", problem);
    study_fail(codec->study, "%s is damaged: %s; train it again", codec->origin, problem);
}

static void pass_bytes(Codec *codec, void *field, size_t length) {
    if (!codec->origin) {
        for (size_t i = 0; i < length; i++)
            *LIST_PUSH(&codec->study->arena, codec->written) = ((uint8_t *)field)[i];
        return;
    }
    if (length > codec->unread.length)
        refuse(codec, "it ends too soon");
    memcpy(field, codec->unread.at, length);
    codec->unread = (Bytes){codec->unread.at + length, codec->unread.length - length};
}

static uint32_t pass_whole(Codec *codec, uint32_t value, uint32_t least, uint32_t most) {
    pass_bytes(codec, &value, sizeof value);
    if (value < least || value > most)
        refuse(codec, "a count is out of range");
    return value;
}

static void pass_real(Codec *codec, double *value, double least, double most) {
    pass_bytes(codec, value, sizeof *value);
    if (!(*value >= least && *value <= most))
        refuse(codec, "a number is out of range");
}

// Gives room to read into, or what there is to write.
static void *room_for(Codec *codec, const void *present, size_t count, size_t size) {
    return codec->origin ? arena_allocate(&codec->study->arena, count, size) : (void *)present;
}

static void pass_text(Codec *codec, const char **text) {
    uint32_t length = pass_whole(codec, *text ? (uint32_t)strlen(*text) : 0, 0, LONGEST_TEXT);
    char *bytes = room_for(codec, *text, length + 1, 1);
    pass_bytes(codec, bytes, length);
    *text = bytes;
}

static void pass_reals(Codec *codec, double **values, uint32_t count, double least) {
    *values = room_for(codec, *values, count, sizeof **values);
    for (uint32_t i = 0; i < count; i++)
        pass_real(codec, &(*values)[i], least, FLT_MAX);
}

// The links are not stored, but follow from the order. An inner node that waits for its right child
// holds the one that waited before it.
static void link_tree(const Codec *codec, Tree *tree) {
    uint32_t waiting = TREE_LEAF;
    for (uint32_t i = 0; i < tree->count; i++) {
        if (tree->nodes[i].feature != TREE_LEAF) {
            tree->nodes[i].right = waiting;
            waiting = i;
        } else if (waiting != TREE_LEAF) {
            uint32_t parent = waiting;
            waiting = tree->nodes[parent].right;
            tree->nodes[parent].right = i + 1 - parent;
        } else if (i + 1 == tree->count) {
            return;
        } else {
            break;
        }
    }
    refuse(codec, "its nodes do not form a tree");
}

static void pass_tree(Codec *codec, Tree *tree, uint32_t features) {
    size_t most = codec->origin ? codec->unread.length / NODE_BYTES : UINT32_MAX;
    tree->count = pass_whole(codec, tree->count, 1, (uint32_t)MIN(most, UINT32_MAX));
    tree->nodes = room_for(codec, tree->nodes, tree->count, sizeof *tree->nodes);
    for (TreeNode *node = tree->nodes; node < tree->nodes + tree->count; node++) {
        uint8_t feature = (uint8_t)MIN(node->feature, LEAF_BYTE);
        pass_bytes(codec, &feature, 1);
        pass_bytes(codec, &node->value, sizeof node->value);
        if ((feature != LEAF_BYTE && feature >= features) || !isfinite(node->value))
            refuse(codec, "a node is out of range");
        node->feature = feature == LEAF_BYTE ? TREE_LEAF : feature;
    }
    if (codec->origin)
        link_tree(codec, tree);
}

static void pass_parameters(Codec *codec, Parameters *parameters) {
    parameters->trees = pass_whole(codec, parameters->trees, 1, MAX_TREES);
    parameters->least_leaf = pass_whole(codec, parameters->least_leaf, 1, MAX_TREES);
    parameters->rule = pass_whole(codec, parameters->rule, 0, TRY_COUNT - 1);
    parameters->criterion = pass_whole(codec, parameters->criterion, 0, SPLIT_CRITERION_COUNT - 1);
    pass_real(codec, &parameters->trust, 0, 1);
}

static void pass_model(Codec *codec, Model *model) {
    enum { HIGHEST_NORM = 16 };
    Inputs *inputs = &model->inputs;
    inputs->features = pass_whole(codec, inputs->features, 1, MAX_INPUTS);
    inputs->parts = pass_whole(codec, inputs->parts, 0, MAX_INPUTS - inputs->features);
    uint32_t count = inputs->features + inputs->parts;
    inputs->names = room_for(codec, inputs->names, count, sizeof *inputs->names);
    for (uint32_t i = 0; i < count; i++)
        pass_text(codec, &inputs->names[i]);
    pass_reals(codec, &model->least, inputs->features, -FLT_MAX);
    pass_reals(codec, &model->most, inputs->features, -FLT_MAX);
    model->estimate.parts = inputs->parts;
    if (inputs->parts) {
        pass_real(codec, &model->estimate.norm, 1, HIGHEST_NORM);
        pass_reals(codec, &model->estimate.weights, inputs->parts, FLT_MIN);
    }
    model->samples = pass_whole(codec, model->samples, 1, UINT32_MAX);
    model->groups = pass_whole(codec, model->groups, 1, model->samples);
    pass_real(codec, &model->accuracy.mean_error, 0, DBL_MAX);
    pass_real(codec, &model->accuracy.median_error, 0, DBL_MAX);
    pass_real(codec, &model->accuracy.low, 0, 1);
    pass_real(codec, &model->accuracy.high, 1, DBL_MAX);
    pass_parameters(codec, &model->parameters);
    Forest *forest = &model->forest;
    forest->count = model->parameters.trees;
    forest->trees = room_for(codec, forest->trees, forest->count, sizeof *forest->trees);
    for (uint32_t i = 0; i < forest->count; i++)
        pass_tree(codec, &forest->trees[i], inputs->features);
}

static void pass_set(Codec *codec, ModelSet *set) {
    pass_text(codec, &set->version);
    pass_text(codec, &set->source);
    pass_text(codec, &set->gpu);
    uint32_t targets = (set->of[TARGET_TIME] != NULL) | (set->of[TARGET_POWER] != NULL) << 1;
    targets = pass_whole(codec, targets, 1, 3);
    FOR_EACH_BIT (target, targets) {
        Model *model = ARENA_NEW(&codec->study->arena, Model, 1);
        *model = set->of[target] ? *set->of[target] : (Model){.target = target};
        pass_model(codec, model);
        set->of[target] = model;
    }
}

void models_write(Study *study, const ModelSet *models, const char *path) {
    Codec codec = {.study = study};
    ModelSet set = *models;
    char start[sizeof magic];
    pass_bytes(&codec, memcpy(start, magic, sizeof magic), sizeof magic);
    pass_whole(&codec, FORMAT, FORMAT, FORMAT);
    pass_set(&codec, &set);
    pass_whole(&codec, (uint32_t)crc32_z(0, codec.written.items, codec.written.count), 0,
               UINT32_MAX);
    study_write_file(study, path, (Bytes){codec.written.items, codec.written.count});
}

ModelSet models_parse(Study *study, Bytes bytes, const char *origin) {
    uint32_t format, checksum;
    file_refuse_pickle(study, origin, bytes);
    if (bytes.length < sizeof magic + sizeof format + sizeof checksum ||
        memcmp(bytes.at, magic, sizeof magic))
        study_fail(study, "%s is not a model; `warpgauge model train` and `model cv` make them",
                   origin);
    size_t checked = bytes.length - sizeof checksum;
    Codec codec = {.study = study,
                   .origin = origin,
                   .unread = {bytes.at + sizeof magic, checked - sizeof magic}};
    memcpy(&checksum, bytes.at + checked, sizeof checksum);
    if (checksum != crc32_z(0, bytes.at, checked))
        refuse(&codec, "its checksum does not match");
    format = pass_whole(&codec, 0, 1, UINT32_MAX);
    if (format > FORMAT)
        study_fail(study,
                   "%s is a model of format %u, and this Warpgauge reads up to %d; upgrade it",
                   origin, format, FORMAT);
    ModelSet set = {0};
    pass_set(&codec, &set);
    if (codec.unread.length)
        refuse(&codec, "more follows its last tree");
    return set;
}

ModelSet models_read(Study *study, const char *path) {
    return models_parse(study, file_read(study, path, UINT32_MAX), path);
}
