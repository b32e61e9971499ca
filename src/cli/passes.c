#include "cli/passes.h"

#include <string.h>

#include "base/replacing.h"
#include "base/suggest.h"
#include "import/autoperf.h"
#include "report/passes.h"

bool operands_have_passes(const Arguments *arguments) {
    bool found = false;
    for (char **path = arguments->operands; *path && !found; path++) {
        Error error;
        Profile *profile = profile_open(*path, &error);
        found = profile && profile_has_passes(profile);
        profile_close(profile);
    }
    return found;
}

static bool check_match(const PassTotals *totals, const char *text, Error *error) {
    Suggestion suggestion = {.typed = text};
    for (uint32_t i = 0; i < totals->regions.count; i++) {
        if (strstr(totals->regions.items[i].name, text))
            return true;
        suggestion_offer(&suggestion, totals->regions.items[i].name);
    }
    error_set(error, ERROR_NOT_FOUND, "no region has '%s' in its name", text);
    return suggestion_add_to(&suggestion, error);
}

static int show_totals(const PassTotals *totals, const ProfileView *view, Format format) {
    Error error;
    if (view->kernel && !check_match(totals, view->kernel, &error)) {
        say("%s", error.message);
        return EXIT_NO_VERDICT;
    }
    if (run_problem(&totals->info) && format != FORMAT_TEXT)
        say("this profile is incomplete: %s", run_problem(&totals->info));
    Output output = output_to(stdout, format);
    return report_passes(&output, totals, view, &error) ? EXIT_FINE : fail_with(&error);
}

int show_passes(const Arguments *arguments, const ProfileView *view) {
    if (view->table != TABLE_LAUNCHES)
        return fail_usage(&show_command, "has no findings or lines for CPU regions");
    Error error;
    PassTotals totals = {0};
    Profile *profile = profile_open(arguments->operands[0], &error);
    int status = profile && pass_totals_read(&totals, profile, &error)
                     ? show_totals(&totals, view, arguments->format)
                     : fail_with(&error);
    pass_totals_release(&totals);
    profile_close(profile);
    return status;
}

static bool read_run(const char *path, PassTotals *totals, CaseSet *cases, Error *error) {
    Profile *profile = profile_open(path, error);
    bool ok = profile &&
              (profile_has_passes(profile) ||
               error_set(error, ERROR_INVALID,
                         "%s has no CPU regions, as the other profile does; report each by itself",
                         path)) &&
              pass_totals_read(totals, profile, error) && profile_read_cases(profile, cases, error);
    if (ok && run_problem(&totals->info))
        say("%s is incomplete: %s", path, run_problem(&totals->info));
    profile_close(profile);
    return ok;
}

static bool write_page(FILE *file, const void *reported, Error *error) {
    return report_passes_as_page(file, reported, error);
}

static bool write_trace(FILE *file, const void *reported, Error *error) {
    return report_passes_as_trace(file, reported, error);
}

static bool write_to(const char *path, FileWriter *writer, const void *reported, Error *error) {
    return !path || (strcmp(path, "-") ? replace_file(path, writer, reported, error)
                                       : writer(stdout, reported, error));
}

int report_on_passes(const Arguments *arguments, const char *page_path, const char *trace_path,
                     double threshold) {
    ReportedPasses reported = {.count = (uint32_t)arguments->operand_count};
    CaseSet cases[MOST_REPORTED] = {0};
    CaseComparison comparison = {0};
    Error error;
    bool ok = true;
    for (uint32_t i = 0; ok && i < reported.count; i++)
        ok = read_run(arguments->operands[i], &reported.runs[i], &cases[i], &error);
    if (ok && reported.count == MOST_REPORTED) {
        reported.comparison = &comparison;
        ok = case_comparison_make(&comparison, &cases[0], &cases[1],
                                  &(JudgeOptions){.threshold = threshold}, &error);
    }
    ok = ok && write_to(page_path, write_page, &reported, &error) &&
         write_to(trace_path, write_trace, &reported, &error);
    case_comparison_release(&comparison);
    for (uint32_t i = 0; i < reported.count; i++) {
        pass_totals_release(&reported.runs[i]);
        case_set_release(&cases[i]);
    }
    return ok ? EXIT_FINE : fail_with(&error);
}

bool operands_are_autoperf(const Arguments *arguments) {
    Arena arena = {0};
    RunPaths runs = {0};
    Error error;
    for (char **path = arguments->operands; *path && !runs.count; path++)
        autoperf_list_runs(*path, &arena, &runs, &error);
    arena_release(&arena);
    return runs.count;
}

static bool list_runs(char **paths, Arena *arena, RunPaths *runs, Error *error) {
    for (; *paths; paths++) {
        uint32_t before = runs->count;
        if (!autoperf_list_runs(*paths, arena, runs, error))
            return false;
        if (runs->count == before)
            return error_set(error, ERROR_INVALID,
                             "%s is not AutoPerf's, as other files are; import it by itself",
                             *paths);
    }
    return true;
}

int import_autoperf(const Arguments *arguments, const char *output_path) {
    Arena arena = {0};
    RunPaths runs = {0};
    PassTotals totals = {0};
    Error error;
    Output output = output_to(stdout, arguments->format);
    Profile *profile = list_runs(arguments->operands, &arena, &runs, &error)
                           ? profile_create(output_path, &error)
                           : NULL;
    bool ok = profile && autoperf_import(runs.items, runs.count, profile, &error) &&
              profile_publish(profile, &error) && pass_totals_read(&totals, profile, &error) &&
              report_passes(&output, &totals, &(ProfileView){.brief = true}, &error);
    fflush(stdout);
    for (uint32_t i = 0; ok && i < totals.info.notices.count; i++)
        say("%s", totals.info.notices.items[i].text);
    pass_totals_release(&totals);
    profile_close(profile);
    arena_release(&arena);
    return ok ? EXIT_FINE : fail_with(&error);
}
