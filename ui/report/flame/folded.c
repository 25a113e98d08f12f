#include "ui/report/flame/flame.h"

#include "base/clock.h"
#include "tables/probes/stacks.h"
#include "ui/report/plain.h"

#include <inttypes.h>
#include <stdlib.h>

// The format has no escapes, so what would end a frame or a line is replaced.
static void append_name(Buffer *path, const Row *frame)
{
    for (Span rest = span_of(row_text(frame, FRAME_SYMBOL)); rest.length > 0;) {
        const char *start = rest.bytes;
        const uint32_t character = plain_take_character(&rest);
        if (character == ';') {
            buffer_append_byte(path, ':');
        } else if (character == REPLACEMENT_CHARACTER || plain_is_control(character)) {
            buffer_append_byte(path, '?');
        } else {
            buffer_append(path, start, (size_t)(rest.bytes - start));
        }
    }
    // Other flame graph tools know kernel frames by this ending.
    if (row_number(frame, FRAME_KIND) == FRAME_OF_KERNEL) {
        buffer_append_string(path, "_[k]");
    }
}

static uint64_t own_weight(const Row *frame)
{
    if (row_knows(frame, FRAME_SELF_GROWTH)) {
        return row_number(frame, FRAME_SELF_GROWTH);
    }
    return row_knows(frame, FRAME_SELF_SAMPLES)
               ? row_number(frame, FRAME_SELF_SAMPLES)
               : row_number(frame, FRAME_SELF_TIME) / NANOSECONDS_PER_MICROSECOND;
}

void flame_write_folded(Output *output, const Sample *sample)
{
    const Readings *frames = sample_table(sample, &frame_table);
    Buffer path = {};
    ARRAY_OF(size_t) path_lengths = {}; // by depth
    ARRAY_PUSH(&path_lengths, 0);
    for (size_t index = 1; index < frames->count; index++) {
        const Row *frame = frames->items[index].now;
        path_lengths.count = (size_t)row_number(frame, FRAME_DEPTH);
        path.length = path_lengths.items[path_lengths.count - 1];
        buffer_append(&path, ";", path_lengths.count > 1);
        append_name(&path, frame);
        ARRAY_PUSH(&path_lengths, path.length);
        if (own_weight(frame) > 0) {
            buffer_printf(&output->buffer, "%s %" PRIu64 "\n", buffer_string(&path),
                          own_weight(frame));
            output_flush_if_full(output);
        }
    }
    free(path_lengths.items);
    buffer_free(&path);
}
