// warpgauge bench
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/benching.h"
#include "report/words.h"
#include "suite/job.h"
#include "suite/output.h"
#include "suite/results.h"
#include "suite/revisions.h"
#include "suite/tasks.h"

enum {
    OPTION_RELEASES = OPTION_AFTER_BENCHING,
    OPTION_ALL,
    OPTION_SHARD,
    OPTION_IN_PLACE,
    OPTION_PULL
};

static bool wants_releases, wants_all;
static Check check;

static bool take_shard(const char *value, Error *error) {
    enum { MOST_SHARDS = 100000 };
    char *slash, *end = NULL;
    long index = strtol(value, &slash, 10), count = *slash == '/' ? strtol(slash + 1, &end, 10) : 0;
    if (index < 1 || index > count || count > MOST_SHARDS || *end)
        return error_set(error, ERROR_INVALID,
                         "--shard takes I/N with I from 1 to N, such as 2/4, not '%s'", value);
    bench_request.shard = (unsigned)index - 1;
    bench_request.shard_count = (unsigned)count;
    return true;
}

static bool take_option(int option, const char *value, Error *error) {
    enum { LONGEST_LABEL = 80 };
    switch (option) {
    case OPTION_RELEASES: return wants_releases = true;
    case OPTION_ALL: return wants_all = true;
    case OPTION_IN_PLACE: return bench_request.in_place = true;
    case OPTION_SHARD: return take_shard(value, error);
    case 'o': check.folder = value; return true;
    case OPTION_PULL:
        check.pull = value;
        return (*value && strcmp(value, ":") != 0 && strlen(value) <= LONGEST_LABEL) ||
               error_set(error, ERROR_INVALID,
                         "--pull takes a number or a branch's name of up to %d bytes",
                         LONGEST_LABEL);
    default: return benching_take_option(option, value, error);
    }
}

static bool choose_revisions(Session *session, const Arguments *arguments, Revisions *revisions,
                             Error *error) {
    bool ok = !wants_releases || revisions_add_releases(session, revisions, error);
    for (int i = 0; ok && i < arguments->operand_count; i++)
        ok = (wants_all ? revisions_add_ancestry : revisions_add)(session, arguments->operands[i],
                                                                  revisions, error);
    if (ok && wants_all && !arguments->operand_count)
        ok = revisions_add_ancestry(session, "HEAD", revisions, error);
    if (!ok || revisions->count)
        return ok;
    if (arguments->operand_count)
        return error_set(error, ERROR_INVALID, "there is no commit in %s", *arguments->operands);
    session->request.retry_failed = true; // the user is at work on it
    Revision *tree = revision_of_working_tree(session, NULL, false, error);
    *LIST_PUSH(session->arena, *revisions) = tree;
    return tree;
}

static const char *advise_on_failure(const Session *session, const Arguments *arguments) {
    if (!session->request.retry_failed)
        return "; that is stored too, and --retry-failed tries again";
    if (!arguments->operand_count && !wants_all && !wants_releases && !session->request.in_place)
        return "; -v shows all output. Files that git ignores are there only with --in-place";
    return "; -v shows all output";
}

static bool measure(Session *session, const Arguments *arguments, int *status, Error *error) {
    Revisions revisions = {0};
    Review *reviews;
    Output output = output_to(stdout, arguments->format);
    if (!choose_revisions(session, arguments, &revisions, error) ||
        !survey_run(session, &revisions, &reviews, error) ||
        !output_history(session, &output, &revisions, reviews, error))
        return false;
    uint32_t fresh = 0, found = 0, failed = 0;
    for (uint32_t i = 0; i < revisions.count; i++)
        for (uint32_t point = 0; point < session->points.count; point++) {
            const Result *result = &revisions.items[i]->results[point];
            fresh += result->is_fresh;
            found += result->is_wanted && !result->is_fresh;
            failed += result->is_wanted && result_has_failed_case(result);
        }
    fflush(stdout);
    if (revisions.items[0]->has_changes)
        say("the working tree is no commit, so its results are not stored");
    else
        say("%" PRIu32 " measured now and %" PRIu32 " before; the store is %s%s", fresh, found,
            session->suite.store, session->request.read_only ? ", and was only read" : "");
    if (failed)
        say("%" PRIu32 " failed%s", failed, advise_on_failure(session, arguments));
    *status = failed ? EXIT_NO_VERDICT : EXIT_FINE;
    return true;
}

static bool judge(Session *session, const Arguments *arguments, int *status, Error *error) {
    check.base = arguments->operands[1];
    if (!check.folder) {
        check.folder =
            arena_format(session->arena, "%s/" SUITE_OWN_FOLDER "/report", session->suite.folder);
        if (!session_make_own_folder(session, error))
            return false;
    }
    Review review;
    Output output = output_to(stdout, arguments->format);
    if (!pages_prepare(session, check.folder, error) ||
        !check_run(session, &check, &review, error) ||
        !output_review(session, &output, &review, error))
        return false;
    fflush(stdout);
    say("the report is %s/index.html, with summary.md beside it", check.folder);
    *status = status_of_verdict(review.verdict);
    return true;
}

