// For tables whose minor key is the uptime in ms of the read that saw the row born, or else 0.
#pragma once

#include "base/clock.h"
#include "model/snapshot.h"

static inline uint64_t birth_mark(const Moment *moment)
{
    return (uint64_t)(moment->uptime_nanoseconds / NANOSECONDS_PER_MILLISECOND);
}

// A TableType's `starts_from_zero`.
static inline bool key_tells_birth(const Row *row, const Table *before, const Moment *)
{
    return row->key.minor > 0 &&
           row->key.minor >= (uint64_t)(before->read_nanoseconds / NANOSECONDS_PER_MILLISECOND);
}
