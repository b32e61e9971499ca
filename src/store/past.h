// Questions about a store's history that its names alone cannot answer.
#pragma once

#include "store/store.h"

// Appends the latest runs of the same setting as `like`, oldest first, up to the date of its commit
// where it has one. It reads all of the history, and keeps at most `most` runs.
bool store_read_past(Store *store, const CaseSet *like, uint32_t most, StoredRuns *runs,
                     Error *error);

// For results whose source has no date. They get that of equal results in the store, so that they
// are not stored twice, and otherwise one that makes them their commit's latest.
bool store_date_results(Store *store, StorePlace place, CaseSet *set, Error *error);
