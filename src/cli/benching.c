#include "cli/benching.h"

Request bench_request = {.executor = execute_locally, .say = say};

static bool repeat(Repeated *values, const char *option, const char *value, Error *error) {
    if (values->count == MOST_REPEATED)
        return error_set(error, ERROR_INVALID, "%s may be given %d times", option, MOST_REPEATED);
    values->items[values->count++] = value;
    return true;
}

static bool take_executor(const char *value, Error *error) {
    static const char *const names[] = {"local", "slurm"};
    static Executor *const executors[] = {execute_locally, execute_on_slurm};
    unsigned choice;
    if (!parse_choice("--executor", value, names, COUNT_OF(names), &choice, error))
        return false;
    bench_request.executor = executors[choice];
    return true;
}

bool benching_take_option(int option, const char *value, Error *error) {
    enum { MOST_JOBS = 100000 };
    Request *request = &bench_request;
    uint64_t jobs;
    if (value && !*value)
        return error_set(error, ERROR_INVALID, "an option's value is empty");
    switch (option) {
    case OPTION_SUITE_FILE: request->suite = value; return true;
    case OPTION_STORE: request->store = value; return true;
    case OPTION_MACHINE: request->machine = value; return true;
    case OPTION_FILTER: return repeat(&request->filters, "--filter", value, error);
    case OPTION_CARD: return repeat(&request->gpus, "--gpu", value, error);
    case OPTION_GRID: return repeat(&request->changes, "--set", value, error);
    case OPTION_EXECUTOR: return take_executor(value, error);
    case OPTION_AGAIN: return request->again = true;
    case OPTION_RETRY_FAILED: return request->retry_failed = true;
    case OPTION_READ_ONLY: return request->read_only = true;
    case 'v': return request->verbose = true;
    case OPTION_THRESHOLD:
        request->has_threshold = parse_threshold(value, &request->threshold, error);
        request->threshold /= 100;
        return request->has_threshold;
    default:
        if (!parse_whole("--jobs", value, 1, MOST_JOBS, &jobs, error))
            return false;
        request->jobs = (unsigned)jobs;
        return true;
    }
}

int with_session(SessionWork *work, const Arguments *arguments, const char *job_folder) {
    // Static, since they change between setjmp and longjmp.
    static Session session;
    static Error error;
    static int status = EXIT_BAD_INPUT;
    static bool ok;
    Escape escape = {.error = &error};
    process_catch_interruptions();
    if (!setjmp(escape.target))
        ok = session_open(&session, &bench_request, job_folder, &escape, &error) &&
             work(&session, arguments, &status, &error);
    session_close(&session);
    if (process_interruption() && !job_folder)
        say("interrupted; the same command goes on from here");
    fflush(stdout);
    process_end_if_interrupted();
    return ok ? status : fail_with(&error);
}

int status_of_verdict(Verdict verdict) {
    return verdict == VERDICT_FINE         ? EXIT_FINE
           : verdict == VERDICT_REGRESSION ? EXIT_REGRESSION
                                           : EXIT_NO_VERDICT;
}
