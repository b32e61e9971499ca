#include "exec/texture/binding.h"

#include <inttypes.h>

static const char *const geometry_names[] = {
    [GEOMETRY_1D] = "1D",
    [GEOMETRY_2D] = "2D",
    [GEOMETRY_3D] = "3D",
    [GEOMETRY_1D_LAYERED] = "layered 1D",
    [GEOMETRY_2D_LAYERED] = "layered 2D",
    [GEOMETRY_CUBE] = "cubemap",
    [GEOMETRY_CUBE_LAYERED] = "layered cubemap",
    [GEOMETRY_BUFFER] = "linear-memory",
};

static const char *noun(bool is_surface) {
    return is_surface ? "surface" : "texture";
}

static LaneMask lanes_naming(const uint64_t handles[WARP_SIZE], LaneMask lanes, uint64_t handle) {
    uint64_t differences = 0;
    FOR_EACH_LANE (lane)
        differences |= handles[lane] ^ handle;
    FOR_EACH_BIT (lane, differences ? lanes : 0)
        lanes ^= handles[lane] == handle ? 0 : lane_bit(lane);
    return lanes;
}

bool bind_next(Runner *run, const Op *op, bool is_surface, LaneMask *left, Binding *binding) {
    const Launch *launch = &run->grid->launch;
    const uint64_t *handles = longs_at(run, op->a);
    unsigned first = lowest_bit(*left);
    uint64_t handle = handles[first];
    const TextureView *view = launch->services.find_texture
                                  ? launch->services.find_texture(launch->services.context, handle)
                                  : NULL;
    if (!view)
        return fault(run, op->step, first, FAULT_ILLEGAL_ADDRESS,
                     "0x%" PRIx64 " is not a %s object of this context: it was never created, or "
                     "has been destroyed",
                     handle, noun(is_surface));
    if (view->is_surface != is_surface)
        return fault(run, op->step, first, FAULT_ILLEGAL_ADDRESS,
                     "0x%" PRIx64 " is a %s object, but a %s object is needed", handle,
                     noun(view->is_surface), noun(is_surface));
    const Region *region = address_space_find(launch->memory, view->address);
    uint64_t start = region ? view->address - region->base : 0;
    bool is_whole = region && view->bytes <= region->bytes - start;
    if (!region || (view->in_array && !is_whole))
        return fault(run, op->step, first, FAULT_ILLEGAL_ADDRESS,
                     "use after free: the %s behind %s object 0x%" PRIx64
                     " has been freed, or is out of this device's reach",
                     view->in_array ? "CUDA array" : "memory", noun(is_surface), handle);
    *binding = (Binding){lanes_naming(handles, *left, handle), view, region,
                         is_whole ? region->host + start : NULL, region->priced_base + start};
    *left &= ~binding->lanes;
    if (run->journal && is_whole) {
        reach_over(&run->journal->reaches[op->site].read, region->host + start, view->bytes);
        run->journal->reaches[op->site].is_rough = true;
    }
    return true;
}

// Programs commonly take a 2D array of one row for a 1D array, and the other way round.
static Geometry family_of(Geometry geometry, bool is_surface) {
    if (is_surface && geometry_is_cube(geometry))
        return GEOMETRY_2D_LAYERED;
    switch (geometry) {
    case GEOMETRY_1D: return GEOMETRY_2D;
    case GEOMETRY_1D_LAYERED: return GEOMETRY_2D_LAYERED;
    default: return geometry;
    }
}

bool check_geometry(Runner *run, const Op *op, const Binding *binding, Geometry geometry) {
    const TextureView *view = binding->view;
    const PtxForm *form = op->step->form;
    bool is_buffer = view->geometry == GEOMETRY_BUFFER;
    if (is_buffer
            ? geometry == GEOMETRY_1D && form->types[1] == TYPE_S32
            : family_of(geometry, view->is_surface) == family_of(view->geometry, view->is_surface))
        return true;
    return fault(run, op->step, lowest_bit(binding->lanes), FAULT_ILLEGAL_INSTRUCTION,
                 "a %s access cannot address a %s %s%s", geometry_names[geometry],
                 geometry_names[view->geometry], noun(view->is_surface),
                 is_buffer ? "; use tex1Dfetch, or put the data in a CUDA array" : "");
}

Geometry geometry_of(const PtxForm *form) {
    static const PtxModifier modifiers[] = {MOD_1D,  MOD_2D,   MOD_3D,   MOD_A1D,
                                            MOD_A2D, MOD_CUBE, MOD_ACUBE};
    Geometry geometry = GEOMETRY_1D;
    while (!ptx_has(form, modifiers[geometry]))
        geometry++;
    return geometry;
}

Coordinates decode_coordinates(Decoder *decoder, const Step *step) {
    Geometry geometry = geometry_of(step->form);
    unsigned layers = geometry_is_layered(geometry);
    unsigned count = geometry_is_cube(geometry) ? 3 : geometry_axes(geometry);
    uint32_t first, given = ptx_sources_at(step->instruction, 0, &first);
    if (step->instruction->destination_count)
        given = ptx_sources_at(step->instruction, 1, &first);
    if (given < 1 + layers + count || given > 5)
        decode_fail(decoder, ERROR_INVALID,
                    "%s needs an object and %u coordinate%s in its brackets", step->form->spelling,
                    layers + count, layers + count == 1 ? "" : "s");
    return (Coordinates){geometry, layers ? &step->sources[1] : NULL, &step->sources[1 + layers],
                         count};
}
