#include "replay/edits.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/chosen.h"
#include "device/module.h"
#include "ptx/embedded.h"

static Text read_file(const char *path) {
    FILE *file = fopen(path, "re");
    Text text = {0};
    char chunk[1 << 16];
    while (file && !feof(file) && !ferror(file) && !text.failed && text.length <= UINT32_MAX)
        text_append(&text, chunk, fread(chunk, 1, sizeof chunk, file));
    if (!file || ferror(file))
        give_up("cannot read %s: %s", path, strerror(errno));
    if (!feof(file) || text.failed)
        give_up("%s is too large to read", path);
    fclose(file);
    return text;
}

static bool add_module(Edits *edits, Replay *replay, Bytes bytes, Error *error) {
    Image *image = image_open(bytes.start, bytes.size, replay->gpu.compute_capability, error);
    if (!image)
        return false;
    size_t count;
    const PtxSource *sources = image_sources(image, &count);
    PtxModule *ptx = ptx_module_open(sources, count, error);
    if (ptx)
        *LIST_PUSH(&replay->arena, edits->modules) = (EditedModule){image, ptx};
    else
        image_close(image);
    return ptx != NULL;
}

static bool is_host_code(Bytes file) {
    Elf64_Ehdr header;
    return bytes_start_with(file, ELFMAG) && bytes_read(file, 0, &header, sizeof header) &&
           header.e_machine != EM_CUDA;
}

// Some have no PTX, and are passed over.
static void add_fatbins(Edits *edits, Replay *replay, Bytes file, Error *error) {
    error_set(error, ERROR_NOT_FOUND, "it holds no device code");
    for (Bytes fatbin; fatbin_next(&file, &fatbin);)
        add_module(edits, replay, fatbin, error);
}

void edits_load(Edits *edits, Replay *replay) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    Text text = read_file(edits->path);
    Bytes file = {(const uint8_t *)text_string(&text), text.length};
    if (bytes_start_with(file, byte_order_mark))
        bytes_part(file, strlen(byte_order_mark), file.size - strlen(byte_order_mark), &file);
    Error error;
    if (is_host_code(file))
        add_fatbins(edits, replay, file, &error);
    else
        add_module(edits, replay, file, &error);
    text_release(&text);
    if (!edits->modules.count)
        give_up("%s: %s", edits->path, error.message);
}

void edits_release(Edits *edits) {
    for (uint32_t i = 0; i < edits->modules.count; i++) {
        ptx_module_close(edits->modules.items[i].ptx);
        image_close(edits->modules.items[i].image);
    }
}

// Not by the mangled name alone, which in an anonymous namespace changes from build to build.
const EditedModule *edits_find(const Edits *edits, const char *mangled, uint32_t *kernel) {
    char *demangled = demangle_kernel(mangled);
    const char *name = edits->entry ? edits->entry : demangled ? demangled : mangled;
    const EditedModule *found = NULL;
    for (uint32_t m = 0; m < edits->modules.count; m++) {
        const EditedModule *module = &edits->modules.items[m];
        for (uint32_t k = 0; k < ptx_kernel_count(module->ptx); k++) {
            const char *candidate = ptx_kernel_name(module->ptx, k);
            if (!kernel_is_named(candidate, name) ||
                (found && !strcmp(candidate, ptx_kernel_name(found->ptx, *kernel))))
                continue;
            if (found)
                give_up("%s has two kernels called %s: %s and %s; give --entry one in full",
                        edits->path, name, ptx_kernel_name(found->ptx, *kernel), candidate);
            found = module;
            *kernel = k;
        }
    }
    free(demangled);
    return found;
}
