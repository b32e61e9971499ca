#include "doctor/device_code.h"

#include <stdlib.h>

#include "doctor/binary.h"
#include "profile/demangle.h"
#include "ptx/cubin.h"
#include "ptx/embedded.h"
#include "ptx/program.h"
#include "report/words.h"

// About two seconds of parsing. Modules past it are judged by their headers.
enum { MOST_UNPACKED_BYTES = 64 << 20 };

typedef struct {
    Checkup *checkup;
    unsigned capability;
    bool is_relocatable; // built with -rdc, so a kernel may call into another module
    uint64_t unpacked_bytes;

    NameTable with_ptx;
    LIST(const char *) refusals;
    uint32_t refused, unread_with_ptx, unread_without_ptx;
    unsigned oldest_target, newest_target, machine_target;
    const char *version;
    bool has_lines;
} Survey;

// An error of the parser goes on to quote its line.
static void refuse(Survey *survey, const char *kernel, const Error *error) {
    Checkup *checkup = survey->checkup;
    const char *reason = checkup_text(checkup, "%s: %.*s",
                                      kernel ? demangle(&checkup->arena, kernel).brief : "a module",
                                      (int)strcspn(error->message, "\n"), error->message);
    *LIST_PUSH(&checkup->arena, survey->refusals) = reason;
    survey->refused += kernel != NULL;
}

static void survey_kernels(Survey *survey, const PtxModule *module) {
    Arena *arena = &survey->checkup->arena;
    const uint64_t *addresses = ARENA_NEW(arena, uint64_t, ptx_variable_count(module) + 1);
    for (uint32_t kernel = 0; kernel < ptx_kernel_count(module); kernel++) {
        const char *name = checkup_text(survey->checkup, "%s", ptx_kernel_name(module, kernel));
        if (names_find(&survey->with_ptx, name, strlen(name)) != NAME_MISSING)
            continue;
        names_put(&survey->with_ptx, arena, name, strlen(name), 0);
        unsigned target = ptx_module_target(module);
        survey->oldest_target = MIN(survey->oldest_target, target);
        survey->newest_target = MAX(survey->newest_target, target);
        if (survey->is_relocatable)
            continue;
        Error error;
        PtxProgram *program = ptx_link(module, kernel, addresses, &error);
        if (program)
            ptx_program_release(program);
        else
            refuse(survey, name, &error);
    }
}

static void survey_image(Survey *survey, const Image *image) {
    size_t count;
    const PtxSource *sources = image_sources(image, &count);
    const char *version = strstr(sources->text, ".version ");
    if (version && !survey->version) {
        version += strlen(".version ");
        survey->version =
            checkup_text(survey->checkup, "%.*s", (int)strspn(version, "0123456789."), version);
    }
    survey->has_lines |= strstr(sources->text, ".loc\t") || strstr(sources->text, ".loc ");
    Error error;
    PtxModule *module = ptx_module_open(sources, count, &error);
    if (!module) {
        refuse(survey, NULL, &error);
        return;
    }
    survey_kernels(survey, module);
    ptx_module_close(module);
}

// Kernels are counted by name: nvcc adds a cubin without any to most programs, and with -rdc a
// kernel's PTX and machine code are in different fatbins.
typedef LIST(const char *) KernelNames;

static void note_machine_code(Survey *survey, Bytes bytes, KernelNames *names) {
    enum { SYMBOL_IS_KERNEL = 0x10 };
    Cubin cubin;
    Error error;
    if (!cubin_open(bytes, &cubin, &error)) {
        refuse(survey, NULL, &error);
        return;
    }
    BinarySymbol symbol;
    for (Symbols symbols = binary_symbols(bytes, SHT_SYMTAB); symbols_next(&symbols, &symbol);) {
        if (!symbol.is_defined || !(symbol.flags & SYMBOL_IS_KERNEL))
            continue;
        *LIST_PUSH(&survey->checkup->arena, *names) =
            checkup_text(survey->checkup, "%s", symbol.name);
        survey->machine_target = cubin.architecture;
    }
}

static void survey_module(Survey *survey, Bytes bytes, KernelNames *machine_code) {
    FatbinChoice choice = {0};
    Error error;
    if (bytes_start_with(bytes, FATBIN_MAGIC) &&
        fatbin_choose(bytes, survey->capability, &choice, &error)) {
        if (!choice.ptx.stored.start && !choice.cubin.stored.start)
            return;
        if (survey->unpacked_bytes > MOST_UNPACKED_BYTES) {
            ++*(choice.ptx.stored.start ? &survey->unread_with_ptx : &survey->unread_without_ptx);
            return;
        }
        survey->unpacked_bytes += choice.ptx.unpacked_size + choice.cubin.unpacked_size;
    }
    Image *image = image_open(bytes.start, bytes.size, survey->capability, &error);
    if (image) {
        survey_image(survey, image);
        image_close(image);
    } else if (error.kind != ERROR_UNSUPPORTED) {
        refuse(survey, NULL, &error);
    } else if (!choice.cubin.stored.start) {
        note_machine_code(survey, bytes, machine_code);
    } else {
        uint8_t *cubin = fatbin_unpack(&choice.cubin, &error);
        if (cubin)
            note_machine_code(survey, (Bytes){cubin, choice.cubin.unpacked_size}, machine_code);
        free(cubin);
    }
}

