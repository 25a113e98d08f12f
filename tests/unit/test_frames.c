// The frame codec: what goes in comes out, and what another release wrote is read by name.
#include "base/wire.h"
#include "history/codec/cell_token.h"
#include "history/codec/decoder.h"
#include "history/codec/packing.h"
#include "tables/catalog.h"
#include "tables/cpu.h"
#include "tests/unit/support/made_up_past.h"

#include <zstd.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void assert_same_sharing(const Snapshot *const written[2], const Snapshot *const read[2])
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const Table *before = snapshot_table(written[0], all_tables[id]);
        const Table *now = snapshot_table(written[1], all_tables[id]);
        const Table *read_before = snapshot_table(read[0], all_tables[id]);
        const Table *read_now = snapshot_table(read[1], all_tables[id]);
        assert_int_equal(before == now, read_before == read_now);
        for (size_t index = 0; index < table_count(now); index++) {
            const Key key = now->rows.items[index]->key;
            assert_int_equal(table_find(before, key) == now->rows.items[index],
                             table_find(read_before, key) == read_now->rows.items[index]);
        }
    }
}

static void any_snapshots_come_back_whole_and_shared_alike(void **)
{
    for (uint64_t seed = 1; seed <= 8; seed++) {
        Snapshots written = wild_snapshots(seed, 250);
        Buffer recording = recording_of(&written);
        Store *store = store_of(&recording);
        History *history = history_new(store, &(HistorySettings){});
        Snapshots read = {};
        for (const Entry *entry; (entry = history_next(history)) != NULL;) {
            ARRAY_PUSH(&read, snapshot_retain(entry->snapshot));
        }
        assert_int_equal(read.count, written.count);
        for (size_t index = 0; index < read.count; index++) {
            assert_true(snapshots_are_alike(read.items[index], written.items[index]));
            assert_int_equal(snapshot_moment(read.items[index])->is_baseline, index == 0);
            if (index > 0) {
                assert_same_sharing(written.items + index - 1, read.items + index - 1);
            }
        }
        snapshots_free(&read);
        snapshots_free(&written);
        history_free(history);
        store->close(store);
        buffer_free(&recording);
    }
}

static void put_all(Buffer *out, const uint64_t numbers[], size_t count)
{
    for (size_t index = 0; index < count; index++) {
        wire_put(out, numbers[index]);
    }
}

#define PUT(out, ...) \
    put_all(out, (uint64_t[]){__VA_ARGS__}, LENGTH_OF(((uint64_t[]){__VA_ARGS__})))

static void put_column(Buffer *out, const char *name, ColumnKind kind, RawUnit unit)
{
    wire_put_text(out, span_of(name));
    PUT(out, kind, unit);
}

// The moment of a key frame, and the first table's slot and name.
static Buffer begin_payload(const char *table)
{
    Buffer payload = {};
    PUT(&payload, zigzag(5000), zigzag(7), zigzag(100), zigzag(4096), 0, 1 << 1);
    wire_put_text(&payload, span_of(table));
    return payload;
}

// Frees the payload.
static const Snapshot *decode(Decoder *decoder, Buffer *payload)
{
    const size_t room = ZSTD_compressBound(payload->length);
    char *packed = allocate(room);
    const size_t length = ZSTD_compress(packed, room, payload->bytes, payload->length, 1);
    const Snapshot *snapshot =
        decoder_decode(decoder, &(Frame){FORMAT_VERSION, FRAME_KEY, .payload = {packed, length}});
    free(packed);
    buffer_free(payload);
    return snapshot;
}

