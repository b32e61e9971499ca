// Stands for a program with Google Benchmark linked statically, which Debian does not offer: the
// same symbols, called directly. It fills 100 bytes in its loop, and more around it.
#include <cuda.h>
#include <stdio.h>
#include <string.h>

// Weak, so that calls are neither inlined nor specialised.
#define MEMBER(name, symbol)                                                                       \
    void name(volatile int *state) __asm__("_ZN9benchmark5State" symbol "Ev");                     \
    __attribute__((weak)) void name(volatile int *state) {                                         \
        ++*state;                                                                                  \
    }

MEMBER(start, "16StartKeepRunning")
MEMBER(finish, "17FinishKeepRunning")
MEMBER(pause_timing, "11PauseTiming")
MEMBER(resume_timing, "12ResumeTiming")

int main(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "--benchmark_list_tests=true"))
        return puts("fill") < 0;
    CUcontext context;
    CUdeviceptr memory;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuMemAlloc(&memory, 4096))
        return 1;
    volatile int calls = 0;
    cuMemsetD8(memory, 0, 1000);
    start(&calls);
    cuMemsetD8(memory, 0, 60);
    pause_timing(&calls);
    cuMemsetD8(memory, 0, 2000);
    resume_timing(&calls);
    cuMemsetD8(memory, 0, 40);
    finish(&calls);
    cuMemsetD8(memory, 0, 4000);
    return calls != 4;
}
