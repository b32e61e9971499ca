// warpgauge import
#include "report/import.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folders.h"
#include "cli/command.h"
#include "cli/importing_results.h"
#include "cli/passes.h"
#include "import/number.h"
#include "import/results.h"

enum {
    OPTION_GPU = OPTION_OWN,
    OPTION_TIME_UNIT,
    OPTION_DECIMAL,
    OPTION_WHERE,
    OPTION_RENAME,
    OPTION_COLUMNS,
    OPTION_APPEND,
    OPTION_JOIN,
    OPTION_STORE,
    OPTION_COMMIT,
    OPTION_RELEASE,
    OPTION_PULL,
    OPTION_DATE,
    OPTION_MACHINE,
    OPTION_ENVIRONMENT,
};

static volatile sig_atomic_t stop_signal;
static ImportOptions settings = {.interrupted = &stop_signal};
static ResultsOptions results = {.interrupted = &stop_signal};

static bool take_time_unit(const char *value, Error *error) {
    Unit unit;
    settings.time_unit = value;
    return (unit_parse(value, false, &unit) && unit.dimension == DIMENSION_TIME) ||
           error_set(error, ERROR_INVALID, "--time-unit takes ns, us, ms or s, not '%s'", value);
}

static bool take_decimal(const char *value, Error *error) {
    static const char *const marks[] = {"point", "comma"};
    unsigned mark;
    if (!parse_choice("--decimal", value, marks, COUNT_OF(marks), &mark, error))
        return false;
    settings.decimal = ".,"[mark];
    return true;
}

static bool take_setting(const char *option, const char *value, ColumnSettings *list,
                         Error *error) {
    char *equals = strchr(value, '=');
    if (!equals)
        return error_set(error, ERROR_INVALID, "%s takes a column's title, '=' and text, not '%s'",
                         option, value);
    if (list->count == MAX_COLUMN_SETTINGS)
        return error_set(error, ERROR_INVALID, "%s may be given at most %d times", option,
                         MAX_COLUMN_SETTINGS);
    *equals = '\0'; // the value is in argv, which is ours to change
    list->items[list->count++] = (ColumnSetting){value, equals + 1};
    return true;
}

static bool take_several(SeveralFiles several, Error *error) {
    if (settings.several && settings.several != several)
        return error_set(error, ERROR_INVALID, "--append and --join exclude each other");
    settings.several = several;
    return true;
}

static bool take_option(int option, const char *value, Error *error) {
    switch (option) {
    case OPTION_GPU: settings.gpu = results.gpu = value; return true;
    case OPTION_TIME_UNIT: return take_time_unit(value, error);
    case OPTION_DECIMAL: return take_decimal(value, error);
    case OPTION_WHERE: return take_setting("--where", value, &settings.where, error);
    case OPTION_RENAME: return take_setting("--rename", value, &settings.rename, error);
    case OPTION_COLUMNS: settings.columns = value; return true;
    case OPTION_APPEND: return take_several(SEVERAL_APPENDED, error);
    case OPTION_JOIN: return take_several(SEVERAL_JOINED, error);
    case OPTION_STORE: results.store = value; return true;
    case OPTION_COMMIT: results.commit = value; return true;
    case OPTION_RELEASE: results.release = value; return true;
    case OPTION_PULL: results.pull = value; return true;
    case OPTION_DATE: results.date = value; return true;
    case OPTION_MACHINE: results.machine = value; return true;
    case OPTION_ENVIRONMENT: results.environment = value; return true;
    default: results.output = value; return true;
    }
}

static void note_signal(int number) {
    stop_signal = number;
}

// So that an interrupted import removes its unfinished files. A signal that is ignored stays so.
static void catch_stop_signals(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction catching = {.sa_handler = note_signal, .sa_flags = SA_RESETHAND}, before;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (!sigaction(signals[i], NULL, &before) && before.sa_handler != SIG_IGN)
            sigaction(signals[i], &catching, NULL);
}

static bool tell(Profile *profile, const ImportedFile *files, uint32_t count, Format format,
                 Error *error) {
    Arena arena = {0};
    RunInfo info;
    Output output = output_to(stdout, format);
    bool ok = profile_read_info(profile, &arena, &info, error) &&
              report_import(&output, files, count, &info, error);
    fflush(stdout);
    for (uint32_t i = 0; ok && i < info.notices.count; i++)
        say("%s", info.notices.items[i].text);
    if (ok && run_problem(&info))
        say("the profile is incomplete: %s", run_problem(&info));
    arena_release(&arena);
    return ok;
}

static bool import_launches(const Arguments *arguments, Error *error) {
    uint32_t count = (uint32_t)arguments->operand_count;
    ImportedFile *files = calloc(count, sizeof *files);
    for (uint32_t i = 0; files && i < count; i++)
        files[i].name = arguments->operands[i];
    Profile *profile =
        files || error_no_memory(error) ? profile_create(results.output, error) : NULL;
    bool ok = profile && import_files(files, count, &settings, profile, error) &&
              profile_publish(profile, error) &&
              tell(profile, files, count, arguments->format, error);
    profile_close(profile);
    free(files);
    return ok;
}

