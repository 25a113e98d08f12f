#include "ui/tui/feeds/timeline.h"

#include "history/times.h"
#include "ui/tui/widgets/chart.h"
#include "ui/tui/widgets/finding.h"
#include "ui/tui/widgets/hint.h"

#include <stdlib.h>

enum {

    LEAST_BODY_LINES = 8,
    ROOMY_BODY_LINES = 18,
};

// The worst of the samples that fall in one column.
typedef struct Slot {
    bool has_sample;
    bool has_finding;
    Severity severity;
    double busy_percent;
} Slot;

static int column_of(TimeRange period, int64_t time, int columns)
{
    const double length = (double)MAX(period.last_nanoseconds - period.first_nanoseconds, 1);
    const double column = ceil((double)(time - period.first_nanoseconds) / length * columns) - 1;
    return (int)fmax(0, fmin(column, columns - 1));
}

static void fill_slots(const Survey *survey, Slot slots[], int columns)
{
    const TimeRange period = survey->period;
    for (size_t index = 0; index < survey->marks.count; index++) {
        const Mark *mark = &survey->marks.items[index];
        if (mark->interval.last_nanoseconds < period.first_nanoseconds ||
            mark->interval.first_nanoseconds >= period.last_nanoseconds) {
            continue;
        }
        const int last = column_of(period, mark->interval.last_nanoseconds, columns);
        const int first = column_of(period, mark->interval.first_nanoseconds + 1, columns);
        for (Slot *slot = &slots[first]; slot <= &slots[last]; slot++) {
            slot->busy_percent =
                fmax(slot->has_sample ? slot->busy_percent : NAN, mark->busy_percent);
            slot->severity = MAX(slot->severity, mark->severity);
            // A note can stand all day, so only its start is marked.
            slot->has_finding |=
                mark->severity > SEVERITY_NOTE || (mark->has_new_finding && slot == &slots[last]);
            slot->has_sample = true;
        }
    }
}

static void draw_slot(Area load, Area axis, const Slot *slot, bool is_cursor)
{
    const Area both = {load.canvas, load.x, load.y, load.width, 2};
    put_level(&load, slot->has_sample ? slot->busy_percent : NAN);
    if (slot->has_finding) {
        put_symbol(&axis, style_of_severity(slot->severity), symbol_of_severity(slot->severity));
    } else if (is_cursor) {
        put_symbol(&axis, STYLE_RULE, symbols()->axis);
    } else {
        put_symbol(&axis, STYLE_RULE, slot->has_sample ? symbols()->rule : symbols()->dot);
    }
    if (is_cursor) {
        area_restyle(both, STYLE_SELECTED);
    }
}

// The ends of the axis say their times, the right one with its day above it once they span days.
static void label_ends(Area *load, Area *axis, TimeRange period)
{
    const TimeText first = clock_text(period.first_nanoseconds);
    const int width = (int)strlen(first.text) + 1;
    Area name = take_left(load, width);
    Area start = take_left(axis, width);
    Area day = take_right(load, width);
    Area end = take_right(axis, width);
    put_text(&name, STYLE_FAINT, "CPU");
    put_text(&start, STYLE_FAINT, first.text);
    put_right(&end, STYLE_FAINT, clock_text(period.last_nanoseconds).text);
    if (!is_one_day(period)) {
        put_format(&day, STYLE_FAINT, " %s", day_text(period.last_nanoseconds).text);
    }
}

Area take_timeline(Area *body, bool has_notice)
{
    if (body->height < LEAST_BODY_LINES) {
        return (Area){};
    }
    const bool has_words = has_notice || body->height >= ROOMY_BODY_LINES;
    const Area area = take_bottom(body, 2 + has_words);
    take_bottom(body, body->height > ROOMY_BODY_LINES + 4);
    return area;
}

void draw_timeline(Area area, const Player *player, const char *notice, const char *hint)
{
    Area load = take_line(&area);
    Area axis = take_line(&area);
    Area words = take_line(&area);
    if (notice[0] != '\0') {
        put_text(&words, STYLE_WARNING, notice);
    } else {
        put_hint(&words, hint);
    }
    const TimeRange period = player->survey.period;
    label_ends(&load, &axis, period);
    const int columns = axis.width;
    if (columns <= 0) {
        return;
    }
    Slot *slots = allocate_zeroed((size_t)columns, sizeof *slots);
    fill_slots(&player->survey, slots, columns);
    const int cursor =
        player->search == NO_DIRECTION ? column_of(period, player_time(player), columns) : -1;
    for (int column = 0; column < columns; column++) {
        draw_slot(take_left(&load, 1), take_left(&axis, 1), &slots[column], column == cursor);
    }
    free(slots);
}
