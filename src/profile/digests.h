// What lets a later run take its times from this profile: a digest of each part of the run, which
// is the whole program or one benchmark case. docs/suites.md says when that is right.
#pragma once

#include "profile/kernel_detail.h"
#include "profile/profile.h"

#define FACT_DIGEST "digest" // of all the parts
#define FACT_REUSED "reused" // how many took their times from an earlier profile

// A zeroed Digest has seen nothing.
typedef struct {
    uint64_t halves[2];
} Digest;

typedef struct {
    char text[33];
} DigestHex;

void digest_add(Digest *digest, const void *bytes, size_t length);
// Its place on the clock, and not its name or its source.
void digest_add_sample(Digest *digest, const Sample *sample);
DigestHex digest_hex(Digest digest);

typedef struct {
    DigestHex part; // of the run's settings and the case's key
    DigestHex work;
    uint64_t first_sample, samples; // counted from 0
} PartDigest;

bool profile_add_digest(Profile *profile, const PartDigest *digest, Error *error);

// Fills in the rest for its `part`. False where the profile has none, or cannot be read.
bool profile_find_digest(Profile *profile, PartDigest *digest);

// Adds the rows of detail that another profile has gathered, and not yet stored.
bool profile_take_rows(Profile *profile, const Profile *other, Error *error);

// Gives a kernel that has only counts the stalls and activity of the same launches in an earlier
// run, where its files may have had other paths and its lines other numbers. Unless every line's
// counts agree, it changes nothing.
bool profile_borrow_detail(Profile *profile, const char *kernel, const KernelDetail *earlier,
                           Error *error);
