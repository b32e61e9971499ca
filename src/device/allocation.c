#include "device/allocation.h"

#include <stdlib.h>
#include <string.h>

#include "device/addresses.h"
#include "device/backing.h"
#include "device/pool.h"
#include "device/virtual_memory.h"

enum { GRANULE_BYTES = 512, PRICED_PAGE_BYTES = 4096, HEAP_ALIGNMENT = 16 };

static AddressSpace table; // each region's owner is an Allocation
static uint64_t last_id;

static Zone zone_of(MemoryKind kind) {
    static const Zone zones[] = {
        [MEMORY_DEVICE] = ZONE_DEVICE,     [MEMORY_CONSTANT] = ZONE_CONSTANT,
        [MEMORY_HEAP] = ZONE_HEAP,         [MEMORY_MAPPED] = ZONE_VIRTUAL,
        [MEMORY_MANAGED] = ZONE_HOST,      [MEMORY_PINNED] = ZONE_HOST,
        [MEMORY_REGISTERED] = ZONE_PRICED, [MEMORY_IMPORTED] = ZONE_DEVICE,
    };
    return zones[kind];
}

static uint64_t alignment_of(const Allocation *allocation) {
    uint64_t least = GRANULE_BYTES;
    if (allocation->kind == MEMORY_HEAP)
        least = HEAP_ALIGNMENT;
    else if (allocation->bytes >= HUGE_PAGE_BYTES)
        least = HUGE_PAGE_BYTES;
    else if (allocation_host_visible(allocation))
        least = 64 << 10; // a whole page on any host, so that addresses do not depend on it
    return MAX(least, allocation->alignment);
}

static bool take_address(Allocation *allocation) {
    if (allocation->kind == MEMORY_MAPPED) {
        allocation->priced_base = allocation->base;
        return true;
    }
    uint64_t offset = 0, bytes = allocation->bytes;
    if (allocation->kind == MEMORY_REGISTERED) {
        offset = allocation->base % PRICED_PAGE_BYTES;
        bytes += PRICED_PAGE_BYTES;
    }
    uint64_t base = addresses_take(zone_of(allocation->kind), bytes, alignment_of(allocation), 0);
    allocation->priced_base = base + offset;
    if (allocation->kind != MEMORY_REGISTERED)
        allocation->base = base;
    return base != 0;
}

static void give_back_address(const Allocation *allocation) {
    Zone zone = zone_of(allocation->kind);
    if (allocation->kind != MEMORY_MAPPED)
        addresses_give_back(zone, addresses_find(zone, allocation->priced_base)->base);
}

Status allocation_reserve(const Allocation *request, Allocation **result) {
    size_t label_bytes = request->label ? strlen(request->label) + 1 : 0;
    Allocation *allocation = malloc(sizeof *allocation + label_bytes);
    if (!allocation)
        return STATUS_OUT_OF_MEMORY;
    *allocation = *request;
    if (request->label)
        allocation->label = memcpy(allocation + 1, request->label, label_bytes);
    if (!take_address(allocation)) {
        free(allocation);
        return STATUS_OUT_OF_MEMORY;
    }
    Error error;
    Region entry = {.base = allocation->base, .bytes = allocation->bytes, .owner = allocation};
    if (!address_space_add(&table, &entry, &error)) {
        give_back_address(allocation);
        free(allocation);
        return STATUS_OUT_OF_MEMORY;
    }
    allocation->id = ++last_id;
    allocation->references = 1;
    if (allocation->pool)
        allocation->pool->references++;
    *result = allocation;
    return STATUS_OK;
}

void allocation_release(Allocation *allocation) {
    if (--allocation->references)
        return;
    address_space_remove(&table, allocation->base);
    give_back_address(allocation);
    if (allocation->pool)
        pool_release(allocation->pool);
    free(allocation->advice);
    free(allocation);
}

uint64_t device_free_bytes(const Device *device) {
    return device_capacity() - device->used_bytes;
}

// Managed memory may exceed the card, and a mapping's bytes were counted when they were made.
static uint64_t card_bytes(const Allocation *allocation) {
    return allocation->kind == MEMORY_DEVICE ? round_up(allocation->bytes, GRANULE_BYTES) : 0;
}

