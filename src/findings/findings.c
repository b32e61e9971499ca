#include "findings/findings.h"

const FindingInfo finding_info[] = {
    [FINDING_UNCOALESCED] = {"uncoalesced_access", "uncoalesced access"},
    [FINDING_BANK_CONFLICTS] = {"bank_conflicts", "shared-memory bank conflicts"},
    [FINDING_DIVERGENCE] = {"divergence", "divergent branch"},
    [FINDING_SPILLS] = {"spills", "register spills"},
    [FINDING_LOCAL_ARRAY] = {"local_array", "array in local memory"},
    [FINDING_LOW_OCCUPANCY] = {"low_occupancy", "low occupancy"},
    [FINDING_SMALL_GRID] = {"small_grid", "small grid"},
    [FINDING_LONG_TAIL] = {"long_tail", "long tail"},
    [FINDING_ATOMIC_CONTENTION] = {"atomic_contention", "atomic contention"},
    [FINDING_CHANNEL_CAMPING] = {"channel_camping", "DRAM channel camping"},
    [FINDING_DOUBLE_PRECISION] = {"double_precision", "accidental double precision"},
    [FINDING_LAUNCH_BOUND] = {"launch_bound", "launch-bound stream"},
};

bool findings_make(Findings *findings, const Summary *summary, Error *error) {
    (void)summary;
    (void)error;
    *findings = (Findings){0};
    return true;
}

void findings_release(Findings *findings) {
    arena_release(&findings->arena);
    *findings = (Findings){0};
}
