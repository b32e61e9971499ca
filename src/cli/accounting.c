#include "cli/accounting.h"

#include <stdlib.h>
#include <string.h>

#include "report/words.h"

static int64_t cpu_ns(const struct rusage *usage) {
    return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * INT64_C(1000000000) +
           (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1000;
}

// Not ru_maxrss, which remembers the size of whatever process started us.
static int64_t own_peak_bytes(void) {
    static const char label[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return 0;
    char line[256];
    int64_t kib = 0;
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, label, strlen(label)))
            kib = strtoll(line + strlen(label), NULL, 10);
    fclose(status);
    return kib * 1024;
}

bool account_for_host(const Recording *recording, Format format, Error *error) {
    struct rusage own;
    getrusage(RUSAGE_SELF, &own);
    const struct rusage *program = &recording->child.usage;
    int64_t libraries = (int64_t)collector_cpu_ns(recording->collector);
    if (format == FORMAT_TEXT)
        say("CPU time: libraries %s, launcher %s, whole program %s; peak memory %s",
            words_time((double)libraries).text, words_time((double)cpu_ns(&own)).text,
            words_time((double)cpu_ns(program)).text,
            words_bytes((double)(program->ru_maxrss * 1024 + own_peak_bytes())).text);
    Profile *profile = recording->profile;
    return profile_set_number(profile, "library_cpu_ns", libraries, error) &&
           profile_set_number(profile, "kernel_wall_ns",
                              (int64_t)collector_kernel_wall_ns(recording->collector), error) &&
           profile_set_number(profile, "launcher_cpu_ns", cpu_ns(&own), error) &&
           profile_set_number(profile, "program_cpu_ns", cpu_ns(program), error) &&
           profile_set_number(profile, "program_peak_bytes", program->ru_maxrss * 1024, error) &&
           profile_set_number(profile, "launcher_peak_bytes", own_peak_bytes(), error) &&
           profile_commit(profile, error);
}
