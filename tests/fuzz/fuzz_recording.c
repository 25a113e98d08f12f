// A libFuzzer target for everything that reads a recording.
// See docs/contributing/recording-format.md.
// Reaches: decoder_decode analysis_feed
#include "analysis/analysis.h"
#include "history/codec/packing.h"
#include "history/groups.h"
#include "history/scanner.h"
#include "tests/fuzz/target.h"
#include "tests/unit/support/made_up_past.h"

#include <stdlib.h>

enum { MAX_UNPACKED_BYTES = 1 << 16 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

static void ignore(void *context, const char *message)
{
    (void)context, (void)message;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const Buffer recording = {(char *)data, size};
    Store *store = store_of(&recording);
    History *history = history_new(store, &(HistorySettings){.listener.tell = ignore});
    TimeRange period;
    if (history_check(history, &(int64_t){}, &(Error){}) && store_period(store, &period)) {
        Analysis *analysis = analysis_new(false, NULL);
        for (const Entry *entry; (entry = history_next(history)) != NULL;) {
            evaluate_everything(analysis_feed(analysis, entry->snapshot));
        }
        analysis_free(analysis);
        history_seek(history, period.first_nanoseconds / 2 + period.last_nanoseconds / 2);
        history_next(history);
        store_find_before(store, store_end(store), &(Place){});
    }
    history_free(history);
    store->close(store);
    return 0;
}

// The frames of a group are one stream, so all are unpacked and packed again. Valid until the next
// call.
static Span repack(const Frame *frame, bool mutates, bool mutates_packed)
{
    static Unpacker unpacker;
    static Packer packer;
    static char bytes[MAX_UNPACKED_BYTES];
    const bool is_key = frame->kind == FRAME_KEY || packer.stream == NULL;
    Span content = frame->payload;
    if (frame_holds_snapshot(frame) && !mutates_packed &&
        unpack_payload(&unpacker, frame->payload, is_key, sizeof bytes, &content)) {
        memcpy(bytes, content.bytes, content.length);
        const size_t length = mutates
                                  ? LLVMFuzzerMutate((uint8_t *)bytes, content.length, sizeof bytes)
                                  : content.length;
        return pack_payload(&packer, (Span){bytes, length}, is_key);
    }
    if (!mutates || content.length == 0 || content.length > sizeof bytes) {
        return content;
    }
    memcpy(bytes, content.bytes, content.length);
    return (Span){bytes, LLVMFuzzerMutate((uint8_t *)bytes, content.length, content.length)};
}

// Checksums would stop nearly every plain mutation at the door, so most are made inside a frame,
// which is then sealed again.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    const Buffer recording = {(char *)data, size};
    Scanner scanner = {store_of(&recording)};
    Buffer mutated = {};
    uint64_t state = seed;
    uint32_t link = 0;
    for (Frame frame; seed % 8 != 0 && scanner_next(&scanner, &frame);) {
        frame.payload = repack(&frame, seeded_next(&state) % 5 == 0, seed % 8 == 1);
        frame.link = link;
        const uint32_t id = frame_append(&mutated, &frame);
        link = frame_holds_snapshot(&frame) ? id : link;
    }
    if (mutated.length > 0 && mutated.length <= capacity) {
        size = mutated.length;
        memcpy(data, mutated.bytes, size);
    } else {
        size = LLVMFuzzerMutate(data, size, capacity);
    }
    buffer_free(&mutated);
    scanner_free(&scanner);
    scanner.store->close(scanner.store);
    return size;
}
