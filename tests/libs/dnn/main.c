#include "libs/dnn/tensors.h"

cudnnHandle_t handle;

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        int (*run)(void);
    } groups[] = {
        {"convolution", test_convolution},
        {"older_card", test_older_card},
        {"tiles", test_tiles},
        {"interface", test_interface},
        {"refusals", test_refusals},
        {"graph", test_graph},
        {"batch_norm", test_batch_norm},
        {"recurrent", test_recurrent},
        {"sampler_and_ctc", test_sampler_and_ctc},
    };
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (count == 2 && strcmp(arguments[1], groups[i].name) == 0)
            return cudnnCreate(&handle) || groups[i].run() || cudnnDestroy(handle);
    return 2;
}
