#include "ui/views/flame.h"

#include "base/clock.h"
#include "model/format.h"
#include "ui/views/paragraph.h"

enum { DEEPEST_FRAME = 10'000 };

// In seconds or in bytes per second, whichever the stacks are weighed by.
static double weight_of(const Row *row, ColumnId time, ColumnId growth)
{
    return row_knows(row, growth) ? (double)row_number(row, growth)
                                  : seconds_from_nanoseconds(row_signed(row, time));
}

static double total_of(const Row *row)
{
    return weight_of(row, FRAME_TOTAL_TIME, FRAME_TOTAL_GROWTH);
}

static void add_frame(FlameFrames *frames, const Row *row, double share)
{
    FlameFrame frame = {row, (size_t)row_number(row, FRAME_DEPTH), .share = share};
    if (frames->count > 0) {
        // Climbing from the frame before leads past its previous sibling, if any, to its parent.
        frame.parent = frames->count - 1;
        frame.start = frames->items[frame.parent].start;
        while (frames->items[frame.parent].depth >= frame.depth) {
            const FlameFrame *previous = &frames->items[frame.parent];
            frame.start = previous->start + previous->share;
            frame.parent = previous->parent;
        }
    }
    frame.past = frames->count + 1;
    ARRAY_PUSH(frames, frame);
}

// A recording may hold any rows.
static bool fits_next(const FlameFrames *frames, const Row *row)
{
    const uint64_t depth = row_number(row, FRAME_DEPTH);
    if (!row_knows(row, FRAME_SYMBOL) || depth > DEEPEST_FRAME) {
        return false;
    }
    return frames->count == 0 ? depth == 0
                              : depth > 0 && depth <= frames->items[frames->count - 1].depth + 1;
}

void flame_place(FlameFrames *frames, const Table *table, double least_share)
{
    frames->count = 0;
    for (size_t index = 0; index < table_count(table); index++) {
        const Row *row = table->rows.items[index];
        const double share = total_of(row) / total_of(table->rows.items[0]);
        if (share >= least_share && fits_next(frames, row)) {
            add_frame(frames, row, share);
        }
    }
    for (size_t index = frames->count; index-- > 1;) {
        const FlameFrame *frame = &frames->items[index];
        FlameFrame *parent = &frames->items[frame->parent];
        parent->past = frame->past > parent->past ? frame->past : parent->past;
    }
}

unsigned flame_shade(const Row *row)
{
    const uint64_t hash = span_hash(span_of(row_text(row, FRAME_SYMBOL)));
    return (unsigned)(hash ^ hash >> 32);
}

void flame_append_details(Buffer *out, const FlameFrame *frame)
{
    const Row *row = frame->row;
    const double total = total_of(row);
    if (row_knows(row, FRAME_LINE)) {
        buffer_printf(out, "%s:%u, ", row_text(row, FRAME_OBJECT),
                      (unsigned)row_number(row, FRAME_LINE));
    } else if (row_knows(row, FRAME_OBJECT)) {
        buffer_printf(out, "%s, ", row_text(row, FRAME_OBJECT));
    }
    buffer_printf(out, "total %.1f%%, self %.1f%%, ", frame->share * 100,
                  frame->share * 100 * weight_of(row, FRAME_SELF_TIME, FRAME_SELF_GROWTH) / total);
    if (row_knows(row, FRAME_TOTAL_SAMPLES)) {
        append_counted(out, (double)row_number(row, FRAME_TOTAL_SAMPLES), "sample");
    } else {
        const Unit unit = row_knows(row, FRAME_TOTAL_GROWTH) ? UNIT_BYTES_PER_SECOND : UNIT_SECONDS;
        buffer_append_string(out, format_quantity(unit, total).text);
    }
}
