#include "gpu/builtin.h"
#include "gpu/description.h"
#include "gpu/keys.h"
#include "support/unit.h"

static Error error;

static Gpu load(const char *name) {
    Gpu gpu;
    if (!gpu_load(&gpu, name, &error))
        fail_msg("%s", error.message);
    return gpu;
}

static void assert_same(const Gpu *left, const Gpu *right) {
    for (const GpuKey *key = gpu_keys; key < gpu_keys + GPU_KEY_COUNT; key++)
        assert_string_equal(gpu_key_value(left, key).text, gpu_key_value(right, key).text);
}

// Parses the a100's description with every `old` replaced.
static bool parse_edited(Gpu *gpu, const char *old, const char *replacement) {
    Gpu a100 = load("a100");
    Text original = {0}, edited = {0};
    gpu_write(&a100, &original);
    assert_contains(original.bytes, old);
    const char *rest = original.bytes;
    for (const char *found; (found = strstr(rest, old)); rest = found + strlen(old))
        text_format(&edited, "%.*s%s", (int)(found - rest), rest, replacement);
    text_format(&edited, "%s", rest);
    bool ok = gpu_parse(gpu, edited.bytes, "mine.ini", &error);
    text_release(&original);
    text_release(&edited);
    return ok;
}

static void names_mean_their_products(void **state) {
    (void)state;
    static const struct {
        const char *name;
        uint32_t sms, dram_gib, capability;
    } cards[] = {
        {"v100", 80, 32, 70},    {"t4", 40, 16, 75},   {"rtx2080ti", 68, 11, 75},
        {"A100", 108, 80, 80},   {"a40", 84, 48, 86},  {"a6000", 84, 48, 86},
        {"rtx3090", 82, 24, 86}, {"l40", 142, 48, 89}, {"rtx4090", 128, 24, 89},
        {"h100", 132, 80, 90},
    };
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        Gpu gpu = load(cards[i].name);
        assert_int_equal(gpu.sms, cards[i].sms);
        assert_int_equal(gpu.dram_gib, cards[i].dram_gib);
        assert_int_equal(gpu.compute_capability, cards[i].capability);
    }
}

static void every_builtin_survives_being_written(void **state) {
    (void)state;
    for (const BuiltinGpu *builtin = builtin_gpus; builtin->name; builtin++) {
        Gpu gpu = load(builtin->name), again;
        assert_string_equal(gpu.name, builtin->name);
        Text text = {0};
        gpu_write_explained(&gpu, &text);
        assert_true(gpu_parse(&again, text.bytes, "again", &error));
        assert_same(&gpu, &again);
        text_release(&text);
    }
}

static void editors_habits_change_nothing(void **state) {
    (void)state;
    static const char *const edits[][2] = {
        {"\n", "\r\n"},
        {"\n", "\r"},
        {"\n", "\n\t  "},
        {"\n", " ; note\n"},
        {" = ", ": "},
        {" ", "\xc2\xa0 "},
        {"sms = 108", "SMs='108'"},
        {"[card]\n", ""},
        {"format", "\xef\xbb\xbf# note\nformat"},
        {"format = 1", ""},
        {"compute_capability = 80", "compute_capability = 8.0"},
    };
    Gpu a100 = load("a100"), gpu;
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        assert_true(parse_edited(&gpu, edits[i][0], edits[i][1]));
        assert_same(&gpu, &a100);
    }
}

static void mistakes_are_named_with_their_line(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"sms = 108", "smss = 108", "mine.ini:7: unknown key 'smss'; did you mean 'sms'?"},
        {"sms = 108", "sms = 0", "mine.ini:7: sms is 0, but must be from 1 to"},
        {"sms = 108", "sms = 1.5", "must be a whole number"},
        {"sms = 108", "sms = 1,080", "not a number"},
        {"sms = 108", "sms 108", "mine.ini:7: expected 'key = value'"},
        {"sms = 108", "sms = 108\nsms = 54", "mine.ini:8: sms was already set on line 7"},
        {"sms = 108", "", "no value for sms"},
        {"= lru", "= mru", "l1_replacement is 'mru', but must be fifo, "},
        {"l2_partitions = 2", "l2_partitions = 3", "must be a power of two"},
        {"format = 1", "format = 2", "format '2'"},
    };
    Gpu gpu;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(parse_edited(&gpu, cases[i][0], cases[i][1]));
        assert_contains(error.message, cases[i][2]);
    }
}

