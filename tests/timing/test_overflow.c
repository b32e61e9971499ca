// A stream that timing has fallen behind on: its bytes come back in order, and do not stay in
// memory.
#include "base/bits.h"
#include "support/unit.h"
#include "trace/overflow.h"

enum { WRITES = 400, MOST_BYTES = 5000, MOST_HELD = 40 };

static uint8_t byte_at(uint64_t position) {
    return (uint8_t)hash_mix(position, 0);
}

// As stitching does: what was held back comes first, and the end is held back in its turn.
static void write_some(TraceStream *stream, uint64_t *position, uint64_t random) {
    for (uint32_t i = 0; i < stream->held; i++)
        assert_int_equal(stream->bytes[stream->written + i], byte_at(*position + i));
    uint32_t length = 1 + random % MOST_BYTES, held = (random >> 32) % MOST_HELD;
    assert_true(trace_make_room(stream, length + held));
    for (uint32_t i = 0; i < length + held; i++)
        stream->bytes[stream->written + i] = byte_at(*position + i);
    stream->written += length;
    stream->held = held;
    *position += length;
}

static bool read_some(TraceStream *stream, uint64_t *position) {
    if (stream->read == stream->written && !(stream->overflow && trace_refill(stream)))
        return false;
    while (stream->read < stream->written)
        assert_int_equal(stream->bytes[stream->read++], byte_at((*position)++));
    return true;
}

static void bytes_wait_in_the_file_and_keep_their_order(void **state) {
    (void)state;
    TraceQueue queue = {.warps_per_block = 1};
    TraceBlock *block = trace_start_block(&queue);
    TraceStream *stream = block->warps;
    uint64_t written = 0, read = 0;
    for (unsigned i = 1; i <= WRITES; i++) {
        write_some(trace_tail(stream), &written, hash_mix(i, 0));
        trace_relieve(&queue, block, 100);
        assert_false(trace_is_dry(stream));
        assert_true(stream->capacity + trace_tail(stream)->capacity < 6 * MOST_BYTES);
        if (i % 3 == 0)
            assert_true(read_some(stream, &read));
        if (i != WRITES / 2)
            continue;
        while (read_some(stream, &read))
            continue;
        assert_int_equal(read, written);
        assert_true(trace_is_dry(stream));
    }
    assert_true(written - read > 20 * MOST_BYTES);
    trace_tail(stream)->ended = true;
    while (read_some(stream, &read))
        assert_true(!stream->ended || read == written);
    assert_int_equal(read, written);
    assert_true(stream->ended);
    trace_queue_release(&queue);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_wait_in_the_file_and_keep_their_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
