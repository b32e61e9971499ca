// The file is the magic, the format, the fields below in order, and a CRC-32 of all that. Every
// number is a little-endian double, and a text is its length and then its bytes.
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/folders.h"
#include "base/guarded.h"
#include "base/marked.h"
#include "base/replacing.h"
#include "diagnose/norms.h"

enum { FORMAT = 1, MOST_ITEMS = 1 << 24 };

static const char magic[] = "WGNORMS\n";

// Each function moves one field: out of `bytes` while reading, and else into them.
typedef struct {
    Norms *norms;
    const char *path;
    Text bytes;
    bool is_reading;
    size_t at;
} Transfer;

static void require(const Transfer *transfer, bool holds, const char *problem) {
    if (!holds)
        escape_with(transfer->norms->arena.escape, ERROR_INVALID,
                    transfer->is_reading ? "%s is damaged: %s; learn it again"
                                         : "%s cannot be written: %s",
                    transfer->path, problem);
}

static void move_bytes(Transfer *transfer, void *field, size_t length) {
    if (transfer->is_reading) {
        require(transfer, length <= transfer->bytes.length - transfer->at, "it is cut short");
        memcpy(field, transfer->bytes.bytes + transfer->at, length);
        transfer->at += length;
    } else {
        text_append(&transfer->bytes, field, length);
    }
}

static void move_number(Transfer *transfer, double *number, double least) {
    static const double largest = 1e150;
    move_bytes(transfer, number, sizeof *number);
    require(transfer, *number >= least && fabs(*number) < largest, "a number is out of range");
}

static uint32_t move_below(Transfer *transfer, uint32_t value, uint32_t end) {
    double number = value;
    move_number(transfer, &number, 0);
    require(transfer, number < end, "a count is out of range");
    return (uint32_t)number;
}

// Every item takes at least a byte, which bounds what a damaged count can allocate.
static void *items_of(Transfer *transfer, void *items, uint32_t count, size_t size) {
    if (!transfer->is_reading)
        return items;
    require(transfer, count <= transfer->bytes.length - transfer->at, "it is cut short");
    return arena_allocate(&transfer->norms->arena, (size_t)count + 1, size);
}

#define MOVE_ROOM(transfer, items, count)                                                          \
    ((items) = items_of(transfer, items, count, sizeof *(items)))
#define MOVE_LENGTH(transfer, list, end)                                                           \
    ((list).count = move_below(transfer, (list).count, end),                                       \
     MOVE_ROOM(transfer, (list).items, (list).count))

static const char *move_text(Transfer *transfer, const char *text) {
    uint32_t length = move_below(transfer, text ? (uint32_t)strlen(text) : 0, MOST_ITEMS);
    char *bytes = items_of(transfer, (char *)text, length, 1);
    move_bytes(transfer, bytes, length);
    return bytes;
}

static double *move_numbers(Transfer *transfer, double *numbers, uint32_t count, double least) {
    MOVE_ROOM(transfer, numbers, count);
    for (uint32_t i = 0; i < count; i++)
        move_number(transfer, &numbers[i], least);
    return numbers;
}

static void move_law(Transfer *transfer, Law *law) {
    law->count = move_below(transfer, law->count, MOST_TERMS + 1);
    for (uint32_t i = 0; i < law->count; i++) {
        law->terms[i] = move_below(transfer, law->terms[i], TERM_COUNT);
        move_number(transfer, &law->factors[i], -INFINITY);
    }
    move_number(transfer, &law->error, 0);
}

static void move_expectation(Transfer *transfer, Expectation *it, uint32_t counters) {
    static const double positive = 1e-150;
    move_law(transfer, &it->volume);
    require(transfer, it->volume.count, "a subject has no law");
    it->voter_count = move_below(transfer, it->voter_count, VOTERS + 1);
    for (Voter *voter = it->voters; voter < it->voters + it->voter_count; voter++) {
        voter->counter = move_below(transfer, voter->counter, counters);
        move_law(transfer, &voter->law);
    }
    MOVE_ROOM(transfer, it->forecasts, counters);
    for (Forecast *forecast = it->forecasts; forecast < it->forecasts + counters; forecast++) {
        move_law(transfer, &forecast->law);
        forecast->is_local = move_below(transfer, forecast->is_local, 2);
        move_number(transfer, &forecast->error, 0);
    }
    it->station_count = move_below(transfer, it->station_count, MOST_POINTS + 1);
    require(transfer, it->station_count, "a subject has no sizes");
    MOVE_ROOM(transfer, it->stations, it->station_count);
    for (Station *station = it->stations; station < it->stations + it->station_count; station++) {
        move_number(transfer, &station->size, positive);
        move_number(transfer, &station->threads, positive);
        move_number(transfer, &station->volume, positive);
        move_number(transfer, &station->time, 0);
        station->place = station_place(station->volume, station->size);
        station->offsets = move_numbers(transfer, station->offsets, counters, -INFINITY);
    }
}

