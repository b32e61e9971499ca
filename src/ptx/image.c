#include "ptx/image.h"

#include <stdio.h>
#include <stdlib.h>

#include "ptx/cubin.h"
#include "ptx/debug_text.h"
#include "ptx/fatbin.h"
#include "ptx/grid_barrier.h"

// What nvcc registers: a fatbin, and for an -rdc build the fatbins that were linked into it.
typedef struct {
    uint32_t magic, version;
    const uint8_t *fatbin;
    const uint8_t *const *objects; // version 2 only; ends with NULL
} Wrapper;

#define WRAPPER_MAGIC "\xb1\x43\x62\x46"
enum { WRAPPER_PLAIN = 1, WRAPPER_LINKED = 2 };

// Input past a limit is refused at once. PTX_MAX_TEXT_BYTES holds for all sources together.
#define MAX_IMAGE_BYTES ((size_t)1 << 32)
enum { MAX_SOURCES = 1 << 16 };

struct Image {
    PtxSource *sources; // their texts are on the heap
    size_t source_count, text_bytes;
    CubinKernels kernels;
    Arena arena;
    unsigned compute_capability;
};

static bool check_room(const Image *image, uint64_t bytes, Error *error) {
    if (image->source_count == MAX_SOURCES)
        return error_set(error, ERROR_INVALID, "the image is over the limit of %d objects",
                         MAX_SOURCES);
    if (bytes > PTX_MAX_TEXT_BYTES - image->text_bytes)
        return error_set(error, ERROR_INVALID, "the image is over the limit of %d MiB of PTX",
                         PTX_MAX_TEXT_BYTES >> 20);
    return true;
}

// libcudadevrt implements launches from device code on private interfaces of NVIDIA's driver.
// Left out, its functions stay undefined, and only a kernel that calls one is refused.
static bool is_device_runtime(const char *text) {
    const char *name = " cudaLaunchDevice(";
    for (const char *found = text; (found = strstr(found, name)); found++) {
        const char *after = strchr(found, ')');
        if (!after)
            break;
        after += strspn(after, ") \t\r\n");
        if (*after == '{')
            return true;
        found = after - 1;
    }
    return false;
}

// Takes over `text`, which had `size` bytes before its final NUL.
static bool add_source(Image *image, char *text, size_t size, Error *error) {
    if (!text)
        return error_no_memory(error);
    PtxSource *sources = reallocarray(image->sources, image->source_count + 1, sizeof *sources);
    if (!sources) {
        free(text);
        return error_no_memory(error);
    }
    image->sources = sources;
    image->text_bytes += size;
    sources[image->source_count++] = (PtxSource){"PTX", text, strlen(text)};
    return true;
}

static bool add_text(Image *image, Bytes bytes, Error *error) {
    const char *text = (const char *)bytes.start;
    size_t length = strnlen(text, MIN(bytes.size, (size_t)PTX_MAX_TEXT_BYTES + 1));
    if (!memmem(text, length, ".version", strlen(".version")))
        return error_set(error, ERROR_INVALID, "the image is neither a fatbin, a cubin nor PTX");
    return check_room(image, length, error) &&
           add_source(image, strndup(text, length), length, error);
}

static bool add_debug_object(Image *image, DebugLines *lines, const char *section, Bytes *rest,
                             Error *error) {
    Text ptx = {0};
    debug_text_take(lines, section, rest, &ptx);
    if (ptx.failed ? error_no_memory(error) : check_room(image, ptx.length, error))
        return add_source(image, ptx.bytes, ptx.length, error);
    text_release(&ptx);
    return false;
}

static bool add_debug_texts(Image *image, const Cubin *cubin, Error *error) {
    DebugLines *lines = debug_lines_read(cubin);
    bool ok = lines || error_no_memory(error), needs_barrier = false;
    const char *name;
    Bytes text;
    for (size_t section = 0; ok && cubin_next_ptx(cubin, &section, &name, &text);) {
        ok = check_room(image, text.size, error);
        needs_barrier |=
            memmem(text.start, text.size, GRID_BARRIER_PREFIX, strlen(GRID_BARRIER_PREFIX)) != NULL;
        while (ok && text.size)
            ok = add_debug_object(image, lines, name, &text, error);
    }
    debug_lines_destroy(lines);
    Bytes barrier = {(const uint8_t *)grid_barrier_ptx, strlen(grid_barrier_ptx)};
    return ok && (!needs_barrier || add_text(image, barrier, error));
}

typedef enum { WANT_PTX = 1, WANT_KERNELS = 2, WANT_BOTH = 3 } Wanted;

static bool add_cubin(Image *image, Bytes bytes, Wanted wanted, Error *error) {
    Cubin cubin;
    return cubin_open(bytes, &cubin, error) &&
           (!(wanted & WANT_PTX) || add_debug_texts(image, &cubin, error)) &&
           (!(wanted & WANT_KERNELS) ||
            cubin_read_kernels(&cubin, &image->arena, &image->kernels, error));
}

