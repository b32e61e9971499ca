// warpgauge bisect
#include <string.h>

#include "cli/benching.h"
#include "suite/output.h"
#include "suite/revisions.h"

static bool search(Session *session, const Arguments *arguments, int *status, Error *error) {
    const char *good = arguments->operands[0], *bad = arguments->operands[1];
    const char *range = !bad && strstr(good, "..")
                            ? good
                            : arena_format(session->arena, "%s..%s", good, bad ? bad : "");
    Revisions line = {0};
    if (!revisions_add(session, range, &line, error))
        return false;
    if (line.count < 2)
        return error_set(error, ERROR_INVALID, "the good commit and the bad one are the same");
    Bisection bisection;
    Output output = output_to(stdout, arguments->format);
    if (!bisect(session, &line, &bisection, error))
        return false;
    *status =
        bisection.culprits.count ? EXIT_REGRESSION : status_of_verdict(bisection.ends.verdict);
    return output_bisection(session, &output, &bisection, error);
}

static int execute(const Arguments *arguments) {
    if (arguments->operand_count < 1 || arguments->operand_count > 2)
        return fail_usage(&bisect_command,
                          "takes a good commit, and a bad one if that is not HEAD");
    return with_session(search, arguments, NULL);
}

static const Option options[] = {
    BENCHING_OPTIONS,
    FORMAT_OPTION("JSON and CSV have every value of the cases that changed"),
    {0},
};

const Command bisect_command = {
    .name = "bisect",
    .summary = "find the commits that made a benchmark worse",
    .usage = "GOOD [BAD] [OPTION]...",
    .about = "Find each commit between two that made a benchmark of the suite worse, and say why. "
             "Only the benchmarks that got worse are run, and stored results are used.",
    .options = options,
    .notes = "Exit status: 0 nothing is worse, 1 found, 2 bad input, 4 no verdict.",
    .examples = "warpgauge bisect v1.2\n"
                "warpgauge bisect v1.2 v1.3 --filter transpose --threshold 10\n",
    .take_option = benching_take_option,
    .execute = execute,
};
