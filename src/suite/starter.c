// The suite file that `bench init` writes.
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "suite/suite.h"

typedef struct {
    const char *marker, *build, *run;
} Guess;

#define PYTHON_BUILD "python3 -m pip install --no-deps --target build/site ."
#define PYTHON_RUN "PYTHONPATH=build/site python3 benchmarks/example.py --size {size}"
#define PROGRAM_RUN "build/example --size {size}"

static const Guess guesses[] = {
    {"pyproject.toml", PYTHON_BUILD, PYTHON_RUN},
    {"setup.py", PYTHON_BUILD, PYTHON_RUN},
    {"Makefile", "make", PROGRAM_RUN},
    {"CMakeLists.txt", "cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build",
     PROGRAM_RUN},
    {NULL, "nvcc -arch=sm_80 -lineinfo example.cu -o example", "./example --size {size}"},
};

static const char starter[] =
    "# What `warpgauge bench` measures. Edit the three lines marked EDIT, and then:\n"
    "#   warpgauge bench              measures the working tree\n"
    "#   warpgauge bench --releases   measures every release\n"
    "#   warpgauge bench check        judges this branch against its fork point\n"
    "\n"
    "[suite]\n"
    "# EDIT: how to build. It runs in this folder of a fresh checkout of each commit. With nvcc's\n"
    "# -lineinfo, causes name lines of your source.\n"
    "build = %s\n"
    "\n"
    "# A release can be installed instead. {version} is its tag without the leading letters.\n"
    "# wheel = my-package=={version}\n"
    "\n"
    "# Today's version of these is copied over each checkout, so old commits run new benchmarks.\n"
    "# benchmark_files = benchmarks/\n"
    "\n"
    "# Names from `warpgauge gpus`, or files that describe a card.\n"
    "gpus = a100\n"
    "\n"
    "# A larger slowdown fails the check. Measured values also get a threshold from their noise.\n"
    "threshold = 1%%\n"
    "# threshold.peak_memory_bytes = 10%%\n"
    "timeout = 1h\n"
    "\n"
    "# A folder, gs://BUCKET/PATH, s3://BUCKET/PATH or az://CONTAINER/PATH.\n"
    "store = " SUITE_OWN_FOLDER "/store\n"
    "\n"
    "# The tags that are releases, and the branch that pull requests go to.\n"
    "releases = v*\n"
    "# base = main\n"
    "\n"
    "# One section for each benchmark. It may have its own gpus, threshold and timeout.\n"
    "[benchmark example]\n"
    "# EDIT: any CUDA program or Python script.\n"
    "run = %s\n"
    "# EDIT: it runs once for each combination of its parameters.\n"
    "param.size = 1024, 65536\n"
    "# Any key of a GPU description can vary too.\n"
    "# gpu.l2_kib = 40960, 20480\n"
    "# Options for `warpgauge run`.\n"
    "# options = --sample\n"
    "\n"
    "# An existing suite (nvbench, gbench, asv or npbench), with a result for each of its cases:\n"
    "# [benchmark kernels]\n"
    "# suite = nvbench\n"
    "# run = build/nvbench_example\n"
    "\n"
    "# Host code, under `warpgauge record`:\n"
    "# [benchmark planner]\n"
    "# on = record\n"
    "# run = build/planner\n"
    "\n"
    "# On a real GPU, writing any file that `warpgauge import` reads:\n"
    "# [benchmark real]\n"
    "# on = native\n"
    "# run = build/nvbench_example --json {results}\n";

static const Guess *guess_project(const char *path) {
    const char *slash = strrchr(path, '/');
    const Guess *guess = guesses;
    for (; guess->marker; guess++) {
        char marker[PATH_MAX];
        snprintf(marker, sizeof marker, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path,
                 guess->marker);
        if (!access(marker, F_OK))
            break;
    }
    return guess;
}

bool suite_write_starter(const char *path, Error *error) {
    FILE *file = fopen(path, "wx");
    if (!file && errno == EEXIST)
        return error_set(error, ERROR_INVALID, "%s exists; edit it, or remove it to start again",
                         path);
    const Guess *guess = guess_project(path);
    bool ok = file && fprintf(file, starter, guess->build, guess->run) > 0;
    ok = file && !fclose(file) && ok;
    return ok || error_set(error, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
}
