// For tables whose minor key ends in the uptime in ms of the read that saw the row born, or else 0.
#pragma once

#include "base/clock.h"
#include "model/snapshot.h"

// Enough for 139 years.
enum { BIRTH_MARK_BITS = 42 };
constexpr uint64_t BIRTH_MARK_MASK = ((uint64_t)1 << BIRTH_MARK_BITS) - 1;

static inline uint64_t key_birth_mark(Key key)
{
    return key.minor & BIRTH_MARK_MASK;
}

static inline uint64_t birth_mark(const Moment *moment)
{
    return (uint64_t)(moment->uptime_nanoseconds / NANOSECONDS_PER_MILLISECOND);
}

// A TableType's `starts_from_zero`.
static inline bool key_tells_birth(const Row *row, const Table *before, const Moment *)
{
    const uint64_t mark = key_birth_mark(row->key);
    return mark > 0 && mark >= (uint64_t)(before->read_nanoseconds / NANOSECONDS_PER_MILLISECOND);
}

// The same for a table whose new rows all count from zero, whatever their keys.
static inline bool is_always_born_at_zero(const Row *, const Table *, const Moment *)
{
    return true;
}
