// warpgauge report
#include <string.h>

#include "base/marked.h"
#include "base/replacing.h"
#include "cli/finding_cases.h"
#include "cli/passes.h"
#include "import/results.h"
#include "report/cases.h"
#include "report/pages.h"

enum { OPTION_TRACE = OPTION_OWN, OPTION_THRESHOLD };

static const char *page_path, *trace_path;
static double threshold_percent = 1;

static bool take_option(int option, const char *value, Error *error) {
    if (option == OPTION_THRESHOLD)
        return parse_threshold(value, &threshold_percent, error);
    *(option == OPTION_TRACE ? &trace_path : &page_path) = value;
    return true;
}

static bool is_standard_output(const char *path) {
    return !strcmp(path, "-");
}

static bool may_replace(const char *path, const char *mark, const char *kind, Error *error) {
    return !path || is_standard_output(path) || may_replace_marked(path, mark, kind, error);
}

static bool write_page(FILE *file, const void *reported, Error *error) {
    return report_as_page(file, reported, error);
}

static bool write_trace(FILE *file, const void *reported, Error *error) {
    return report_as_trace(file, reported, error);
}

static bool write_cases(FILE *file, const void *reported, Error *error) {
    return report_cases_as_page(file, reported, error);
}

static bool write_to(const char *path, FileWriter *writer, const void *reported, Error *error) {
    return !path || (is_standard_output(path) ? writer(stdout, reported, error)
                                              : replace_file(path, writer, reported, error));
}

static bool open_profile(OpenProfile *open, const char *path, Error *error) {
    open->path = path;
    open->profile = profile_open(path, error);
    if (!open->profile || !summary_read(&open->summary, open->profile, error))
        return false;
    const char *problem = run_problem(&open->summary.info);
    if (problem)
        say("%s is incomplete: %s", path, problem);
    return !trace_path || open->summary.timed ||
           error_set(error, ERROR_INVALID,
                     "%s has no kernel's duration, and so no timeline for --trace%s", path,
                     open->summary.launches && !summary_is_imported(&open->summary)
                         ? "; run it with --mode timing"
                         : "");
}

static const char *usage_problem(const Arguments *arguments) {
    const char *extension = page_path ? strrchr(page_path, '.') : NULL;
    if (arguments->operand_count < 1 || arguments->operand_count > MOST_REPORTED)
        return "takes one profile, or the old and the new";
    if (!page_path && !trace_path)
        return "needs -o FILE.html or --trace FILE.json";
    if (page_path && trace_path && !strcmp(page_path, trace_path))
        return "needs different files for -o and --trace";
    if (arguments->format != FORMAT_TEXT || (extension && !strcmp(extension, ".json")))
        return "writes HTML to -o and JSON to --trace; `show` and `compare` print JSON and CSV";
    return NULL;
}

static bool report_on_kernels(const Arguments *arguments, const ReportedCases *cases,
                              Error *error) {
    OpenProfile profiles[MOST_REPORTED] = {0};
    Reported reported = {profiles, (uint32_t)arguments->operand_count, NULL, cases};
    Comparison comparison = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < reported.count; i++)
        ok = open_profile(&profiles[i], arguments->operands[i], error);
    if (ok && reported.count == MOST_REPORTED) {
        reported.comparison = &comparison;
        ok = comparison_make(&comparison, &profiles[0].summary, &profiles[1].summary,
                             threshold_percent / 100, error);
    }
    ok = ok && write_to(page_path, write_page, &reported, error) &&
         write_to(trace_path, write_trace, &reported, error);
    comparison_release(&comparison);
    for (uint32_t i = 0; i < reported.count; i++) {
        summary_release(&profiles[i].summary);
        profile_close(profiles[i].profile);
    }
    return ok;
}

static bool report_on_cases(const Arguments *arguments, Error *error) {
    CaseSet sets[MOST_REPORTED] = {0};
    ReportedCases cases = {sets, arguments->operands, (uint32_t)arguments->operand_count, NULL};
    CaseComparison comparison = {0};
    bool ok = true, has_kernels = true;
    for (uint32_t i = 0; ok && i < cases.count; i++) {
        ok = results_read(cases.paths[i], &sets[i], error);
        has_kernels &= names_launches(cases.paths[i]);
    }
    if (ok && cases.count == MOST_REPORTED) {
        cases.comparison = &comparison;
        ok = case_comparison_make(&comparison, &sets[0], &sets[1],
                                  &(JudgeOptions){.threshold = threshold_percent / 100}, error);
    }
    if (ok && trace_path && !has_kernels)
        ok = error_set(error, ERROR_INVALID,
                       "these benchmark results have no launches, and so no timeline for --trace");
    ok = ok && (has_kernels ? report_on_kernels(arguments, &cases, error)
                            : write_to(page_path, write_cases, &cases, error));
    case_comparison_release(&comparison);
    for (uint32_t i = 0; i < cases.count; i++)
        case_set_release(&sets[i]);
    return ok;
}

static int execute(const Arguments *arguments) {
    const char *problem = usage_problem(arguments);
    if (problem)
        return fail_usage(&report_command, problem);
    Error error;
    if (!may_replace(page_path, PAGE_MARK, "page", &error) ||
        !may_replace(trace_path, TRACE_MARK, "trace", &error))
        return fail_with(&error);
    if (operands_have_passes(arguments))
        return report_on_passes(arguments, page_path, trace_path, threshold_percent / 100);
    bool of_cases = names_cases(arguments->operands[0]) ||
                    names_cases(arguments->operands[arguments->operand_count - 1]);
    bool ok =
        of_cases ? report_on_cases(arguments, &error) : report_on_kernels(arguments, NULL, &error);
    return ok ? EXIT_FINE : fail_with(&error);
}

static const Option options[] = {
    {'o', "output", "FILE", "the page; - is standard output"},
    {OPTION_TRACE, "trace", "FILE", "the timeline as a Chrome trace, which Perfetto opens"},
    {OPTION_THRESHOLD, "threshold", "PERCENT", "a larger slowdown is a regression (default 1)"},
    {0},
};

const Command report_command = {
    .name = "report",
    .summary = "write an HTML page, or a trace for Perfetto",
    .usage = "PROFILE [PROFILE] -o FILE.html [OPTION]...",
    .about = "Write one page that opens offline: what to change, a timeline, and all about each "
             "kernel. With two profiles, the old and the new, it shows what changed. Of "
             "benchmark results, ours or another tool's, it shows each case.",
    .options = options,
    .notes = "Exit status: 0 written, even where there is a regression; 2 bad input.",
    .examples = "warpgauge report app.wgp -o app.html\n"
                "warpgauge report main.wgp branch.wgp -o changes.html\n"
                "warpgauge report app.wgp --trace app.json\n",
    .take_option = take_option,
    .execute = execute,
};
