#include "findings/findings.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/stand_in.h"
#include "findings/case.h"
#include "findings/listing.h"
#include "gpu/description.h"

const FindingInfo finding_info[] = {
    [FINDING_UNCOALESCED] = {"uncoalesced_access", "uncoalesced access"},
    [FINDING_BANK_CONFLICTS] = {"bank_conflicts", "shared-memory bank conflicts"},
    [FINDING_DIVERGENCE] = {"divergence", "divergent branch"},
    [FINDING_PARTIAL_WARPS] = {"partial_warps", "partly filled warps"},
    [FINDING_SPILLS] = {"spills", "register spills"},
    [FINDING_LOCAL_ARRAY] = {"local_array", "array in local memory"},
    [FINDING_LOW_OCCUPANCY] = {"low_occupancy", "low occupancy"},
    [FINDING_SMALL_GRID] = {"small_grid", "small grid"},
    [FINDING_LONG_TAIL] = {"long_tail", "long tail"},
    [FINDING_ATOMIC_CONTENTION] = {"atomic_contention", "atomic contention"},
    [FINDING_CHANNEL_CAMPING] = {"channel_camping", "channel camping"},
    [FINDING_DOUBLE_PRECISION] = {"double_precision", "accidental double precision"},
    [FINDING_LAUNCH_BOUND] = {"launch_bound", "launch-bound stream"},
};

static void (*const examinations[])(const Case *) = {
    find_uncoalesced,     find_bank_conflicts, find_local_traffic,    find_atomic_contention,
    find_channel_camping, find_divergence,     find_double_precision, find_low_occupancy,
    find_small_grid,      find_long_tail,      find_partial_warps,
};

static void examine_stream(Findings *findings, const StreamSummary *stream) {
    enum { LEAST_LAUNCHES = 20 };
    double share = share_of(stream->lost_ns, stream->span_ns);
    if (stream->short_launches < LEAST_LAUNCHES || share < 0.25)
        return;
    const KernelSummary *kernel = stream->commonest;
    *LIST_PUSH(&findings->arena, findings->list) = (Finding){
        .kind = FINDING_LAUNCH_BOUND,
        .kernel = kernel,
        .where = kernel_place(kernel),
        .text = listing_text(&kernel->detail, kernel_place(kernel)),
        .stake = stream->lost_ns,
        .share = share,
        .evidence =
            findings_say(findings,
                         "%" PRIu64 " of the %" PRIu64 " launches on stream %u work for less "
                         "time than it takes to launch them.",
                         stream->short_launches, stream->launches, stream->stream),
        .cure = "Give each launch more work: fuse neighbouring kernels, or move the loop into the "
                "kernel. Failing that, replay the sequence as a CUDA graph."};
}

static int most_at_stake_first(const void *a, const void *b) {
    const Finding *left = a, *right = b;
    if (left->stake != right->stake)
        return left->stake < right->stake ? 1 : -1;
    int order = strcmp(left->kernel->name.full, right->kernel->name.full);
    return order ? order : (int)left->kind - (int)right->kind;
}

static void examine(Findings *findings, const Summary *summary) {
    const char *description = run_fact(&summary->info, FACT_GPU_DESCRIPTION);
    Gpu gpu;
    Error unreadable;
    bool knows_gpu = description && gpu_parse(&gpu, description, "the profile", &unreadable);
    for (uint32_t i = 0; i < summary->kernels.count; i++) {
        const KernelSummary *kernel = summary->kernels.items[i];
        // Users cannot edit the kernels that stand in for NVIDIA's libraries.
        if (kernel_is_stand_in(kernel->name.full) ||
            summary_cost(&kernel->total.values, summary->timed) <= 0)
            continue;
        Case it = case_open(findings, summary, kernel, knows_gpu ? &gpu : NULL);
        for (size_t each = 0; each < COUNT_OF(examinations); each++)
            examinations[each](&it);
    }
    for (uint32_t i = 0; i < summary->streams.list.count; i++)
        examine_stream(findings, &summary->streams.list.items[i]);
    if (findings->list.count)
        qsort(findings->list.items, findings->list.count, sizeof(Finding), most_at_stake_first);
}

bool findings_make(Findings *findings, const Summary *summary, Error *error) {
    Escape escape = {.error = error};
    *findings = (Findings){.arena.escape = &escape};
    volatile bool ok = false;
    if (!setjmp(escape.target)) {
        examine(findings, summary);
        ok = true;
    }
    findings->arena.escape = NULL;
    return ok;
}

void findings_release(Findings *findings) {
    arena_release(&findings->arena);
    *findings = (Findings){0};
}