static void report_ptx(const Survey *survey, const char *name) {
    Checkup *checkup = survey->checkup;
    const char *targets = checkup_text(checkup, "sm_%u", survey->newest_target);
    if (survey->oldest_target < survey->newest_target)
        targets = checkup_text(checkup, "sm_%u to %s", survey->oldest_target, targets);
    report_check(checkup, HEALTH_OK, "PTX", "%s has %s in PTX %s for %s%s", name,
                 words_plural(survey->with_ptx.count, "kernel", "kernels").text,
                 survey->version ? survey->version : "?", targets,
                 survey->is_relocatable ? "; it was built with -rdc, so they were not parsed" : "");
    if (survey->newest_target > survey->capability)
        report_check(checkup, HEALTH_NOTE, "PTX",
                     "it is newer than %s's sm_%u, so a real %s would refuse it",
                     checkup->gpu->name, survey->capability, checkup->gpu->name)
            ->cure = checkup_text(checkup, "build with -arch=sm_%u, or choose a newer --gpu",
                                  survey->capability);
    if (!survey->has_lines)
        report_check(checkup, HEALTH_NOTE, "source lines", "%s has none, so findings name no line",
                     name)
            ->cure = "build with -lineinfo";
}

static void report_refusals(const Survey *survey, Health health) {
    enum { MOST_SHOWN = 5 };
    uint32_t count = survey->refusals.count;
    for (uint32_t i = 0; i < MIN(count, MOST_SHOWN); i++)
        report_check(survey->checkup, health, "refused", "%s", survey->refusals.items[i]);
    if (count > MOST_SHOWN)
        report_check(survey->checkup, health, "refused", "and %u more", count - MOST_SHOWN);
}

static bool report_survey(const Survey *survey, const char *name, KernelNames machine_code,
                          Health worst) {
    Checkup *checkup = survey->checkup;
    uint32_t without_ptx = 0;
    const char *example = NULL;
    for (uint32_t i = 0; i < machine_code.count; i++) {
        const char *kernel = machine_code.items[i];
        if (names_find(&survey->with_ptx, kernel, strlen(kernel)) == NAME_MISSING && !without_ptx++)
            example = demangle(&checkup->arena, kernel).brief;
    }
    bool some_run = survey->with_ptx.count > survey->refused || survey->unread_with_ptx;
    Health health = some_run ? HEALTH_WARNING : worst;
    if (survey->with_ptx.count)
        report_ptx(survey, name);
    if (without_ptx)
        report_check(checkup, health, "machine code", "%s has %s for sm_%u without PTX, such as %s",
                     name, words_plural(without_ptx, "kernel", "kernels").text,
                     survey->machine_target, example)
            ->cure = checkup_text(checkup,
                                  "build with -arch=sm_%1$u, or add -gencode "
                                  "arch=compute_%1$u,code=compute_%1$u; and without -dlto",
                                  survey->capability);
    report_refusals(survey, health);
    if (survey->unread_with_ptx || survey->unread_without_ptx)
        report_check(checkup, survey->unread_without_ptx ? HEALTH_WARNING : HEALTH_NOTE, "unread",
                     "%s is large; of its further modules %u have PTX and %u have none", name,
                     survey->unread_with_ptx, survey->unread_without_ptx);
    return survey->with_ptx.count || without_ptx || survey->refusals.count;
}

static bool is_host_code(Bytes file) {
    Elf64_Ehdr header;
    return bytes_start_with(file, "!<arch>\n") ||
           (bytes_start_with(file, ELFMAG) && bytes_read(file, 0, &header, sizeof header) &&
            header.e_machine != EM_CUDA);
}

bool examine_device_code(Checkup *checkup, const char *name, Bytes file, Health worst) {
    Bytes fatbin;
    Survey survey = {.checkup = checkup,
                     .capability = checkup->gpu->compute_capability,
                     .is_relocatable = binary_section(file, "__nv_relfatbin", &fatbin),
                     .oldest_target = UINT32_MAX};
    KernelNames machine_code = {0};
    if (!is_host_code(file))
        survey_module(&survey, file, &machine_code);
    else
        while (fatbin_next(&file, &fatbin))
            survey_module(&survey, fatbin, &machine_code);
    return report_survey(&survey, name, machine_code, worst);
}

bool holds_ptx(Bytes file, unsigned compute_capability) {
    binary_section(file, ".nv_fatbin", &file);
    FatbinChoice choice;
    Error ignored;
    uint32_t with = 0, without = 0;
    for (Bytes fatbin; fatbin_next(&file, &fatbin);)
        if (fatbin_choose(fatbin, compute_capability, &choice, &ignored))
            ++*(choice.ptx.stored.start ? &with : &without);
    return with > without;
}
