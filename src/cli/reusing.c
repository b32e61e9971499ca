#include "cli/reusing.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/guarded.h"
#include "cli/command.h"
#include "profile/case_building.h"
#include "profile/summary.h"

// A profile's samples can only be read in order.
typedef struct {
    Profile *profile;
    uint64_t next;
} Cursor;

typedef struct {
    const char *today, *earlier;
} KernelNames;

struct Reuse {
    const char *path;
    const RunSettings *settings;
    Digest setting, whole;
    uint64_t stored, reused; // samples in the new profile; parts

    Cursor durations, results; // one runs ahead of the other
    Summary earlier;
    Arena arena;
    LIST(KernelNames) kernels; // that have reused launches
    NameTable by_name;
};

static Digest digest_of_setting(const RunSettings *settings, const Choices *choices) {
    Digest digest = {0};
    const uint64_t options[] = {settings->devices, settings->cold_cache,
                                settings->sample,  settings->allow_stray_loads,
                                settings->check,   choices->time_from.kind};
    digest_add(&digest, WARPGAUGE_VERSION, strlen(WARPGAUGE_VERSION));
    digest_add(&digest, settings->gpu_description, strlen(settings->gpu_description));
    digest_add(&digest, options, sizeof options);
    return digest;
}

static bool open_cursor(Cursor *cursor, const char *path, Error *error) {
    *cursor = (Cursor){profile_open(path, error), UINT64_MAX};
    return cursor->profile;
}

static bool seek(Cursor *cursor, uint64_t place, Error *error) {
    if (cursor->next > place && !profile_rewind(cursor->profile, error))
        return false;
    cursor->next = cursor->next > place ? 0 : cursor->next;
    for (Sample skipped; cursor->next < place; cursor->next++)
        if (!profile_next_sample(cursor->profile, &skipped, error))
            return false;
    return true;
}

static bool take_sample(Cursor *cursor, Sample *sample, Error *error) {
    cursor->next++;
    return profile_next_sample(cursor->profile, sample, error);
}

Reuse *reuse_open(const char *path, const RunSettings *settings, const Choices *choices,
                  Error *error) {
    Reuse *reuse = malloc(sizeof *reuse);
    if (!reuse) {
        error_no_memory(error);
        return NULL;
    }
    *reuse = (Reuse){path, settings, .setting = digest_of_setting(settings, choices)};
    if (!path ||
        (open_cursor(&reuse->durations, path, error) && open_cursor(&reuse->results, path, error) &&
         summary_read(&reuse->earlier, reuse->results.profile, error)))
        return reuse;
    error_prefix(error, "--reuse: ");
    reuse_close(reuse);
    return NULL;
}

static void close_earlier(Reuse *reuse) {
    profile_close(reuse->durations.profile);
    profile_close(reuse->results.profile);
    reuse->durations.profile = reuse->results.profile = NULL;
}

void reuse_close(Reuse *reuse) {
    if (!reuse)
        return;
    close_earlier(reuse);
    summary_release(&reuse->earlier);
    arena_release(&reuse->arena);
    free(reuse);
}

uint64_t reuse_count(const Reuse *reuse) {
    return reuse ? reuse->reused : 0;
}

// NULL where the samples cannot be read.
static FILE *write_durations(Reuse *reuse, const PartDigest *earlier) {
    Error error;
    int descriptor = memfd_create("warpgauge-durations", MFD_CLOEXEC);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    bool ok = file && seek(&reuse->durations, earlier->first_sample, &error);
    for (uint64_t i = 0; ok && i < earlier->samples; i++) {
        Sample sample;
        ok = take_sample(&reuse->durations, &sample, &error);
        if (ok && sample.subject.kind == SAMPLE_LAUNCH && sample.metrics.present[METRIC_TIME_NS])
            fwrite(&sample.metrics.value[METRIC_TIME_NS], sizeof(double), 1, file);
    }
    if (ok && !fflush(file) && !ferror(file))
        return file;
    reuse->durations.next = UINT64_MAX;
    if (file)
        fclose(file);
    return NULL;
}

static bool rehearse(const Reuse *reuse, FILE *durations, const Recording *recording,
                     Recording *rehearsal, char **argv, Error *error) {
    RunSettings settings = *reuse->settings;
    settings.mode = MODE_COUNT;
    settings.sample = false;
    *rehearsal =
        (Recording){.timed = true, .log = recording->log, .timeout_s = recording->timeout_s};
    rehearsal->profile = profile_create(NULL, error);
    rehearsal->collector = rehearsal->profile ? collector_create(&settings, error) : NULL;
    if (!rehearsal->collector)
        return false;
    Choices *choices = collector_choices(rehearsal->collector);
    *choices = *collector_choices(recording->collector);
    snprintf(choices->durations, sizeof choices->durations, "/proc/%d/fd/%d", getpid(),
             fileno(durations));
    return recording_follow(rehearsal, argv, error);
}

typedef struct {
    Reuse *reuse;
    KernelNames names;
} Pairing;

static void pair_kernels(void *context) {
    const Pairing *pairing = context;
    Reuse *reuse = pairing->reuse;
    Arena *arena = &reuse->arena;
    size_t length = strlen(pairing->names.today);
    if (names_find(&reuse->by_name, pairing->names.today, length) != NAME_MISSING)
        return;
    KernelNames kept = {arena_copy(arena, pairing->names.today),
                        arena_copy(arena, pairing->names.earlier)};
    names_put(&reuse->by_name, arena, kept.today, length, reuse->kernels.count);
    *LIST_PUSH(arena, reuse->kernels) = kept;
}

