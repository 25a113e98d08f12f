// A libFuzzer target for everything that reads a recording.
// See docs/contributing/recording-format.md.
// Reaches: decoder_decode analysis_feed
#include "analysis/analysis.h"
#include "history/groups.h"
#include "history/scanner.h"
#include "tests/fuzz/target.h"
#include "tests/unit/support/made_up_past.h"

#include <stdlib.h>
#include <zstd.h>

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

// Valid until the next call.
static Span mutate_payload(const Frame *frame)
{
    static char plain[MAX_UNPACKED_BYTES];
    static char packed[2 * MAX_UNPACKED_BYTES];
    const Span payload = frame->payload;
    size_t length = ZSTD_decompress(plain, sizeof plain, payload.bytes, payload.length);
    if (ZSTD_isError(length) && payload.length > 0 && payload.length <= sizeof packed) {
        memcpy(packed, payload.bytes, payload.length);
        return (Span){packed, LLVMFuzzerMutate((uint8_t *)packed, payload.length, payload.length)};
    }
    length = LLVMFuzzerMutate((uint8_t *)plain, ZSTD_isError(length) ? 0 : length, sizeof plain);
    return (Span){packed, ZSTD_compress(packed, sizeof packed, plain, length, 1)};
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
        frame.payload = seeded_next(&state) % 5 == 0 ? mutate_payload(&frame) : frame.payload;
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
