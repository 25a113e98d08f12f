// The marks of one kind and thread in a lane are one path, in microseconds. So the picture is whole
// without the script, which reads the paths and draws them anew. Names only ever stand in text
// nodes.
#include "ui/report/timeline/timeline.h"

#include "base/clock.h"
#include "model/evaluate.h"
#include "model/format.h"
#include "tables/probes/note.h"
#include "tables/probes/timeline.h"
#include "ui/report/plain.h"
#include "ui/report/svg_page.h"
#include "ui/report/timeline/lanes.h"
#include "ui/report/timeline/page.h"
#include "ui/report/timeline/words.h"
#include "ui/views/paragraph.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    HEAD_PIXELS = 112,
    LANE_PIXELS = 20,
    LINE_PIXELS = 20,
    SECTION_PIXELS = 14,
    MOST_WAKEUPS = 20'000,
};

typedef struct TimelinePage {
    Output *output;
    Buffer *out;
    const Schedule *schedule;
    Lanes lanes;
    bool *is_mentioned; // by ActorId
    Buffer words;       // outside text on its way out
    size_t line_y;      // below the lanes
} TimelinePage;

static void append_microseconds(Buffer *out, int64_t nanoseconds)
{
    buffer_printf(out, "%" PRId64 ".%d", nanoseconds / NANOSECONDS_PER_MICROSECOND,
                  (int)(nanoseconds % NANOSECONDS_PER_MICROSECOND / 100));
}

// Ends an open <text> with the words.
static void finish_text(TimelinePage *picture)
{
    plain_append_markup(picture->out, buffer_string(&picture->words));
    buffer_append_string(picture->out, "</text>\n");
    picture->words.length = 0;
}

// The middle of a lane, from the top of the first.
static size_t lane_y(const Lanes *lanes, size_t index)
{
    return index * LANE_PIXELS + LANE_PIXELS / 2 + (index < lanes->cpu_count ? 0 : SECTION_PIXELS);
}

// A process keeps its hue. The warm ones are left to waits, and the pale ones to other processes.
static void append_colour(Buffer *out, const Actor *actor)
{
    buffer_printf(out, " stroke=\"hsl(%u,%u%%,%u%%)\"", 95 + (unsigned)actor->pid * 67 % 185,
                  actor->is_target ? 56 : 18,
                  (actor->is_target ? 60 : 73) + (unsigned)actor->tid % 3 * 5);
}

static int by_looks(const void *left_item, const void *right_item)
{
    const LaneMark *left = left_item;
    const LaneMark *right = right_item;
    return key_compare(
        (Key){(uint64_t)left->actor << 8 | left->density, (uint64_t)left->time.start_nanoseconds},
        (Key){(uint64_t)right->actor << 8 | right->density,
              (uint64_t)right->time.start_nanoseconds});
}

static void begin_path(TimelinePage *picture, MarkKind kind, const LaneMark *mark)
{
    static const char *const classes[] = {
        [MARK_RUN] = "run",
        [MARK_GAP] = "gap",
        [MARK_WAIT] = "wait",
        [MARK_THROTTLED] = "throttled",
    };
    picture->is_mentioned[mark->actor] = true;
    buffer_printf(picture->out, "<path class=\"%s\" data-actor=\"%u\"", classes[kind], mark->actor);
    if (kind == MARK_RUN) {
        append_colour(picture->out, &picture->schedule->actors.items[mark->actor]);
    }
    if (mark->density != 0) {
        buffer_printf(picture->out, " stroke-opacity=\"%d%%\"",
                      100 * mark->density / DENSITY_STEPS);
    }
    buffer_append_string(picture->out, " d=\"");
}

static bool look_alike(const LaneMark *left, const LaneMark *right)
{
    return left->actor == right->actor && left->density == right->density;
}

static void append_paths(TimelinePage *picture, MarkKind kind, LaneMarks *marks)
{
    ARRAY_SORT(marks, by_looks);
    for (size_t index = 0; index < marks->count; index++) {
        const LaneMark *mark = &marks->items[index];
        if (index == 0 || !look_alike(mark - 1, mark)) {
            begin_path(picture, kind, mark);
        }
        buffer_append_byte(picture->out, 'M');
        append_microseconds(picture->out, mark->time.start_nanoseconds);
        buffer_append_string(picture->out, " 0h");
        append_microseconds(picture->out, stretch_nanoseconds(mark->time));
        if (index + 1 == marks->count || !look_alike(mark, mark + 1)) {
            buffer_append_string(picture->out, "\"/>\n");
        }
        output_flush_if_full(picture->output);
    }
}

