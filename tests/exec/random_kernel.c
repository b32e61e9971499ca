// Values live in %r0 to %r7, and in constants from %r32 on; either may be read before it is
// written. %r8 is the thread's index in the grid, %r9 to %r11 are scratch, and loops count in %r16
// and up.
#include "exec/random_kernel.h"

#include "learn/random.h"

enum {
    VALUES = 8,
    FIRST_COUNTER = 16,
    FIRST_CONSTANT = 32,
    CONSTANTS = 6,
    MOST_DEPTH = 3,
    SHARED_BYTES = 8192,
    LOCAL_BYTES = 64,
    TABLE_BYTES = 64,
    FLAGS_AT = RANDOM_BUFFER_BYTES / 2, // in the buffer of reductions
    WORK = 90000,                       // about as many warp instructions in a launch
};

typedef struct {
    Random random;
    RandomKernel kernel;
    uint32_t hazards; // the percentage of accesses that go where others may race with them
    uint32_t labels, constants;
    uint32_t trips; // of the loops around what is being written
    uint64_t work;  // of one warp
} Writer;

#define PUT(...) (writer->work += writer->trips, text_format(&writer->kernel.ptx, __VA_ARGS__))
#define ONE_OF(...)                                                                                \
    ((const char *[]){__VA_ARGS__}[below(writer, COUNT_OF(((const char *[]){__VA_ARGS__})))])

static uint32_t below(Writer *writer, uint64_t limit) {
    return (uint32_t)random_below(&writer->random, limit);
}

static bool happens(Writer *writer, uint32_t percent) {
    return below(writer, 100) < percent;
}

static uint32_t any_value(Writer *writer) {
    return happens(writer, 15) ? FIRST_CONSTANT + below(writer, CONSTANTS) : below(writer, VALUES);
}

// Sets %p0.
static void put_condition(Writer *writer, bool is_uniform) {
    uint32_t limit = below(writer, 40), value = any_value(writer);
    switch (below(writer, is_uniform ? 2 : 5)) {
    case 0: PUT("rem.u32 %%r9, %%n, %u; setp.eq.u32 %%p0, %%r9, 0;\n", 2 + limit % 5); break;
    case 1:
        PUT("mov.u32 %%r9, %%nctaid.x; shr.u32 %%r9, %%r9, 1; setp.gt.u32 %%p0, %%n, %%r9;\n");
        break;
    case 2: PUT("setp.lt.u32 %%p0, %%t, %u;\n", limit); break;
    case 3: PUT("and.b32 %%r9, %%t, 31; setp.lt.u32 %%p0, %%r9, %u;\n", limit % 3); break;
    default: PUT("and.b32 %%r9, %%r%u, 6; setp.ne.u32 %%p0, %%r9, 0;\n", value);
    }
}

// For the next instruction.
static void maybe_guard(Writer *writer) {
    if (!happens(writer, 25))
        return;
    put_condition(writer, false);
    PUT("%s", ONE_OF("@%p0 ", "@!%p0 "));
}

static void put_arithmetic(Writer *writer) {
    uint32_t to = below(writer, VALUES), a = any_value(writer), b = any_value(writer);
    if (happens(writer, 15)) {
        PUT("mov.u32 %%r9, %s;\n", ONE_OF("%clock", "%smid", "%warpid", "%laneid", "%ntid.x"));
        a = 9;
    } else if (happens(writer, 15)) {
        PUT("cvt.rn.f32.u32 %%f0, %%r%u; sqrt.rn.f32 %%f0, %%f0; mov.b32 %%r9, %%f0;\n", a);
        a = 9;
    } else {
        maybe_guard(writer);
    }
    PUT("%s %%r%u, %%r%u, %%r%u;\n", ONE_OF("add.u32", "xor.b32", "sub.u32", "mul.hi.u32"), to, a,
        b);
    PUT("mad.lo.u32 %%r%u, %%r%u, 1664525, %%r8;\n", to, to);
}

static void put_constant(Writer *writer) {
    if (writer->constants == CONSTANTS)
        return;
    uint32_t to = FIRST_CONSTANT + writer->constants++;
    if (happens(writer, 50))
        PUT("mov.u32 %%r%u, %u;\n", to, below(writer, 1000));
    else
        PUT("mov.u32 %%r%u, %%r%u;\n", to, any_value(writer));
    PUT("add.u32 %%r0, %%r0, %%r%u;\n", to);
}

