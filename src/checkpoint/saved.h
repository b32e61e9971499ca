// What a checkpoint holds. docs/checkpoints.md describes the file.
#pragma once

#include "base/arena.h"
#include "base/dim3.h"
#include "exec/texture/view.h"

enum { BLOB_PAGE_BYTES = 64 << 10 };

// Bytes, in pages that are stored once however often they occur.
typedef struct {
    uint64_t bytes;
    uint64_t *pages; // where in the file each is; 0 for a page of zeros
} Blob;

static inline uint64_t blob_page_count(const Blob *blob) {
    return divide_up(blob->bytes, BLOB_PAGE_BYTES);
}

static inline size_t blob_page_bytes(const Blob *blob, uint64_t page) {
    return MIN(blob->bytes - page * BLOB_PAGE_BYTES, BLOB_PAGE_BYTES);
}

typedef struct {
    const char *model_version;
    const char *gpu, *gpu_changes, *gpu_description;
} SavedRun;

typedef struct {
    const char *name;
    Blob text;
} SavedSource;

typedef struct {
    const char *name;
    uint64_t address;
} SavedVariable;

typedef struct {
    uint64_t base, bytes, priced_base;
    const char *label; // empty for a plain allocation
    bool in_host_memory, host_visible, read_only, on_heap;
    bool has_before; // not if the launch allocated it
    bool has_after;  // not if the launch freed it, or faulted
    Blob before, after;
} SavedRegion;

typedef struct {
    uint64_t handle;
    TextureView view;
} SavedTexture;

// A kernel's call of malloc, and its answer.
typedef struct {
    uint64_t bytes, address;
} SavedMalloc;

typedef struct {
    uint64_t number;
    const char *kernel;              // mangled
    uint32_t registers, stack_bytes; // as ptxas gave them; 0 where that is unknown
    LIST(SavedSource) sources;
    LIST(SavedVariable) variables;

    Dim3 grid, block;
    uint32_t dynamic_shared_bytes, carve_out, stack_limit;
    uint64_t id, grid_workspace, heap_room;
    double start_ns;
    Blob parameters;

    bool faulted;
    LIST(SavedRegion) regions; // by address
    LIST(SavedTexture) textures;
    LIST(SavedMalloc) mallocs;
} SavedLaunch;