static void append_lane_names(TimelinePage *picture)
{
    const Lanes *lanes = &picture->lanes;
    for (size_t index = 0; index < lanes->all.count; index++) {
        const Lane *lane = &lanes->all.items[index];
        const size_t y = HEAD_PIXELS + lane_y(lanes, index);
        buffer_printf(picture->out,
                      "<rect class=\"bed\" x=\"15%%\" y=\"%zu\" width=\"84%%\" height=\"%d\"/>"
                      "<text class=\"lane-name\" x=\"15%%\" dx=\"-8\" y=\"%zu\">",
                      y - LANE_PIXELS / 2 + 1, LANE_PIXELS - 2, y + 4);
        if (index < lanes->cpu_count) {
            buffer_printf(&picture->words, "CPU %u", lane->cpu);
        } else {
            timeline_append_actor(&picture->words, &picture->schedule->actors.items[lane->thread]);
        }
        finish_text(picture);
    }
}

static void append_plot(TimelinePage *picture, size_t height)
{
    Buffer *out = picture->out;
    const Lanes *lanes = &picture->lanes;
    buffer_printf(out,
                  "<svg id=\"plot\" x=\"15%%\" y=\"%d\" width=\"84%%\" height=\"%zu\" "
                  "preserveAspectRatio=\"none\" viewBox=\"0 0 ",
                  HEAD_PIXELS, height);
    append_microseconds(out, picture->schedule->nanoseconds);
    buffer_printf(out, " %zu\">\n", height);
    for (size_t index = 0; index < lanes->all.count; index++) {
        Lane *lane = &lanes->all.items[index];
        const bool is_cpu = index < lanes->cpu_count;
        buffer_printf(out, "<g class=\"lane\" data-%s=\"%u\" transform=\"translate(0 %zu)\">\n",
                      is_cpu ? "cpu" : "thread", is_cpu ? lane->cpu : lane->thread,
                      lane_y(lanes, index));
        for (MarkKind kind = 0; kind < MARK_KINDS; kind++) {
            append_paths(picture, kind, &lane->marks[kind]);
        }
        buffer_append_string(out, "</g>\n");
    }
    buffer_append_string(out, "<g id=\"overlay\"/></svg>\n");
}

static bool has_lane(const Lanes *lanes, ActorId thread)
{
    for (size_t index = lanes->cpu_count; index < lanes->all.count; index++) {
        if (lanes->all.items[index].thread == thread) {
            return true;
        }
    }
    return false;
}

// "time thread waker cpu," for the longest waits. False if there are more.
static bool append_wakeups(TimelinePage *picture)
{
    const Schedule *schedule = picture->schedule;
    size_t count = 0;
    buffer_append_string(picture->out, "<desc id=\"wakeups\">");
    for (size_t index = 0; index < schedule->waits.count && count <= MOST_WAKEUPS; index++) {
        const CpuWait *wait = &schedule->waits.items[index];
        if (cpu_wait_has_waker(wait) && has_lane(&picture->lanes, wait->actor) &&
            ++count <= MOST_WAKEUPS) {
            picture->is_mentioned[wait->waker] = true;
            append_microseconds(picture->out, wait->time.start_nanoseconds);
            buffer_printf(picture->out, " %u %u %u,", wait->actor, wait->waker, wait->waker_cpu);
        }
    }
    buffer_append_string(picture->out, "</desc>\n");
    return count <= MOST_WAKEUPS;
}

static void append_actor_names(TimelinePage *picture)
{
    const Actors *actors = &picture->schedule->actors;
    buffer_append_string(picture->out, "<defs>\n");
    for (ActorId id = 0; id < actors->count; id++) {
        if (picture->is_mentioned[id]) {
            buffer_printf(picture->out, "<text id=\"actor%u\"%s>", id,
                          actors->items[id].is_interrupt ? " class=\"interrupt\"" : "");
            timeline_append_actor(&picture->words, &actors->items[id]);
            finish_text(picture);
            output_flush_if_full(picture->output);
        }
    }
    buffer_append_string(picture->out, "</defs>\n");
}

static void finish_line(TimelinePage *picture, const char *class)
{
    picture->line_y += LINE_PIXELS;
    buffer_printf(picture->out, "<text class=\"%s\" x=\"1%%\" y=\"%zu\">", class, picture->line_y);
    finish_text(picture);
}