// Today's names and lines, with the earlier figures.
static bool take_samples(Reuse *reuse, const PartDigest *earlier, Profile *rehearsed,
                         Recording *recording, Error *error) {
    bool ok =
        profile_rewind(rehearsed, error) && seek(&reuse->results, earlier->first_sample, error);
    for (uint64_t i = 0; ok && i < earlier->samples; i++) {
        Sample today, sample;
        if (!profile_next_sample(rehearsed, &today, error) ||
            !take_sample(&reuse->results, &sample, error))
            return error->kind ? false
                               : error_set(error, ERROR_INVALID, "%s changed while it was read",
                                           reuse->path);
        Pairing pairing = {reuse, {today.subject.name, sample.subject.name}};
        sample.subject = today.subject;
        ok = recording_add(recording, &sample, error) &&
             (sample.subject.kind != SAMPLE_LAUNCH ||
              run_guarded(&reuse->arena, pair_kernels, &pairing, error));
    }
    return ok;
}

// Only timing finds that the power cap was reached.
static bool take_notices(const Reuse *reuse, Profile *rehearsed, Profile *profile, Error *error) {
    Arena arena = {0};
    RunInfo today = {0};
    const RunInfo *earlier = &reuse->earlier.info;
    bool ok = profile_read_info(rehearsed, &arena, &today, error);
    for (uint32_t i = 0; ok && i < today.notices.count; i++)
        ok = profile_add_notice(profile, today.notices.items[i].kind, today.notices.items[i].text,
                                error);
    for (uint32_t i = 0; ok && i < earlier->notices.count; i++)
        if (strstr(earlier->notices.items[i].text, " W power cap "))
            ok = profile_add_notice(profile, NOTICE_REMARK, earlier->notices.items[i].text, error);
    arena_release(&arena);
    return ok;
}

// The rehearsal was the program's run.
static void adopt_ending(Recording *recording, Recording *rehearsal) {
    *collector_choices(recording->collector) = *collector_choices(rehearsal->collector);
    recording->child = rehearsal->child;
    recording->timed_out = rehearsal->timed_out;
    recording->digest = rehearsal->digest;
    recording->processes = rehearsal->processes;
    rehearsal->processes = (Text){0};
    memcpy(recording->problem, rehearsal->problem, sizeof recording->problem);
}

// `is_settled` says that the program need not run again.
static bool try_earlier(Reuse *reuse, const PartDigest *earlier, Recording *recording, char **argv,
                        bool *is_settled, Error *error) {
    FILE *durations = write_durations(reuse, earlier);
    if (!durations)
        return true;
    Recording rehearsal;
    bool ok = rehearse(reuse, durations, recording, &rehearsal, argv, error);
    bool is_same = ok && !*rehearsal.problem && !rehearsal.store_failed &&
                   rehearsal.samples == earlier->samples &&
                   !strcmp(digest_hex(rehearsal.digest).text, earlier->work.text);
    *is_settled = is_same || rehearsal.child.interruption || rehearsal.timed_out;
    if (*is_settled)
        adopt_ending(recording, &rehearsal);
    if (is_same) {
        Error *failure = &recording->store_error;
        reuse->reused++;
        recording->store_failed =
            !take_samples(reuse, earlier, rehearsal.profile, recording, failure) ||
            !take_notices(reuse, rehearsal.profile, recording->profile, failure) ||
            !profile_take_rows(recording->profile, rehearsal.profile, failure);
    }
    recording_release(&rehearsal);
    collector_destroy(rehearsal.collector);
    profile_close(rehearsal.profile);
    fclose(durations);
    return ok;
}

bool reuse_follow(Reuse *reuse, const char *part, Recording *recording, char **argv, Error *error) {
    if (!reuse)
        return recording_follow(recording, argv, error);
    collector_choices(recording->collector)->digests = true;
    recording->publishes_later |= reuse->path != NULL;
    Digest name = reuse->setting;
    digest_add(&name, part, strlen(part));
    PartDigest digest = {.part = digest_hex(name)};
    bool is_known = reuse->path && profile_find_digest(reuse->durations.profile, &digest);
    bool is_settled = false;
    if (is_known && !try_earlier(reuse, &digest, recording, argv, &is_settled, error))
        return false;
    if (reuse->path && !*part && !is_settled)
        say(is_known
                ? "the GPU's work is not that of %s, so the program runs again, timed"
                : "%s has no digest for this GPU, version and options, so the program is timed",
            reuse->path);
    if (!is_settled && !recording_follow(recording, argv, error))
        return false;
    digest =
        (PartDigest){digest.part, digest_hex(recording->digest), reuse->stored, recording->samples};
    reuse->stored += recording->samples;
    if (*recording->problem || recording->store_failed)
        return true;
    digest_add(&reuse->whole, &name, sizeof name);
    digest_add(&reuse->whole, &recording->digest, sizeof recording->digest);
    recording->store_failed =
        !profile_add_digest(recording->profile, &digest, &recording->store_error);
    return true;
}

static bool store_reuse(Reuse *reuse, Profile *profile, Error *error) {
    for (uint32_t i = 0; i < reuse->kernels.count; i++) {
        KernelNames names = reuse->kernels.items[i];
        const KernelSummary *earlier = summary_find_mangled(&reuse->earlier, names.earlier);
        if (earlier && !profile_borrow_detail(profile, names.today, &earlier->detail, error))
            return false;
    }
    close_earlier(reuse);
    return profile_set_text(profile, FACT_DIGEST, digest_hex(reuse->whole).text, error) &&
           (!reuse->reused ||
            profile_set_number(profile, FACT_REUSED, (int64_t)reuse->reused, error)) &&
           profile_publish(profile, error);
}

void reuse_end(Reuse *reuse, Recording *recording) {
    if (reuse && !recording->store_failed)
        recording->store_failed = !store_reuse(reuse, recording->profile, &recording->store_error);
}
