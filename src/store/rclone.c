#include "store/rclone.h"

#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "profile/case_building.h"

enum { RCLONE_NO_SUCH_FOLDER = 3 };

static const struct {
    const char *scheme, *backend;
} schemes[] = {{"gs://", ":gcs:"}, {"s3://", ":s3:"}, {"az://", ":azureblob:"}};

// rclone's settings, where the user has not set them: a constant, or the cloud's own variable.
typedef struct {
    const char *scheme; // NULL for all
    const char *variable, *value, *copied_from, *unless;
} DefaultSetting;

static const DefaultSetting default_settings[] = {
    {NULL, "RCLONE_TRANSFERS", .value = "16"},
    {NULL, "RCLONE_CHECKERS", .value = "16"},
    {NULL, "RCLONE_LOW_LEVEL_RETRIES", .value = "5"},
    {NULL, "RCLONE_CONTIMEOUT", .value = "20s"},
    {NULL, "RCLONE_ASK_PASSWORD", .value = "false"},
    {"gs://", "RCLONE_GCS_ENV_AUTH", .value = "true", .unless = "RCLONE_GCS_ANONYMOUS"},
    {"gs://", "RCLONE_GCS_BUCKET_POLICY_ONLY", .value = "true"},
    {"gs://", "RCLONE_GCS_NO_CHECK_BUCKET", .value = "true"},
    {"s3://", "RCLONE_S3_ENV_AUTH", .value = "true", .unless = "RCLONE_S3_ACCESS_KEY_ID"},
    {"s3://", "RCLONE_S3_NO_CHECK_BUCKET", .value = "true"},
    {"s3://", "RCLONE_S3_ENDPOINT", .copied_from = "AWS_ENDPOINT_URL_S3"},
    {"s3://", "RCLONE_S3_ENDPOINT", .copied_from = "AWS_ENDPOINT_URL"},
    {"s3://", "RCLONE_S3_REGION", .copied_from = "AWS_REGION"},
    {"s3://", "RCLONE_S3_REGION", .copied_from = "AWS_DEFAULT_REGION"},
    {"s3://", "RCLONE_S3_PROVIDER", .value = "AWS", .unless = "RCLONE_S3_ENDPOINT"},
    {"s3://", "RCLONE_S3_PROVIDER", .value = "Other"},
    {"az://", "RCLONE_AZUREBLOB_ACCOUNT", .copied_from = "AZURE_STORAGE_ACCOUNT"},
    {"az://", "RCLONE_AZUREBLOB_KEY", .copied_from = "AZURE_STORAGE_KEY"},
    {"az://", "RCLONE_AZUREBLOB_ENV_AUTH", .value = "true", .unless = "RCLONE_AZUREBLOB_KEY"},
};

Remote remote_parse(const char *location, Arena *arena) {
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        size_t length = strlen(schemes[i].scheme);
        if (strncmp(location, schemes[i].scheme, length))
            continue;
        if (!location[length] || location[length] == '/')
            escape_with(arena->escape, ERROR_INVALID, "the store %s names no bucket", location);
        return (Remote){arena_format(arena, "%s%s", schemes[i].backend, location + length),
                        location, schemes[i].scheme, false};
    }
    const char *colon = location + strcspn(location, ":/");
    if (*colon != ':')
        return (Remote){.shown = location};
    if (!strncmp(colon, "://", 3) && !memchr(location, ',', (size_t)(colon - location)))
        escape_with(arena->escape, ERROR_INVALID,
                    "a store is a folder, gs://BUCKET, s3://BUCKET, az://CONTAINER or an rclone "
                    "REMOTE:PATH, not %.*s://",
                    (int)(colon - location), location);
    const char *options = strchr(location, ','), *last = strrchr(location, ':');
    if (!options || options > last)
        return (Remote){location, location, "", false};
    return (Remote){location,
                    arena_format(arena, "%.*s%s", (int)(options - location), location, last), "",
                    true};
}

typedef struct {
    Text assignments[COUNT_OF(default_settings)];
    const char *variables[COUNT_OF(default_settings) + 1];
    uint32_t count;
} Environment;

static bool is_set(const Environment *environment, const char *variable) {
    if (!variable)
        return false;
    size_t length = strlen(variable);
    for (uint32_t i = 0; i < environment->count; i++)
        if (!strncmp(environment->variables[i], variable, length) &&
            environment->variables[i][length] == '=')
            return true;
    return getenv(variable);
}

