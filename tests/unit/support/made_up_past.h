// Seeded runs of snapshots, and recordings of them in memory.
#pragma once

#include "history/history.h"

// 2027-01-01 00:00:00 UTC
#define NEW_YEAR_NANOSECONDS INT64_C(1798761600000000000)

typedef ARRAY_OF(const Snapshot *) Snapshots;

uint64_t seeded_next(uint64_t *seed);

// The moment so many seconds into the new year.
Moment moment_at(int64_t seconds);

// A snapshot a second, in which every table gains, loses and changes rows with any values at all,
// is carried over, or is absent.
Snapshots wild_snapshots(uint64_t seed, size_t count);
void snapshots_free(Snapshots *snapshots);

// Whether every value, key, read time and the moment are the same. Baselines are not compared.
bool snapshots_are_alike(const Snapshot *left, const Snapshot *right);

Buffer recording_of(const Snapshots *snapshots);
// It counts its reads. The bytes must outlive it, and may grow.
Store *store_of(const Buffer *recording);
size_t store_reads(const Store *store);
