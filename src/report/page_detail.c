// What the page has of a kernel by line, by opcode and over time.
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "findings/listing.h"
#include "report/page_parts.h"

// A longer listing keeps only its costliest lines.
enum { MOST_LINES = 1500 };

void page_put_within(json_object *object, const char *key, json_object *value, size_t *room) {
    size_t bytes = page_bytes_of(value);
    if (bytes <= *room) {
        *room -= bytes;
        json_put(object, key, value);
    } else {
        json_object_put(value);
        json_put(object, "cut", json_object_new_boolean(true));
    }
}

// Without the zeros at the end.
static json_object *json_values(Arena *arena, const DetailValues *values) {
    unsigned count = DETAIL_COUNT;
    while (count && values->of[count - 1] == 0)
        count--;
    Numbers numbers = {0};
    for (unsigned i = 0; i < count; i++)
        numbers_add(&numbers, values->of[i]);
    return numbers_finish(&numbers, arena);
}

static json_object *json_share(double share) {
    return json_number(round(share * 1e6) / 1e6);
}

static int costliest_first(const void *a, const void *b) {
    double difference = *(const double *)b - *(const double *)a;
    return (difference > 0) - (difference < 0);
}

// Lines of a smaller share are left out.
static double least_share(Arena *arena, const Listing *listing) {
    if (listing->count <= MOST_LINES)
        return -INFINITY;
    double *shares = ARENA_NEW(arena, double, listing->count);
    for (uint32_t i = 0; i < listing->count; i++)
        shares[i] = listing->items[i].share;
    qsort(shares, listing->count, sizeof *shares, costliest_first);
    return fmax(shares[MOST_LINES - 1], DBL_MIN);
}

static json_object *json_line(Arena *arena, const ListingLine *line) {
    json_object *entry = json_object_new_array_ext(5);
    json_object_array_add(entry, json_number(line->where.line));
    json_object_array_add(entry, json_text(line->text));
    json_object_array_add(entry, json_share(line->share));
    json_object_array_add(entry, json_share(line->inlined_share));
    json_object_array_add(entry, json_values(arena, &line->values));
    return entry;
}

static json_object *json_source(Arena *arena, const KernelSummary *kernel) {
    Listing listing = listing_make(arena, kernel);
    double least = least_share(arena, &listing);
    json_object *source = json_object_new_object(), *files = json_object_new_array(), *lines = NULL;
    const char *path = NULL;
    uint32_t listed = 0;
    for (uint32_t i = 0; i < listing.count; i++) {
        const ListingLine *line = &listing.items[i];
        if (line->share < least)
            continue;
        if (!path || strcmp(path, line->where.file)) {
            json_object *file = json_object_new_object();
            path = line->where.file;
            lines = json_object_new_array();
            json_put(file, "path", json_text(path));
            json_put(file, "lines", lines);
            json_object_array_add(files, file);
        }
        json_object_array_add(lines, json_line(arena, line));
        listed++;
    }
    json_put(source, "files", files);
    json_put(source, "linesLeftOut", json_number(listing.count - listed));
    json_put(source, "isPtx", json_object_new_boolean(kernel->detail.is_ptx));
    json_put(source, "isTimed", json_object_new_boolean(kernel->detail.is_timed));
    json_put(source, "isScaled", json_object_new_boolean(kernel->detail.is_scaled));
    return source;
}

static json_object *json_opcodes(const KernelDetail *detail) {
    json_object *opcodes = json_object_new_array();
    for (uint32_t i = 0; i < detail->opcodes.count; i++) {
        const DetailOpcode *opcode = &detail->opcodes.items[i];
        json_object *entry = json_object_new_array_ext(3);
        json_object_array_add(entry, json_text(opcode->name));
        json_object_array_add(entry,
                              json_number(round(opcode->values.of[DETAIL_WARP_INSTRUCTIONS])));
        json_object_array_add(entry, json_share(listing_share(detail, &opcode->values)));
        json_object_array_add(opcodes, entry);
    }
    return opcodes;
}

// One letter for each cell, which gives the square root of its part of the largest.
static json_object *json_cells(Arena *arena, const float *cells, uint32_t intervals,
                               uint32_t rows) {
    static const char levels[] = "0123456789:;=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuv";
    size_t count = (size_t)intervals * rows;
    char *letters = ARENA_NEW(arena, char, count + 1);
    double most = 0;
    for (size_t i = 0; i < count; i++)
        most = fmax(most, cells[i]);
    for (size_t i = 0; i < count; i++) {
        double level = sqrt(fmax(share_of(cells[i], most), 0)) * (sizeof levels - 2);
        letters[i] = levels[(size_t)(level > 0 ? fmax(round(level), 1) : 0)];
    }
    json_object *map = json_object_new_object();
    json_put(map, "rows", json_number(rows));
    json_put(map, "most", json_number(most));
    json_put(map, "levels", json_text(levels));
    json_put(map, "cells", json_text(letters));
    return map;
}

static json_object *json_activity(Arena *arena, const ActivitySeries *series) {
    Numbers ends = {0}, cycles = {0}, issued = {0}, warps = {0}, l2 = {0}, dram = {0}, power = {0};
    for (const ActivityInterval *each = series->intervals; each < series->intervals + series->count;
         each++) {
        numbers_add(&ends, each->end_ns);
        numbers_add(&cycles, each->cycles);
        numbers_add(&issued, each->issued);
        numbers_add(&warps, each->resident_warps);
        numbers_add(&l2, each->l2_bytes);
        numbers_add(&dram, each->dram_bytes);
        numbers_add(&power, each->power_w);
    }
    json_object *object = json_object_new_object();
    json_put(object, "endsNs", numbers_finish(&ends, arena));
    json_put(object, "cycles", numbers_finish(&cycles, arena));
    json_put(object, "issued", numbers_finish(&issued, arena));
    json_put(object, "warps", numbers_finish(&warps, arena));
    json_put(object, "l2Bytes", numbers_finish(&l2, arena));
    json_put(object, "dramBytes", numbers_finish(&dram, arena));
    json_put(object, "power", numbers_finish(&power, arena));
    json_put(object, "sms", json_cells(arena, series->issued_by_sm, series->count, series->sms));
    json_put(object, "channels",
             json_cells(arena, series->bytes_by_channel, series->count, series->channels));
    return object;
}

void page_add_detail(json_object *object, Arena *arena, const KernelSummary *kernel, size_t *room) {
    enum { LEAST_USEFUL_BYTES = 4096 };
    const KernelDetail *detail = &kernel->detail;
    if (!detail->lines.count && !detail->opcodes.count && !detail->activity.count)
        return;
    if (*room < LEAST_USEFUL_BYTES) {
        json_put(object, "cut", json_object_new_boolean(true));
        return;
    }
    if (detail->lines.count)
        page_put_within(object, "source", json_source(arena, kernel), room);
    if (detail->opcodes.count)
        page_put_within(object, "opcodes", json_opcodes(detail), room);
    if (detail->activity.count)
        page_put_within(object, "activity", json_activity(arena, &detail->activity), room);
}
