// Whole numbers take 8 bytes. A text, a list or a blob is its length and then its items. Decoding
// refuses whatever the simulator could not safely be given.
#include "checkpoint/format.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "ptx/module.h"
#include "ptx/windows.h"

enum { PRICED_PAGE_BYTES = 4096 };

#define LATEST_START_NS 1e18

uint64_t record_checksum(const RecordHeader *header, const void *stored) {
    uint64_t seed = XXH3_64bits(header, offsetof(RecordHeader, checksum));
    return XXH3_64bits_withSeed(stored, header->stored_bytes, seed);
}

static void require(const Codec *codec, bool holds, const char *what) {
    if (!codec->out && !holds)
        escape_with(codec->arena->escape, ERROR_INVALID, "%s makes no sense", what);
}

static size_t bytes_left(const Codec *codec) {
    return (size_t)(codec->end - codec->at);
}

static void code_bytes(Codec *codec, void *bytes, size_t size) {
    if (!size)
        return;
    if (codec->out) {
        text_append(codec->out, bytes, size);
        return;
    }
    require(codec, size <= bytes_left(codec), "the length of a record");
    memcpy(bytes, codec->at, size);
    codec->at += size;
}

static uint64_t code_number(Codec *codec, uint64_t value, uint64_t most) {
    code_bytes(codec, &value, sizeof value);
    require(codec, value <= most, "a number");
    return value;
}

#define CODE_UP_TO(field, most) ((field) = (__typeof__(field))code_number(codec, field, most))
#define CODE(field) CODE_UP_TO(field, (__typeof__(field))UINT64_MAX)
#define CODE_REAL(field) code_bytes(codec, &(field), sizeof(field))

// Each item takes at least 8 bytes, which bounds what a damaged count can allocate.
static void *code_items(Codec *codec, void *items, uint64_t count, size_t item_size) {
    if (codec->out)
        return items;
    require(codec, count <= bytes_left(codec) / 8, "the length of a list");
    return arena_allocate(codec->arena, count + 1, item_size);
}

#define CODE_LIST(list, code_item)                                                                 \
    do {                                                                                           \
        CODE((list).count);                                                                        \
        (list).items = code_items(codec, (list).items, (list).count, sizeof *(list).items);        \
        for (uint32_t item = 0; item < (list).count; item++)                                       \
            code_item(codec, &(list).items[item]);                                                 \
    } while (0)

static void code_text(Codec *codec, const char **text) {
    uint64_t length = code_number(codec, *text ? strlen(*text) : 0, MAX_RECORD_BYTES);
    if (!codec->out) {
        require(codec, length <= bytes_left(codec), "the length of a text");
        *text = arena_allocate(codec->arena, length + 1, 1);
    }
    code_bytes(codec, (char *)*text, length);
}

static void code_blob(Codec *codec, Blob *blob, uint64_t most_bytes) {
    CODE_UP_TO(blob->bytes, most_bytes);
    blob->pages = code_items(codec, blob->pages, blob_page_count(blob), sizeof *blob->pages);
    code_bytes(codec, blob->pages, blob_page_count(blob) * sizeof *blob->pages);
}

static void code_extent(Codec *codec, Dim3 *extent) {
    CODE(extent->x);
    CODE(extent->y);
    CODE(extent->z);
}

static void code_source(Codec *codec, SavedSource *source) {
    code_text(codec, &source->name);
    code_blob(codec, &source->text, PTX_MAX_TEXT_BYTES);
}

static void code_variable(Codec *codec, SavedVariable *variable) {
    code_text(codec, &variable->name);
    CODE(variable->address);
}

static void code_contents(Codec *codec, bool *is_there, Blob *contents, uint64_t bytes) {
    if (!CODE(*is_there))
        return;
    code_blob(codec, contents, bytes);
    require(codec, contents->bytes == bytes, "the size of an allocation's contents");
}

static void code_region(Codec *codec, SavedRegion *region) {
    CODE_UP_TO(region->base, INT64_MAX);
    CODE_UP_TO(region->bytes, DEVICE_RANGE_BYTES);
    CODE(region->priced_base);
    require(codec,
            region->bytes && (region->priced_base - region->base) % PRICED_PAGE_BYTES == 0 &&
                region->priced_base - DEVICE_RANGE_BASE <= DEVICE_RANGE_BYTES - region->bytes,
            "the place of an allocation");
    code_text(codec, &region->label);
    CODE(region->in_host_memory);
    CODE(region->host_visible);
    CODE(region->read_only);
    CODE(region->on_heap);
    code_contents(codec, &region->has_before, &region->before, region->bytes);
    code_contents(codec, &region->has_after, &region->after, region->bytes);
}

