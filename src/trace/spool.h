// Queues of bytes in a nameless temporary file, whose pages are used again once they have been
// read.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SPOOL_PAGE_BYTES = 2040 };

typedef struct Spool Spool;

// In $TMPDIR, /var/tmp or /tmp. Where none will do, it takes no bytes. NULL when memory runs out.
Spool *spool_create(void);
void spool_destroy(Spool *spool);

// Zeroed at first. It is empty while these are equal.
typedef struct {
    uint32_t first_page, end_page;
} SpoolQueue;

// Takes all of the bytes or none. One thread at a time may do this, and while none reads.
bool spool_write(Spool *spool, SpoolQueue *queue, const uint8_t *bytes, size_t length);

typedef struct {
    uint32_t next;
    uint16_t length, ends_write;
    uint8_t bytes[SPOOL_PAGE_BYTES];
} SpoolPage;

// Threads may read from different queues at once.
bool spool_read(Spool *spool, SpoolQueue *queue, SpoolPage *page);

// For a queue that is empty, and will be used no more.
void spool_end_queue(Spool *spool, SpoolQueue *queue);
