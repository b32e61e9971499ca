// Finds the program, and tells what kind of file it is.
#include <unistd.h>

#include "doctor/binary.h"
#include "doctor/device_code.h"

void examine_permission(Checkup *checkup, const char *path) {
    if (access(path, X_OK))
        report_check(checkup, HEALTH_PROBLEM, "file", "it is not executable")->cure = "chmod +x it";
}

static bool is_python(const char *path) {
    const char *name = basename(path);
    return !strncmp(name, "python", strlen("python")) &&
           !name[strlen("python") + strspn(name + strlen("python"), "0123456789.t")];
}

// Reports an option that makes Python ignore PYTHONPATH, and finds the script.
static void examine_python_command(Checkup *checkup, const char *interpreter, char *const *words) {
    for (; *words && **words == '-'; words++) {
        size_t switches = strcspn(*words, "cmWX");
        char taking = (*words)[switches];
        if ((*words)[1] == '-')
            continue;
        if (strcspn(*words, "IES") < switches)
            report_check(checkup, HEALTH_WARNING, "Python",
                         "%s turns off Warpgauge's hooks for clients", *words)
                ->cure = "leave out -I, -E and -S";
        if (taking == 'c' || taking == 'm') {
            examine_python(checkup, interpreter, NULL);
            return;
        }
        words += taking && !(*words)[switches + 1] && words[1];
    }
    if (*words && access(*words, R_OK))
        escape_with(checkup->arena.escape, ERROR_NOT_FOUND, "cannot read %s: %m", *words);
    examine_python(checkup, interpreter, *words);
}

static const char *locate(Checkup *checkup, const char *name) {
    return strchr(name, '/') ? (access(name, X_OK) ? NULL : name) : find_on_path(checkup, name);
}

static void examine_script(Checkup *checkup, const char *path, Bytes file) {
    enum { LONGEST_FIRST_LINE = 255, MOST_WORDS = 8 };
    char *line =
        checkup_text(checkup, "%.*s", (int)MIN(file.size, LONGEST_FIRST_LINE), file.start) + 2;
    line[strcspn(line, "\n")] = '\0';
    char *words[MOST_WORDS + 2] = {0};
    size_t count = 0;
    for (char *word; count < MOST_WORDS && (word = strsep(&line, " \t"));) {
        bool is_for_env =
            !count && (!strcmp(basename(word), "env") || *word == '-' || strchr(word, '='));
        if (*word && !is_for_env)
            words[count++] = word;
    }
    const char *interpreter = count ? locate(checkup, words[0]) : NULL;
    if (!interpreter) {
        report_check(checkup, HEALTH_PROBLEM, "file", "%s is a script for '%s', which is not found",
                     path, count ? words[0] : "")
            ->cure =
            count && strchr(words[0], '\r') ? "give it Unix line ends" : "mend its first line";
        return;
    }
    report_check(checkup, HEALTH_OK, "file", "%s is a script for %s", path, interpreter);
    words[count] = (char *)path;
    if (is_python(interpreter))
        examine_python_command(checkup, interpreter, words + 1);
    else
        examine_permission(checkup, path);
}

static bool has_suffix(const char *path, const char *suffix) {
    const char *last = strrchr(path, '.');
    return last && !strcmp(last, suffix);
}

static bool is_loadable(Bytes file) {
    Elf64_Ehdr header;
    return bytes_start_with(file, ELFMAG) &&
           (!bytes_read(file, 0, &header, sizeof header) ||
            (header.e_machine != EM_CUDA && header.e_type != ET_REL));
}

static bool is_device_code(const char *path, Bytes file) {
    return bytes_start_with(file, ELFMAG) || bytes_start_with(file, FATBIN_MAGIC) ||
           bytes_start_with(file, "!<arch>\n") || has_suffix(path, ".ptx");
}

// Executable text without a `#!` line is given to the shell.
static bool is_shell_script(const char *path, Bytes file) {
    enum { TELLING_BYTES = 256 };
    return file.size && !access(path, X_OK) && !has_suffix(path, ".cu") &&
           !memchr(file.start, '\0', MIN(file.size, TELLING_BYTES));
}

static void examine_file(Checkup *checkup, const char *path, Bytes file) {
    const char *python;
    if (is_loadable(file)) {
        examine_native(checkup, path, file);
    } else if (is_device_code(path, file)) {
        report_check(checkup, HEALTH_NOTE, "file", "%s is no program, so only its kernels are read",
                     path);
        checkup->uses_cuda = examine_device_code(checkup, basename(path), file, HEALTH_PROBLEM);
    } else if (bytes_start_with(file, "#!")) {
        examine_script(checkup, path, file);
    } else if (has_suffix(path, ".py") && (python = find_on_path(checkup, "python3"))) {
        examine_python(checkup, python, path);
    } else if (is_shell_script(path, file)) {
        report_check(checkup, HEALTH_OK, "file", "%s is taken for a script for /bin/sh", path);
    } else {
        report_check(checkup, HEALTH_PROBLEM, "file", "%s is neither a Linux program nor a script",
                     path)
            ->cure = has_suffix(path, ".cu") ? "build it first: nvcc -arch=sm_80 -lineinfo" : NULL;
    }
}

void examine_program(Checkup *checkup) {
    const char *name = checkup->command[0];
    const char *path = strchr(name, '/') ? NULL : find_on_path(checkup, name);
    path = path ? path : name;
    Bytes file;
    Error error;
    if (!binary_open(path, &file, &error))
        escape_with(checkup->arena.escape, error.kind, "%s", error.message);
    if (is_python(path))
        examine_python_command(checkup, path, checkup->command + 1);
    else
        examine_file(checkup, path, file);
    binary_close(file);
    if (!checkup->uses_cuda && checkup_prognosis(checkup) != CANNOT_RUN)
        report_check(checkup, HEALTH_NOTE, "CUDA",
                     "no sign of it; what the program loads or starts later is simulated too")
            ->cure = "give `doctor` that library or program";
}
