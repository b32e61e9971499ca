#include "profile/digests.h"

#include <inttypes.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "profile/database.h"

void digest_add(Digest *digest, const void *bytes, size_t length) {
    XXH128_hash_t added = XXH3_128bits(bytes, length);
    const uint64_t both[] = {digest->halves[0], digest->halves[1], added.low64, added.high64};
    XXH128_hash_t hash = XXH3_128bits(both, sizeof both);
    *digest = (Digest){{hash.low64, hash.high64}};
}

void digest_add_sample(Digest *digest, const Sample *sample) {
    const MetricValues *values = &sample->metrics;
    const double figures[] = {sample->subject.kind,
                              sample->device,
                              sample->stream,
                              sample->start_ns,
                              metric_get(values, METRIC_TIME_NS),
                              metric_get(values, METRIC_COPY_BYTES),
                              metric_get(values, METRIC_PEAK_MEMORY_BYTES),
                              metric_get(values, METRIC_REGION_LAUNCHES),
                              metric_get(values, METRIC_WARP_INSTRUCTIONS)};
    digest_add(digest, figures, sizeof figures);
}

DigestHex digest_hex(Digest digest) {
    DigestHex text;
    snprintf(text.text, sizeof text.text, "%016" PRIx64 "%016" PRIx64, digest.halves[1],
             digest.halves[0]);
    return text;
}

// Digests are hexadecimal, so they need no quoting.
bool profile_add_digest(Profile *profile, const PartDigest *digest, Error *error) {
    char sql[400];
    snprintf(sql, sizeof sql,
             "CREATE TABLE IF NOT EXISTS digests(part TEXT PRIMARY KEY, work TEXT NOT NULL,"
             " first_sample INTEGER NOT NULL, samples INTEGER NOT NULL);"
             "INSERT OR IGNORE INTO digests VALUES('%s', '%s', %" PRIu64 ", %" PRIu64 ")",
             digest->part.text, digest->work.text, digest->first_sample + 1, digest->samples);
    return database_execute(profile, sql, error);
}

static void read_digest(sqlite3_stmt *row, Arena *arena, void *context) {
    (void)arena;
    PartDigest *digest = context;
    int64_t first = sqlite3_column_int64(row, 1), samples = sqlite3_column_int64(row, 2);
    if (first < 1 || samples < 0)
        return;
    snprintf(digest->work.text, sizeof digest->work.text, "%s", peek_text(row, 0));
    digest->first_sample = (uint64_t)first - 1;
    digest->samples = (uint64_t)samples;
}

bool profile_find_digest(Profile *profile, PartDigest *digest) {
    char sql[128];
    snprintf(sql, sizeof sql, "SELECT work, first_sample, samples FROM digests WHERE part = '%s'",
             digest->part.text);
    *digest->work.text = '\0';
    Arena unused = {0};
    Error error;
    return database_read_rows(profile, sql, read_digest, &unused, digest, &error) &&
           *digest->work.text;
}