static void keys_can_be_set_and_are_checked_together(void **state) {
    (void)state;
    Gpu gpu = load("a100");
    assert_true(gpu_set(&gpu, "sms=37", &error) && gpu_set(&gpu, "dram.dram_gbps=1e3", &error));
    assert_true(gpu.sms == 37 && gpu.dram_gbps == 1000 && gpu_check(&gpu, &error));
    assert_false(gpu_set(&gpu, "sms", &error));
    assert_true(gpu_set(&gpu, "l1_latency=9999", &error));
    assert_false(gpu_check(&gpu, &error));
    assert_contains(error.message, "l1_latency (9999) must be less than l2_latency");
}

static void a_whole_file_of_format_1_keeps_its_meaning(void **state) {
    (void)state;
    Gpu gpu = load(FORMAT_1_FILE);
    assert_true(gpu.sms == 80 && gpu.dram_latency == 426 && gpu.l2_slice_bytes_per_clock == 27.74);
    assert_true(gpu.dram_latency_mhz == 0 && gpu.dram_refresh_ns == 0 && gpu.dram_merge_ns == 0);
    assert_true(gpu.l2_partitions == 1 && gpu.l2_dirty_share == 1 && gpu.l1_reserved_kib == 0);
    assert_string_equal(gpu_key_value(&gpu, &gpu_keys[GPU_KEY_INDEX_l2_replacement]).text, "lru");
}

static void set_turns_a_card_into_its_siblings(void **state) {
    (void)state;
    static const char *const siblings[][10] = {
        {"a40", "sms=84", "clock_mhz=1740", "dram_gbps=696", "dram_gib=48"},
        {"a6000", "sms=84", "clock_mhz=1800", "dram_gbps=768", "dram_gib=48"},
        {"a4000", "sms=48", "clock_mhz=1560", "dram_gbps=448", "dram_gib=16", "l2_kib=4096",
         "l2_slices=32", "dram_channels=16", "dram_bus_bits=256"},
    };
    for (size_t i = 0; i < COUNT_OF(siblings); i++) {
        Gpu gpu = load("rtx3090"), sibling = load(siblings[i][0]);
        assert_true(gpu_set(&gpu, "tensor_fp32_fmas=512", &error));
        for (const char *const *change = siblings[i] + 1; *change; change++)
            assert_true(gpu_set(&gpu, *change, &error));
        for (const GpuKey *key = &gpu_keys[GPU_KEY_INDEX_product + 1];
             key < gpu_keys + GPU_KEY_COUNT; key++)
            if (strcmp(key->section, "power") != 0)
                assert_string_equal(gpu_key_value(&gpu, key).text,
                                    gpu_key_value(&sibling, key).text);
    }
}

// Tensor cores are the one part of an SM that NVIDIA slows on some products.
static void cards_of_one_architecture_share_their_sm(void **state) {
    (void)state;
    for (const BuiltinGpu *first = builtin_gpus; first->name; first++) {
        for (const BuiltinGpu *second = first + 1; second->name; second++) {
            Gpu a = load(first->name), b = load(second->name);
            if (a.compute_capability != b.compute_capability)
                continue;
            for (const GpuKey *key = gpu_keys; key < gpu_keys + GPU_KEY_COUNT; key++)
                if (strstr("sm pipes l1", key->section) && !strstr(key->name, "_fmas"))
                    assert_string_equal(gpu_key_value(&a, key).text, gpu_key_value(&b, key).text);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_mean_their_products),
        cmocka_unit_test(every_builtin_survives_being_written),
        cmocka_unit_test(editors_habits_change_nothing),
        cmocka_unit_test(mistakes_are_named_with_their_line),
        cmocka_unit_test(keys_can_be_set_and_are_checked_together),
        cmocka_unit_test(a_whole_file_of_format_1_keeps_its_meaning),
        cmocka_unit_test(set_turns_a_card_into_its_siblings),
        cmocka_unit_test(cards_of_one_architecture_share_their_sm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
