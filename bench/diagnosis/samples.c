// Writes the profiles that training is timed on: 25 runs of 4,000 passes through 8 regions, each
// pass with 32 counters. The counters share three hidden causes, and have noise of their own.
#include <math.h>
#include <stdio.h>

#include "learn/random.h"
#include "profile/counters.h"

enum { RUNS = 25, PASSES = 4000, REGIONS = 8, COUNTERS = 32, CAUSES = 3 };

static bool write_passes(PassWriter *writer, int run, Random *random, Error *error) {
    bool ok = true;
    for (int p = 0; ok && p < PASSES; p++) {
        char region[16];
        snprintf(region, sizeof region, "region %d", p % REGIONS);
        double work = (1000 + 200 * run) * (1 + random_unit(random));
        double causes[CAUSES], counts[COUNTERS];
        for (int c = 0; c < CAUSES; c++)
            causes[c] = 1 + 0.4 * random_unit(random);
        for (int i = 0; i < COUNTERS; i++)
            counts[i] = round(work * (1 + (i * (1 + p % REGIONS)) % 11) * causes[i % CAUSES] *
                              (1 + 0.05 * random_unit(random)));
        Pass pass = {
            .region = region, .threads = 1, .time_ns = counts[0], .work = work, .counts = counts};
        ok = pass_writer_add(writer, &pass, error);
    }
    return ok;
}

static bool write_run(int run, Random *random, Error *error) {
    char path[16], names[COUNTERS][16];
    const char *counters[COUNTERS] = {"instructions"};
    for (int i = 1; i < COUNTERS; i++) {
        snprintf(names[i], sizeof names[i], "event_%d", i);
        counters[i] = names[i];
    }
    snprintf(path, sizeof path, "%d.wgp", run);
    Profile *profile = profile_create(path, error);
    PassWriter *writer = profile ? pass_writer_open(profile, counters, COUNTERS, error) : NULL;
    bool ok = writer && write_passes(writer, run, random, error);
    if (writer)
        pass_writer_close(writer);
    ok = ok && profile_set_text(profile, FACT_STATUS, STATUS_COMPLETE, error) &&
         profile_publish(profile, error);
    profile_close(profile);
    return ok;
}

int main(void) {
    Random random = {1};
    Error error;
    for (int run = 0; run < RUNS; run++)
        if (!write_run(run, &random, &error)) {
            fprintf(stderr, "%s\n", error.message);
            return 1;
        }
    return 0;
}
