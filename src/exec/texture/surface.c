// suld, sust and sured. Lanes take effect in order, lowest first.
#include "exec/texture/binding.h"
#include "exec/texture/texel.h"

enum { MAX_SURFACE_ACCESS_BYTES = 16 };

typedef struct {
    Coordinates at;
    AccessKind kind;
    bool formatted;
    uint32_t element_bytes, count;
    const Operand *values;
} SurfaceAccess;

// Where each lane's bytes are. `lanes` leaves out those that .zero dropped.
typedef struct {
    LaneMask lanes;
    uint32_t bytes;
    uint8_t *host[WARP_SIZE];
} Targets;

static const char *const verbs[] = {"load", "store", "atomic update"};

static void read_position(const Runner *run, const SurfaceAccess *access, uint64_t lane,
                          int64_t position[3]) {
    position[1] = position[2] = 0;
    for (unsigned axis = 0; axis < access->at.count; axis++)
        position[axis] = (int32_t)words_at(run, access->at.coordinates[axis].slot)[lane];
    if (access->at.layer)
        position[2] = words_at(run, access->at.layer->slot)[lane];
}

static bool fail_out_of_bounds(Runner *run, const Op *op, const TextureView *view, unsigned lane,
                               uint32_t bytes, const int64_t position[3]) {
    const SurfaceAccess *access = op->step->detail;
    const uint32_t *size = view->levels[0].size;
    return fault(run, op->step, lane, FAULT_ILLEGAL_ADDRESS,
                 "out of bounds: a %u-byte surface %s at byte %lld of row %lld, slice %lld is "
                 "outside the surface's %u bytes by %u rows by %u slices",
                 bytes, verbs[access->kind], (long long)position[0], (long long)position[1],
                 (long long)position[2], size[0] * texel_bytes(view->format), size[1], size[2]);
}

static bool find_targets(Runner *run, const Op *op, const Binding *binding, Targets *targets,
                         uint64_t priced[WARP_SIZE]) {
    const SurfaceAccess *access = op->step->detail;
    const TextureView *view = binding->view;
    const TextureLevel *level = view->levels;
    uint32_t bytes = targets->bytes, row_bytes = level->size[0] * texel_bytes(view->format);
    const int64_t last[3] = {(int64_t)(row_bytes / bytes * bytes) - bytes, level->size[1] - 1,
                             level->size[2] - 1};
    FOR_EACH_BIT (lane, binding->lanes) {
        int64_t at[3];
        read_position(run, access, lane, at);
        at[0] *= access->formatted ? bytes : 1;
        if (at[0] & (bytes - 1))
            return fault(run, op->step, (unsigned)lane, FAULT_MISALIGNED_ADDRESS,
                         "misaligned address: a %u-byte surface %s at x = %lld needs a multiple "
                         "of %u, since x counts bytes",
                         bytes, verbs[access->kind], (long long)at[0], bytes);
        if ((at[0] | at[1] | at[2] | (last[0] - at[0]) | (last[1] - at[1]) | (last[2] - at[2])) <
            0) {
            if (ptx_has(op->step->form, MOD_TRAP))
                return fail_out_of_bounds(run, op, view, (unsigned)lane, bytes, at);
            if (ptx_has(op->step->form, MOD_ZERO) || last[0] < 0)
                continue;
            for (unsigned axis = 0; axis < 3; axis++)
                at[axis] = MAX(MIN(at[axis], last[axis]), 0);
        }
        uint32_t x = (uint32_t)at[0], y = (uint32_t)at[1], z = (uint32_t)at[2];
        uint64_t offset = plain_offset(level, x, y, z);
        targets->lanes |= lane_bit(lane);
        targets->host[lane] = binding->host + offset;
        priced[lane] = binding->priced + (view->tiled ? tiled_offset(level, x, y, z) : offset);
    }
    return true;
}

static void load(const Runner *run, const SurfaceAccess *access, const Targets *targets,
                 LaneMask lanes) {
    for (uint32_t i = 0; i < access->count; i++)
        FOR_EACH_BIT (lane, lanes) {
            uint64_t value = 0;
            if (targets->lanes & lane_bit(lane))
                memcpy(&value, targets->host[lane] + i * access->element_bytes,
                       access->element_bytes);
            write_lane(run, &access->values[i], lane, value);
        }
}