static bool create_backing(Allocation *allocation) {
    uint64_t bytes = allocation->bytes;
    switch (allocation->kind) {
    case MEMORY_MAPPED:
        allocation->host = allocation->physical->host;
        allocation->written = allocation->physical->written;
        allocation->physical->mappings++;
        break;
    case MEMORY_IMPORTED: allocation->host = allocation->shared->host; break;
    case MEMORY_REGISTERED: allocation->host = host_pointer(allocation->base); break;
    case MEMORY_PINNED:
    case MEMORY_MANAGED: allocation->host = backing_create_at(allocation->base, bytes); break;
    default:
        allocation->host = backing_create(bytes);
        if (allocation->host && machine.settings.check && !allocation->label) {
            allocation->written = backing_create(divide_up(bytes, 8));
            if (!allocation->written) {
                backing_destroy(allocation->host, bytes);
                allocation->host = NULL;
            }
        }
    }
    return allocation->host != NULL;
}

static void destroy_backing(Allocation *allocation) {
    switch (allocation->kind) {
    case MEMORY_MAPPED: physical_memory_unmapped(allocation->physical); break;
    case MEMORY_REGISTERED: break;
    case MEMORY_PINNED:
    case MEMORY_MANAGED: backing_destroy_at(allocation->host, allocation->bytes); break;
    default:
        if (allocation->shared)
            shared_file_close(allocation->shared);
        else
            backing_destroy(allocation->host, allocation->bytes);
        backing_destroy(allocation->written, divide_up(allocation->bytes, 8));
    }
    allocation->host = allocation->written = NULL;
    allocation->shared = NULL;
}

Status allocation_commit(Allocation *allocation) {
    if (card_bytes(allocation) > device_free_bytes(allocation->device) ||
        !create_backing(allocation))
        return STATUS_OUT_OF_MEMORY;
    allocation->references++;
    allocation->counted = true;
    allocation->device->used_bytes += card_bytes(allocation);
    stopwatch_note_memory((int64_t)card_bytes(allocation));
    if (allocation->pool)
        pool_count_taken(allocation->pool, allocation->bytes);
    Status status = allocation_publish(allocation);
    if (status)
        allocation_free(allocation);
    return status;
}

static void withdraw(Allocation *allocation, DeviceSet devices) {
    FOR_EACH_BIT (ordinal, allocation->published & devices)
        address_space_remove(&machine.devices[ordinal].memory, allocation->base);
    allocation->published &= ~devices;
}

void allocation_discount(Allocation *allocation) {
    if (!allocation->counted)
        return;
    allocation->counted = false;
    allocation->device->used_bytes -= card_bytes(allocation);
    stopwatch_note_memory(-(int64_t)card_bytes(allocation));
    if (allocation->pool)
        allocation->pool->used.current -= allocation->bytes;
}

void allocation_free(Allocation *allocation) {
    allocation->free_submitted |= !allocation_is_a_graphs(allocation);
    withdraw(allocation, allocation->published);
    destroy_backing(allocation);
    allocation_discount(allocation);
    allocation_release(allocation);
}

Status allocation_create(const Allocation *request, Allocation **result) {
    Allocation *allocation;
    TRY(allocation_reserve(request, &allocation));
    Status status = allocation_commit(allocation);
    allocation_release(allocation);
    *result = status ? NULL : allocation;
    return status;
}

Status allocation_share(Allocation *allocation, SharedKind kind) {
    if (allocation->shared)
        return STATUS_OK;
    SharedFile *file;
    TRY(shared_file_create(kind, allocation->device, allocation->host, allocation->bytes, false,
                           &file));
    withdraw(allocation, allocation->published);
    destroy_backing(allocation); // and with it the record of writes, which others would not keep
    allocation->shared = file;
    allocation->host = file->host;
    return allocation_publish(allocation);
}

Status allocation_import(const Allocation *request, SharedFile *file, Allocation **result) {
    Allocation whole = *request;
    whole.kind = MEMORY_IMPORTED;
    whole.device = shared_file_device(file);
    whole.bytes = file->bytes;
    whole.shared = file;
    whole.opens = 1;
    Status status = allocation_reserve(&whole, result);
    if (status) {
        shared_file_close(file);
        return status;
    }
    status = allocation_commit(*result);
    allocation_release(*result);
    return status;
}