static void fill_environment(Environment *environment, const Remote *remote) {
    for (size_t i = 0; i < COUNT_OF(default_settings); i++) {
        const DefaultSetting *setting = &default_settings[i];
        const char *value = setting->value ? setting->value : getenv(setting->copied_from);
        if (!value || !*value || is_set(environment, setting->variable) ||
            is_set(environment, setting->unless) ||
            (setting->scheme && strcmp(setting->scheme, remote->scheme)))
            continue;
        Text *assignment = &environment->assignments[environment->count];
        text_format(assignment, "%s=%s", setting->variable, value);
        environment->variables[environment->count++] = text_string(assignment);
    }
}

// rclone's last words are the ones that say why.
static void explain_failure(const Remote *remote, Text *log, Error *error) {
    enum { LONGEST = 600 };
    const char *words = last_lines(text_string(log), 3, LONGEST);
    for (const char *at = text_string(log); (at = strstr(at, "Failed to ")); at++)
        words = at;
    while (log->length && log->bytes[log->length - 1] == '\n')
        log->bytes[--log->length] = '\0';
    for (char *at = log->bytes; at && *at; at++)
        if ((uint8_t)*at < ' ')
            *at = ' ';
    // A connection string may hold keys, and rclone may quote it.
    if (!*words || (remote->has_options && strchr(words, '=')))
        words = "run it by hand to see why";
    error_set(
        error, ERROR_SYSTEM,
        "rclone failed on the store %s: %.*s; check the name, the network and the credentials",
        remote->shown, LONGEST, words);
}

// Its exit status. Unless that is 0, the error is set too.
static int run(const Remote *remote, const char *const *argv, Text *output, Error *error) {
    Environment environment = {0};
    fill_environment(&environment, remote);
    Text log = {0};
    Invocation invocation = {.argv = argv,
                             .variables = environment.variables,
                             .output = output ? output : &log,
                             .errors = &log};
    Ending ending;
    if (!process_run(&invocation, &ending, error)) {
        error_prefix(error,
                     "the store %s needs rclone (`apt-get install rclone`): ", remote->shown);
        ending.status = -1;
    } else if (ending.status) {
        explain_failure(remote, &log, error);
    }
    for (uint32_t i = 0; i < environment.count; i++)
        text_release(&environment.assignments[i]);
    text_release(&log);
    return ending.status;
}

static Path remote_folder(const Remote *remote, const char *folder) {
    Path path = path_join(remote->path, folder);
    size_t length = strlen(remote->path);
    if (remote->path[length - 1] == ':') // "remote:/x" would be absolute
        memmove(path.text + length, path.text + length + 1, strlen(path.text + length));
    return path;
}

bool remote_walk(const Remote *remote, const char *folder, FileVisitor *visit, void *context,
                 Error *error) {
    Text lines = {0};
    Path path = remote_folder(remote, folder);
    int status = run(remote,
                     WORDS("rclone", "lsf", "--recursive", "--files-only", "--fast-list",
                           "--format=sp", "--", path.text),
                     &lines, error);
    bool ok =
        (!status || status == RCLONE_NO_SUCH_FOLDER) && (!lines.failed || error_no_memory(error));
    for (char *rest = lines.bytes, *line; ok && (line = strsep(&rest, "\n"));) {
        char *separator;
        uint64_t size = strtoull(line, &separator, 10);
        ok = *separator != ';' || visit(separator + 1, size, context, error);
    }
    text_release(&lines);
    return ok;
}

bool remote_copy(const Remote *remote, Transfer transfer, const Text *names, const char *scratch,
                 Error *error) {
    Path list = path_join(scratch, "names");
    bool is_up = transfer == TRANSFER_UP;
    const char *argv[] = {"rclone",
                          "copy",
                          "--checksum",
                          "--no-traverse",
                          "--no-update-modtime",
                          "--files-from-raw",
                          list.text,
                          "--",
                          is_up ? scratch : remote->path,
                          is_up ? remote->path : scratch,
                          NULL};
    if (names->failed)
        return error_no_memory(error);
    if (!names->length)
        return true;
    if (!file_put(list.text, names->bytes, names->length, error))
        return false;
    int status = run(remote, argv, NULL, error);
    return !status || (!is_up && status == RCLONE_NO_SUCH_FOLDER);
}

bool remote_copy_folder(const Remote *remote, const char *folder, const char *to, Error *error) {
    Path path = remote_folder(remote, folder);
    int status =
        run(remote, WORDS("rclone", "copy", "--checksum", "--fast-list", "--", path.text, to), NULL,
            error);
    return !status || status == RCLONE_NO_SUCH_FOLDER;
}
