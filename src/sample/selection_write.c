#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/decimal.h"
#include "base/replacing.h"
#include "sample/selection_file.h"

enum { LAUNCHES_PER_LINE = 16 };

static bool cannot_write(const char *path, Error *error) {
    return error_set(error, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
}

static bool is_selection_or_empty(const char *path) {
    char start[64] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    size_t length = fread(start, 1, sizeof start - 1, file);
    fclose(file);
    return !length ||
           !strncmp(selection_skip_lead(start), SELECTION_MAGIC, strlen(SELECTION_MAGIC));
}

bool selection_may_replace(const char *path, Error *error) {
    struct stat status;
    if (stat(path, &status))
        return (errno == ENOENT && *path) || cannot_write(path, error);
    if (!S_ISREG(status.st_mode) || !is_selection_or_empty(path))
        return error_set(error, ERROR_INVALID,
                         "%s exists and is not a selection, so it will not be overwritten; "
                         "choose another name, or remove it",
                         path);
    return !access(path, W_OK) || cannot_write(path, error);
}

// A name ends its line, so only what would not survive there is escaped.
static void print_name(FILE *file, const char *name) {
    for (const char *at = name; *at; at++) {
        uint8_t byte = (uint8_t)*at;
        if (byte < ' ' || byte > '~' || byte == '%' || (byte == ' ' && (at == name || !at[1])))
            fprintf(file, "%%%02X", byte);
        else
            fputc(byte, file);
    }
}

static void print_selection(FILE *file, const Selection *selection) {
    const Sequence *sequence = &selection->sequence;
    fprintf(file, SELECTION_MAGIC " %d\nmethod %s\nseed %" PRIu64 "\nsizes %u %u %u %u\n",
            SELECTION_FORMAT_VERSION, method_names[selection->method], selection->seed,
            sequence->shapes.count, selection->group_count, sequence->count, selection->pick_count);
    for (uint32_t i = 0; i < sequence->kernels.count; i++) {
        fprintf(file, "kernel %u ", i);
        print_name(file, sequence->kernels.items[i].stored);
        fputc('\n', file);
    }
    for (uint32_t i = 0; i < sequence->shapes.count; i++) {
        Shape shape = sequence->shapes.items[i];
        fprintf(file, "shape %u %u %u %u %u %u %u %u %u\n", i, shape.kernel, shape.grid.x,
                shape.grid.y, shape.grid.z, shape.block.x, shape.block.y, shape.block.z,
                shape.shared_bytes);
    }
    for (uint32_t i = 0; i < selection->group_count; i++)
        fprintf(file, "group %u %s\n", i, decimal_format(selection->groups[i].deviation).text);
    for (uint32_t id = 0; id < sequence->count; id++) {
        if (id % LAUNCHES_PER_LINE == 0)
            fprintf(file, "%slaunches %u", id ? "\n" : "", id);
        fprintf(file, " %u:%u", sequence->shape_of[id], selection->group_of[id]);
    }
    fputc('\n', file);
    for (uint32_t i = 0; i < selection->pick_count; i++)
        fprintf(file, "chosen %u %s\n", selection->picks[i].id,
                decimal_format(selection->picks[i].weight).text);
    fputs("end\n", file);
}

static bool write_selection(FILE *file, const void *selection, Error *error) {
    (void)error;
    print_selection(file, selection);
    return true;
}

bool selection_write(const Selection *selection, const char *path, Error *error) {
    return selection_may_replace(path, error) &&
           replace_file(path, write_selection, selection, error);
}
