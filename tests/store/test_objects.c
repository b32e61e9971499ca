#include <unistd.h>

#include "sets.h"
#include "store/files.h"
#include "store/store.h"

static const StorePlace history = {SHELF_COMMITS, NULL};
static Text folder;
static Store *store;

static int open_store(void **state) {
    (void)state;
    MUST(folder_make_temporary(&folder, &error) &&
         (store = store_open(path_join(folder.bytes, "new/store").text, &error)));
    return 0;
}

static int remove_store(void **state) {
    (void)state;
    store_close(store);
    folder_remove(folder.bytes);
    text_release(&folder);
    return 0;
}

static uint32_t put(StorePlace place, const char *gpu, int date, const char *benchmark,
                    double time) {
    CaseSet set = {0};
    uint32_t added = 0;
    add(&set, benchmark, TIME(.value = time));
    MUST(case_set_text(&set, FACT_COMMIT, "abc", &error) &&
         case_set_text(&set, FACT_GPU, gpu, &error) &&
         case_set_number(&set, FACT_RUN_DATE, date, &error) &&
         store_put_results(store, place, &set, &error) && store_flush(store, &added, &error));
    case_set_release(&set);
    return added;
}

static StoredRuns runs_of(StorePlace place) {
    StoredRuns runs = {0};
    MUST(store_read(store, place, (const char *[]){"absent", "abc"}, 2, &runs, &error));
    return runs;
}

static void shards_and_reruns_merge_and_pulls_stay_apart(void **state) {
    (void)state;
    StorePlace pull = {SHELF_PULLS, "../a b/~41"};
    assert_int_equal(put(history, "a100", 20, "x", 2), 1);
    assert_int_equal(put(history, "a100", 20, "x", 2), 0);
    put(history, "a100", 10, "x", 1);
    put((StorePlace){SHELF_RELEASES, "v1"}, "a100", 15, "y", 3);
    put(history, "t4", 30, "x", 4);
    put(pull, "a100", 40, "x", 5);
    StoredRuns runs = runs_of(history);
    assert_int_equal(runs.sets.count, 2);
    const Case *cases = runs.sets.items[0].cases.items;
    assert_true(cases[0].values->value == 2 && cases[1].values->value == 3);
    assert_string_equal(run_fact(&runs.sets.items[1].info, FACT_GPU), "t4");
    stored_runs_release(&runs);
    runs = runs_of(pull);
    assert_true(runs.sets.count == 1 && runs.sets.items->cases.items->values->value == 5);
    stored_runs_release(&runs);
}

static bool loads(const StoreEntry *entry, const char *path, const Text *bytes, size_t length) {
    CaseSet set = {0};
    MUST(file_put(path, bytes->bytes, length, &error));
    bool ok = store_load(store, entry, &set, &error);
    bool is_right = ok && set.cases.count == 1 && set.cases.items->values->value == 2;
    assert_true(is_right || (!ok && error.kind <= ERROR_UNSUPPORTED));
    case_set_release(&set);
    return ok;
}

static void no_torn_or_changed_object_is_read_as_another(void **state) {
    (void)state;
    StoreListing listing;
    Text bytes = {0};
    put(history, "a100", 20, "x", 2);
    MUST(store_list(store, &listing, &error));
    Path path = path_join(path_join(folder.bytes, "new/store").text, listing.items->name);
    MUST(file_read_whole(path.text, &bytes, &error));
    for (size_t i = 0; i < bytes.length; i++) {
        bytes.bytes[i] ^= 0x10;
        loads(listing.items, path.text, &bytes, bytes.length);
        bytes.bytes[i] ^= 0x10;
        assert_false(loads(listing.items, path.text, &bytes, i));
    }
    StoredRuns runs = runs_of(history);
    assert_true(!runs.sets.count && runs.damaged.count == 1);
    stored_runs_release(&runs);
    put(history, "a100", 20, "x", 2); // mends it
    runs = runs_of(history);
    assert_true(runs.sets.count == 1 && !runs.damaged.count);
    stored_runs_release(&runs);
    bytes.bytes[4] = 2;
    assert_false(loads(listing.items, path.text, &bytes, bytes.length));
    assert_contains(error.message, "format 2");
    text_release(&bytes);
}

static void pages_cannot_leave_their_folder(void **state) {
    (void)state;
    static const char *const names[] = {"../x", "/x", "a/../../x", "a\nb", ""};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_false(store_put_pages(store, names[i], FIXTURES "/pages.c", &error));
    assert_null(store_attachment(store, "../results/format-1", &error));
    Text name = {0};
    store_page_folder((StorePlace){SHELF_PULLS, "../x y"}, "abc", &name);
    assert_string_equal(name.bytes, "pulls/~2E.~2Fx~20y/abc");
    text_release(&name);
}

// Both were made from files/hyperfine.json.
static void format_1_is_read(void **state) {
    (void)state;
    StoredRuns runs = {0};
    CaseSet profile = {0};
    Store *old = store_open(FIXTURES "/format-1", &error);
    MUST(old && store_read(old, history, NULL, 0, &runs, &error) &&
         case_set_load(&profile, FIXTURES "/format-1.wgp", &error));
    assert_int_equal(runs.sets.count, 1);
    for (int i = 0; i < 2; i++) {
        const Case *cases = i ? profile.cases.items : runs.sets.items->cases.items;
        assert_string_equal(cases[0].benchmark, "./app 8");
        assert_string_equal(cases[0].parameters->value, "8");
        assert_true(cases[0].values->value == 2.5e8 && cases[0].values->samples[2] == 5e8);
        assert_string_equal(cases[1].reason, "exit status 3");
    }
    case_set_release(&profile);
    stored_runs_release(&runs);
    store_close(old);
}

#define IN_A_STORE(test) cmocka_unit_test_setup_teardown(test, open_store, remove_store)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_A_STORE(shards_and_reruns_merge_and_pulls_stay_apart),
        IN_A_STORE(no_torn_or_changed_object_is_read_as_another),
        IN_A_STORE(pages_cannot_leave_their_folder),
        cmocka_unit_test(format_1_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