static Scatter *move_scatter(Transfer *transfer, Scatter *scatter, uint32_t counters) {
    MOVE_ROOM(transfer, scatter, counters);
    for (uint32_t i = 0; i < counters; i++) {
        move_number(transfer, &scatter[i].run, 0);
        move_number(transfer, &scatter[i].sample, 0);
        move_number(transfer, &scatter[i].quick, -INFINITY);
        move_number(transfer, &scatter[i].quick_spread, 0);
    }
    return scatter;
}

static void move_norm(Transfer *transfer, Norm *norm) {
    const Norms *norms = transfer->norms;
    uint32_t counters = norms->setting.counters.count;
    norm->name = move_text(transfer, norm->name);
    norm->brief = move_text(transfer, norm->brief);
    norm->runs = move_below(transfer, norm->runs, UINT32_MAX);
    norm->samples = move_below(transfer, norm->samples, UINT32_MAX);
    norm->samples_of_a_run = move_below(transfer, norm->samples_of_a_run, UINT32_MAX);
    norm->is_learnt = move_below(transfer, norm->is_learnt, 2);
    if (!norm->is_learnt)
        return;
    norm->cluster = move_below(transfer, norm->cluster, norms->clusters.count);
    for (int i = 0; i < ERROR_BINS; i++)
        move_number(transfer, &norm->errors.samples[i], 0);
    if (norms->detector == DETECT_AS_PUBLISHED)
        return;
    move_number(transfer, &norm->multiplier, 1e-3);
    if (norms->detector == DETECT_BY_ZSCORE) {
        norm->centres = move_numbers(transfer, norm->centres, counters, 0);
        norm->scales = move_numbers(transfer, norm->scales, counters, 0);
        return;
    }
    move_expectation(transfer, &norm->expectation, counters);
    norm->scatter = move_scatter(transfer, norm->scatter, counters);
    norm->leftover = move_scatter(transfer, norm->leftover, counters);
}

static void move_cluster(Transfer *transfer, NormCluster *cluster) {
    uint32_t counters = transfer->norms->setting.counters.count;
    cluster->input_count = move_below(transfer, cluster->input_count, counters + 1);
    MOVE_ROOM(transfer, cluster->inputs, cluster->input_count);
    for (uint32_t i = 0; i < cluster->input_count; i++)
        cluster->inputs[i] = move_below(transfer, cluster->inputs[i], counters);
    move_number(transfer, &cluster->limit, 0);
    cluster->network_count =
        move_below(transfer, cluster->network_count, COUNT_OF(cluster->networks) + 1);
    require(transfer, cluster->network_count || transfer->norms->detector != DETECT_AS_PUBLISHED,
            "a network is missing");
    for (uint32_t n = 0; n < cluster->network_count; n++) {
        Autoencoder *network = &cluster->networks[n];
        Topology *topology = &network->topology;
        topology->depth = move_below(transfer, topology->depth, MOST_ENCODER_LAYERS + 1);
        require(transfer, topology->depth && cluster->input_count, "a network is empty");
        topology->is_squashed = move_below(transfer, topology->is_squashed, 2);
        topology->widths[0] = cluster->input_count;
        for (uint32_t i = 1; i <= topology->depth; i++)
            topology->widths[i] = move_below(transfer, topology->widths[i], WIDEST_LAYER + 1);
        network->weights =
            move_numbers(transfer, network->weights, topology_weights(topology), -INFINITY);
    }
}

