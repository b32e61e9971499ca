#include "ptx/embedded.h"

typedef struct {
    char magic[4];
    uint16_t version, header_bytes;
    uint64_t body_bytes;
} FatbinHeader;

bool fatbin_next(Bytes *rest, Bytes *fatbin) {
    const uint8_t *end = rest->start + rest->size;
    for (const uint8_t *at = rest->start;
         (at = memmem(at, (size_t)(end - at), FATBIN_MAGIC, strlen(FATBIN_MAGIC))); at++) {
        Bytes here = {at, (size_t)(end - at)};
        FatbinHeader header;
        if (bytes_read(here, 0, &header, sizeof header) && header.version == 1 &&
            header.header_bytes == sizeof header &&
            header.body_bytes <= here.size - sizeof header) {
            *fatbin = (Bytes){at, sizeof header + header.body_bytes};
            *rest = (Bytes){at + fatbin->size, here.size - fatbin->size};
            return true;
        }
    }
    return false;
}