static void store(const Runner *run, const SurfaceAccess *access, const Targets *targets,
                  TexelFormat format) {
    FOR_EACH_BIT (lane, targets->lanes) {
        uint32_t color[4] = {0};
        for (uint32_t i = 0; i < access->count; i++) {
            uint64_t value = read_lane(run, &access->values[i], lane);
            if (access->formatted)
                color[i] = (uint32_t)value;
            else
                memcpy(targets->host[lane] + i * access->element_bytes, &value,
                       access->element_bytes);
        }
        if (access->formatted)
            texel_write(format, color, targets->host[lane]);
    }
}

static uint64_t combine(PtxModifier operation, uint64_t sign, uint64_t old, uint64_t value) {
    switch (operation) {
    case MOD_ADD: return old + value;
    case MOD_AND: return old & value;
    case MOD_OR: return old | value;
    case MOD_MIN: return MIN(old ^ sign, value ^ sign) ^ sign;
    default: return MAX(old ^ sign, value ^ sign) ^ sign;
    }
}

static void reduce(const Runner *run, const Step *step, const Targets *targets,
                   TexelFormat format) {
    const SurfaceAccess *access = step->detail;
    bool is_signed =
        access->formatted ? format.kind == TEXEL_SIGNED : ptx_is_signed(step->form->types[0]);
    uint64_t sign = (uint64_t)is_signed << (8 * targets->bytes - 1);
    FOR_EACH_BIT (lane, targets->lanes) {
        uint64_t value = 0;
        memcpy(&value, targets->host[lane], targets->bytes);
        value = combine(step->form->operation, sign, value, read_lane(run, access->values, lane));
        memcpy(targets->host[lane], &value, targets->bytes);
    }
}

static const Op *run_surface(Runner *run, const Op *op) {
    const SurfaceAccess *access = op->step->detail;
    if (run->journal && access->kind != ACCESS_LOAD)
        return NULL; // drafts do not write to surfaces
    for (LaneMask left = run->active; left;) {
        Binding binding;
        if (!bind_next(run, op, true, &left, &binding) ||
            !check_geometry(run, op, &binding, access->at.geometry))
            return NULL;
        TexelFormat format = binding.view->format;
        bool converts = access->formatted && access->kind == ACCESS_STORE;
        Targets targets = {.bytes = converts ? texel_bytes(format)
                                             : access->element_bytes * access->count};
        uint64_t priced[WARP_SIZE] = {0};
        if (!find_targets(run, op, &binding, &targets, priced))
            return NULL;
        access_price(run, op, access->kind, targets.lanes, targets.bytes, priced);
        switch (access->kind) {
        case ACCESS_LOAD: load(run, access, &targets, binding.lanes); break;
        case ACCESS_STORE: store(run, access, &targets, format); break;
        case ACCESS_ATOMIC: reduce(run, op->step, &targets, format); break;
        }
    }
    run->wrote |= access->kind != ACCESS_LOAD;
    return op + 1;
}

void decode_surface(Decoder *decoder, Op *op, Step *step) {
    const PtxForm *form = step->form;
    SurfaceAccess *access = decode_allocate(decoder, sizeof *access);
    *access = (SurfaceAccess){
        .at = decode_coordinates(decoder, step),
        .kind = form->opcode == PTX_SULD   ? ACCESS_LOAD
                : form->opcode == PTX_SUST ? ACCESS_STORE
                                           : ACCESS_ATOMIC,
        .formatted = ptx_has(form, MOD_FORMATTED),
        .element_bytes = ptx_bits(form->types[0]) / 8,
        .count = form->vector,
        .values = form->opcode == PTX_SULD
                      ? step->destinations
                      : &step->sources[step->instruction->source_count - form->vector],
    };
    if (access->element_bytes * access->count > MAX_SURFACE_ACCESS_BYTES)
        decode_fail(decoder, ERROR_INVALID, "%s moves more than %d bytes", form->spelling,
                    MAX_SURFACE_ACCESS_BYTES);
    if (access->formatted && access->kind == ACCESS_STORE && form->types[0] != TYPE_B32)
        decode_fail(decoder, ERROR_INVALID, "a formatted store takes .b32 values");
    step->detail = access;
    op->handler = run_surface;
}
