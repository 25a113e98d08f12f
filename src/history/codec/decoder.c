#include "history/codec/decoder.h"

#include "base/clock.h"
#include "history/codec/packing.h"
#include "history/codec/table_decoder.h"

#include <stdlib.h>
#include <sys/param.h>

// Together these bound the memory that a recording can claim, however well it compresses.
enum {
    MAX_RECORDED_TABLES = 256,
    MAX_SNAPSHOT_ROW_BYTES = 1 << 30,
    MAX_GROUP_UNPACKED_BYTES = 2 * MAX_PAYLOAD_BYTES,
};
static_assert((int)TABLE_COUNT <= (int)MAX_RECORDED_TABLES, "released readers take no more");

struct Decoder {
    Unpacker unpacker;
    TableSet skipped;
    TableDecoder tables;
    const Snapshot *previous;
    const Snapshot *similar; // stands in for `previous` after a jump, to share rows with
    uint32_t previous_id;
    size_t group_unpacked_bytes;
    RecordedTable declared[MAX_RECORDED_TABLES];
    size_t declared_count;
};

// One frame while it is being decoded.
typedef struct Decoding {
    TableDecoder *tables;
    Wire wire;
    bool is_key;
    const Snapshot *previous; // NULL unless the frame follows on from it
    const Snapshot *similar;
    Snapshot *snapshot;
    int64_t last_read_nanoseconds;
    size_t allowed_bytes;
} Decoding;

Decoder *decoder_new(TableSet skipped)
{
    Decoder *decoder = NEW(Decoder);
    decoder->skipped = skipped;
    return decoder;
}

static void forget_group(Decoder *decoder)
{
    while (decoder->declared_count > 0) {
        free(decoder->declared[--decoder->declared_count].columns);
    }
    decoder->group_unpacked_bytes = 0;
}

void decoder_forget(Decoder *decoder, const Snapshot *similar)
{
    forget_group(decoder);
    snapshot_release(decoder->previous);
    snapshot_release(decoder->similar);
    decoder->previous = NULL;
    decoder->similar = similar;
}

void decoder_free(Decoder *decoder)
{
    decoder_forget(decoder, NULL);
    unpacker_free(&decoder->unpacker);
    table_decoder_free(&decoder->tables);
    free(decoder);
}

static Wire unpack(Decoder *decoder, const Frame *frame)
{
    const size_t most_bytes =
        MIN(MAX_PAYLOAD_BYTES, MAX_GROUP_UNPACKED_BYTES - decoder->group_unpacked_bytes);
    Wire wire = {span_of("")};
    wire.is_broken = !unpack_payload(&decoder->unpacker, frame->payload, frame->kind == FRAME_KEY,
                                     most_bytes, &wire.rest);
    decoder->group_unpacked_bytes += wire.rest.length;
    return wire;
}

static uint64_t take_change_within(Wire *wire, uint64_t from, uint64_t least, uint64_t most)
{
    const uint64_t number = wire_take_change(wire, from);
    return number >= least && number <= most ? number : least + wire_break(wire);
}

static int64_t take_uptime(Wire *wire, int64_t from)
{
    return (int64_t)take_change_within(wire, (uint64_t)from, 0, LATEST_NANOSECONDS);
}

static Moment take_moment(Decoding *decoding, const Frame *frame)
{
    Wire *wire = &decoding->wire;
    Moment moment = decoding->is_key ? (Moment){} : *snapshot_moment(decoding->previous);
    moment.wall_nanoseconds = frame->wall_nanoseconds;
    moment.uptime_nanoseconds = take_uptime(wire, moment.uptime_nanoseconds);
    moment.boot_id = wire_take_change(wire, moment.boot_id);
    moment.ticks_per_second =
        (uint32_t)take_change_within(wire, moment.ticks_per_second, 1, NANOSECONDS_PER_SECOND);
    moment.page_bytes = (uint32_t)take_change_within(wire, moment.page_bytes, 0, UINT32_MAX);
    moment.is_baseline = (wire_take(wire) & 1) != 0 || decoding->previous == NULL;
    return moment;
}

static const Table *take_table(Decoding *decoding, const RecordedTable *recorded, bool is_carried)
{
    const Table *before =
        recorded->type != NULL ? snapshot_table(decoding->previous, recorded->type) : NULL;
    if (is_carried && !decoding->is_key) {
        return table_retain(before);
    }
    Wire *wire = &decoding->wire;
    decoding->last_read_nanoseconds = take_uptime(wire, decoding->last_read_nanoseconds);
    Table *table = table_decode(decoding->tables, wire, recorded, decoding->is_key ? NULL : before,
                                &decoding->allowed_bytes);
    if (table == NULL) {
        return NULL;
    }
    if (is_carried && before != NULL) {
        table_release(table);
        return table_retain(before);
    }
    table->read_nanoseconds = decoding->last_read_nanoseconds;
    if (decoding->is_key) {
        table_share_rows(table,
                         before != NULL ? before : snapshot_table(decoding->similar, table->type));
    }
    return table;
}

static void take_tables(Decoder *decoder, Decoding *decoding)
{
    Wire *wire = &decoding->wire;
    for (uint64_t head = wire_take(wire); head != 0; head = wire_take(wire)) {
        const uint64_t slot = (head >> 1) - 1;
        if (slot == decoder->declared_count && slot < MAX_RECORDED_TABLES) {
            decoder->declared[decoder->declared_count++] =
                table_take_declaration(wire, decoder->skipped);
        }
        const RecordedTable *recorded =
            slot < decoder->declared_count ? &decoder->declared[slot] : NULL;
        if (recorded == NULL || (recorded->type != NULL &&
                                 snapshot_table(decoding->snapshot, recorded->type) != NULL)) {
            wire_break(wire);
            return;
        }
        const Table *table = take_table(decoding, recorded, (head & 1) != 0);
        if (table != NULL) {
            snapshot_put(decoding->snapshot, table);
        }
    }
}

const Snapshot *decoder_decode(Decoder *decoder, const Frame *frame)
{
    Decoding decoding = {
        .tables = &decoder->tables,
        .is_key = frame->kind == FRAME_KEY,
        .previous = frame->link == decoder->previous_id ? decoder->previous : NULL,
        .similar = decoder->similar,
        .allowed_bytes = MAX_SNAPSHOT_ROW_BYTES,
    };
    if (!frame_version_is_known(frame) || (!decoding.is_key && decoding.previous == NULL)) {
        return NULL;
    }
    if (decoding.is_key) {
        forget_group(decoder);
    }
    decoding.wire = unpack(decoder, frame);
    const Moment moment = take_moment(&decoding, frame);
    decoding.snapshot = snapshot_new(&moment);
    decoding.last_read_nanoseconds = moment.uptime_nanoseconds;
    take_tables(decoder, &decoding);
    if (decoding.wire.is_broken) {
        snapshot_release(decoding.snapshot);
        decoder_forget(decoder, NULL);
        return NULL;
    }
    snapshot_release(decoder->previous);
    snapshot_release(decoder->similar);
    decoder->similar = NULL;
    decoder->previous = decoding.snapshot;
    decoder->previous_id = frame->id;
    return decoding.snapshot;
}