static void move_setting(Transfer *transfer, Setting *setting) {
    Conditions *conditions = &setting->conditions;
    for (Condition i = 0; i < CONDITION_COUNT; i++)
        conditions->of[i] = move_text(transfer, conditions->of[i]);
    conditions->is_of_cpu = move_below(transfer, conditions->is_of_cpu, 2);
    conditions->is_measured = move_below(transfer, conditions->is_measured, 2);
    if (conditions->is_of_cpu)
        move_number(transfer, &setting->quiet_ns, 0);
    MOVE_LENGTH(transfer, setting->counters, MOST_COUNTERS + 1);
    for (uint32_t i = 0; i < setting->counters.count; i++)
        setting->counters.items[i] = counter_named(
            move_text(transfer, setting->counters.items[i].name), conditions->is_of_cpu);
    setting->landmarks = landmarks_of(&setting->counters);
}

static void move_norms(void *context) {
    Transfer *transfer = context;
    Norms *norms = transfer->norms;
    uint32_t format = move_below(transfer, FORMAT, UINT32_MAX);
    if (format > FORMAT)
        escape_with(norms->arena.escape, ERROR_UNSUPPORTED,
                    "%s has format %u, which is newer than this Warpgauge's %d; upgrade Warpgauge",
                    transfer->path, format, FORMAT);
    norms->detector = move_below(transfer, norms->detector, DETECTOR_COUNT);
    move_number(transfer, &norms->false_alarm_rate, 0);
    norms->runs = move_below(transfer, norms->runs, UINT32_MAX);
    move_setting(transfer, &norms->setting);
    MOVE_LENGTH(transfer, norms->clusters, MOST_CLUSTERS + 1);
    for (uint32_t i = 0; i < norms->clusters.count; i++)
        move_cluster(transfer, &norms->clusters.items[i]);
    MOVE_LENGTH(transfer, norms->subjects, MOST_ITEMS);
    for (uint32_t i = 0; i < norms->subjects.count; i++)
        move_norm(transfer, &norms->subjects.items[i]);
    require(transfer, !transfer->is_reading || transfer->at == transfer->bytes.length,
            "it goes on past its end");
}

static uint32_t checksum_of(const Text *bytes) {
    return (uint32_t)crc32_z(0, (const Bytef *)bytes->bytes, bytes->length);
}

static void check_and_move(void *context) {
    Transfer *transfer = context;
    Text *bytes = &transfer->bytes;
    uint32_t checksum;
    require(transfer, bytes->length > sizeof magic + sizeof checksum, "it is cut short");
    bytes->length -= sizeof checksum;
    memcpy(&checksum, bytes->bytes + bytes->length, sizeof checksum);
    require(transfer, checksum == checksum_of(bytes), "its checksum is wrong");
    move_norms(transfer);
}

bool norms_read(Norms *norms, const char *path, Error *error) {
    *norms = (Norms){0};
    if (access(path, R_OK))
        return error_set(error, ERROR_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
    if (!file_has_mark(path, magic))
        return error_set(error, ERROR_INVALID,
                         "%s is not a model of good runs; `warpgauge learn PROFILE... -o MODEL` "
                         "makes one",
                         path);
    Transfer transfer = {.norms = norms, .path = path, .is_reading = true, .at = sizeof magic};
    bool ok = file_read_whole(path, &transfer.bytes, error) &&
              run_guarded(&norms->arena, check_and_move, &transfer, error);
    text_release(&transfer.bytes);
    return ok;
}

bool norms_may_replace(const char *path, Error *error) {
    return may_replace_marked(path, magic, "model of good runs", error);
}

static bool write_bytes(FILE *file, const void *context, Error *error) {
    const Text *bytes = context;
    if (bytes->failed)
        return error_no_memory(error);
    uint32_t checksum = checksum_of(bytes);
    fwrite(bytes->bytes, 1, bytes->length, file);
    fwrite(&checksum, sizeof checksum, 1, file);
    return true;
}

bool norms_write(const Norms *norms, const char *path, Error *error) {
    Norms copy = *norms;
    Transfer transfer = {.norms = &copy, .path = path};
    text_append(&transfer.bytes, magic, sizeof magic);
    bool ok = norms_may_replace(path, error) &&
              run_guarded(&copy.arena, move_norms, &transfer, error) &&
              replace_file(path, write_bytes, &transfer.bytes, error);
    text_release(&transfer.bytes);
    return ok;
}
