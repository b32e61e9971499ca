#include "metrics/wire.h"

#include <string.h>

uint64_t wire_layout(void) {
    uint64_t hash = hash_mix(hash_mix(WIRE_VERSION, sizeof(Wire)), sizeof(LaunchRecord));
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        for (const char *letter = metric_info[metric].name; *letter; letter++)
            hash = hash_mix(hash, (uint8_t)*letter);
    return hash_mix(hash, sizeof(WireRow));
}

void wire_put(Wire *wire, uint64_t position, const void *bytes, size_t size) {
    size_t at = position % WIRE_RING_BYTES, first = MIN(size, WIRE_RING_BYTES - at);
    memcpy(wire->ring + at, bytes, first);
    memcpy(wire->ring, (const char *)bytes + first, size - first);
}

void wire_get(const Wire *wire, uint64_t position, void *bytes, size_t size) {
    size_t at = position % WIRE_RING_BYTES, first = MIN(size, WIRE_RING_BYTES - at);
    memcpy(bytes, wire->ring + at, first);
    memcpy((char *)bytes + first, wire->ring, size - first);
}
