// One thread follows a ring of pointers that visits every line of a buffer in random order.
#pragma once

#include "probe.h"

constexpr size_t HOPS_PER_TURN = 32;

__global__ void chase(void **position, size_t turns) {
    void **at = static_cast<void **>(*position);
#pragma unroll 1
    for (size_t turn = 0; turn < turns; turn++)
#pragma unroll
        for (size_t hop = 0; hop < HOPS_PER_TURN; hop++)
            asm volatile("ld.global.u64 %0, [%0];" : "+l"(at));
    *position = at;
}

// Point: bytes. Gives cycles for each load.
static double latency(const Point &point) {
    constexpr size_t WORDS = LINE / sizeof(void *), LINES_BEYOND_L1 = 4096;
    size_t lines = std::max<size_t>(point.at(0) / LINE, 1);
    Buffer<void *> ring(lines * WORDS), position(1);
    std::vector<void *> links(lines * WORDS);
    for (size_t line = 0; line < lines; line++)
        links[line * WORDS] = ring.items + line * WORDS;
    // Swapping each link only with an earlier one leaves a single cycle.
    for (size_t line = 1; line < lines; line++)
        std::swap(links[line * WORDS], links[random_bits() % line * WORDS]);
    check(cudaMemcpy(ring.items, links.data(), lines * LINE, cudaMemcpyHostToDevice));
    check(cudaMemcpy(position.items, &ring.items, sizeof(void *), cudaMemcpyHostToDevice));
    auto run = [&](size_t turns) { chase<<<1, 1>>>(position.items, turns); };
    run(lines / HOPS_PER_TURN + 1);
    return cycles_in(ns_per_unit(LINES_BEYOND_L1 / HOPS_PER_TURN, 3, run)) / HOPS_PER_TURN;
}