Allocation *allocation_find_imported(const Context *context, uint64_t inode) {
    for (size_t i = 0; i < table.count; i++) {
        Allocation *allocation = table.regions[i].owner;
        if (allocation->kind == MEMORY_IMPORTED && allocation->context == context &&
            allocation->shared && allocation->shared->inode == inode)
            return allocation;
    }
    return NULL;
}

bool allocation_is_shared(const Allocation *allocation) {
    return allocation->shared ||
           (allocation->host && allocation->physical && allocation->physical->shared);
}

bool allocation_is_exposed(const Allocation *allocation) {
    return allocation_host_visible(allocation) || allocation_is_shared(allocation);
}

Allocation *allocation_find(uint64_t address) {
    const Region *entry = address_space_find(&table, address);
    return entry ? entry->owner : NULL;
}

Allocation *allocation_find_freeable(uint64_t address) {
    Allocation *found = allocation_find(address);
    return found && found->base == address && !found->label && !found->free_submitted ? found
                                                                                      : NULL;
}

bool allocations_overlap(uint64_t base, uint64_t bytes) {
    return first_overlap(&table, base, bytes) != NULL;
}

bool allocations_cover(uint64_t base, uint64_t bytes) {
    for (const Allocation *allocation; (allocation = allocation_find(base));) {
        uint64_t held = allocation->base + allocation->bytes - base;
        if (bytes <= held)
            return true;
        if (allocation->kind != MEMORY_MAPPED && allocation->kind != MEMORY_REGISTERED)
            break;
        base += held;
        bytes -= held;
    }
    return false;
}

static bool granted_by_hand(const Allocation *allocation) {
    return allocation->pool || allocation->kind == MEMORY_MAPPED ||
           allocation->kind == MEMORY_IMPORTED;
}

static bool may_read(const Device *device, const Allocation *allocation) {
    if (allocation->pool && (allocation->pool->readers & device_bit(device)))
        return true;
    if (granted_by_hand(allocation))
        return (allocation->readers & device_bit(device)) != 0;
    return allocation_host_visible(allocation) || allocation->device == device ||
           (device->peers & device_bit(allocation->device));
}

static bool may_write(const Device *device, const Allocation *allocation) {
    DeviceSet writers = allocation->writers | (allocation->pool ? allocation->pool->writers : 0);
    return granted_by_hand(allocation) ? (writers & device_bit(device)) != 0
                                       : !allocation->read_only;
}

static Region view_from(const Device *device, Allocation *allocation) {
    bool remote = allocation->device != device && allocation->kind != MEMORY_MANAGED;
    return (Region){.base = allocation->base,
                    .bytes = allocation->bytes,
                    .host = allocation->host,
                    .priced_base = allocation->priced_base,
                    .in_host_memory = remote || allocation_in_host_memory(allocation),
                    .host_visible = allocation_is_exposed(allocation),
                    .read_only = !may_write(device, allocation),
                    .written = allocation->written,
                    .label = allocation->label,
                    .owner = allocation};
}

Status allocation_publish(Allocation *allocation) {
    for (uint32_t i = 0; i < machine.device_count; i++) {
        Device *device = &machine.devices[i];
        bool visible = allocation->host && may_read(device, allocation);
        Region view = view_from(device, allocation);
        if (allocation->published & device_bit(device)) {
            const Region *old = address_space_find(&device->memory, view.base);
            if (visible && old->read_only == view.read_only &&
                old->host_visible == view.host_visible)
                continue;
            withdraw(allocation, device_bit(device));
        }
        if (!visible)
            continue;
        Error error;
        if (!address_space_add(&device->memory, &view, &error))
            return STATUS_OUT_OF_MEMORY;
        allocation->published |= device_bit(device);
    }
    return STATUS_OK;
}

Status allocations_publish(void) {
    for (size_t i = 0; i < table.count; i++)
        TRY(allocation_publish(table.regions[i].owner));
    return STATUS_OK;
}

void allocations_free_all(const Context *context) {
    for (size_t i = table.count; i-- > 0;) {
        Allocation *allocation = table.regions[i].owner;
        if (allocation->context == context && allocation->host)
            allocation_free(allocation);
    }
}
