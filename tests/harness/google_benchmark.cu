// Each case's set-up launches and copies too. A launch has one warp for each block.
#include <benchmark/benchmark.h>

#include <cstdio>

__global__ void prepare(int *out) {
    out[blockIdx.x] = 0;
}

__global__ void work(int *out) {
    out[blockIdx.x * 32 + threadIdx.x] = 1;
}

static int *set_up(size_t bytes) {
    int *memory;
    cudaMalloc(&memory, bytes);
    cudaMemset(memory, 0, bytes);
    prepare<<<7, 32>>>(memory);
    return memory;
}

static void plain(benchmark::State &state) {
    int *memory = set_up(1 << 20);
    for (auto _ : state)
        work<<<state.range(0), 32>>>(memory);
    prepare<<<7, 32>>>(memory);
    cudaFree(memory);
}
BENCHMARK(plain)->Arg(4)->Arg(40);
BENCHMARK(plain)->Name("fixed")->Arg(4)->Iterations(5);
BENCHMARK(plain)->Name("long")->Arg(4)->MinTime(1000);
BENCHMARK(plain)->Name("repeated")->Arg(4)->Repetitions(3)->ReportAggregatesOnly();
BENCHMARK(plain)->Name("two<int*, (a|b)>")->Arg(4)->Threads(2);

static void paused(benchmark::State &state) {
    int *memory = set_up(1 << 20);
    while (state.KeepRunning()) {
        work<<<4, 32>>>(memory);
        state.PauseTiming();
        prepare<<<7, 32>>>(memory);
        state.ResumeTiming();
        work<<<4, 32>>>(memory);
    }
}
BENCHMARK(paused);

static void wrong(benchmark::State &state) {
    for (auto _ : state)
        continue;
    state.SkipWithError("the \"sum\" is wrong");
}
BENCHMARK(wrong);

static void faulty(benchmark::State &state) {
    for (auto _ : state)
        work<<<1, 32>>>(nullptr);
}
BENCHMARK(faulty);

int main(int argc, char **argv) {
    std::puts("a line that names no case");
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
}