static bool add_fatbin(Image *image, Bytes bytes, Wanted wanted, Error *error) {
    FatbinChoice choice;
    if (!fatbin_choose(bytes, image->compute_capability, &choice, error))
        return false;
    if ((wanted & WANT_PTX) && choice.ptx.stored.start) {
        if (!check_room(image, choice.ptx.unpacked_size, error))
            return false;
        char *text = (char *)fatbin_unpack(&choice.ptx, error);
        if (!text || !add_source(image, text, choice.ptx.unpacked_size, error))
            return false;
        wanted &= ~WANT_PTX;
    }
    if (!wanted || !choice.cubin.stored.start)
        return true;
    if (choice.cubin.packing == FATBIN_PLAIN)
        return add_cubin(image, choice.cubin.stored, wanted, error);
    uint8_t *cubin = fatbin_unpack(&choice.cubin, error);
    bool added =
        cubin && add_cubin(image, (Bytes){cubin, choice.cubin.unpacked_size}, wanted, error);
    free(cubin);
    return added;
}

static bool add_linked_object(Image *image, const uint8_t *fatbin, Error *error) {
    size_t index = image->source_count;
    if (!add_fatbin(image, (Bytes){fatbin, MAX_IMAGE_BYTES}, WANT_PTX, error))
        return false;
    if (image->source_count == index + 1 && is_device_runtime(image->sources[index].text))
        free((char *)image->sources[--image->source_count].text);
    return true;
}

static bool add_wrapper(Image *image, const void *data, Error *error) {
    Wrapper wrapper;
    memcpy(&wrapper, data, sizeof wrapper);
    if (!wrapper.fatbin || (wrapper.version != WRAPPER_PLAIN && wrapper.version != WRAPPER_LINKED))
        return error_set(error, ERROR_INVALID, "the fatbin's wrapper is damaged or too new");
    for (size_t i = 0; wrapper.version == WRAPPER_LINKED && wrapper.objects && wrapper.objects[i];
         i++)
        if (!add_linked_object(image, wrapper.objects[i], error))
            return false;
    return add_fatbin(image, (Bytes){wrapper.fatbin, MAX_IMAGE_BYTES},
                      image->source_count ? WANT_KERNELS : WANT_BOTH, error);
}

static bool add_any(Image *image, const void *data, size_t size, Error *error) {
    Bytes bytes = {data, MIN(size, MAX_IMAGE_BYTES)};
    // A wrapper holds pointers, which mean nothing in what was read from a file.
    if (size == IMAGE_SIZE_UNKNOWN && bytes_start_with(bytes, WRAPPER_MAGIC))
        return add_wrapper(image, data, error);
    if (bytes_start_with(bytes, FATBIN_MAGIC))
        return add_fatbin(image, bytes, WANT_BOTH, error);
    if (bytes_start_with(bytes, ELFMAG))
        return add_cubin(image, bytes, WANT_BOTH, error);
    return add_text(image, bytes, error);
}

static bool check_has_ptx(const Image *image, Error *error) {
    return image->source_count > 0 ||
           error_set(error, ERROR_UNSUPPORTED,
                     "the device code has no PTX, and machine code cannot be simulated. Rebuild it "
                     "with `nvcc -arch=sm_%u`, or add `-gencode arch=compute_%u,code=compute_%u`",
                     image->compute_capability, image->compute_capability,
                     image->compute_capability);
}

static bool number_sources(Image *image, Error *error) {
    for (size_t i = 0; image->source_count > 1 && i < image->source_count; i++) {
        char name[48];
        int length = snprintf(name, sizeof name, "PTX of object %zu", i + 1);
        image->sources[i].name = arena_string(&image->arena, name, (size_t)length);
        if (!image->sources[i].name)
            return error_no_memory(error);
    }
    return true;
}

Image *image_open(const void *data, size_t size, unsigned compute_capability, Error *error) {
    Image *image = calloc(1, sizeof *image);
    if (!image) {
        error_no_memory(error);
        return NULL;
    }
    image->compute_capability = compute_capability;
    if (add_any(image, data, size, error) && check_has_ptx(image, error) &&
        number_sources(image, error))
        return image;
    image_close(image);
    return NULL;
}

void image_close(Image *image) {
    if (!image)
        return;
    for (size_t i = 0; i < image->source_count; i++)
        free((char *)image->sources[i].text);
    free(image->sources);
    arena_release(&image->arena);
    free(image);
}

const PtxSource *image_sources(const Image *image, size_t *count) {
    *count = image->source_count;
    return image->sources;
}

bool image_kernel_resources(const Image *image, const char *kernel, CubinResources *resources) {
    uint32_t index = names_find(&image->kernels.names, kernel, strlen(kernel));
    if (index == NAME_MISSING)
        return false;
    *resources = image->kernels.kernels[index];
    return true;
}