// Leaves an aligned offset below `room` in %r10.
static void put_offset(Writer *writer, uint32_t bytes, uint32_t room, bool is_own) {
    uint32_t step = 1 + below(writer, 33);
    switch (is_own ? 0 : below(writer, 8)) {
    case 0: PUT("mov.u32 %%r10, %%r8;\n"); break;
    case 1: PUT("add.u32 %%r10, %%r8, %u;\n", step * step); break;
    case 2: PUT("mul.lo.u32 %%r10, %%r8, %u;\n", step); break;
    case 3: PUT("xor.b32 %%r10, %%r8, %u;\n", step); break;
    case 4: PUT("shr.u32 %%r10, %%r8, %u;\n", step % 6); break;
    case 5: PUT("add.u32 %%r10, %%n, %%r%u;\n", FIRST_COUNTER); break;
    case 6: PUT("mad.lo.u32 %%r10, %%r%u, 32, %%t;\n", FIRST_COUNTER); break;
    default: PUT("shr.u32 %%r10, %%r%u, 7;\n", any_value(writer));
    }
    PUT("mul.lo.u32 %%r10, %%r10, %u;\n", bytes);
    PUT("and.b32 %%r10, %%r10, %u;\n", room - 1);
}

typedef struct {
    const char *space, *address;
} Target;

static Target aim_at_buffer(Writer *writer, const char *buffer, uint32_t bytes, bool is_own) {
    put_offset(writer, bytes, *buffer == 'd' ? FLAGS_AT : RANDOM_BUFFER_BYTES, is_own);
    PUT("cvt.u64.u32 %%rd0, %%r10;\n");
    PUT("add.u64 %%rd0, %%rd0, %%%s;\n", buffer);
    return (Target){happens(writer, 80) ? ".global" : "", "[%rd0]"};
}

static Target aim_at_array(Writer *writer, const char *space, uint32_t bytes, uint32_t room) {
    put_offset(writer, bytes, room, false);
    PUT("mov.u64 %%rd0, in_%s; cvt.u64.u32 %%rd1, %%r10;\n", space + 1);
    PUT("add.u64 %%rd0, %%rd0, %%rd1;\n");
    if (room == SHARED_BYTES && happens(writer, 70)) {
        PUT("cvt.u32.u64 %%r10, %%rd0;\n");
        return (Target){space, "[%r10]"};
    }
    if (room == TABLE_BYTES || happens(writer, 50))
        return (Target){space, "[%rd0]"};
    PUT("cvta%s.u64 %%rd0, %%rd0;\n", space);
    return (Target){"", "[%rd0]"};
}

typedef struct {
    const char *type, *registers;
    uint32_t bytes;
} Width;

static Width any_width(Writer *writer) {
    static const Width widths[] = {
        {"u32", "%r1", 4},
        {"u8", "%r2", 1},
        {"s8", "%r3", 1},
        {"s16", "%r4", 2},
        {"s32", "%rd2", 4},
        {"u64", "%rd2", 8},
        {"v2.u32", "{%r5, %r0}", 8},
        {"v4.u32", "{%r7, %r6, %r1, %r2}", 16},
        {"v4.u8", "{%r0, %r3, %r4, %r5}", 4},
        {"v2.u64", "{%rd2, %rd3}", 16},
    };
    return widths[happens(writer, 35) ? 0 : below(writer, COUNT_OF(widths))];
}

static void put_move(Writer *writer, bool stores, Width width, Target target) {
    maybe_guard(writer);
    if (stores)
        PUT("st%s.%s %s, %s;\n", target.space, width.type, target.address, width.registers);
    else
        PUT("ld%s.%s %s, %s;\n", target.space, width.type, width.registers, target.address);
    PUT("cvt.u32.u64 %%r9, %%rd2; xor.b32 %%r6, %%r6, %%r9; mad.wide.u32 %%rd2, %%r1, %%r6, "
        "%%rd3;\n");
}

static void put_access(Writer *writer) {
    Width width = any_width(writer);
    bool stores = happens(writer, 40), races = happens(writer, writer->hazards);
    uint32_t choice = below(writer, 10);
    const char *buffer = races ? ONE_OF("a", "b", "c", "d") : stores ? "b" : "a";
    Target target = choice < 3    ? aim_at_array(writer, ".shared", width.bytes, SHARED_BYTES)
                    : choice == 3 ? aim_at_array(writer, ".local", width.bytes, LOCAL_BYTES)
                    : choice == 4 && !stores
                        ? aim_at_array(writer, ONE_OF(".const", ".param"), width.bytes, TABLE_BYTES)
                        : aim_at_buffer(writer, buffer, width.bytes, false);
    put_move(writer, stores, width, target);
}

