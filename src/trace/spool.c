#include "trace/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/text.h"

// Pages are numbered from 1.
struct Spool {
    int file;
    uint32_t pages, most_pages;
    pthread_mutex_t lock;
    Text free_pages; // their numbers
};

static int open_nameless(const char *folder) {
    char path[PATH_MAX];
    if (!folder || !*folder ||
        snprintf(path, sizeof path, "%s/warpgauge-trace-XXXXXX", folder) >= (int)sizeof path)
        return -1;
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}

Spool *spool_create(void) {
    Spool *spool = malloc(sizeof *spool);
    if (!spool)
        return NULL;
    *spool = (Spool){.file = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
    const char *const folders[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"}; // the last may be memory
    for (size_t i = 0; i < COUNT_OF(folders) && spool->file < 0; i++)
        spool->file = open_nameless(folders[i]);
    struct rlimit limit; // a write beyond it would kill the program
    if (spool->file >= 0 && !getrlimit(RLIMIT_FSIZE, &limit))
        spool->most_pages = (uint32_t)MIN(limit.rlim_cur / sizeof(SpoolPage), UINT32_MAX);
    return spool;
}

void spool_destroy(Spool *spool) {
    if (!spool)
        return;
    if (spool->file >= 0)
        close(spool->file);
    text_release(&spool->free_pages);
    free(spool);
}

// 0 when there is none.
static uint32_t take_page(Spool *spool) {
    Text *free_pages = &spool->free_pages;
    uint32_t page;
    if (!free_pages->length)
        return spool->pages < spool->most_pages ? ++spool->pages : 0;
    free_pages->length -= sizeof page;
    memcpy(&page, free_pages->bytes + free_pages->length, sizeof page);
    return page;
}

static void free_page(Spool *spool, uint32_t page) {
    pthread_mutex_lock(&spool->lock);
    text_append(&spool->free_pages, &page, sizeof page);
    pthread_mutex_unlock(&spool->lock);
}

static off_t place_of(uint32_t page) {
    return (off_t)(page - 1) * (off_t)sizeof(SpoolPage);
}

// A queue always holds the page that it will write next, so that each can name its successor.
bool spool_write(Spool *spool, SpoolQueue *queue, const uint8_t *bytes, size_t length) {
    if (!queue->end_page)
        queue->first_page = queue->end_page = take_page(spool);
    uint32_t at = queue->end_page;
    for (SpoolPage page = {0}; length;
         bytes += page.length, length -= page.length, at = page.next) {
        page.next = at ? take_page(spool) : 0;
        page.length = (uint16_t)MIN(length, SPOOL_PAGE_BYTES);
        page.ends_write = page.length == length;
        memcpy(page.bytes, bytes, page.length);
        if (!page.next || pwrite(spool->file, &page, sizeof page, place_of(at)) != sizeof page) {
            spool->most_pages = 0; // the disk is full, so the file grows no more
            return false;
        }
    }
    queue->end_page = at;
    return true;
}

bool spool_read(Spool *spool, SpoolQueue *queue, SpoolPage *page) {
    ssize_t length;
    do
        length = pread(spool->file, page, sizeof *page, place_of(queue->first_page));
    while (length < 0 && errno == EINTR);
    if (length != sizeof *page || page->length > SPOOL_PAGE_BYTES)
        return false;
    free_page(spool, queue->first_page);
    queue->first_page = page->next;
    return true;
}

void spool_end_queue(Spool *spool, SpoolQueue *queue) {
    if (queue->end_page)
        free_page(spool, queue->end_page);
    *queue = (SpoolQueue){0};
}
