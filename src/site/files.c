// Writes the site's files. Each appears whole, and the page comes last.
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folders.h"
#include "base/replacing.h"
#include "report/pages.h"
#include "site/steps.h"

extern const PageBundle site_bundle;

static bool may_replace(const char *folder, const char *name, const char *mark, Error *error) {
    Text path = {0};
    text_format(&path, "%s/%s", folder, name);
    char start[MARKED_BYTES];
    FILE *file = fopen(text_string(&path), "rb");
    size_t length = file ? fread(start, 1, sizeof start, file) : 0;
    if (file)
        fclose(file);
    text_release(&path);
    return !length || memmem(start, length, mark, strlen(mark)) ||
           error_set(error, ERROR_INVALID,
                     "%s/%s exists and is not Warpgauge's, so it will not be overwritten; choose "
                     "another folder, or remove it",
                     folder, name);
}

bool site_may_write(const char *folder, Error *error) {
    struct stat status;
    if (!stat(folder, &status) && !S_ISDIR(status.st_mode))
        return error_set(error, ERROR_INVALID, "%s is a file; a site needs a folder", folder);
    return may_replace(folder, INDEX_FILE, PAGE_MARK, error) &&
           may_replace(folder, FEED_FILE, FEED_MARK, error);
}

typedef struct {
    Site *site;
    const char *folder;
    bool copies_reports;
} Job;

static const char *path_of(const Job *job, const char *name) {
    return arena_format(&job->site->arena, "%s/%s", job->folder, name);
}

// A page on disk cannot fetch files, but it can load scripts.
static bool print_history(FILE *file, const void *data, Error *error) {
    const char *json = json_object_to_json_string_ext((json_object *)data, JSON_C_TO_STRING_PLAIN);
    if (json)
        fprintf(file,
                "document.currentScript.dispatchEvent(new CustomEvent(\"history\", "
                "{detail:\n%s\n}));\n",
                json);
    return json || error_no_memory(error);
}

static bool print_index(FILE *file, const void *data, Error *error) {
    return page_print(file, &site_bundle, json_object_get((json_object *)data), error);
}

static bool print_feed(FILE *file, const void *site, Error *error) {
    return feed_print(file, site, error);
}

static void write_data(const Job *job, const char *name, FileWriter *writer, json_object *data) {
    bool ok = replace_file(path_of(job, name), writer, data, site_error(job->site));
    json_object_put(data);
    site_require(job->site, ok);
}

// Removes what an earlier publication left in one of our folders, and nothing else.
static void prune(const Job *job, const char *name, const char *extension, const NameTable *kept) {
    enum { HASH_DIGITS = 16 };
    DIR *folder = opendir(path_of(job, name));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char path[NAME_MAX * 2];
        int length = snprintf(path, sizeof path, "%s/%s", name, entry->d_name);
        if (strspn(entry->d_name, "0123456789abcdef") == HASH_DIGITS &&
            !strcmp(entry->d_name + HASH_DIGITS, extension) &&
            names_find(kept, path, (size_t)length) == NAME_MISSING)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    if (folder)
        closedir(folder);
}

static void keep_if_present(const Job *job, const char **report) {
    if (*report && access(path_of(job, *report), F_OK))
        *report = NULL;
}

static void copy_reports(const Job *job) {
    Site *site = job->site;
    // Not every release has a report, so theirs are fetched even to see which.
    Shelf last = job->copies_reports ? SHELF_PULLS : SHELF_RELEASES;
    for (Shelf shelf = SHELF_RELEASES; shelf <= last; shelf++)
        site_require(site, store_get_pages(site->options.store, shelf_names[shelf],
                                           path_of(job, shelf_names[shelf]), site_error(site)));
    for (uint32_t i = 0; i < site->commits.count; i++)
        keep_if_present(job, &site->commits.items[i].release_report);
    for (uint32_t i = 0; job->copies_reports && i < site->pulls.count; i++)
        keep_if_present(job, &site->pulls.items[i].report);
}

static void write_all(Site *site, const void *context) {
    const Job *job = context;
    site_require(site, folder_make(path_of(job, HISTORY_FOLDER), site_error(site)));
    copy_reports(job);
    NameTable kept = {0};
    for (uint32_t b = 0; b < site->benchmarks.count; b++) {
        const SiteBenchmark *benchmark = &site->benchmarks.items[b];
        write_data(job, benchmark->file, print_history, history_data(site, benchmark));
        names_put(&kept, &site->arena, benchmark->file, strlen(benchmark->file), 0);
    }
    for (uint32_t i = 0; i < site->changes.count; i++) {
        const char *report = site->changes.items[i].report;
        if (report)
            names_put(&kept, &site->arena, report, strlen(report), 0);
    }
    site_require(site, replace_file(path_of(job, FEED_FILE), print_feed, site, site_error(site)));
    write_data(job, INDEX_FILE, print_index, index_data(site));
    prune(job, HISTORY_FOLDER, ".js", &kept);
    prune(job, REPORT_FOLDER, ".html", &kept);
}

bool site_write(Site *site, const char *folder, bool copies_reports, Error *error) {
    return site_guarded(site, write_all, &(Job){site, folder, copies_reports}, error);
}
