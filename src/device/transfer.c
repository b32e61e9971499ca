#include "device/transfer.h"

#include <stdlib.h>
#include <string.h>

#include "device/addresses.h"
#include "device/backing.h"
#include "device/digest.h"

enum { LOWEST_HOST_ADDRESS = 4096, PATTERN_BYTES = 4096 };

// Bytes that are next to each other on the host too.
typedef struct {
    uint8_t *host; // NULL when there is no memory at the address
    uint64_t bytes;
    const Allocation *allocation;
} Run;

static Run run_at(uint64_t address, uint64_t most_bytes) {
    const Allocation *allocation = allocation_find(address);
    if (!allocation)
        return (Run){in_device_range(address) ? NULL : host_pointer(address), most_bytes, NULL};
    uint64_t offset = address - allocation->base;
    return (Run){allocation->host ? allocation->host + offset : NULL,
                 MIN(most_bytes, allocation->bytes - offset), allocation};
}

static uint64_t offset_of(Run run) {
    return (uint64_t)(run.host - run.allocation->host);
}

static void put_bit(uint8_t *bits, uint64_t at, bool value) {
    bits[at / 8] = (uint8_t)((bits[at / 8] & ~(1U << at % 8)) | (unsigned)value << at % 8);
}

static void mark_written(Run run) {
    if (!run.allocation || !run.allocation->written)
        return;
    uint8_t *bits = run.allocation->written;
    uint64_t at = offset_of(run), end = at + run.bytes;
    for (; at < end && at % 8; at++)
        put_bit(bits, at, true);
    memset(bits + at / 8, 0xff, (end - at) / 8);
    for (at += (end - at) / 8 * 8; at < end; at++)
        put_bit(bits, at, true);
}

// A copy of uninitialised bytes is uninitialised too.
static void mark_copied(Run target, Run source) {
    if (!target.allocation || !target.allocation->written || !source.allocation ||
        !source.allocation->written) {
        mark_written(target);
        return;
    }
    const uint8_t *from_bits = source.allocation->written;
    uint8_t *to_bits = target.allocation->written;
    uint64_t from = offset_of(source), to = offset_of(target), done = 0;
    if ((from | to) % 8 == 0) {
        memmove(to_bits + to / 8, from_bits + from / 8, target.bytes / 8);
        done = target.bytes / 8 * 8;
    }
    for (; done < target.bytes; done++)
        put_bit(to_bits, to + done, from_bits[(from + done) / 8] >> (from + done) % 8 & 1);
}

uint8_t *memory_reach(uint64_t address, uint64_t bytes, bool writing) {
    Run run = run_at(address, bytes);
    if (!run.allocation || !run.host || run.bytes < bytes)
        return NULL;
    if (writing)
        mark_written(run);
    return run.host;
}

static bool is_private_backing(Run run) {
    return run.allocation && run.allocation->kind != MEMORY_REGISTERED &&
           !allocation_is_shared(run.allocation);
}

Copy copy_linear(uint64_t to, Side to_side, uint64_t from, Side from_side, uint64_t bytes) {
    return (Copy){{to_side, to, .pitch = 0}, {from_side, from, .pitch = 0}, bytes, 1, 1};
}

uint64_t copy_bytes(const Copy *copy) {
    return copy->width * copy->height * copy->depth;
}

static uint64_t row_address(const Place *place, uint64_t y, uint64_t z) {
    return place->address + ((place->z + z) * place->rows + place->y + y) * place->pitch + place->x;
}

const Allocation *place_allocation(const Place *place) {
    return allocation_find(row_address(place, 0, 0));
}

// Mapped memory that no device was given access to cannot be copied either.
static bool is_accessible(uint64_t address, uint64_t bytes) {
    const Allocation *allocation = allocation_find(address);
    return allocations_cover(address, bytes) &&
           (allocation->kind != MEMORY_MAPPED || allocation->readers);
}

static bool place_is_valid(const Place *place, const Copy *copy) {
    // In 128 bits, with each term below 2^48, nothing here can overflow.
    typedef unsigned __int128 Wide;
    uint64_t terms = place->x | place->y | place->z | place->pitch | place->rows | copy->width |
                     copy->height | copy->depth;
    if (terms >> 48)
        return false;
    bool has_slices = copy->depth > 1 || place->z;
    bool has_rows = has_slices || copy->height > 1 || place->y;
    if ((has_rows && place->pitch < place->x + copy->width) ||
        (has_slices && place->rows < place->y + copy->height))
        return false;
    Wide last_row = (Wide)(place->z + copy->depth - 1) * place->rows + place->y + copy->height - 1;
    if (last_row >> 64 || (place->address + last_row * place->pitch + place->x + copy->width) >> 64)
        return false;
    uint64_t first = row_address(place, 0, 0);
    uint64_t end = row_address(place, copy->height - 1, copy->depth - 1) + copy->width;
    if (place->side == SIDE_DEVICE || in_device_range(first) || allocation_find(first))
        return is_accessible(first, end - first);
    return place->address >= LOWEST_HOST_ADDRESS;
}

Status copy_check(const Copy *copy) {
    bool empty = !copy->width || !copy->height || !copy->depth;
    return empty || (place_is_valid(&copy->to, copy) && place_is_valid(&copy->from, copy))
               ? STATUS_OK
               : STATUS_INVALID_VALUE;
}

Status fill_check(const Fill *fill) {
    uint32_t size = fill->element_bytes;
    if ((size != 1 && size != 2 && size != 4) || fill->width >> 48)
        return STATUS_INVALID_VALUE;
    if (!fill->width || !fill->height)
        return STATUS_OK;
    Copy shape = {.to = {SIDE_DEVICE, fill->address, .pitch = fill->height > 1 ? fill->pitch : 0},
                  .width = fill->width * size,
                  .height = fill->height,
                  .depth = 1};
    return (fill->address | shape.to.pitch) % size == 0 && place_is_valid(&shape.to, &shape)
               ? STATUS_OK
               : STATUS_INVALID_VALUE;
}

