// warpgauge import
#include "report/import.h"

#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "import/number.h"

enum {
    OPTION_GPU = OPTION_OWN,
    OPTION_TIME_UNIT,
    OPTION_DECIMAL,
    OPTION_WHERE,
    OPTION_RENAME,
    OPTION_COLUMNS,
    OPTION_APPEND,
    OPTION_JOIN,
};

static volatile sig_atomic_t stop_signal;
static ImportOptions settings = {.interrupted = &stop_signal};
static const char *output_path;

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
    case OPTION_GPU: settings.gpu = value; return true;
    case OPTION_TIME_UNIT: return take_time_unit(value, error);
    case OPTION_DECIMAL: return take_decimal(value, error);
    case OPTION_WHERE: return take_setting("--where", value, &settings.where, error);
    case OPTION_RENAME: return take_setting("--rename", value, &settings.rename, error);
    case OPTION_COLUMNS: settings.columns = value; return true;
    case OPTION_APPEND: return take_several(SEVERAL_APPENDED, error);
    case OPTION_JOIN: return take_several(SEVERAL_JOINED, error);
    default: output_path = value; return true;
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

static int execute(const Arguments *arguments) {
    uint32_t count = (uint32_t)arguments->operand_count;
    if (!count || !output_path)
        return fail_usage(&import_command, "takes the files to read, and -o PROFILE");
    Error error;
    ImportedFile *files = calloc(count, sizeof *files);
    for (uint32_t i = 0; files && i < count; i++)
        files[i].name = arguments->operands[i];
    catch_stop_signals();
    Profile *profile =
        files || error_no_memory(&error) ? profile_create(output_path, &error) : NULL;
    bool ok = profile && import_files(files, count, &settings, profile, &error) &&
              profile_publish(profile, &error) &&
              tell(profile, files, count, arguments->format, &error);
    profile_close(profile);
    free(files);
    if (stop_signal)
        raise(stop_signal);
    return ok ? EXIT_FINE : fail_with(&error);
}

static const Option options[] = {
    {'o', "output", "PROFILE", "the profile to write"},
    {OPTION_GPU, "gpu", "GPU", "the card, where the files do not say"},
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
    FORMAT_OPTION("of the summary"),
    {0},
};

const Command import_command = {
    .name = "import",
    .summary = "make a profile from a real GPU's profiler output",
    .usage = "FILE... -o PROFILE [OPTION]...",
    .about = "Make a profile from what a real GPU's profiler exported: Nsight Compute CSV, nvprof "
             "CSV, Nsight Systems CSV or SQLite, a PyTorch trace, or a table such as "
             "kernel,grid,block,time_us. The format is detected, a file may be gzipped, and - is "
             "standard input.",
    .options = options,
    .examples = "ncu --csv --page raw ./app | warpgauge import - -o app.wgp\n"
                "warpgauge import trace.json.gz -o train.wgp\n"
                "warpgauge import first-launches.ncu.csv all-launches.sqlite -o both.wgp\n",
    .take_option = take_option,
    .execute = execute,
};
