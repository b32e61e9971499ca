#include "exec/access.h"

#include <inttypes.h>

#include "exec/check.h"
#include "exec/simd/simd.h"
#include "ptx/windows.h"

static const char *const verbs[] = {"load", "store", "atomic update"};

void access_start(const Runner *run, const Operand *address, AccessKind kind, PtxSpace space,
                  uint32_t bytes, Access *access) {
    access->kind = kind;
    access->space = space;
    access->lanes = run->active;
    access->bytes = bytes;
    access->alignment = 0;
    access->stored = NULL;
    if (address->storage == CLASS_64) {
        const uint64_t *longs = longs_at(run, address->slot);
        FOR_EACH_LANE (lane)
            access->addresses[lane] = longs[lane] + address->offset;
    } else {
        const uint32_t *words = words_at(run, address->slot);
        FOR_EACH_LANE (lane)
            access->addresses[lane] = (uint32_t)(words[lane] + address->offset);
    }
}

View view_around(const Region *region, uint64_t address) {
    uint64_t step = (address - region->base) / VIEW_STEP;
    uint64_t start = step ? (step - 1) * VIEW_STEP : 0;
    return (View){.base = region->base + start,
                  .host = region->host + start,
                  .priced_base = region->priced_base + start,
                  .bytes = (uint32_t)MIN(region->bytes - start, 3 * VIEW_STEP),
                  .space = region->in_host_memory ? LINE_HOST : LINE_DEVICE};
}

void forget_stale_views(Runner *run) {
    if (run->memory_version == run->grid->launch.memory->version)
        return;
    run->memory_version = run->grid->launch.memory->version;
    for (uint32_t i = 0; i < run->code->sites.count; i++)
        run->sites[i].view = (View){0};
}

static PtxSpace space_holding(uint64_t generic) {
    switch (generic - generic % WINDOW_BYTES) {
    case SHARED_WINDOW: return SPACE_SHARED;
    case LOCAL_WINDOW: return SPACE_LOCAL;
    case PARAM_WINDOW: return SPACE_PARAM;
    default: return SPACE_GLOBAL;
    }
}

// The view of a space that lies in a window. Local memory's is that of lane 0.
static View window_view(const Runner *run, PtxSpace space, uint64_t address) {
    View view = {.base = address - address % WINDOW_BYTES};
    if (space == SPACE_SHARED) {
        view.host = run->block->shared;
        view.bytes = run->grid->shared_bytes;
    } else if (space == SPACE_LOCAL) {
        view.host = run->warp->local;
        view.bytes = run->grid->stack_bytes;
    } else {
        view.host = (uint8_t *)run->grid->launch.parameters;
        view.bytes = run->code->program->parameter_bytes;
    }
    return view;
}

static bool view_holds(const View *view, uint64_t address, uint64_t bytes) {
    return bytes <= view->bytes && address - view->base <= view->bytes - bytes;
}

uint8_t *access_peek(const Runner *run, unsigned lane, uint64_t address, uint64_t bytes) {
    PtxSpace space = space_holding(address);
    const Region *region = address_space_find(run->grid->launch.memory, address);
    if (space == SPACE_GLOBAL && !region)
        return NULL;
    View view =
        space == SPACE_GLOBAL ? view_around(region, address) : window_view(run, space, address);
    if (!view_holds(&view, address, bytes))
        return NULL;
    return view.host + (address - view.base) + (space == SPACE_LOCAL ? lane * view.bytes : 0);
}