static void code_sampler(Codec *codec, Sampler *sampler) {
    for (size_t i = 0; i < COUNT_OF(sampler->address_modes); i++)
        CODE_UP_TO(sampler->address_modes[i], ADDRESS_BORDER);
    for (size_t i = 0; i < COUNT_OF(sampler->border); i++)
        CODE(sampler->border[i]);
    CODE(sampler->normalized_coordinates);
    CODE(sampler->blends_texels);
    CODE(sampler->blends_levels);
    CODE(sampler->srgb);
    CODE(sampler->seamless);
    CODE(sampler->anisotropic);
    CODE_REAL(sampler->level_bias);
    CODE_REAL(sampler->min_level);
    CODE_REAL(sampler->max_level);
}

static bool holds_level(const TextureView *view, const TextureLevel *level) {
    const uint32_t *size = level->size;
    __uint128_t last_row = (__uint128_t)(size[2] - 1) * level->slice_rows + size[1] - 1;
    __uint128_t end = level->offset + last_row * level->row_bytes +
                      (__uint128_t)size[0] * texel_bytes(view->format);
    return size[0] && size[1] && size[2] && end <= view->bytes &&
           (!geometry_is_cube(view->geometry) || (size[0] == size[1] && size[2] % CUBE_FACES == 0));
}

static void code_level(Codec *codec, const TextureView *view, TextureLevel *level) {
    for (size_t i = 0; i < COUNT_OF(level->size); i++)
        CODE_UP_TO(level->size[i], INT32_MAX);
    CODE(level->row_bytes);
    CODE(level->slice_rows);
    CODE(level->offset);
    require(codec, holds_level(view, level), "the shape of a texture");
}

static void code_texture(Codec *codec, SavedTexture *texture) {
    TextureView *view = &texture->view;
    TexelFormat *format = &view->format;
    CODE(texture->handle);
    CODE(view->is_surface);
    CODE(view->in_array);
    CODE(view->tiled);
    CODE(view->mipmapped);
    CODE_UP_TO(view->geometry, GEOMETRY_BUFFER);
    CODE_UP_TO(format->kind, TEXEL_FLOAT);
    CODE_UP_TO(format->channel_bytes, 4);
    CODE_UP_TO(format->channels, 4);
    CODE(format->normalized);
    code_sampler(codec, &view->sampler);
    CODE(view->address);
    CODE_UP_TO(view->bytes, DEVICE_RANGE_BYTES);
    CODE_UP_TO(view->level_count, MAX_TEXTURE_LEVELS);
    require(codec, count_bits(format->channel_bytes) == 1 && format->channels && view->level_count,
            "the format of a texture");
    for (uint32_t i = 0; i < view->level_count; i++)
        code_level(codec, view, &view->levels[i]);
}

static void code_malloc(Codec *codec, SavedMalloc *call) {
    CODE(call->bytes);
    CODE(call->address);
    require(codec,
            !call->address ||
                (call->bytes <= DEVICE_RANGE_BYTES &&
                 call->address - DEVICE_RANGE_BASE <= DEVICE_RANGE_BYTES - call->bytes),
            "a block of the heap");
}

void code_run(Codec *codec, SavedRun *run) {
    code_text(codec, &run->model_version);
    code_text(codec, &run->gpu);
    code_text(codec, &run->gpu_changes);
    code_text(codec, &run->gpu_description);
}

void code_launch(Codec *codec, SavedLaunch *launch) {
    CODE(launch->number);
    code_text(codec, &launch->kernel);
    CODE_UP_TO(launch->registers, UINT16_MAX);
    CODE_LIST(launch->sources, code_source);
    CODE_LIST(launch->variables, code_variable);
    code_extent(codec, &launch->grid);
    code_extent(codec, &launch->block);
    CODE(launch->dynamic_shared_bytes);
    CODE_UP_TO(launch->stack_limit, PTX_MAX_FRAME_BYTES);
    CODE(launch->id);
    CODE(launch->grid_workspace);
    CODE(launch->heap_room);
    CODE_REAL(launch->start_ns);
    require(codec, launch->start_ns >= 0 && launch->start_ns < LATEST_START_NS, "a launch's time");
    code_blob(codec, &launch->parameters, PTX_MAX_PARAM_BYTES);
    CODE(launch->faulted);
    CODE_LIST(launch->regions, code_region);
    CODE_LIST(launch->textures, code_texture);
    CODE_LIST(launch->mallocs, code_malloc);
    // Only a launch with a preference or a stack has these.
    if (codec->out ? launch->carve_out || launch->stack_bytes : bytes_left(codec))
        CODE_UP_TO(launch->carve_out, 101);
    if (codec->out ? launch->stack_bytes : bytes_left(codec))
        CODE(launch->stack_bytes);
}
