// atom and red. Lanes take effect in order, lowest first.
#include "exec/alu/alu.h"
#include "exec/decoders.h"
#include "exec/simd/simd.h"

static bool compare_and_swap(uint8_t *host, uint32_t bytes, uint64_t expected, uint64_t value) {
    switch (bytes) {
    case 2:
        return __sync_bool_compare_and_swap((uint16_t *)host, (uint16_t)expected, (uint16_t)value);
    case 4:
        return __sync_bool_compare_and_swap((uint32_t *)host, (uint32_t)expected, (uint32_t)value);
    default: return __sync_bool_compare_and_swap((uint64_t *)host, expected, value);
    }
}

// Returns the old value. The host's own threads may be updating memory that they can see.
ALWAYS_INLINE uint64_t update(Runner *run, const Op *op, const Access *access, unsigned lane,
                              uint32_t element, uint32_t bytes, const uint64_t operands[2]) {
    uint8_t *host = access->host[lane] + element * bytes;
    PtxSpace space = access->in_shared & lane_bit(lane) ? SPACE_SHARED : SPACE_GLOBAL;
    if (run->journal && space == SPACE_GLOBAL) {
        const Update update = {op->step->form, {operands[0], operands[1]}};
        uint32_t data = journal_open(run->journal, sizeof update);
        memcpy(run->journal->data + data, &update, sizeof update);
        journal_reach(run->journal, op->site, EFFECT_UPDATE, host, bytes);
        journal_list(run->journal, EFFECT_UPDATE, host, bytes, data);
        return 0;
    }
    const PtxForm *form = op->step->form;
    for (;;) {
        uint64_t old = 0;
        memcpy(&old, host, bytes);
        uint64_t value =
            alu_atomic(form, space, old, operands[0], operands[1]) & low_bits(8 * bytes);
        if (value == old)
            return old;
        if (!access->host_visible)
            memcpy(host, &value, bytes);
        else if (!compare_and_swap(host, bytes, old, value))
            continue;
        run->wrote = true;
        return old;
    }
}

static void update_element(Runner *run, const Op *op, const Access *access, uint32_t element,
                           uint64_t old[WARP_SIZE]) {
    const Step *step = op->step;
    const PtxForm *form = step->form;
    uint64_t values[WARP_SIZE], swaps[WARP_SIZE];
    read_lanes(run, &step->sources[1 + element], values);
    read_lanes(run, &step->sources[form->opcode == PTX_ATOM_CAS ? 2 : 1], swaps);
    FOR_EACH_BIT (lane, access->lanes) {
        const uint64_t operands[] = {values[lane], swaps[lane]};
        switch (ptx_bits(form->types[0])) {
        case 16: old[lane] = update(run, op, access, lane, element, 2, operands); break;
        case 32: old[lane] = update(run, op, access, lane, element, 4, operands); break;
        default: old[lane] = update(run, op, access, lane, element, 8, operands); break;
        }
    }
}

// exch and cas of 128 bits.
static void update_pairs(Runner *run, const Step *step, const Access *access,
                         uint64_t old[][WARP_SIZE]) {
    bool compares = step->form->opcode == PTX_ATOM_CAS;
    FOR_EACH_BIT (lane, access->lanes) {
        uint64_t found[2], given[4];
        for (unsigned i = 0; i < (compares ? 4U : 2U); i++)
            given[i] = read_lane(run, &step->sources[1 + i], lane);
        memcpy(found, access->host[lane], sizeof found);
        const uint64_t *value = compares ? given + 2 : given;
        if (!compares || !memcmp(found, given, sizeof found)) {
            run->wrote |= memcmp(found, value, sizeof found) != 0;
            memcpy(access->host[lane], value, sizeof found);
        }
        old[0][lane] = found[0];
        old[1][lane] = found[1];
    }
}

// The step has a detail when the result is used.
const Op *run_any_atomic(Runner *run, const Op *op) {
    const Step *step = op->step;
    const PtxForm *form = step->form;
    Access access;
    access_start(run, step->sources, ACCESS_ATOMIC, step->space,
                 ptx_bits(form->types[0]) / 8 * form->vector, &access);
    if (!access_resolve(run, op, &access))
        return NULL;
    if (access.in_local)
        return fault(run, step, lowest_bit(access.in_local), FAULT_ILLEGAL_ADDRESS,
                     "an atomic needs global or shared memory, but this address is the thread's "
                     "own local memory");
    bool is_global = access.lanes != access.in_shared;
    if (run->journal && is_global &&
        (step->detail || access.host_visible || form->types[0] == TYPE_B128))
        return NULL; // it cannot wait in the journal
    // A draft cannot tell whether it changes anything.
    run->wrote |= is_global && !step->detail;
    uint64_t old[8][WARP_SIZE];
    if (form->types[0] == TYPE_B128)
        update_pairs(run, step, &access, old);
    else
        for (uint32_t i = 0; i < form->vector; i++)
            update_element(run, op, &access, i, old[i]);
    if (!step->detail)
        return op + 1;

    for (uint32_t i = 0; i < step->instruction->destination_count; i++) {
        FOR_EACH_BIT (lane, access.lanes)
            note_poll(run, lane, access.addresses[lane], old[i][lane]);
        write_lanes(run, &step->destinations[i], old[i]);
    }
    end_poll(run);
    run->polled_host |= access.host_visible;
    // It may have taken work from a queue, so other blocks get their turn. A lock is let go first.
    if (is_global && form->operation != MOD_CAS && form->operation != MOD_EXCH)
        run->budget = 0;
    return op + 1;
}

void decode_atomic(Decoder *decoder, Op *op, Step *step) {
    const Code *code = decode_code(decoder);
    Error error;
    if (!alu_check_atomic(step->form, &error))
        decode_fail(decoder, error.kind, "%s", error.message);
    if (ptx_bits(step->form->types[0]) * step->form->vector > 128)
        decode_fail(decoder, ERROR_INVALID, "an atomic updates at most 16 bytes");
    bool is_result_used = decode_is_result_used(decoder, step);
    step->detail = is_result_used ? step->destinations : NULL;
    Handler *fast = code->checked ? NULL : code->simd->choose_access(op, is_result_used);
    op->handler = fast ? fast : run_any_atomic;
}