static bool fail_out_of_bounds(Runner *run, const Op *op, const Access *access, unsigned lane,
                               PtxSpace space, const View *view) {
    uint64_t address = access->addresses[lane];
    const char *verb = verbs[access->kind];
    if (space == SPACE_GLOBAL || space == SPACE_CONST) {
        char place[512];
        address_space_explain(run->grid->launch.memory, address, place, sizeof place);
        return fault(run, op->step, lane, FAULT_ILLEGAL_ADDRESS,
                     "out of bounds: a %u-byte %s at address 0x%" PRIx64 " is %s", access->bytes,
                     verb, address, place);
    }
    const char *memory = space == SPACE_SHARED  ? "the block's shared memory"
                         : space == SPACE_LOCAL ? "the thread's local memory"
                                                : "the kernel's parameters";
    bool lacks_dynamic = space == SPACE_SHARED && !run->grid->launch.dynamic_shared_bytes;
    return fault(run, op->step, lane, FAULT_ILLEGAL_ADDRESS,
                 "out of bounds: a %u-byte %s at offset %" PRId32
                 " is outside the %u bytes of %s%s",
                 access->bytes, verb, (int32_t)address, view->bytes, memory,
                 lacks_dynamic ? " (the launch asked for no dynamic shared memory)" : "");
}

static bool check_alignment(Runner *run, const Op *op, const Access *access) {
    uint64_t alignment = access->alignment ? access->alignment : access->bytes;
    FOR_EACH_BIT (lane, access->lanes)
        if (access->addresses[lane] & (alignment - 1))
            return fault(run, op->step, lane, FAULT_MISALIGNED_ADDRESS,
                         "misaligned address: a %u-byte %s at 0x%" PRIx64
                         " needs a multiple of %" PRIu64,
                         access->bytes, verbs[access->kind], access->addresses[lane], alignment);
    return true;
}

// Takes those of `lanes` that the view holds; the first must be one.
static void gather_request(const Access *access, LaneMask lanes, const View *view,
                           Request *request) {
    uint32_t first = (uint32_t)(access->addresses[lowest_bit(lanes)] - view->base);
    uint64_t last = view->bytes - access->bytes;
    LaneMask taken = 0;
    FOR_EACH_LANE (lane) {
        uint64_t offset = access->addresses[lane] - view->base;
        bool is_held = (lanes >> lane & 1) & (offset <= last);
        request->offsets[lane] = is_held ? (uint32_t)offset : first;
        taken |= (LaneMask)is_held << lane;
    }
    request->lanes = taken;
    request->bytes = access->bytes;
    request->kind = access->kind;
}

static void price(Runner *run, const Op *op, PtxSpace space, const Request *request,
                  const View *view) {
    const SimdPath *simd = run->code->simd;
    if (op->traced == UNTRACED)
        return;
    if (space == SPACE_GLOBAL)
        simd->price_global(run, op, request, view);
    else if (space == SPACE_SHARED)
        simd->price_shared(run, op, request);
    else if (space == SPACE_LOCAL)
        simd->price_local(run, op, request);
    else if (space == SPACE_CONST)
        simd->price_constant(run, op, request);
}

// A card lets a load stray within its mapped pages, and some programs rely on discarding the
// result.
static bool allow_stray_load(Runner *run, const Op *op, Access *access, unsigned lane,
                             PtxSpace space, const View *view) {
    static const uint8_t zeros[MAX_ACCESS_BYTES];
    const PtxForm *form = op->step->form;
    if (!run->grid->launch.allows_stray_loads || form->traits & POLLS ||
        (form->opcode != PTX_LD && form->opcode != PTX_LDU))
        return fail_out_of_bounds(run, op, access, lane, space, view);
    if (!run->stray_load.kind) {
        fail_out_of_bounds(run, op, access, lane, space, view);
        run->stray_load = run->fault;
        run->fault.kind = FAULT_NONE;
    }
    access->host[lane] = (uint8_t *)zeros;
    return true;
}

// NVVM widens a load of the last three elements of dynamic shared memory to four, and discards the
// fourth. Here it comes from the storage's padding, which --check has no shadow for.
static bool is_widened(const Runner *run, const Op *op, const Access *access, uint64_t address,
                       const View *view) {
    const PtxForm *form = op->step->form;
    if (form->opcode != PTX_LD || form->vector != 4)
        return false;
    const PtxOperand *fourth = &op->step->instruction->destinations[3];
    bool is_used =
        fourth->kind == OPERAND_REGISTER && run->code->program->registers.items[fourth->index].uses;
    return !is_used && run->grid->launch.dynamic_shared_bytes && !run->grid->launch.check &&
           view_holds(view, address, access->bytes / 4 * 3) &&
           !view_holds(view, address, access->bytes);
}

