// Images that nvcc made from scale.cu, and others put together by hand.
#include <stdlib.h>

#include "image/files.h"
#include "ptx/fatbin.h"
#include "ptx/image.h"
#include "support/unit.h"

// Offsets from the start of a fatbin to fields of its first entry.
enum { ENTRY_KIND = 16, ENTRY_PADDED_BYTES = 24, ENTRY_FLAGS = 56, ENTRY_UNPACKED_BYTES = 72 };
enum { ENTRY_BODY = 80 };

static Image *open_file(const char *name, unsigned capability) {
    return image_open(file, read_file(name), capability, &error);
}

static const char *text_of(const Image *image, size_t index, size_t expected_count) {
    assert_non_null(image);
    size_t count;
    const PtxSource *sources = image_sources(image, &count);
    assert_int_equal(count, expected_count);
    return sources[index].text;
}

static void put(uint8_t *fatbin, size_t offset, uint64_t value) {
    memcpy(fatbin + offset, &value, sizeof value);
}

// One entry of plain PTX.
static size_t make_fatbin(uint8_t *fatbin, const char *text) {
    size_t length = strlen(text) + 1;
    memset(fatbin, 0, ENTRY_BODY);
    put(fatbin, 0, 0x00100001BA55ED50);
    put(fatbin, 8, 64 + length);
    put(fatbin, ENTRY_KIND, UINT64_C(64) << 32 | 1);
    put(fatbin, ENTRY_PADDED_BYTES, length);
    memcpy(fatbin + ENTRY_BODY, text, length);
    return ENTRY_BODY + length;
}

static void every_packing_gives_the_ptx_and_the_resources(void **state) {
    (void)state;
    const char *names[] = {"scale.zstd.fatbin", "scale.lz4.fatbin", "scale.plain.fatbin",
                           "scale.cubin"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Image *image = open_file(names[i], 80);
        assert_contains(text_of(image, 0, 1), ".entry scale(");
        CubinResources resources;
        assert_true(image_kernel_resources(image, "scale", &resources));
        assert_int_equal(resources.registers, 24);
        assert_in_range(resources.stack_bytes, 64 * sizeof(float), 128 * sizeof(float));
        assert_false(image_kernel_resources(image, "scal", &resources));
        image_close(image);
    }
}

static void the_entries_that_suit_the_card_are_chosen(void **state) {
    (void)state;
    const struct {
        unsigned card;
        const char *ptx;
        unsigned cubin;
    } cases[] = {{70, "sm_75", 75}, {75, "sm_75", 75}, {80, "sm_75", 75},
                 {86, "sm_86", 86}, {89, "sm_86", 86}, {90, "sm_86", 86}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Image *image = open_file("scale.zstd.fatbin", cases[i].card);
        assert_contains(text_of(image, 0, 1), cases[i].ptx);
        CubinResources resources;
        assert_true(image_kernel_resources(image, "scale", &resources));
        assert_int_equal(resources.architecture, cases[i].cubin);
        image_close(image);
    }
}

static void machine_code_alone_says_how_to_rebuild(void **state) {
    (void)state;
    assert_null(open_file("scale.bare.cubin", 86));
    assert_int_equal(error.kind, ERROR_UNSUPPORTED);
    assert_contains(error.message, "-gencode arch=compute_86,code=compute_86");
}

static void a_linked_wrapper_gives_each_object_but_the_device_runtime(void **state) {
    (void)state;
    uint8_t objects[3][256];
    make_fatbin(objects[0], ".version 8.0 .extern .func cudaLaunchDevice(.param .b64 a);");
    make_fatbin(objects[1], ".version 8.0 .func cudaLaunchDevice(.param .b64 a)\n{ ret; }");
    make_fatbin(objects[2], ".version 8.0 .entry last() {}");
    read_file("scale.plain.fatbin");
    const void *list[] = {objects[0], objects[1], objects[2], NULL};
    struct {
        uint32_t magic, version;
        const void *fatbin, *objects;
    } wrapper = {0x466243B1, 2, file, list};

    Image *image = image_open(&wrapper, IMAGE_SIZE_UNKNOWN, 80, &error);
    assert_contains(text_of(image, 0, 2), ".extern");
    assert_contains(text_of(image, 1, 2), "last");
    CubinResources resources;
    assert_true(image_kernel_resources(image, "scale", &resources));
    image_close(image);

    // Read from a file, its pointers would mean nothing.
    assert_null(image_open(&wrapper, sizeof wrapper, 80, &error));
}

static void a_fatbin_cut_anywhere_is_refused(void **state) {
    (void)state;
    size_t size = read_file("scale.lz4.fatbin");
    for (size_t kept = 1; kept < size; kept++) {
        assert_null(image_open(file, kept, 80, &error));
        assert_int_equal(error.kind, ERROR_INVALID);
    }
}

static void a_size_past_the_limit_is_refused_before_unpacking(void **state) {
    (void)state;
    size_t size = make_fatbin(file, ".version 8.0");
    put(file, ENTRY_FLAGS, 0x8000);
    put(file, ENTRY_UNPACKED_BYTES, (uint64_t)PTX_MAX_TEXT_BYTES + 1);
    assert_null(image_open(file, size, 80, &error));
    assert_contains(error.message, "limit of 1024 MiB");

    put(file, ENTRY_UNPACKED_BYTES, 100);
    assert_null(image_open(file, size, 80, &error));
    assert_contains(error.message, "does not decompress");
}

static void other_files_are_named_for_what_they_are_not(void **state) {
    (void)state;
    assert_null(image_open("int main() {}", IMAGE_SIZE_UNKNOWN, 80, &error));
    assert_contains(error.message, "neither a fatbin, a cubin nor PTX");

    size_t size = read_file("scale.cubin");
    file[18] = 62; // e_machine: x86-64
    assert_null(image_open(file, size, 80, &error));
    assert_contains(error.message, "not 64-bit code for a CUDA GPU");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_packing_gives_the_ptx_and_the_resources),
        cmocka_unit_test(the_entries_that_suit_the_card_are_chosen),
        cmocka_unit_test(machine_code_alone_says_how_to_rebuild),
        cmocka_unit_test(a_linked_wrapper_gives_each_object_but_the_device_runtime),
        cmocka_unit_test(a_fatbin_cut_anywhere_is_refused),
        cmocka_unit_test(a_size_past_the_limit_is_refused_before_unpacking),
        cmocka_unit_test(other_files_are_named_for_what_they_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
