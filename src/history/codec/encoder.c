#include "history/codec/encoder.h"

#include "base/clock.h"
#include "base/wire.h"
#include "history/codec/packing.h"
#include "history/codec/probe_pace.h"
#include "history/codec/table_encoder.h"
#include "tables/catalog.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    // A seek decodes up to this many deltas, and damage loses up to this many.
    GROUP_SNAPSHOTS = 128,
    // On a busy machine a group ends sooner: once it is this many times its key frame, and not
    // small. The ring gives up whole groups, so each must be a modest part of it.
    GROUP_KEY_SIZES = 5,
    SMALL_GROUP_BYTES = 256 << 10,
};

// The group that is being written.
typedef struct OpenGroup {
    GroupHeader group_header; // what the next group will say of it
    size_t snapshots;
    size_t key_bytes;
    size_t unpacked_bytes;
    size_t slot_count;
    size_t slots[TABLE_COUNT]; // by table id: its place among the declarations, plus 1
} OpenGroup;

struct Encoder {
    Packer packer;
    TableEncoder tables;
    const Snapshot *previous;
    uint32_t previous_id;
    ProbePace probe_pace;
    OpenGroup group;
    Buffer unpacked;
    Buffer frames;
};

Encoder *encoder_new(EncoderSettings settings)
{
    Encoder *encoder = NEW(Encoder);
    encoder->tables.omits_arguments = settings.omits_arguments;
    encoder->packer.favors_size = settings.favors_size;
    return encoder;
}

void encoder_free(Encoder *encoder)
{
    if (encoder == NULL) {
        return;
    }
    packer_free(&encoder->packer);
    snapshot_release(encoder->previous);
    table_encoder_free(&encoder->tables);
    buffer_free(&encoder->unpacked);
    buffer_free(&encoder->frames);
    free(encoder);
}

void encoder_start_file(Encoder *encoder, const GroupHeader *last_group)
{
    encoder->group = (OpenGroup){.group_header = *last_group};
}

bool clock_was_set(const Moment *before, const Moment *now)
{
    const int64_t wall = now->wall_nanoseconds - before->wall_nanoseconds;
    const int64_t real = now->uptime_nanoseconds - before->uptime_nanoseconds;
    return wall < 0 || real < 0 || llabs(wall - real) > NANOSECONDS_PER_SECOND;
}

// Within a group the wall clock only rises, and at the pace of real time. Seeking relies on it.
static bool needs_key_frame(const Encoder *encoder, const Moment *moment)
{
    const OpenGroup *group = &encoder->group;
    return group->snapshots == 0 || group->snapshots == GROUP_SNAPSHOTS ||
           group->group_header.bytes > MAX(GROUP_KEY_SIZES * group->key_bytes, SMALL_GROUP_BYTES) ||
           group->unpacked_bytes > MAX_PAYLOAD_BYTES ||
           clock_was_set(snapshot_moment(encoder->previous), moment);
}

static void put_moment(Buffer *out, const Moment *base, const Moment *moment)
{
    wire_put_change(out, (uint64_t)base->uptime_nanoseconds, (uint64_t)moment->uptime_nanoseconds);
    wire_put_change(out, base->boot_id, moment->boot_id);
    wire_put_change(out, base->ticks_per_second, moment->ticks_per_second);
    wire_put_change(out, base->page_bytes, moment->page_bytes);
    wire_put(out, moment->is_baseline);
}

// A table is declared where a group first uses it.
static void put_slot(Encoder *encoder, const TableType *type, bool is_carried)
{
    OpenGroup *group = &encoder->group;
    const bool is_new = group->slots[type->id] == 0;
    if (is_new) {
        group->slots[type->id] = ++group->slot_count;
    }
    wire_put(&encoder->unpacked, group->slots[type->id] << 1 | is_carried);
    if (is_new) {
        table_declare(&encoder->unpacked, type);
    }
}

// `base` is NULL in a key frame.
static void put_snapshot(Encoder *encoder, const Snapshot *base, const Snapshot *snapshot)
{
    Buffer *out = &encoder->unpacked;
    out->length = 0;
    put_moment(out, base != NULL ? snapshot_moment(base) : &(Moment){}, snapshot_moment(snapshot));
    int64_t last_read = snapshot_moment(snapshot)->uptime_nanoseconds;
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const TableType *type = all_tables[id];
        const Table *table = snapshot_table(snapshot, type);
        if (table == NULL || !table_is_recorded(type)) {
            continue;
        }
        put_slot(encoder, type, table == snapshot_table(encoder->previous, type));
        if (table != snapshot_table(base, type)) {
            wire_put_change(out, (uint64_t)last_read, (uint64_t)table->read_nanoseconds);
            last_read = table->read_nanoseconds;
            table_encode(&encoder->tables, out, snapshot_table(base, type), table);
        }
    }
    wire_put(out, 0);
}

Span encoder_encode(Encoder *encoder, const Snapshot *whole)
{
    const Snapshot *snapshot = probe_pace_apply(&encoder->probe_pace, encoder->previous, whole);
    OpenGroup *group = &encoder->group;
    const int64_t wall = snapshot_moment(snapshot)->wall_nanoseconds;
    const bool is_key = needs_key_frame(encoder, snapshot_moment(snapshot));
    encoder->frames.length = 0;
    if (is_key) {
        group_header_append(&encoder->frames, wall, &group->group_header);
        *group = (OpenGroup){.group_header.period.first_nanoseconds = wall};
    }
    put_snapshot(encoder, is_key ? NULL : encoder->previous, snapshot);
    const Frame frame = {
        .kind = is_key ? FRAME_KEY : FRAME_DELTA,
        .wall_nanoseconds = wall,
        .link = encoder->previous_id,
        .payload = pack_payload(&encoder->packer, buffer_span(&encoder->unpacked), is_key)};
    encoder->previous_id = frame_append(&encoder->frames, &frame);
    snapshot_release(encoder->previous);
    encoder->previous = snapshot;

    group->snapshots++;
    group->key_bytes = is_key ? encoder->frames.length : group->key_bytes;
    group->unpacked_bytes += encoder->unpacked.length;
    group->group_header.bytes += encoder->frames.length;
    group->group_header.period.last_nanoseconds = wall;
    return buffer_span(&encoder->frames);
}
