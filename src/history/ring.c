#include "history/ring.h"

#include "history/codec/encoder.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

// Frames are packed into chunks of one size, which the allocator can always use again. Small ones
// fill the gaps that samples leave in the heap.
enum { CHUNK_BYTES = 4 << 10 };

struct Ring {
    atomic_uint references;
    size_t budget_bytes;
    Encoder *encoder; // only the appending thread uses it

    pthread_mutex_t lock; // guards the rest
    Extent extent;        // offsets count from the first byte ever appended
    ARRAY_OF(char *) chunks;
    ARRAY_OF(uint64_t) group_starts;
};

typedef struct RingStore {
    Store store;
    Ring *ring;
} RingStore;

Ring *ring_new(size_t budget_bytes)
{
    Ring *ring = NEW(Ring);
    atomic_init(&ring->references, 1);
    ring->budget_bytes = budget_bytes;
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
    for (size_t index = 0; index < ring->chunks.count; index++) {
        free(ring->chunks.items[index]);
    }
    free(ring->chunks.items);
    free(ring->group_starts.items);
    encoder_free(ring->encoder);
    pthread_mutex_destroy(&ring->lock);
    free(ring);
}

static char *byte_at(const Ring *ring, uint64_t offset)
{
    const uint64_t chunk = offset / CHUNK_BYTES - ring->extent.begin / CHUNK_BYTES;
    return ring->chunks.items[chunk] + offset % CHUNK_BYTES;
}

static size_t part_in_chunk(uint64_t offset, size_t count)
{
    return MIN(count, CHUNK_BYTES - (size_t)(offset % CHUNK_BYTES));
}

static void evict_oldest_group(Ring *ring)
{
    uint64_t *starts = ring->group_starts.items;
    memmove(starts, starts + 1, --ring->group_starts.count * sizeof *starts);
    const size_t spent = (size_t)(starts[0] / CHUNK_BYTES - ring->extent.begin / CHUNK_BYTES);
    char **chunks = ring->chunks.items;
    for (size_t index = 0; index < spent; index++) {
        free(chunks[index]);
    }
    ring->chunks.count -= spent;
    memmove(chunks, chunks + spent, ring->chunks.count * sizeof *chunks);
    ring->extent.begin = starts[0];
}

void ring_append_frames(Ring *ring, Span frames)
{
    pthread_mutex_lock(&ring->lock);
    if (group_header_parse(frames, &(GroupHeader){})) {
        ARRAY_PUSH(&ring->group_starts, ring->extent.end);
    }
    for (size_t done = 0; done < frames.length;) {
        if (ring->extent.end % CHUNK_BYTES == 0) {
            ARRAY_PUSH(&ring->chunks, allocate(CHUNK_BYTES));
        }
        const size_t part = part_in_chunk(ring->extent.end, frames.length - done);
        memcpy(byte_at(ring, ring->extent.end), frames.bytes + done, part);
        ring->extent.end += part;
        done += part;
    }
    while (ring->extent.end - ring->extent.begin > ring->budget_bytes &&
           ring->group_starts.count > 2) {
        evict_oldest_group(ring);
    }
    pthread_mutex_unlock(&ring->lock);
}

void ring_append(Ring *ring, const Snapshot *snapshot)
{
    if (ring->encoder == NULL) {
        ring->encoder = encoder_new(false);
    }
    ring_append_frames(ring, encoder_encode(ring->encoder, snapshot));
}

static size_t copy_out(const Ring *ring, uint64_t offset, char *bytes, size_t count)
{
    if (offset < ring->extent.begin || offset >= ring->extent.end) {
        return 0;
    }
    count = (size_t)MIN(count, ring->extent.end - offset);
    for (size_t done = 0; done < count;) {
        const size_t part = part_in_chunk(offset + done, count - done);
        memcpy(bytes + done, byte_at(ring, offset + done), part);
        done += part;
    }
    return count;
}

void ring_copy(Ring *ring, Buffer *out)
{
    pthread_mutex_lock(&ring->lock);
    const size_t count = (size_t)(ring->extent.end - ring->extent.begin);
    out->length += copy_out(ring, ring->extent.begin, buffer_reserve(out, count), count);
    pthread_mutex_unlock(&ring->lock);
}

static ssize_t read_ring(Store *store, Place place, char *bytes, size_t count)
{
    Ring *ring = ((RingStore *)store)->ring;
    pthread_mutex_lock(&ring->lock);
    count = copy_out(ring, place.offset, bytes, count);
    pthread_mutex_unlock(&ring->lock);
    return (ssize_t)count;
}

static Volume describe_ring(Store *store, [[maybe_unused]] size_t index)
{
    Ring *ring = ((RingStore *)store)->ring;
    pthread_mutex_lock(&ring->lock);
    const Volume volume = {"the recent past", ring->extent};
    pthread_mutex_unlock(&ring->lock);
    return volume;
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
    view->store = (Store){read_ring, describe_ring, close_ring, .volume_count = 1};
    return &view->store;
}
