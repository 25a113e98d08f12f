#include "history/ring.h"

#include "base/clock.h"
#include "history/codec/encoder.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

typedef struct HeldGroup {
    uint64_t offset;
    double seconds; // 0 until the next group's header tells it
    Buffer frames;
} HeldGroup;

struct Ring {
    atomic_uint references;
    RingLimits limits;
    Encoder *encoder; // only the appending thread uses it

    pthread_mutex_t lock; // guards the rest
    Extent extent;        // offsets count from the first byte ever appended
    double seconds;       // of all groups, so that setting the clock costs no past
    ARRAY_OF(HeldGroup) groups;
    const Snapshot *latest;
};

typedef struct RingStore {
    Store store;
    Ring *ring;
} RingStore;

Ring *ring_new(RingLimits limits)
{
    Ring *ring = NEW(Ring);
    atomic_init(&ring->references, 1);
    ring->limits = limits;
    pthread_mutex_init(&ring->lock, NULL);
    return ring;
}

Ring *ring_retain(Ring *ring)
{
    if (ring != NULL) {
        atomic_fetch_add(&ring->references, 1);
    }
    return ring;
}

void ring_release(Ring *ring)
{
    if (ring == NULL || atomic_fetch_sub(&ring->references, 1) != 1) {
        return;
    }
    for (size_t index = 0; index < ring->groups.count; index++) {
        buffer_free(&ring->groups.items[index].frames);
    }
    free(ring->groups.items);
    snapshot_release(ring->latest);
    encoder_free(ring->encoder);
    pthread_mutex_destroy(&ring->lock);
    free(ring);
}

static bool can_spare_oldest_group(const Ring *ring)
{
    const RingLimits *limits = &ring->limits;
    const HeldGroup *oldest = &ring->groups.items[0];
    const uint64_t bytes = ring->extent.end - ring->extent.begin;
    const bool is_rest_enough = limits->enough_seconds > 0 &&
                                ring->seconds - oldest->seconds >= limits->enough_seconds &&
                                bytes - oldest->frames.length >= limits->least_bytes;
    return ring->groups.count > 2 && (bytes > limits->most_bytes || is_rest_enough);
}

static void evict_oldest_group(Ring *ring)
{
    HeldGroup *groups = ring->groups.items;
    ring->seconds -= groups[0].seconds;
    buffer_free(&groups[0].frames);
    memmove(groups, groups + 1, --ring->groups.count * sizeof *groups);
    ring->extent.begin = groups[0].offset;
}

static void close_latest_group(Ring *ring, TimeRange range)
{
    HeldGroup *group = &ring->groups.items[ring->groups.count - 1];
    group->seconds = seconds_from_nanoseconds(range.last_nanoseconds - range.first_nanoseconds);
    ring->seconds += group->seconds;
    group->frames.capacity = group->frames.length;
    group->frames.bytes = reallocate(group->frames.bytes, group->frames.capacity, 1);
}

void ring_append_frames(Ring *ring, Span frames)
{
    pthread_mutex_lock(&ring->lock);
    GroupHeader group_header;
    if (ring->groups.count == 0) {
        ARRAY_PUSH(&ring->groups, (HeldGroup){});
    } else if (group_header_parse(frames, &group_header)) {
        close_latest_group(ring, group_header.period);
        ARRAY_PUSH(&ring->groups, (HeldGroup){ring->extent.end});
    }
    buffer_append(&ring->groups.items[ring->groups.count - 1].frames, frames.bytes, frames.length);
    ring->extent.end += frames.length;
    while (can_spare_oldest_group(ring)) {
        evict_oldest_group(ring);
    }
    pthread_mutex_unlock(&ring->lock);
}

void ring_append(Ring *ring, const Snapshot *snapshot)
{
    if (ring->encoder == NULL) {
        ring->encoder = encoder_new((EncoderSettings){});
    }
    ring_append_frames(ring, encoder_encode(ring->encoder, snapshot));
    pthread_mutex_lock(&ring->lock);
    snapshot_release(ring->latest);
    ring->latest = snapshot_retain(snapshot);
    pthread_mutex_unlock(&ring->lock);
}

static int compare_to_group(const void *offset_item, const void *group_item)
{
    const uint64_t offset = *(const uint64_t *)offset_item;
    const HeldGroup *group = group_item;
    return offset < group->offset ? -1 : offset >= group->offset + group->frames.length;
}

// From an offset that the ring holds to the end of its group.
static Span rest_of_group(const Ring *ring, uint64_t offset)
{
    const HeldGroup *group =
        bsearch(&offset, ring->groups.items, ring->groups.count, sizeof *group, compare_to_group);
    const size_t start = (size_t)(offset - group->offset);
    return (Span){group->frames.bytes + start, group->frames.length - start};
}

bool ring_copy_group(Ring *ring, uint64_t *offset, Buffer *out)
{
    pthread_mutex_lock(&ring->lock);
    *offset = MAX(*offset, ring->extent.begin);
    const Span frames = *offset < ring->extent.end ? rest_of_group(ring, *offset) : (Span){};
    buffer_append(out, frames.bytes, frames.length);
    *offset += frames.length;
    const bool has_more = *offset < ring->extent.end;
    pthread_mutex_unlock(&ring->lock);
    return has_more;
}

static ssize_t read_ring(Store *store, Place place, char *bytes, size_t count)
{
    Ring *ring = ((RingStore *)store)->ring;
    pthread_mutex_lock(&ring->lock);
    size_t done = 0;
    while (done < count && place.offset >= ring->extent.begin &&
           place.offset + done < ring->extent.end) {
        const Span frames = rest_of_group(ring, place.offset + done);
        const size_t part = MIN(count - done, frames.length);
        memcpy(bytes + done, frames.bytes, part);
        done += part;
    }
    pthread_mutex_unlock(&ring->lock);
    return (ssize_t)done;
}

static Volume describe_ring(Store *store, [[maybe_unused]] size_t index)
{
    Ring *ring = ((RingStore *)store)->ring;
    pthread_mutex_lock(&ring->lock);
    const Volume volume = {"the recent past", ring->extent};
    pthread_mutex_unlock(&ring->lock);
    return volume;
}

static const Snapshot *latest_of_ring(Store *store)
{
    Ring *ring = ((RingStore *)store)->ring;
    pthread_mutex_lock(&ring->lock);
    const Snapshot *latest = snapshot_retain(ring->latest);
    pthread_mutex_unlock(&ring->lock);
    return latest;
}

static void close_ring(Store *store)
{
    ring_release(((RingStore *)store)->ring);
    free(store);
}

Store *ring_store(Ring *ring)
{
    RingStore *view = NEW(RingStore);
    view->ring = ring_retain(ring);
    view->store =
        (Store){read_ring, describe_ring, close_ring, .latest = latest_of_ring, .volume_count = 1};
    return &view->store;
}
