#include "device/virtual_memory.h"

#include <string.h>

#include "device/addresses.h"
#include "device/backing.h"

static bool is_granular(uint64_t base, uint64_t bytes) {
    return bytes && (base | bytes) % MAPPING_GRANULE_BYTES == 0;
}

static void free_if_unused(PhysicalMemory *physical) {
    if (physical->retains || physical->mappings)
        return;
    if (physical->shared)
        shared_file_close(physical->shared);
    else
        backing_destroy(physical->host, physical->bytes);
    backing_destroy(physical->written, physical->bytes / 8);
    physical->device->used_bytes -= physical->imported ? 0 : physical->bytes;
    stopwatch_note_memory(physical->imported ? 0 : -(int64_t)physical->bytes);
    handle_destroy(physical);
}

Status physical_memory_create(Device *device, uint64_t bytes, PhysicalMemory **result) {
    if (!is_granular(0, bytes))
        return STATUS_INVALID_VALUE;
    if (bytes > device_free_bytes(device))
        return STATUS_OUT_OF_MEMORY;
    PhysicalMemory *physical = handle_create(HANDLE_PHYSICAL_MEMORY, sizeof *physical);
    if (!physical)
        return STATUS_OUT_OF_MEMORY;
    physical->device = device;
    physical->bytes = bytes;
    device->used_bytes += bytes;
    stopwatch_note_memory((int64_t)bytes);
    physical->host = backing_create(bytes);
    physical->written = machine.settings.check ? backing_create(bytes / 8) : NULL;
    if (!physical->host || (machine.settings.check && !physical->written)) {
        free_if_unused(physical);
        return STATUS_OUT_OF_MEMORY;
    }
    physical->retains = 1;
    *result = physical;
    return STATUS_OK;
}

Status physical_memory_export(PhysicalMemory *physical, int *descriptor) {
    if (!physical->shared) {
        TRY(shared_file_create(SHARED_PHYSICAL_MEMORY, physical->device, physical->host,
                               physical->bytes, true, &physical->shared));
        if (physical->written) // we would not see what others write
            memset(physical->written, 0xff, physical->bytes / 8);
        TRY(allocations_publish());
    }
    return shared_file_export(physical->shared, descriptor);
}

Status physical_memory_import(int descriptor, PhysicalMemory **result) {
    SharedFile *file;
    TRY(shared_file_import(SHARED_PHYSICAL_MEMORY, descriptor, &file));
    PhysicalMemory *physical = handle_create(HANDLE_PHYSICAL_MEMORY, sizeof *physical);
    if (!physical) {
        shared_file_close(file);
        return STATUS_OUT_OF_MEMORY;
    }
    *physical =
        (PhysicalMemory){physical->handle, shared_file_device(file), file->bytes, file->host,
                         .shared = file,   .imported = true,         .retains = 1};
    *result = physical;
    return STATUS_OK;
}

void physical_memory_release(PhysicalMemory *physical) {
    physical->retains--;
    free_if_unused(physical);
}

void physical_memory_unmapped(PhysicalMemory *physical) {
    physical->mappings--;
    free_if_unused(physical);
}

Status virtual_reserve(uint64_t bytes, uint64_t alignment, uint64_t wish, uint64_t *base) {
    if (!bytes || (bytes | wish) % host_page_bytes() || (alignment & (alignment - 1)))
        return STATUS_INVALID_VALUE;
    *base = addresses_take(ZONE_VIRTUAL, bytes, MAX(alignment, MAPPING_GRANULE_BYTES), wish);
    return *base ? STATUS_OK : STATUS_OUT_OF_MEMORY;
}

Status virtual_free(uint64_t base, uint64_t bytes) {
    const Region *range = addresses_find(ZONE_VIRTUAL, base);
    if (!range || range->base != base || range->bytes != bytes || allocations_overlap(base, bytes))
        return STATUS_INVALID_VALUE;
    addresses_give_back(ZONE_VIRTUAL, base);
    return STATUS_OK;
}

static bool is_reserved(uint64_t base, uint64_t bytes) {
    for (uint64_t at = base; at - base < bytes;) {
        const Region *range = addresses_find(ZONE_VIRTUAL, at);
        if (!range)
            return false;
        at = range->base + range->bytes;
    }
    return true;
}

Status virtual_map(uint64_t base, uint64_t bytes, PhysicalMemory *physical) {
    if (!is_granular(base, bytes) || bytes > physical->bytes || !is_reserved(base, bytes) ||
        allocations_overlap(base, bytes))
        return STATUS_INVALID_VALUE;
    Allocation *mapping;
    return allocation_create(&(Allocation){.kind = MEMORY_MAPPED,
                                           .device = physical->device,
                                           .base = base,
                                           .bytes = bytes,
                                           .physical = physical},
                             &mapping);
}

static bool is_whole_mappings(uint64_t base, uint64_t bytes) {
    uint64_t at = base;
    while (at - base < bytes) {
        const Allocation *mapping = allocation_find(at);
        if (!mapping || mapping->kind != MEMORY_MAPPED || mapping->base != at)
            return false;
        at += mapping->bytes;
    }
    return bytes && at - base == bytes;
}

Status virtual_unmap(uint64_t base, uint64_t bytes) {
    if (!is_whole_mappings(base, bytes))
        return STATUS_INVALID_VALUE;
    for (uint64_t at = base; at - base < bytes;) {
        Allocation *mapping = allocation_find(at);
        at += mapping->bytes;
        allocation_free(mapping);
    }
    return STATUS_OK;
}

Status virtual_set_access(uint64_t base, uint64_t bytes, const Device *device, bool read,
                          bool write) {
    if (!is_whole_mappings(base, bytes))
        return STATUS_INVALID_VALUE;
    for (uint64_t at = base; at - base < bytes;) {
        Allocation *mapping = allocation_find(at);
        mapping->readers = devices_with(mapping->readers, device, read);
        mapping->writers = devices_with(mapping->writers, device, write);
        TRY(allocation_publish(mapping));
        at += mapping->bytes;
    }
    return STATUS_OK;
}