static void put_update_in_place(Writer *writer) {
    Width width = any_width(writer);
    Target target = aim_at_buffer(writer, "c", width.bytes, true);
    put_move(writer, false, width, target);
    PUT("add.u32 %%r1, %%r1, %%r8;\n");
    put_move(writer, true, width, target);
}

static void put_reduction(Writer *writer) {
    bool is_long = happens(writer, 15), races = happens(writer, writer->hazards);
    uint32_t bytes = is_long ? 8 : 4;
    Target target = happens(writer, 30) ? aim_at_array(writer, ".shared", bytes, SHARED_BYTES)
                                        : aim_at_buffer(writer, races ? "b" : "d", bytes, false);
    PUT("cvt.rn.f32.u32 %%f0, %%r%u;\n", any_value(writer));
    maybe_guard(writer);
    if (is_long)
        PUT("red%s.add.u64 %s, %%rd2;\n", target.space, target.address);
    else if (races)
        PUT("atom%s.add.u32 %%r2, %s, %%r3;\n", target.space, target.address);
    else if (happens(writer, 30))
        PUT("red%s.add.f32 %s, %%f0;\n", target.space, target.address);
    else
        PUT("red%s.%s %s, %%r4;\n", target.space,
            ONE_OF("add.u32", "add.u32", "max.s32", "inc.u32"), target.address);
}

static void put_collective(Writer *writer, bool is_uniform) {
    if (is_uniform && happens(writer, 70)) {
        PUT("%s\n", ONE_OF("bar.sync 0;", "bar.sync 0;", "bar.sync 1;",
                           "setp.lt.s32 %p0, %r1, 0; bar.red.popc.u32 %r5, 0, %p0;"));
        return;
    }
    PUT("%s\n", is_uniform ? "mov.u32 %r11, -1;" : "activemask.b32 %r11;");
    PUT("shfl.sync.bfly.b32 %%r3, %%r%u, 5, 31, %%r11;\n", any_value(writer));
}

static void put_statements(Writer *writer, uint32_t count, uint32_t depth, bool is_uniform);

static void put_branch(Writer *writer, uint32_t depth, bool is_uniform) {
    uint32_t label = writer->labels++;
    is_uniform &= happens(writer, 40);
    put_condition(writer, is_uniform);
    PUT("@%%p0 bra other%u;\n", label);
    put_statements(writer, below(writer, 3), depth + 1, is_uniform);
    PUT("bra joined%u; other%u:\n", label, label);
    put_statements(writer, 1 + below(writer, 3), depth + 1, is_uniform);
    PUT("joined%u:\n", label);
}

static void put_loop(Writer *writer, uint32_t depth, bool is_uniform) {
    uint32_t label = writer->labels++, counter = FIRST_COUNTER + depth, outer = writer->trips;
    uint32_t trips = 2 + below(writer, outer > 1 ? 3 : 70);
    is_uniform &= happens(writer, 60);
    PUT("rem.u32 %%r%u, %s, %u;\n", counter, is_uniform ? "%n" : ONE_OF("%t", "%r1"), trips);
    PUT("loop%u:\n", label);
    writer->trips *= trips;
    put_statements(writer, 1 + below(writer, 4), depth + 1, is_uniform);
    PUT("add.u32 %%r%u, %%r%u, 1; setp.le.u32 %%p0, %%r%u, %u;\n", counter, counter, counter,
        trips);
    PUT("@%%p0 bra loop%u;\n", label);
    writer->trips = outer;
}

// Thread 0 stays, to set its block's flag.
static void put_exit(Writer *writer) {
    put_condition(writer, false);
    PUT("setp.ne.and.u32 %%p0, %%t, 0, %s; @%%p0 exit;\n", ONE_OF("%p0", "!%p0"));
}

