#include "predict/forecast.h"
#include "predict/model_file.h"

__asm__(".pushsection .rodata\n"
        "shipped_start: .incbin \"" SHIPPED_MODELS "\"\n"
        "shipped_end:\n"
        ".popsection");

extern const uint8_t shipped_start[] __attribute__((visibility("hidden")));
extern const uint8_t shipped_end[] __attribute__((visibility("hidden")));

ModelSet shipped_models(Study *study) {
    return models_parse(study,
                        (Bytes){shipped_start, (uintptr_t)shipped_end - (uintptr_t)shipped_start},
                        "the shipped model");
}