static void append_longest_wait(TimelinePage *picture, const CpuWait *wait, const Reading *row)
{
    Buffer *out = picture->out;
    const size_t y = picture->line_y += LINE_PIXELS;
    buffer_printf(out, "<g class=\"longest\" data-actor=\"%u\" data-start=\"", wait->actor);
    append_microseconds(out, wait->time.start_nanoseconds);
    buffer_append_string(out, "\" data-end=\"");
    append_microseconds(out, wait->time.end_nanoseconds);
    buffer_printf(out, "\"><text class=\"lane-name\" x=\"15%%\" dx=\"-8\" y=\"%zu\">", y);
    timeline_append_actor(&picture->words, &picture->schedule->actors.items[wait->actor]);
    finish_text(picture);
    buffer_printf(out, "<text x=\"15%%\" y=\"%zu\"><tspan>%s</tspan> on CPU %.0f: ", y,
                  format_quantity(UNIT_SECONDS, reading_number(row, &cpu_wait_waited_seconds)).text,
                  reading_number(row, &cpu_wait_cpu));
    timeline_append_story(&picture->words, row);
    finish_text(picture);
    buffer_append_string(out, "</g>\n");
}

// The rows are the schedule's first waits.
static void append_longest_waits(TimelinePage *picture, const Readings *rows)
{
    buffer_append_string(&picture->words, rows->count > 0 ? "The longest waits for a CPU" : "");
    finish_line(picture, "section");
    for (size_t index = 0; index < rows->count; index++) {
        append_longest_wait(picture, &picture->schedule->waits.items[index], &rows->items[index]);
    }
    picture->line_y += SECTION_PIXELS;
}

enum { OWN_NOTES = 3 };

static void append_notes(TimelinePage *picture, const Readings *notes, bool has_all_wakeups)
{
    Buffer *words = &picture->words;
    for (size_t index = 0; index < notes->count; index++) {
        buffer_append_string(words, reading_text(&notes->items[index], &note_text));
        finish_line(picture, "quiet note");
    }
    if (picture->lanes.hidden_threads > 0) {
        buffer_append_string(words, "The CPUs' lanes also show ");
        append_counted(words, (double)picture->lanes.hidden_threads, "thread");
        buffer_append_string(words, " without a lane of their own.");
        finish_line(picture, "quiet note");
    }
    if (picture->lanes.grain_nanoseconds > 0) {
        const double seconds = seconds_from_nanoseconds(picture->lanes.grain_nanoseconds);
        buffer_printf(
            words,
            "Spells within %s are merged, and paler where they fill less of it. A shorter "
            "timeline or --format trace has each one.",
            format_quantity(UNIT_SECONDS, seconds).text);
        finish_line(picture, "quiet note");
    }
    if (!has_all_wakeups) {
        buffer_printf(words, "Only the %s wake-ups with the longest waits have arrows.",
                      format_quantity(UNIT_COUNT, MOST_WAKEUPS).text);
        finish_line(picture, "quiet note");
    }
}

static void append_head(TimelinePage *picture, const Sample *sample, const char *title,
                        size_t height)
{
    Buffer *out = picture->out;
    svg_page_begin(out, height, timeline_page_style, title);
    buffer_append_string(out, "<text x=\"1%\" y=\"48\">");
    timeline_append_summary(&picture->words, sample);
    finish_text(picture);
    buffer_printf(
        out,
        "%s<svg id=\"axis\" class=\"quiet\" x=\"15%%\" y=\"%d\" width=\"84%%\">"
        "<text y=\"14\">0</text><text x=\"100%%\" y=\"14\" text-anchor=\"end\">%s</text></svg>\n",
        timeline_page_legend, HEAD_PIXELS - LINE_PIXELS,
        format_quantity(UNIT_SECONDS, seconds_from_nanoseconds(picture->schedule->nanoseconds))
            .text);
}

void timeline_write_svg(Output *output, const Schedule *schedule, const Sample *sample,
                        const char *title)
{
    const Readings *longest = sample_table(sample, &cpu_wait_table);
    const Readings *notes = sample_table(sample, &note_table);
    TimelinePage picture = {output, &output->buffer, schedule, lanes_of(schedule, longest->count),
                            allocate_zeroed(schedule->actors.count, sizeof(bool))};
    const size_t plot_height = picture.lanes.all.count * LANE_PIXELS + SECTION_PIXELS;
    picture.line_y = HEAD_PIXELS + plot_height + SECTION_PIXELS;
    const size_t lines = 2 + longest->count + notes->count + OWN_NOTES;

    append_head(&picture, sample, title, picture.line_y + lines * LINE_PIXELS + SECTION_PIXELS);
    append_lane_names(&picture);
    append_plot(&picture, plot_height);
    const bool has_all_wakeups = append_wakeups(&picture);
    append_actor_names(&picture);
    append_longest_waits(&picture, longest);
    append_notes(&picture, notes, has_all_wakeups);
    buffer_append_string(picture.out, "<g id=\"tip\"/>\n");
    svg_page_end(picture.out, timeline_page_script);

    lanes_free(&picture.lanes);
    free(picture.is_mentioned);
    buffer_free(&picture.words);
}
