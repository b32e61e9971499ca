// warpgauge publish
#include <string.h>

#include "base/folders.h"
#include "base/git.h"
#include "cli/command.h"
#include "site/site.h"

enum {
    OPTION_SUITE = OPTION_OWN,
    OPTION_STORE,
    OPTION_REPOSITORY,
    OPTION_BRANCH,
    OPTION_THRESHOLD,
    OPTION_NAME,
    OPTION_URL,
    OPTION_COMMIT_URL,
    OPTION_LIST,
};

static struct {
    SiteOptions site;
    const char *suite, *store, *output;
    bool only_lists;
} request = {.site.threshold = -1};

static bool take_address(const char *option, const char *value, const char **kept, Error *error) {
    *kept = value;
    return !strncmp(value, "https://", strlen("https://")) ||
           !strncmp(value, "http://", strlen("http://")) ||
           error_set(error, ERROR_INVALID,
                     "%s takes an address that starts with https://, not '%s'", option, value);
}

static bool take_option(int option, const char *value, Error *error) {
    SiteOptions *site = &request.site;
    switch (option) {
    case 'o': request.output = value; return true;
    case OPTION_SUITE: request.suite = value; return true;
    case OPTION_STORE: request.store = value; return true;
    case OPTION_REPOSITORY: site->repository = value; return true;
    case OPTION_BRANCH: site->branch = value; return true;
    case OPTION_NAME: site->name = value; return true;
    case OPTION_URL: return take_address("--url", value, &site->url, error);
    case OPTION_COMMIT_URL: return take_address("--commit-url", value, &site->commit_url, error);
    case OPTION_LIST: request.only_lists = true; return true;
    default:
        if (!parse_threshold(value, &site->threshold, error))
            return false;
        site->threshold /= 100;
        return true;
    }
}

// A suite file and a repository are used where they are at hand, and needed only if asked for.
static bool find_surroundings(Suite *suite, Arena *arena, Error *error) {
    SiteOptions *site = &request.site;
    if (suite_load(suite, request.suite, error)) {
        site->suite = suite;
        site->name = site->name ? site->name : suite->name;
        site->commit_url = site->commit_url ? site->commit_url : suite->commit_url;
        request.store = request.store ? request.store : suite->store;
    } else if (request.suite || error->kind != ERROR_NOT_FOUND) {
        return false;
    }
    bool needs_repository = site->repository || site->branch;
    const char *inside = site->repository ? site->repository : site->suite ? suite->folder : ".";
    site->repository = git_root(inside, arena, error);
    site->name = site->name ? site->name : "Benchmarks";
    request.store = request.store ? request.store : SUITE_OWN_FOLDER "/store";
    return site->repository || !needs_repository;
}

static bool write_to_store(Site *site, Error *error) {
    Store *store = site->options.store;
    Text folder = {0};
    if (!folder_make_temporary(&folder, error))
        return false;
    bool ok = site_explain(site, folder.bytes, error) &&
              site_write(site, folder.bytes, false, error) &&
              store_put_pages(store, "", folder.bytes, error) && store_flush(store, NULL, error);
    folder_remove(folder.bytes);
    text_release(&folder);
    return ok;
}

static bool publish(Site *site, Error *error) {
    if (!site->benchmarks.count && !site->pulls.count)
        return error_set(error, ERROR_NOT_FOUND,
                         "%s holds no results; `warpgauge bench` and `warpgauge import --store` "
                         "add some, and --store names another",
                         request.store);
    if (request.only_lists)
        return site_explain(site, NULL, error);
    if (!request.output)
        return write_to_store(site, error);
    return site_explain(site, request.output, error) &&
           site_write(site, request.output, true, error);
}

static void say_where(const Store *store) {
    Text place = {0};
    if (request.output)
        text_format(&place, "%s/index.html", request.output);
    else
        store_page_location(store, "index.html", &place);
    say("published %s", text_string(&place));
    text_release(&place);
}

static int execute(const Arguments *arguments) {
    if (arguments->operand_count)
        return fail_usage(&publish_command, "takes no operands; name a store with --store");
    if (request.only_lists && request.output)
        return fail_usage(&publish_command, "--list writes no site, and so takes no -o");
    if (request.output && !*request.output)
        return fail_usage(&publish_command, "-o needs the name of a folder");
    Suite suite = {0};
    Site site = {0};
    Arena arena = {0};
    Error error;
    Output output = output_to(stdout, arguments->format);
    bool ok = (!request.output || site_may_write(request.output, &error)) &&
              find_surroundings(&suite, &arena, &error);
    request.site.store = ok ? store_open(request.store, &error) : NULL;
    ok = request.site.store && site_read(&site, &request.site, &error) && publish(&site, &error) &&
         site_list_changes(&output, &site, &error);
    fflush(stdout);
    for (uint32_t i = 0; i < site.warnings.count; i++)
        say("warning: %s", site.warnings.items[i]);
    if (ok && !request.only_lists)
        say_where(request.site.store);
    site_release(&site);
    if (request.site.store)
        store_close(request.site.store);
    suite_release(&suite);
    arena_release(&arena);
    return ok ? EXIT_FINE : fail_with(&error);
}

static const Option options[] = {
    {'o', "output", "DIR", "write the site here, and not to the store's pages"},
    {OPTION_LIST, "list", NULL, "only list the changes"},
    {OPTION_STORE, "store", "STORE", "where the results are (default: the suite's)"},
    {OPTION_SUITE, "suite", "SUITE", "the suite file (default: warpgauge.ini, here or above)"},
    {OPTION_REPOSITORY, "repository", "DIR",
     "the git repository that orders the commits (default: the suite's, or this one)"},
    {OPTION_BRANCH, "branch", "REVISION",
     "the history to follow (default: the suite's base, or HEAD)"},
    {OPTION_THRESHOLD, "threshold", "PERCENT",
     "a change must be larger (default: the suite's, or 1; for measured values at least 2)"},
    {OPTION_NAME, "name", "TEXT", "the site's title (default: the suite's name)"},
    {OPTION_URL, "url", "URL", "where the site will be served, for the feed's links"},
    {OPTION_COMMIT_URL, "commit-url", "URL", "what goes before a commit's hash, to link to it"},
    FORMAT_OPTION("JSON and CSV list every change"),
    {0},
};

const Command publish_command = {
    .name = "publish",
    .summary = "find the changes in stored results, and write a site",
    .usage = "[-o DIR] [OPTION]...",
    .about = "Find steps and slow drift in the stored history of benchmarks, and write a static "
             "site with a feed. It opens from a disk or from a bucket.",
    .options = options,
    .notes = "Exit status: 0 published, even where there is a regression; 2 bad input.",
    .examples = "warpgauge publish -o public\n"
                "warpgauge publish --store gs://my-bucket/bench --url https://bench.example.org\n"
                "warpgauge publish --list --format csv\n",
    .take_option = take_option,
    .execute = execute,
};