static bool accept_changes(Session *session, const Arguments *arguments, int *status,
                           Error *error) {
    check.base = arguments->operands[2];
    Review review;
    uint32_t count;
    Output output = output_to(stdout, arguments->format);
    if (!check_run(session, &check, &review, error) ||
        !output_review(session, &output, &review, error) ||
        !review_write_acceptances(session, &review, arguments->operands[1], &count, error))
        return false;
    fflush(stdout);
    if (count)
        say("accepted %s in %s; commit it with the change",
            words_plural(count, "case", "cases").text, session->suite.path);
    else
        say("there is nothing to accept");
    *status = count || review.verdict == VERDICT_FINE ? EXIT_FINE : EXIT_NO_VERDICT;
    return true;
}

static bool do_job(Session *session, const Arguments *arguments, int *status, Error *error) {
    *status = EXIT_FINE;
    return job_run(session, arguments->operands + 1, error);
}

static int initialise(void) {
    const char *path = bench_request.suite ? bench_request.suite : SUITE_FILE;
    Error error;
    if (!suite_write_starter(path, &error))
        return fail_with(&error);
    say("wrote %s; edit the three lines marked EDIT, then run `warpgauge bench`", path);
    return EXIT_FINE;
}

static const char *usage_problem(const char *step, const Arguments *arguments) {
    int extra = arguments->operand_count - 1;
    bool is_check = !strcmp(step, "check"), is_accept = !strcmp(step, "accept");
    if (!is_check && (check.pull || check.folder))
        return "takes --pull and -o only with `check`";
    if ((is_check || is_accept) && (wants_all || wants_releases))
        return "takes --all and --releases only without `check` and `accept`";
    if (bench_request.in_place &&
        (check.pull || wants_all || wants_releases || (*step && !is_check && !is_accept)))
        return "takes --in-place only for the working tree";
    if (!strcmp(step, "init") && extra)
        return "init takes no operand; --suite names another file";
    if (is_check && extra > 1)
        return "check takes one branch or tag to compare with";
    if (is_accept && (extra < 1 || extra > 2 ||
                      !arguments->operands[1][strspn(arguments->operands[1], " \t\r\n")]))
        return "accept takes a reason, in quotes, and perhaps a branch or tag";
    return NULL;
}

static int execute(const Arguments *arguments) {
    const char *step = arguments->operand_count ? arguments->operands[0] : "";
    if (!strcmp(step, "job") && arguments->operand_count > JOB_LEAST_OPERANDS &&
        bench_request.suite && *bench_request.suite == '/')
        return with_session(do_job, arguments, arguments->operands[1]);
    const char *problem = usage_problem(step, arguments);
    if (problem)
        return fail_usage(&bench_command, problem);
    if (!strcmp(step, "init"))
        return initialise();
    return with_session(!strcmp(step, "check")    ? judge
                        : !strcmp(step, "accept") ? accept_changes
                                                  : measure,
                        arguments, NULL);
}

static const Step steps[] = {
    {"init", "", "write a commented suite file"},
    {"check", "[BASE] [--pull NAME] [-o DIR]",
     "judge the working tree against its fork point from the branch BASE, or against the tag BASE, "
     "measuring whatever the store lacks"},
    {"accept", "REASON [BASE]", "record in the suite file that what the check finds is intended"},
    {0},
};

static const Option options[] = {
    {OPTION_RELEASES, "releases", NULL, "every release tag"},
    {OPTION_ALL, "all", NULL, "every commit up to HEAD, or up to the one named"},
    {OPTION_SHARD, "shard", "I/N", "only the I-th of N parts of the work"},
    {OPTION_IN_PLACE, "in-place", NULL, "build the working tree where it is, and not in a copy"},
    BENCHING_OPTIONS,
    FORMAT_OPTION("JSON and CSV have every value of every case"),
    OPTION_HEADING("For check"),
    {OPTION_PULL, "pull", "NAME",
     "judge HEAD, and store its results and report as this pull request's"},
    {'o', "output", "DIR",
     "for summary.md and the HTML report (default " SUITE_OWN_FOLDER "/report)"},
    {0},
};

const Command bench_command = {
    .name = "bench",
    .summary = "measure commits with a suite, and judge pull requests",
    .usage = "[COMMIT|FIRST..LAST]... [OPTION]...\nSTEP [OPTION]...",
    .about =
        "Run a suite of benchmarks for the working tree, or for commits, each in a git worktree "
        "of its own. What the store already has is not measured again.",
    .steps = steps,
    .options = options,
    .notes =
        "Exit status: 0 fine, 2 bad input, 4 a build or a benchmark failed. For check: 0 fine, "
        "1 regression, 2 bad input, 4 no verdict.",
    .examples = "warpgauge bench init\n"
                "warpgauge bench\n"
                "warpgauge bench v1.0..main --jobs 4\n"
                "warpgauge bench --filter gemm --set l2_kib=40960,20480,10240\n"
                "warpgauge bench check origin/main --pull 123\n"
                "warpgauge bench accept \"the new bounds check\"\n",
    .take_option = take_option,
    .execute = execute,
};
