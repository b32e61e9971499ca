#include "base/processors.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"

// The file's first two numbers. "max" and -1, which mean no limit, read as nothing positive.
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    char path[PATH_MAX + NAME_MAX], line[64] = "", *end;
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = '\0';
        (void)fclose(file);
    }
    numbers[0] = strtoll(line, &end, 10);
    numbers[1] = strtoll(end, NULL, 10);
}

static uint32_t quota_of(const char *folder, bool is_unified) {
    long long limit[3]; // the quota, and its period
    read_numbers(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", limit);
    if (!is_unified)
        read_numbers(folder, "cpu.cfs_period_us", limit + 1);
    if (limit[0] <= 0 || limit[1] <= 0)
        return UINT32_MAX;
    return (uint32_t)MIN(divide_up((uint64_t)limit[0], (uint64_t)limit[1]), UINT32_MAX);
}

// A container sees its own group at the root, under whatever name; the walk ends there.
static uint32_t least_quota_above(const char *root, bool is_unified, char *group) {
    uint32_t least = UINT32_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        char folder[PATH_MAX];
        (void)snprintf(folder, sizeof folder, "%s%s%s", root, is_unified ? "" : "/cpu", group);
        uint32_t quota = quota_of(folder, is_unified);
        least = MIN(least, quota);
    }
    return least;
}

static bool lists_cpu(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

// Each line is NUMBER:CONTROLLERS:GROUP, with no controllers for the unified hierarchy.
uint32_t processors_in_quota(const char *membership, const char *root) {
    uint32_t least = UINT32_MAX;
    FILE *file = fopen(membership, "re");
    if (!file)
        return least;
    for (char line[PATH_MAX / 2]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        bool is_unified = group && !*controllers;
        if (is_unified || (group && lists_cpu(controllers))) {
            uint32_t quota = least_quota_above(root, is_unified, group);
            least = MIN(least, quota);
        }
    }
    (void)fclose(file);
    return least;
}

uint32_t processors_available(void) {
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN)
                                                                : CPU_COUNT(&allowed);
    uint32_t quota = processors_in_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    return MIN((uint32_t)MAX(count, 1), quota);
}