static bool move_row(uint64_t to, uint64_t from, uint64_t bytes) {
    for (uint64_t done = 0; done < bytes;) {
        Run source = run_at(from + done, bytes - done);
        Run target = run_at(to + done, source.bytes);
        if (!source.host || !target.host)
            return false;
        host_expect_writes(target.host, target.bytes);
        memmove(target.host, source.host, target.bytes);
        mark_copied(target, source);
        done += target.bytes;
    }
    return true;
}

static bool move_bytes(const Copy *copy) {
    bool dense = copy->to.pitch == copy->width && copy->from.pitch == copy->width;
    uint64_t rows_at_once = dense ? copy->height : 1;
    for (uint64_t z = 0; z < copy->depth; z++)
        for (uint64_t y = 0; y < copy->height; y += rows_at_once)
            if (!move_row(row_address(&copy->to, y, z), row_address(&copy->from, y, z),
                          copy->width * rows_at_once))
                return false;
    return true;
}

void *copy_stage(Copy *copy) {
    void *staged = malloc(copy_bytes(copy));
    if (staged) {
        Copy gather = *copy;
        gather.to = (Place){SIDE_HOST, (uintptr_t)staged, .pitch = copy->width, copy->height};
        move_bytes(&gather);
        copy->from = gather.to;
    }
    return staged;
}

// The card that holds the memory, or NULL for the host. Managed memory is wherever it is needed.
static Device *holder(const Allocation *allocation, Slot slot) {
    if (!allocation || allocation_in_host_memory(allocation))
        return NULL;
    return allocation->kind == MEMORY_MANAGED ? slot.device : allocation->device;
}

// `from` is ignored for a fill. Returns the end.
static double charge(CopyKind kind, Device *to, Device *from, uint64_t bytes, Slot slot) {
    const Gpu *gpu = &machine.gpu;
    CopyRecord record = {kind, slot.device->ordinal, slot.stream, bytes, slot.ready_ns, 0};
    if (to && (kind == COPY_FILL || to == from)) {
        double traffic = (double)bytes * (kind == COPY_FILL ? 1 : 2);
        record.time_ns =
            gpu->kernel_overhead_ns + traffic / (gpu->dram_gbps * gpu->dram_efficiency);
        record.start_ns = engine_book(&to->compute, NULL, slot.ready_ns, record.time_ns);
    } else {
        record.time_ns = gpu->host_latency_ns + (double)bytes / gpu->host_link_gbps;
        record.start_ns = engine_book(from ? &from->outbound : NULL, to ? &to->inbound : NULL,
                                      slot.ready_ns, record.time_ns);
    }
    if (!stopwatch_says_set_up())
        channel_send_copy(&record);
    return record.start_ns + record.time_ns;
}

bool copy_run(const Copy *copy, Slot slot, double *end_ns) {
    if (!copy_bytes(copy))
        return true;
    if (!move_bytes(copy))
        return false;
    Device *to = holder(place_allocation(&copy->to), slot);
    Device *from = holder(place_allocation(&copy->from), slot);
    static const CopyKind kinds[2][2] = {{COPY_HOST_TO_HOST, COPY_HOST_TO_DEVICE},
                                         {COPY_DEVICE_TO_HOST, COPY_DEVICE_TO_DEVICE}};
    *end_ns = charge(kinds[from != NULL][to != NULL], to, from, copy_bytes(copy), slot);
    return true;
}

static void fill_run_of_bytes(Run run, uint32_t word) {
    if (!word && is_private_backing(run)) {
        backing_zero(run.host, run.bytes);
        return;
    }
    host_expect_writes(run.host, run.bytes);
    uint64_t pattern = MIN(run.bytes, PATTERN_BYTES);
    for (uint64_t i = 0; i < pattern; i++)
        run.host[i] = (uint8_t)(word >> (i % 4 * 8));
    for (uint64_t done = pattern; done < run.bytes; done += pattern)
        memcpy(run.host + done, run.host, MIN(pattern, run.bytes - done));
}

bool fill_run(const Fill *fill, Slot slot, double *end_ns) {
    uint64_t row_bytes = fill->width * fill->element_bytes;
    if (!row_bytes || !fill->height)
        return true;
    uint32_t element = fill->value & (uint32_t)low_bits(8 * fill->element_bytes);
    uint32_t word = element * (UINT32_MAX / (uint32_t)low_bits(8 * fill->element_bytes));
    uint64_t rows_at_once = fill->pitch == row_bytes ? fill->height : 1;
    for (uint64_t y = 0; y < fill->height; y += rows_at_once) {
        for (uint64_t done = 0, bytes = row_bytes * rows_at_once; done < bytes;) {
            Run run = run_at(fill->address + y * fill->pitch + done, bytes - done);
            if (!run.host || !run.allocation)
                return false;
            fill_run_of_bytes(run, word);
            mark_written(run);
            done += run.bytes;
        }
    }
    Device *to = holder(allocation_find(fill->address), slot);
    // This is how benchmarks flush L2. Smaller fills, and copies, leave it as it was.
    if (to && to->simulator && row_bytes * fill->height >= (uint64_t)machine.gpu.l2_kib << 10) {
        simulator_empty_l2(to->simulator);
        digest_emptied_l2(to->ordinal);
    }
    *end_ns = charge(COPY_FILL, to, to ? NULL : slot.device, row_bytes * fill->height, slot);
    return true;
}