// Puts a nameless copy of a pipe in its place, so that it can be looked at before it is read.
static bool keep_input(Error *error) {
    Text folder = {0};
    if (!folder_make_temporary(&folder, error)) {
        text_release(&folder);
        return false;
    }
    size_t folder_length = folder.length;
    text_format(&folder, "/input");
    FILE *copy = fopen(text_string(&folder), "w+e");
    folder.bytes[folder_length] = '\0';
    folder_remove(folder.bytes);
    text_release(&folder);
    char bytes[1 << 16];
    for (size_t length; copy && (length = fread(bytes, 1, sizeof bytes, stdin));)
        fwrite(bytes, 1, length, copy);
    bool ok = (copy && !fflush(copy) && !ferror(copy) && !ferror(stdin) &&
               dup2(fileno(copy), STDIN_FILENO) >= 0) ||
              error_set(error, ERROR_SYSTEM,
                        "cannot copy standard input: %s; set TMPDIR to a folder with room",
                        strerror(errno));
    if (copy)
        fclose(copy);
    return ok;
}

static bool holds_results(const Arguments *arguments, bool *found, Error *error) {
    for (char **name = arguments->operands; *name && !*found; name++) {
        struct stat status;
        bool is_input = !strcmp(*name, "-");
        if (is_input && !fstat(STDIN_FILENO, &status) && !S_ISREG(status.st_mode) &&
            !keep_input(error))
            return false;
        *found = results_recognize(is_input ? "/dev/stdin" : *name);
    }
    return true;
}

static int execute(const Arguments *arguments) {
    bool is_results = results.store || results.commit || results.release || results.date ||
                      results.machine || results.environment;
    bool is_launches = settings.time_unit || settings.decimal || settings.where.count ||
                       settings.rename.count || settings.columns || settings.several;
    if (!arguments->operand_count || (!results.output && !results.store))
        return fail_usage(&import_command,
                          "takes the files to read, and -o PROFILE or --store STORE");
    if (results.pull && (results.release || !results.store))
        return fail_usage(&import_command, "takes --pull only with --store, and without --release");
    if (is_results && is_launches)
        return fail_usage(&import_command,
                          "takes options for launches or for benchmark results, not both");
    if (!is_results && operands_are_autoperf(arguments))
        return import_autoperf(arguments, results.output);
    Error error;
    if (!is_results && !is_launches && !holds_results(arguments, &is_results, &error))
        return fail_with(&error);
    catch_stop_signals();
    bool ok = is_results ? import_results(arguments, &results, &error)
                         : import_launches(arguments, &error);
    if (stop_signal)
        raise(stop_signal);
    return ok ? EXIT_FINE : fail_with(&error);
}

static const Option options[] = {
    {'o', "output", "PROFILE", "the profile to write"},
    {OPTION_GPU, "gpu", "GPU", "the card, where the files do not say"},
    FORMAT_OPTION("of the summary"),
    OPTION_HEADING("For a profiler's launches"),
    {OPTION_TIME_UNIT, "time-unit", "ns|us|ms|s", "of times that have no unit"},
    {OPTION_DECIMAL, "decimal", "point|comma", "where nothing in a file shows what 1,234 means"},
    {OPTION_WHERE, "where", "COLUMN=VALUE", "only the rows that have this value; may be repeated"},
    {OPTION_RENAME, "rename", "COLUMN=NAME",
     "read a column as NAME, or with no NAME not at all; may be repeated"},
    {OPTION_COLUMNS, "columns", "NAME,...", "the header of a table that has none"},
    {OPTION_APPEND, "append", NULL, "the files follow one another"},
    {OPTION_JOIN, "join", NULL,
     "the files describe the same launches; by default, a file with counters is joined to one "
     "without"},
    OPTION_HEADING("For benchmark results"),
    {OPTION_STORE, "store", "STORE",
     "keep them there: a folder, gs://, s3://, az:// or an rclone remote"},
    {OPTION_COMMIT, "commit", "REVISION", "what was measured, where the files do not say"},
    {OPTION_DATE, "date", "DATE", "of that commit, where git does not know it"},
    {OPTION_RELEASE, "release", "TAG", "they are of this release"},
    {OPTION_PULL, "pull", "NAME", "they are of this pull request, and no part of the history"},
    {OPTION_MACHINE, "machine", "NAME", "in place of the machine's name in the files"},
    {OPTION_ENVIRONMENT, "environment", "NAME",
     "likewise; one name keeps a series whole across dependencies' versions"},
    {0},
};

const Command import_command = {
    .name = "import",
    .summary = "read a real GPU's profiler output, or other tools' benchmark results",
    .usage = "FILE... -o PROFILE [OPTION]...\nFILE|FOLDER... --store STORE [OPTION]...",
    .about = "Make a profile from what a real GPU's profiler exported: Nsight Compute CSV, nvprof "
             "CSV, Nsight Systems CSV or SQLite, a PyTorch trace, or a table such as "
             "kernel,grid,block,time_us.\n"
             "Or read the benchmark results of asv, Google Benchmark, nvbench, pytest-benchmark, "
             "hyperfine, NPBench or CuPy, into a profile or a store.\n"
             "The format is detected, a file may be gzipped, and - is standard input.",
    .options = options,
    .examples = "ncu --csv --page raw ./app | warpgauge import - -o app.wgp\n"
                "warpgauge import trace.json.gz -o train.wgp\n"
                "warpgauge import first-launches.ncu.csv all-launches.sqlite -o both.wgp\n"
                "warpgauge import .asv/results --store gs://bucket/project\n"
                "warpgauge import nvbench.json --commit HEAD --store results\n",
    .take_option = take_option,
    .execute = execute,
};
