// The program's named ranges. Work belongs to those that are open when it is submitted, and a range
// is reported as a region once it is closed and all its work has finished.
// Unlike the rest of this layer, these need neither the machine nor its lock.
#pragma once

#include "device/list.h"
#include "metrics/records.h"

// A domain is its name, at one address for all its uses; NULL is the default one.

// A pushed range covers what its own thread submits. Both give its depth in the domain, from 0, or
// a negative number on failure.
int range_push(const char *domain, const char *name);
int range_pop(const char *domain);

// A started range covers what any thread submits. Its id is 0 on failure.
uint64_t range_start(const char *domain, const char *name);
void range_end(uint64_t id);

// The same address for equal texts, for good. NULL when memory runs out.
const char *ranges_keep_text(const char *text);

// Both fill an empty list, which keeps its ranges waiting until it is released.
bool ranges_of_this_thread(PointerList *ranges, bool is_for_kernel);
bool ranges_copy(PointerList *ranges, const PointerList *original);
void ranges_release(PointerList *ranges);

// `name` is "DOMAIN@NAME", or a name in any domain.
bool ranges_include(const PointerList *ranges, const char *name);

void ranges_add_launch(const PointerList *ranges, const LaunchRecord *launch, bool lacks_time);