static void put_statements(Writer *writer, uint32_t count, uint32_t depth, bool is_uniform) {
    while (count--) {
        uint32_t choice = below(writer, depth < MOST_DEPTH ? 100 : 76);
        if (choice < 14)
            put_arithmetic(writer);
        else if (choice < 20)
            put_constant(writer);
        else if (choice < 50)
            put_access(writer);
        else if (choice < 58)
            put_reduction(writer);
        else if (choice < 69)
            put_collective(writer, is_uniform);
        else if (choice < 72)
            PUT("call (%%r2), stir, (%%r%u);\n", any_value(writer));
        else if (choice < 76 && (writer->trips == 1 || writer->hazards))
            put_update_in_place(writer);
        else if (choice < 79)
            put_exit(writer);
        else if (choice < 88)
            put_branch(writer, depth, is_uniform);
        else
            put_loop(writer, depth, is_uniform);
    }
}

// A few blocks wait until the one before has ended.
static void put_wait(Writer *writer) {
    PUT("and.b32 %%r9, %%n, 31; setp.ne.u32 %%p0, %%r9, 5; @%%p0 bra waited;\n"
        "mad.wide.u32 %%rd4, %%n, 4, %%d; wait: ld.volatile.global.u32 %%r12, [%%rd4+%u];\n"
        "add.u32 %%r7, %%r12, 3; setp.eq.u32 %%p0, %%r12, 0; @%%p0 bra wait; waited:\n",
        FLAGS_AT - 4);
}

static const char preamble[] =
    ".version 8.0 .target sm_80 .address_size 64\n"
    ".const .align 16 .u32 in_const[16] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43};\n"
    ".func (.reg .b32 %sum) stir(.reg .b32 %x) {\n"
    ".reg .pred %more; .reg .b32 %left, %step; mov.u32 %step, 77; and.b32 %left, %x, 3;\n"
    "mov.u32 %sum, %x; again: mad.lo.u32 %sum, %sum, %step, %left; sub.u32 %left, %left, 1;\n"
    "setp.ge.s32 %more, %left, 0; @%more bra again; ret; }\n"
    ".visible .entry test(.param .u64 a, .param .u64 b, .param .u64 c, .param .u64 d,\n"
    ".param .align 16 .b8 in_param[64]) {\n"
    ".reg .pred %p0; .reg .b32 %r<64>, %t, %n; .reg .f32 %f0; .reg .b64 %rd<8>, %a, %b, %c, %d;\n"
    ".shared .align 16 .b8 in_shared[8192]; .local .align 16 .b8 in_local[64];\n"
    "ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; ld.param.u64 %c, [c]; ld.param.u64 %d, [d];\n"
    "mov.u32 %t, %tid.x; mov.u32 %n, %ctaid.x; mov.u32 %r8, %ntid.x;\n"
    "mad.lo.u32 %r8, %r8, %n, %t; mul.lo.u32 %r1, %r8, 2654435761;\n";

static void put_ending(Writer *writer) {
    for (uint32_t value = 1; value < VALUES; value++)
        PUT("mad.lo.u32 %%r0, %%r0, 31, %%r%u;\n", value);
    aim_at_buffer(writer, "b", 4, true);
    PUT("red.global.xor.b32 [%%rd0], %%r0;\n");
    PUT("mad.wide.u32 %%rd0, %%n, 4, %%d; st.volatile.global.u32 [%%rd0+%u], 1;\n", FLAGS_AT);
    uint32_t warps = (uint32_t)divide_up(writer->kernel.threads, 32);
    writer->kernel.blocks = (uint32_t)MAX(WORK / (writer->work * warps), 12);
    if (happens(writer, 10))
        PUT("setp.eq.u32 %%p0, %%n, %u; @%%p0 %s;\n", writer->kernel.blocks * 3 / 4,
            ONE_OF("trap", "st.global.u32 [%a+2], 0", "ld.global.u32 %r0, [%a+-4]"));
    PUT("ret; }\n");
}

RandomKernel random_kernel(uint64_t seed) {
    static const uint32_t sizes[] = {1, 20, 32, 32, 50, 64, 64, 128}, hazards[] = {0, 0, 8, 30};
    Writer *writer = &(Writer){.random = {seed}, .trips = 1};
    writer->kernel.threads = sizes[below(writer, COUNT_OF(sizes))];
    writer->hazards = hazards[below(writer, COUNT_OF(hazards))];
    PUT("%s", preamble);
    put_statements(writer, 1 + below(writer, 5), 0, true);
    if (happens(writer, 20))
        put_wait(writer);
    put_statements(writer, 2 + below(writer, 6), 0, true);
    put_ending(writer);
    return writer->kernel;
}
