// Any bytes are either refused with a message, or give models that answer. The checksum is put
// right first, as it would stop nearly every input.
#include <string.h>
#include <zlib.h>

#include "fuzz/fuzz.h"
#include "predict/model_file.h"

static void use(Study *study, void *bytes) {
    ModelSet models = models_parse(study, *(Bytes *)bytes, "input");
    double inputs[MAX_INPUTS];
    for (Target target = 0; target < TARGET_COUNT; target++) {
        const Model *model = models.of[target];
        for (unsigned trial = 0; model && trial < 8; trial++) {
            for (unsigned i = 0; i < MAX_INPUTS; i++)
                inputs[i] = random_unit(&study->random) * trial;
            model_predict(model, inputs);
            model_stranger(model, inputs);
            const Tree *tree = &model->forest.trees[trial % model->forest.count];
            INSIST(tree_depth(&study->arena, tree) <= tree->count / 2);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t checksum;
    if (size < sizeof checksum)
        return 0;
    uint8_t *sealed = malloc(size);
    INSIST(sealed);
    checksum = (uint32_t)crc32_z(0, data, size - sizeof checksum);
    memcpy(sealed, data, size);
    memcpy(sealed + size - sizeof checksum, &checksum, sizeof checksum);
    Study study = {0};
    Error error = {0};
    INSIST(study_try(&study, use, &(Bytes){sealed, size}, &error) || *error.message);
    study_release(&study);
    free(sealed);
    return 0;
}
