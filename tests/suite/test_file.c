// Reading suite files, and telling which stored results they would have measured.
#include <math.h>

#include "base/folders.h"
#include "suite/results.h"
#include "suite/revisions.h"
#include "support/unit.h"

#define PATH "/project/warpgauge.ini"

static void a_suite_reads_however_it_was_saved(void **state) {
    (void)state;
    static const char text[] = "\xef\xbb\xbf[Benchmark \"a [b]\"]  # first\r\n"
                               "\tRun = cd build; ./a {n}\r\n"
                               "\tparam.n = 1, 2 \"x, y\"  # sizes\r\n"
                               "\t    4\r\n"
                               "\tthreshold.energy_j = off\r\n"
                               "[suite]\r\n"
                               "threshold = 2.5 %\r\n"
                               "timeout = 1.5m\r\n"
                               "gpu.L2_KIB = 1024\r\n"
                               "store = results";
    Suite suite;
    Error error;
    assert_true(suite_parse(&suite, text, PATH, &error));
    const Benchmark *benchmark = suite.benchmarks.items;
    assert_string_equal(benchmark->name, "a [b]");
    assert_string_equal(benchmark->run, "cd build; ./a {n}");
    assert_int_equal(benchmark->parameters.items->values.count, 4);
    assert_string_equal(benchmark->parameters.items->values.items[2], "x, y");
    assert_string_equal(benchmark->gpu_keys.items->name, "l2_kib");
    assert_true(benchmark->timeout_s == 90);
    assert_true(benchmark_threshold(benchmark, "time_ns") == 0.025);
    assert_true(isinf(benchmark_threshold(benchmark, "energy_j")));
    assert_string_equal(suite.store, "/project/results");
    suite_release(&suite);
}

static void mistakes_are_named_with_their_line(void **state) {
    (void)state;
    static const char *const mistakes[][2] = {
        {"build = make", ":1: put [suite]"},
        {"[suite\n", ":1: the heading"},
        {"[suite]\nbiuld = make", ":2: [suite] has no key 'biuld'; did you mean 'build'?"},
        {"[suite]\nbuild = a\nbuild = b", ":3: build was already given on line 2"},
        {"[suite]\nthreshold = -1", ":2: threshold takes a percentage"},
        {"[suite]\ntimeout = 5 days", ":2: timeout takes a time"},
        {"[suite]\ngpu.l2_kb = 1", "did you mean 'l2_kib'"},
        {"[suite]\nbenchmark_files = a/../..", "is not below"},
        {"[benchmarks a]", "not [benchmarks]"},
        {"[benchmark a]", ":1: the benchmark needs `run"},
        {"[benchmark a]\nrun = x\n[benchmark a]", ":3: line 1 has"},
        {"[benchmark a]\nrun = x {size}", ":2: {size} has no value"},
        {"[benchmark a]\nrun = x 'y", ":2: a quote"},
        {"[benchmark a]\nrun = x\nparam.n = 1000, 1e3", ":3: param.n has the value '1e3' twice"},
        {"[benchmark a]\nrun = \"x y\"", ":2: remove the quotes"},
        {"[benchmark a]\nrun = x\non = native", "{results}"},
        {"[benchmark a]\nrun = x\non = record\ngpus = t4", ":4: gpus is only for"},
        {"[accept a]\nchange = 3%", "reason"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        Suite suite;
        Error error;
        assert_false(suite_parse(&suite, mistakes[i][0], PATH, &error));
        assert_contains(error.message, mistakes[i][1]);
        suite_release(&suite);
    }
}

static void only_commands_that_need_a_shell_get_one(void **state) {
    (void)state;
    Arena arena = {0};
    Parameters values = {&(Parameter){"n", "a b;"}, 1, 1};
    Script plain = script_read(&arena, "./x --n={n} \\\n'{other}' \"\" # {n}", &values);
    assert_false(plain.needs_shell);
    assert_string_equal(strings_joined(&arena, &plain.words, "|"), "./x|--n=a b;|{other}|");
    static const char *const shelled[] = {"A=1 x", "x | y", "x \"$HOME\"", "x *.cu", "x\ny"};
    for (size_t i = 0; i < COUNT_OF(shelled); i++)
        assert_true(script_read(&arena, shelled[i], &values).needs_shell);
    arena_release(&arena);
}

static void results_of_another_model_are_stale(void **state) {
    (void)state;
    Error error;
    Text folder = {0};
    assert_true(folder_make_temporary(&folder, &error));
    assert_true(process_check(&(Invocation){.argv = WORDS("git", "init", "--quiet", folder.bytes),
                                            .variables = WORDS(WITHOUT_GIT_VARIABLES)},
                              &error));
    Arena arena = {0};
    Request request = {.suite = arena_format(&arena, "%s/" SUITE_FILE, folder.bytes)};
    assert_true(file_write_text(request.suite, "[benchmark a]\nrun = x\n", &error));
    Session session;
    assert_true(session_open(&session, &request, NULL, NULL, &error));
    static const char *const versions[] = {WARPGAUGE_VERSION, "0.0.1"};
    Revisions revisions = {0};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        GitCommit commit = {.hash = arena_format(&arena, "%040zu", i), .subject = ""};
        Revision *revision = *LIST_PUSH(&arena, revisions) = revision_of(&session, &commit);
        CaseSet set = {0};
        assert_true(case_set_add(&set, &(Case){.benchmark = "a"}, &error) &&
                    result_stamp(&session, revision, session.points.items, 1, &set, &error) &&
                    case_set_text(&set, FACT_MODEL_VERSION, versions[i], &error) &&
                    store_put_results(session.store, revision->place, &set, &error));
        case_set_release(&set);
    }
    assert_true(store_flush(session.store, NULL, &error));
    assert_true(results_find(&session, &revisions, &error));
    assert_non_null(revisions.items[0]->results->store);
    assert_null(revisions.items[1]->results->store);
    assert_contains(revisions.items[1]->results->stale, "model");
    session_close(&session);
    folder_remove(folder.bytes);
    text_release(&folder);
    arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_suite_reads_however_it_was_saved),
        cmocka_unit_test(mistakes_are_named_with_their_line),
        cmocka_unit_test(only_commands_that_need_a_shell_get_one),
        cmocka_unit_test(results_of_another_model_are_stale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
