// Each frame is a nested <svg>, which clips its own label. Places are percentages, so the picture
// fills any window and is whole without the script. Names only ever stand in text nodes.
#include "ui/report/flame/flame.h"

#include "model/format.h"
#include "tables/probes/note.h"
#include "ui/report/flame/page.h"
#include "ui/report/plain.h"
#include "ui/report/svg_page.h"
#include "ui/views/flame.h"

#include <stdlib.h>

enum {
    ROW_PIXELS = 18,
    HEAD_PIXELS = 64,
    FOOT_PIXELS = 36,
};

// Narrower frames are left out, which bounds the file.
static const double least_share = 0.0001;

// Warm for programs and cool for the kernel. A name keeps its shade from one graph to the next.
static void append_colour(Buffer *out, const Row *row)
{
    const unsigned shade = flame_shade(row);
    switch ((FunctionKind)row_number(row, FRAME_KIND)) {
    case FRAME_OF_USER:
        buffer_printf(out, "hsl(%u,88%%,%u%%)", 14 + shade % 32, 64 + shade / 32 % 10);
        break;
    case FRAME_OF_KERNEL:
        buffer_printf(out, "hsl(%u,62%%,%u%%)", 190 + shade % 24, 68 + shade / 32 % 10);
        break;
    case FRAME_OF_TASK:
    case FRAME_OF_LABEL:
        buffer_append_string(out, "#d9d5cf");
        break;
    }
}

static void append_frame(Buffer *out, const FlameFrame *frame, size_t deepest)
{
    buffer_printf(out, "<svg x=\"%.4f%%\" y=\"%zu\" width=\"%.4f%%\" height=\"%d\"><title>",
                  frame->start * 100, (deepest - frame->depth) * ROW_PIXELS, frame->share * 100,
                  ROW_PIXELS - 1);
    Buffer details = {};
    flame_append_details(&details, frame);
    plain_append_markup(out, row_text(frame->row, FRAME_SYMBOL));
    buffer_append_string(out, "  ");
    plain_append_markup(out, buffer_string(&details));
    buffer_free(&details);
    buffer_append_string(out, "</title><rect width=\"100%\" height=\"100%\" rx=\"2\" fill=\"");
    append_colour(out, frame->row);
    buffer_printf(out, "\"/><text x=\"4\" y=\"12.5\"%s>",
                  frame->share < 0.02 ? " class=\"hidden\"" : "");
    plain_append_markup(out, row_text(frame->row, FRAME_SYMBOL));
    buffer_append_string(out, "</text></svg>\n");
}

static void append_foot(Buffer *out, const Readings *notes, size_t top)
{
    buffer_printf(out, "<text id=\"details\" x=\"1%%\" y=\"%zu\"/>\n", top + ROW_PIXELS);
    for (size_t index = 0; index < notes->count; index++) {
        buffer_printf(out, "<text class=\"quiet\" x=\"1%%\" y=\"%zu\">",
                      top + (index + 2) * ROW_PIXELS);
        plain_append_markup(out, reading_text(&notes->items[index], &note_text));
        buffer_append_string(out, "</text>\n");
    }
    svg_page_end(out, flame_page_script);
}

void flame_write_svg(Output *output, const Sample *sample, const char *title)
{
    FlameFrames frames = {};
    flame_place(&frames, snapshot_table(sample_snapshot(sample), &frame_table), least_share);
    size_t deepest = 0;
    for (size_t index = 0; index < frames.count; index++) {
        deepest = frames.items[index].depth > deepest ? frames.items[index].depth : deepest;
    }
    const Readings *notes = sample_table(sample, &note_table);
    const size_t bottom = HEAD_PIXELS + (deepest + 1) * ROW_PIXELS;

    Buffer *out = &output->buffer;
    svg_page_begin(out, bottom + FOOT_PIXELS + notes->count * ROW_PIXELS, flame_page_style, title);
    buffer_append_string(out, flame_page_controls);
    buffer_printf(out, "<svg id=\"frames\" x=\"1%%\" y=\"%d\" width=\"98%%\">\n", HEAD_PIXELS);
    for (size_t index = 0; index < frames.count; index++) {
        append_frame(out, &frames.items[index], deepest);
        output_flush_if_full(output);
    }
    buffer_append_string(out, "</svg>\n");
    append_foot(out, notes, bottom);
    free(frames.items);
}
