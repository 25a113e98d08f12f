#include "tests/unit/support/made_up_past.h"

#include "base/clock.h"
#include "history/codec/encoder.h"
#include "model/draft.h"
#include "tables/catalog.h"

#include <stdlib.h>
#include <sys/param.h>

uint64_t seeded_next(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 32 | *seed << 32;
}

Moment moment_at(int64_t seconds)
{
    return (Moment){
        .wall_nanoseconds = NEW_YEAR_NANOSECONDS + seconds * NANOSECONDS_PER_SECOND,
        .uptime_nanoseconds = (1000 + seconds) * NANOSECONDS_PER_SECOND,
        .boot_id = 0xfedcba9876543210U,
        .ticks_per_second = 250,
        .page_bytes = 65536,
    };
}

static uint64_t wild_number(uint64_t *seed, uint64_t old)
{
    static const uint64_t edges[] = {0, 1, INT64_MAX, (uint64_t)INT64_MIN, UINT64_MAX};
    switch (seeded_next(seed) % 4) {
    case 0:
        return edges[seeded_next(seed) % LENGTH_OF(edges)];
    case 1:
        return seeded_next(seed);
    default:
        return old + seeded_next(seed) % 300 - 100;
    }
}

static void change_cell(uint64_t *seed, Row *row)
{
    static const char *const texts[] = {"", "a", "two words", "\033[2J\xff\n", "漢字"};
    const ColumnId column = (ColumnId)(seeded_next(seed) % row->type->column_count);
    const ColumnKind kind = row->type->columns[column].kind;
    if (kind == ROWS || seeded_next(seed) % 8 == 0) {
        row_forget(row, column);
    } else if (kind == TEXT) {
        row_set_string(row, column, texts[seeded_next(seed) % LENGTH_OF(texts)]);
    } else if (kind == REAL) {
        row_set_real(row, column, (double)seeded_next(seed) / -3e7);
    } else {
        row_set(row, column, wild_number(seed, row_number(row, column)));
    }
}

static void change_table(uint64_t *seed, Draft *draft, const TableType *type)
{
    static const uint64_t key_parts[] = {0, 1, 2, 1000, UINT64_MAX};
    draft_amend(draft, type);
    for (uint64_t edits = seeded_next(seed) % 4; edits > 0; edits--) {
        Key key = {.major = key_parts[seeded_next(seed) % LENGTH_OF(key_parts)]};
        key.minor = key_parts[seeded_next(seed) % LENGTH_OF(key_parts)];
        if (seeded_next(seed) % 4 == 0) {
            draft_remove(draft, type, key);
            continue;
        }
        Row *row = draft_row(draft, type, key);
        for (uint64_t cells = seeded_next(seed) % 6; cells > 0; cells--) {
            change_cell(seed, row);
        }
    }
}

Snapshots wild_snapshots(uint64_t seed, size_t count)
{
    Snapshots snapshots = {};
    for (size_t index = 0; index < count; index++) {
        const Moment moment = moment_at((int64_t)index);
        Draft *draft = draft_new(index > 0 ? snapshots.items[index - 1] : NULL, &moment);
        for (size_t id = 0; id < TABLE_COUNT; id++) {
            const uint64_t fate = seeded_next(&seed) % 40;
            // With the probe table, not all results would be recorded.
            if (fate == 0 || !table_is_recorded(all_tables[id]) || id == probe_table_id) {
                continue;
            }
            draft_set_read_time(draft, moment.uptime_nanoseconds + (int64_t)fate * 999);
            if (fate < 15) {
                draft_carry(draft, all_tables[id]);
            } else {
                change_table(&seed, draft, all_tables[id]);
            }
        }
        ARRAY_PUSH(&snapshots, draft_finish(draft));
    }
    return snapshots;
}

void snapshots_free(Snapshots *snapshots)
{
    while (snapshots->count > 0) {
        snapshot_release(snapshots->items[--snapshots->count]);
    }
    free(snapshots->items);
}

static bool tables_are_alike(const Table *left, const Table *right)
{
    if (left == NULL || right == NULL) {
        return left == right;
    }
    bool are_alike =
        left->read_nanoseconds == right->read_nanoseconds && left->rows.count == right->rows.count;
    for (size_t index = 0; are_alike && index < left->rows.count; index++) {
        are_alike = key_equals(left->rows.items[index]->key, right->rows.items[index]->key) &&
                    row_equals(left->rows.items[index], right->rows.items[index]);
    }
    return are_alike;
}

bool snapshots_are_alike(const Snapshot *left, const Snapshot *right)
{
    const Moment *one = snapshot_moment(left);
    const Moment *other = snapshot_moment(right);
    bool are_alike = one->wall_nanoseconds == other->wall_nanoseconds &&
                     one->uptime_nanoseconds == other->uptime_nanoseconds &&
                     one->boot_id == other->boot_id && one->page_bytes == other->page_bytes &&
                     one->ticks_per_second == other->ticks_per_second;
    for (size_t id = 0; are_alike && id < TABLE_COUNT; id++) {
        are_alike = tables_are_alike(snapshot_table(left, all_tables[id]),
                                     snapshot_table(right, all_tables[id]));
    }
    return are_alike;
}

Buffer recording_of(const Snapshots *snapshots)
{
    Buffer recording = {};
    Encoder *encoder = encoder_new((EncoderSettings){});
    for (size_t index = 0; index < snapshots->count; index++) {
        const Span frames = encoder_encode(encoder, snapshots->items[index]);
        buffer_append(&recording, frames.bytes, frames.length);
    }
    encoder_free(encoder);
    return recording;
}

typedef struct BufferStore {
    Store store;
    const Buffer *buffer;
    size_t reads;
} BufferStore;

static ssize_t read_buffer(Store *store, Place place, char *bytes, size_t count)
{
    BufferStore *own = (BufferStore *)store;
    own->reads++;
    if (place.offset >= own->buffer->length) {
        return 0;
    }
    count = MIN(count, own->buffer->length - (size_t)place.offset);
    memcpy(bytes, own->buffer->bytes + place.offset, count);
    return (ssize_t)count;
}

static Volume describe_buffer(Store *store, [[maybe_unused]] size_t index)
{
    return (Volume){"memory", {0, ((BufferStore *)store)->buffer->length}};
}

static void close_buffer(Store *store)
{
    free(store);
}

Store *store_of(const Buffer *recording)
{
    BufferStore *own = NEW(BufferStore);
    *own =
        (BufferStore){{read_buffer, describe_buffer, close_buffer, .volume_count = 1}, recording};
    return &own->store;
}

size_t store_reads(const Store *store)
{
    return ((const BufferStore *)store)->reads;
}
