// Checksums a file's blocks with CRC-32. A little more work: each 4096-byte block's header, of 320
// bytes, is summed twice, which is 7.8% more.
#define PASSES 400
#include "crew.h"

enum { BLOCK = 4096, HEADER = 320 };

static uint32_t table[256];
static const uint8_t *file;

static void prepare(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320U : 0);
    }
    file = random_bytes(size / 6 * BLOCK);
}

static uint32_t crc(uint32_t sum, const uint8_t *bytes, size_t length) {
    while (length--)
        sum = table[(sum ^ *bytes++) & 0xff] ^ sum >> 8;
    return sum;
}

static uint64_t pass(int thread, int number) {
    size_t blocks = chunk_of(size / 6, thread, number);
    uint64_t digest = 0;
    WARPGAUGE_REGION("checksum");
    warpgauge_work((double)blocks);
    for (const uint8_t *block = file; blocks--; block += BLOCK) {
        uint32_t header = crc(~0U, block, HEADER);
        digest += header;
        digest += PLANTED ? crc(~0U, block, BLOCK) : crc(header, block + HEADER, BLOCK - HEADER);
    }
    return digest;
}
