// Where frames lie: in the ring, in files or in a pipe. All reading goes through this.
#pragma once

#include "history/codec/frame.h"
#include "model/snapshot.h"

#include <sys/types.h>

// A store is a row of volumes, oldest first, such as the daily files of an archive.
typedef struct Place {
    size_t volume;
    uint64_t offset;
} Place;

// The offsets that a volume holds for now.
typedef struct Extent {
    uint64_t begin;
    uint64_t end;
} Extent;

typedef struct Volume {
    const char *name;
    Extent extent;
} Volume;

typedef struct Store Store;

// Each kind of store embeds this as its first member.
struct Store {
    // Like pread. A pipe ignores the place, and fails with EAGAIN while it is empty.
    ssize_t (*read)(Store *store, Place place, char *bytes, size_t count);
    Volume (*volume)(Store *store, size_t index);
    void (*close)(Store *store);
    // Optional: looks for new volumes, and brings `volume_count` up to date.
    void (*refresh)(Store *store);
    // Optional: the first volume that may hold this time or a later one.
    size_t (*first_volume_for)(Store *store, int64_t wall_nanoseconds);
    // Optional: a reference to its latest snapshot, or NULL. Most rows of the past are the same.
    const Snapshot *(*latest)(Store *store);

    size_t volume_count;
    bool is_pipe; // it can only be read forward, once
    int pipe_descriptor;
};

static inline int place_compare(Place left, Place right)
{
    return left.volume != right.volume ? COMPARE(left.volume, right.volume)
                                       : COMPARE(left.offset, right.offset);
}
