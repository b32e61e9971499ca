// Usage: loads KIND COUNT. A load on the simulator that grows in one way only, and whose own data
// does not grow at all. It checks the sum that its threads make.
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { WORDS = 1 << 16 };

typedef struct {
    unsigned launches, blocks, threads, trips;
    unsigned kernels;    // in the module, of which the last is launched
    unsigned statements; // in each trip of each kernel
} Load;

static void check(CUresult status) {
    if (!status)
        return;
    fprintf(stderr, "loads: CUDA error %d\n", status);
    exit(1);
}

// Each trip loads a zero and adds 1 for each statement. Thread 0 adds what it has to the sum.
static void write_kernel(Text *ptx, unsigned number, unsigned statements) {
    text_format(ptx,
                ".visible .entry k%u(.param .u64 data, .param .u32 trips) {\n"
                ".reg .pred %%p; .reg .b32 %%r<6>; .reg .b64 %%rd<2>;\n"
                "ld.param.u64 %%rd0, [data]; ld.param.u32 %%r0, [trips];\n"
                "mov.u32 %%r1, %%tid.x; mov.u32 %%r2, %%ctaid.x; mov.u32 %%r3, 0;\n"
                "mad.lo.u32 %%r2, %%r2, 256, %%r1;\n"
                "trip: mad.lo.u32 %%r4, %%r0, 256, %%r2; and.b32 %%r4, %%r4, %u;\n"
                "mad.wide.u32 %%rd1, %%r4, 4, %%rd0; ld.global.u32 %%r5, [%%rd1+128];\n",
                number, WORDS - 1);
    for (unsigned i = 0; i < statements; i++)
        text_format(ptx, "mad.lo.u32 %%r4, %%r3, %%r5, 1; add.u32 %%r3, %%r3, %%r4;\n");
    text_format(ptx, "sub.u32 %%r0, %%r0, 1; setp.ne.u32 %%p, %%r0, 0; @%%p bra trip;\n"
                     "setp.eq.u32 %%p, %%r1, 0; @%%p red.global.add.u32 [%%rd0], %%r3; ret; }\n");
}

static CUfunction build(Load load) {
    Text ptx = {0};
    text_format(&ptx, ".version 7.0\n.target sm_70\n.address_size 64\n");
    for (unsigned i = 1; i <= load.kernels; i++)
        write_kernel(&ptx, i, load.statements);
    char name[16];
    snprintf(name, sizeof name, "k%u", load.kernels);
    CUmodule module;
    CUfunction function;
    check(cuModuleLoadData(&module, text_string(&ptx)));
    check(cuModuleGetFunction(&function, module, name));
    text_release(&ptx);
    return function;
}

static bool choose(const char *kind, unsigned count, Load *load) {
    const struct {
        const char *kind;
        Load load;
    } loads[] = {
        {"launches", {count, 1, 32, 1, 1, 1}},   {"blocks", {1, count, 256, 1, 1, 1}},
        {"trips", {1, 250, 256, count, 1, 1}},   {"kernels", {1, 1, 32, 1, count, 16}},
        {"statements", {1, 1, 32, 1, 1, count}},
    };
    for (size_t i = 0; i < COUNT_OF(loads); i++) {
        *load = loads[i].load;
        if (count && !strcmp(kind, loads[i].kind))
            return true;
    }
    return false;
}

int main(int argc, char **argv) {
    Load load;
    if (argc != 3 || !choose(argv[1], (unsigned)strtoul(argv[2], NULL, 10), &load)) {
        fputs("Usage: loads launches|blocks|trips|kernels|statements COUNT\n", stderr);
        return 2;
    }
    CUcontext context;
    CUdeviceptr data;
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
    check(cuCtxSetCurrent(context));
    check(cuMemAlloc(&data, (WORDS + 32) * sizeof(unsigned)));
    check(cuMemsetD32(data, 0, WORDS + 32));
    CUfunction function = build(load);
    void *arguments[] = {&data, &load.trips};
    for (unsigned i = 0; i < load.launches; i++)
        check(cuLaunchKernel(function, load.blocks, 1, 1, load.threads, 1, 1, 0, NULL, arguments,
                             NULL));
    unsigned sum;
    check(cuMemcpyDtoH(&sum, data, sizeof sum));
    return sum != load.launches * load.blocks * load.trips * load.statements;
}
