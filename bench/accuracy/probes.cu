// Micro-benchmarks of the memory system: `probes NAME POINT...` prints one figure for each point.
// They measure what those of RRZE-HPC/gpu-benches do, in runs short enough to simulate.
#include <cstring>

#include "caches.h"
#include "latency.h"
#include "streams.h"

static const struct {
    const char *name;
    double (*measure)(const Point &);
} probes[] = {
    {"latency", latency},
    {"cache-float", cache_bandwidth<float>},
    {"cache-double", cache_bandwidth<double>},
    {"l2-cache", l2_bandwidth},
    {"strides-float", strided_load<float>},
    {"strides-double", strided_load<double>},
    {"stream-write", dram_stream<WRITE>},
    {"stream-read", dram_stream<READ>},
    {"stream-scale", dram_stream<SCALE>},
    {"stream-triad3", dram_stream<TRIAD_OF_3>},
    {"stream-triad", dram_stream<TRIAD_OF_4>},
    {"stream-3pt", dram_stream<THREE_POINT>},
    {"stream-5pt", dram_stream<FIVE_POINT>},
    {"l2-stream-write", l2_stream<WRITE>},
    {"l2-stream-read", l2_stream<READ>},
    {"l2-stream-scale", l2_stream<SCALE>},
    {"l2-stream-triad", l2_stream<TRIAD_OF_4>},
    {"small-kernels", small_kernels},
};

static Point parse_point(char *text) {
    Point point;
    for (char *number = strtok(text, ","); number; number = strtok(nullptr, ","))
        point.push_back(strtoull(number, nullptr, 10));
    return point;
}

int main(int argc, char **argv) {
    for (const auto &probe : probes) {
        if (argc < 3 || strcmp(argv[1], probe.name))
            continue;
        for (int i = 2; i < argc; i++)
            printf("%.6g\n", probe.measure(parse_point(argv[i])));
        return 0;
    }
    fprintf(stderr, "usage: probes NAME NUMBER[,NUMBER]... ...\nNAME is one of:");
    for (const auto &probe : probes)
        fprintf(stderr, " %s", probe.name);
    fprintf(stderr, "\n");
    return 2;
}