static void another_release_is_read_by_name(void **state)
{
    Buffer payload = begin_payload("quantum");
    PUT(&payload, 1);
    put_column(&payload, "spin", TEXT, RAW_PLAIN);
    PUT(&payload, 0, 0, 0, 1, 9, 0, 0x1, CELL_LITERAL);
    wire_put_text(&payload, span_of("up"));

    PUT(&payload, 2 << 1);
    wire_put_text(&payload, span_of("cpu"));
    PUT(&payload, 4);
    put_column(&payload, "mood", TEXT, RAW_PLAIN);
    put_column(&payload, "idle", COUNTER, RAW_TICKS);
    put_column(&payload, "user", COUNTER, RAW_NANOSECONDS);
    put_column(&payload, "novel", (ColumnKind)99, (RawUnit)99);
    PUT(&payload, zigzag(3), 0, 0, 2, 4, 0, 1, 0, 0xf, CELL_LITERAL);
    wire_put_text(&payload, span_of("calm"));
    PUT(&payload, CELL_SAME, CELL_LITERAL, 700, CELL_LITERAL + zigzag((uint64_t)-20));
    PUT(&payload, CELL_LITERAL, 1, CELL_SAME, CELL_LITERAL, 1, CELL_UNKNOWN, 0);

    const Snapshot *snapshot = decode(*state, &payload);
    assert_non_null(snapshot);
    const Table *cpus = snapshot_table(snapshot, &cpu_table);
    assert_int_equal(cpus->read_nanoseconds, 5003);
    assert_int_equal(row_number(table_find(cpus, (Key){4}), CPU_IDLE), 700);
    assert_int_equal(row_number(table_find(cpus, (Key){5}), CPU_IDLE), 680);
    assert_false(row_knows(cpus->rows.items[0], CPU_USER)); // It is in another unit.
    assert_false(row_knows(cpus->rows.items[0], CPU_SYSTEM));
}

static bool decodes_rows(Decoder *decoder, const uint64_t numbers[], size_t count)
{
    Buffer payload = begin_payload("cpu");
    PUT(&payload, 0, 0);
    put_all(&payload, numbers, count);
    PUT(&payload, 0);
    return decode(decoder, &payload) != NULL;
}

static void impossible_rows_are_refused(void **state)
{
    assert_true(decodes_rows(*state, (uint64_t[]){0, 0, 2, 4, 0, 1, 0}, 7));
    assert_false(decodes_rows(*state, (uint64_t[]){0, 0, 2, 4, 0, 0, 0}, 7)); // a key twice
    assert_false(decodes_rows(*state, (uint64_t[]){1, 0, 0, 0}, 4));          // nothing to remove
    assert_false(decodes_rows(*state, (uint64_t[]){0, 0, 1000000, 4, 0}, 5));
    assert_false(decodes_rows(*state, (uint64_t[]){0, 0, UINT64_MAX}, 3));
}

static void a_few_bytes_cannot_claim_gigabytes(void **state)
{
    const size_t rows = ((size_t)1 << 30) / row_bytes(table_named(span_of("process"))) + 1;
    Buffer payload = begin_payload("process");
    PUT(&payload, 0, 0, 0, 0, rows);
    buffer_append_repeated(&payload, 2, 2 * rows);
    PUT(&payload, 0);
    assert_null(decode(*state, &payload));

    // A zstd frame that says it holds a terabyte.
    static const char bomb[] = "\x28\xb5\x2f\xfd\xe0\0\0\0\0\0\1\0\0\1\0";
    assert_true(ZSTD_getFrameContentSize(bomb, sizeof bomb) == UINT64_C(1) << 40);
    assert_null(decoder_decode(
        *state, &(Frame){FORMAT_VERSION, FRAME_KEY, .payload = {bomb, sizeof bomb}}));
}

static void a_stream_of_unstated_size_ends_at_the_limit(void **)
{
    enum { CONTENT_BYTES = 1 << 20 };
    Buffer content = {};
    buffer_append_repeated(&content, 'x', CONTENT_BYTES);
    Packer packer = {};
    Unpacker unpacker = {};
    const Span payload = pack_payload(&packer, buffer_span(&content), true);
    Span unpacked = {};
    assert_false(unpack_payload(&unpacker, payload, true, CONTENT_BYTES - 1, &unpacked));
    assert_true(unpack_payload(&unpacker, payload, true, CONTENT_BYTES, &unpacked));
    assert_true(span_equals(unpacked, buffer_string(&content)));
    packer_free(&packer);
    unpacker_free(&unpacker);
    buffer_free(&content);
}

static int open_decoder(void **state)
{
    *state = decoder_new(0);
    return 0;
}

static int close_decoder(void **state)
{
    decoder_free(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_snapshots_come_back_whole_and_shared_alike),
        cmocka_unit_test(another_release_is_read_by_name),
        cmocka_unit_test(impossible_rows_are_refused),
        cmocka_unit_test(a_few_bytes_cannot_claim_gigabytes),
        cmocka_unit_test(a_stream_of_unstated_size_ends_at_the_limit),
    };
    return cmocka_run_group_tests(tests, open_decoder, close_decoder);
}
