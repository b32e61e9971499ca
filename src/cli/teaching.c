#include "cli/teaching.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "import/autoperf.h"

Teaching teaching = {.detector = DETECT_BY_AUTOENCODER, .false_alarm_rate = 0.01, .seed = 1};

bool take_teaching_option(int option, const char *value, Error *error) {
    static const double least_percent = 0.001, most_percent = 25;
    unsigned choice = 0;
    uint64_t number = 0;
    double percent = 0;
    bool ok = true;
    switch (option) {
    case OPTION_METHOD:
        ok = parse_choice("--method", value, detector_names, DETECTOR_COUNT, &choice, error);
        teaching.detector = choice;
        return ok;
    case OPTION_FALSE_ALARMS:
        ok = parse_percent(value, &percent) && percent >= least_percent && percent <= most_percent;
        teaching.false_alarm_rate = percent / 100;
        return ok || error_set(error, ERROR_INVALID,
                               "--false-alarms takes a percentage from %g to %g, not '%s'",
                               least_percent, most_percent, value);
    case OPTION_CLUSTERS:
        ok = parse_whole("--clusters", value, 1, MOST_CLUSTERS, &number, error);
        teaching.clusters = (uint32_t)number;
        return ok;
    default: return parse_whole("--seed", value, 0, UINT32_MAX, &teaching.seed, error);
    }
}

static bool add_run(Runs *runs, Profile *profile, const char *path, Error *error) {
    bool ok = profile && runs_add(runs, profile, path, error);
    profile_close(profile);
    return ok;
}

static int by_version(const struct dirent **a, const struct dirent **b) {
    return strverscmp((*a)->d_name, (*b)->d_name);
}

static bool read_entry(Runs *runs, const char *folder, const char *name, Error *error) {
    const char *extension = strrchr(name, '.');
    Text path = {0};
    text_format(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
    bool ok = !path.failed || error_no_memory(error);
    if (ok && extension && !strcmp(extension, ".wgp"))
        ok = add_run(runs, profile_open(path.bytes, error), path.bytes, error);
    else if (ok && autoperf_is_run(path.bytes))
        ok = add_run(runs, autoperf_open(path.bytes, error), path.bytes, error);
    text_release(&path);
    return ok;
}

bool read_runs(Runs *runs, const char *path, Error *error) {
    struct stat status;
    if (autoperf_is_run(path))
        return add_run(runs, autoperf_open(path, error), path, error);
    if (stat(path, &status) || !S_ISDIR(status.st_mode))
        return add_run(runs, profile_open(path, error), path, error);
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, by_version);
    if (count < 0)
        return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    uint32_t before = runs->runs.count;
    bool ok = true;
    for (int i = 0; i < count; i++) {
        ok = ok &&
             (entries[i]->d_name[0] == '.' || read_entry(runs, path, entries[i]->d_name, error));
        free(entries[i]);
    }
    free((void *)entries);
    return ok &&
           (runs->runs.count > before ||
            error_set(error, ERROR_INVALID,
                      "the folder %s holds no profile (*.wgp), and no run of AutoPerf's", path));
}