static void divert_to_journal(Runner *run, const Op *op, const Request *request, const View *view,
                              Access *access) {
    uint8_t *data = run->code->simd->journal_request(run->journal, op->site, request, view);
    FOR_EACH_BIT (lane, access->kind == ACCESS_STORE ? request->lanes : 0)
        access->host[lane] = data + lane * access->bytes;
}

// Resolves those of `*left` that fall in the same memory as the first, and removes them.
static bool resolve_some(Runner *run, const Op *op, Access *access, LaneMask *left) {
    unsigned first = lowest_bit(*left);
    uint64_t address = access->addresses[first];
    PtxSpace space = access->space == SPACE_GENERIC ? space_holding(address) : access->space;
    const Region *region = NULL;
    View view = {0};
    if (space != SPACE_GLOBAL && space != SPACE_CONST)
        view = window_view(run, space, address);
    else if ((region = address_space_find(run->grid->launch.memory, address)))
        view = view_around(region, address);
    if (space == SPACE_SHARED && is_widened(run, op, access, address, &view))
        view.bytes += access->bytes / 4;
    if (!view_holds(&view, address, access->bytes)) {
        *left &= ~lane_bit(first);
        return allow_stray_load(run, op, access, first, space, &view);
    }
    if (access->kind != ACCESS_LOAD && (space == SPACE_PARAM || (region && region->read_only)))
        return fault(run, op->step, first, FAULT_ILLEGAL_ADDRESS,
                     "a %u-byte %s at address 0x%" PRIx64 " is to read-only memory", access->bytes,
                     verbs[access->kind], address);

    Request request;
    gather_request(access, *left, &view, &request);
    *left &= ~request.lanes;
    size_t stride = space == SPACE_LOCAL ? view.bytes : 0;
    FOR_EACH_BIT (lane, request.lanes)
        access->host[lane] = view.host + request.offsets[lane] + lane * stride;
    if (UNLIKELY(run->journal) && region && access->kind != ACCESS_ATOMIC)
        divert_to_journal(run, op, &request, &view, access);
    access->in_shared |= space == SPACE_SHARED ? request.lanes : 0;
    access->in_local |= space == SPACE_LOCAL ? request.lanes : 0;
    access->host_visible |= region && region->host_visible;
    price(run, op, space, &request, &view);
    return !run->grid->launch.check || check_access(run, op, access, request.lanes, space, region);
}

bool access_resolve(Runner *run, const Op *op, Access *access) {
    access->in_shared = access->in_local = 0;
    access->host_visible = false;
    if (!check_alignment(run, op, access))
        return false;
    Counter requests = COUNTER_GLOBAL_LOAD_REQUESTS + access->kind;
    uint64_t most_requests = run->counts.of[requests] + 1;
    for (LaneMask left = access->lanes; left;)
        if (!resolve_some(run, op, access, &left))
            return false;
    // Lanes that point into several allocations still make one request.
    if (run->counts.of[requests] > most_requests)
        count_at(run, op->site, requests, most_requests - run->counts.of[requests]);
    return true;
}

void access_price(Runner *run, const Op *op, AccessKind kind, LaneMask lanes, uint32_t bytes,
                  const uint64_t priced[WARP_SIZE]) {
    Access access = {.kind = kind, .bytes = bytes};
    memcpy(access.addresses, priced, sizeof access.addresses);
    while (lanes) {
        uint64_t step = priced[lowest_bit(lanes)] / VIEW_STEP * VIEW_STEP;
        View view = {.base = step, .priced_base = step, .bytes = 3 * VIEW_STEP};
        Request request;
        gather_request(&access, lanes, &view, &request);
        price(run, op, SPACE_GLOBAL, &request, &view);
        lanes &= ~request.lanes;
    }
}
