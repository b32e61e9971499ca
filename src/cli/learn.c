// warpgauge learn
#include "cli/teaching.h"
#include "report/diagnosis.h"

static const char *model_path;

static bool take_option(int option, const char *value, Error *error) {
    if (option != 'o')
        return take_teaching_option(option, value, error);
    model_path = value;
    return true;
}

static int execute(const Arguments *arguments) {
    if (!arguments->operand_count)
        return fail_usage(&learn_command, "takes the profiles of good runs");
    if (!model_path)
        return fail_usage(&learn_command, "needs -o MODEL");
    Output output = output_to(stdout, arguments->format);
    Runs runs = {0};
    Norms norms = {0};
    Error error;
    bool ok = norms_may_replace(model_path, &error);
    for (int i = 0; ok && i < arguments->operand_count; i++)
        ok = read_runs(&runs, arguments->operands[i], &error);
    ok = ok && norms_learn(&norms, &runs, &teaching, &error) &&
         norms_write(&norms, model_path, &error) && report_norms(&output, &norms, &error);
    for (uint32_t i = 0; ok && arguments->format == FORMAT_CSV && i < norms.notes.count; i++)
        say("%s", norms.notes.items[i]);
    norms_release(&norms);
    runs_release(&runs);
    return ok ? EXIT_FINE : fail_with(&error);
}

static const Option options[] = {
    {'o', "output", "MODEL", "where to keep the model"},
    TEACHING_OPTIONS,
    FORMAT_OPTION("of the summary"),
    {0},
};

const Command learn_command = {
    .name = "learn",
    .summary = "learn what good runs look like, for diagnose",
    .usage = "PROFILE... -o MODEL [OPTION]...",
    .about = "Learn how each kernel or region of a program behaves in good runs, at any input "
             "size. No bad run is needed. The profiles may be simulated, imported or recorded, "
             "and a folder stands for all that it holds.",
    .options = options,
    .notes = "A kernel or region needs at least 3 samples, in one run or several. Ten or more "
             "runs, of the sizes and kinds of input that will be judged, do best.",
    .examples = "warpgauge learn good/*.wgp -o app.model\n"
                "warpgauge learn good/ -o app.model --false-alarms 0.1\n",
    .take_option = take_option,
    .execute = execute,
};
