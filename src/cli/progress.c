#include "cli/progress.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "profile/demangle.h"
#include "profile/summary.h"
#include "report/words.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define DOWN_OR_SCROLL "\033D"
#define UP "\033[A"
#define SCROLL_ROWS_UP_TO "\033[1;%ur"
#define SCROLL_ALL_ROWS "\033[r"
#define CLEAR_ROW "\033[%u;1H\033[2K"

enum { BAR_WIDTH = 20, WIDTH_WITHOUT_NAME = 60 };
static const double quiet_s = 0.5, redraw_s = 0.1;

Progress progress_start(void) {
    const char *terminal = getenv("TERM");
    return (Progress){.enabled = isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb")),
                      .start_s = monotonic_seconds()};
}

void progress_note_blocks(Progress *progress, const char *kernel, uint64_t done, uint64_t blocks) {
    snprintf(progress->kernel, sizeof progress->kernel, "%s", kernel);
    progress->blocks_done = MIN(done, blocks);
    progress->blocks = blocks;
}

void progress_note_launch(Progress *progress) {
    progress->launches++;
    progress->kernel[0] = '\0';
}

static void print_name(const char *mangled, unsigned width) {
    Error error;
    Escape escape = {.error = &error};
    Arena arena = {.escape = &escape};
    if (!setjmp(escape.target))
        print_safely(stderr, words_kernel(demangle(&arena, mangled).brief, width).text, "");
    arena_release(&arena);
}

static void print_bar(const Progress *progress, unsigned columns) {
    unsigned seconds = (unsigned)(progress->drawn_s - progress->start_s);
    fprintf(stderr, "%u:%02u  %s done", seconds / 60, seconds % 60,
            words_plural(progress->launches, "launch", "launches").text);
    if (!progress->kernel[0] || columns < WIDTH_WITHOUT_NAME + 4)
        return;
    double done = share_of((double)progress->blocks_done, (double)progress->blocks);
    fputs("  [", stderr);
    for (int i = 0; i < BAR_WIDTH; i++)
        fputc(i < (int)(done * BAR_WIDTH) ? '#' : '-', stderr);
    fprintf(stderr, "] %3d%%  ", (int)(done * 100));
    print_name(progress->kernel, columns - WIDTH_WITHOUT_NAME);
}

static bool in_background(void) {
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

void progress_draw(Progress *progress) {
    if (!progress->enabled || (!progress->launches && !progress->kernel[0]))
        return;
    double now = monotonic_seconds();
    if (now < progress->start_s + quiet_s || now < progress->drawn_s + redraw_s || in_background())
        return;
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || size.ws_row < 3)
        size = (struct winsize){.ws_row = 24, .ws_col = 80};
    progress->drawn_s = now;
    if (progress->rows != size.ws_row) {
        progress_erase(progress);
        progress->rows = size.ws_row;
        fprintf(stderr, DOWN_OR_SCROLL UP SAVE_CURSOR SCROLL_ROWS_UP_TO RESTORE_CURSOR,
                progress->rows - 1);
    }
    fprintf(stderr, SAVE_CURSOR CLEAR_ROW, progress->rows);
    print_bar(progress, size.ws_col);
    fputs(RESTORE_CURSOR, stderr);
    fflush(stderr);
}

void progress_erase(Progress *progress) {
    if (!progress->rows)
        return;
    fprintf(stderr, SAVE_CURSOR SCROLL_ALL_ROWS CLEAR_ROW RESTORE_CURSOR, progress->rows);
    fflush(stderr);
    progress->rows = 0;
}
