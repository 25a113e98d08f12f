#include "ui/tui/feeds/timeline_view.h"

#include "history/times.h"
#include "time/axis.h"
#include "ui/tui/widgets/chart.h"
#include "ui/tui/widgets/finding.h"
#include "ui/tui/widgets/hint.h"

enum {
    LEAST_BODY_LINES = 8,
    ROOMY_BODY_LINES = 18,
};

// The samples that fall in each column.
typedef struct Columns {
    Axis axis;
    Series busy_percent;
    Series severity; // unknown where no finding is marked
} Columns;

// The first sample ends where the axis begins, and counts in its first column.
static void put_mark(Columns *columns, const Mark *mark)
{
    const int64_t origin = columns->axis.origin_nanoseconds;
    const int64_t end =
        mark->interval.last_nanoseconds + (mark->interval.last_nanoseconds == origin);
    const TimeRange interval = {mark->interval.first_nanoseconds, end};
    axis_put(&columns->axis, &columns->busy_percent, interval, mark->busy_percent);
    if (mark->severity > SEVERITY_NOTE) {
        axis_put(&columns->axis, &columns->severity, interval, mark->severity);
    } else if (mark->has_new_finding) { // A note can stand all day, so only its start is marked.
        axis_put(&columns->axis, &columns->severity, (TimeRange){end - 1, end}, SEVERITY_NOTE);
    }
}

static void draw_column(Area load, Area axis, const Columns *columns, size_t index, bool is_cursor)
{
    const Area both = {load.canvas, load.x, load.y, load.width, 2};
    const Bucket busy = series_at(&columns->busy_percent, index);
    const double worst = bucket_highest(series_at(&columns->severity, index));
    put_level(&load, bucket_highest(busy));
    if (!isnan(worst)) {
        put_symbol(&axis, style_of_severity((Severity)worst), symbol_of_severity((Severity)worst));
    } else if (is_cursor) {
        put_symbol(&axis, STYLE_RULE, symbols()->axis);
    } else {
        put_symbol(&axis, STYLE_RULE, busy.seconds > 0 ? symbols()->rule : symbols()->dot);
    }
    if (is_cursor) {
        area_restyle(both, STYLE_SELECTED);
    }
}

static void draw_columns(Area load, Area axis, const Player *player)
{
    const Timeline *timeline = &player->timeline;
    const size_t count = (size_t)axis.width;
    Columns columns = {axis_of(timeline->range, count)};
    for (size_t index = 0; index < timeline->marks.count; index++) {
        put_mark(&columns, &timeline->marks.items[index]);
    }
    const double place = ceil(axis_place(&columns.axis, player_time(player)));
    const size_t cursor = (size_t)fmax(1, fmin(place, axis.width)) - 1;
    for (size_t index = 0; index < count; index++) {
        draw_column(take_left(&load, 1), take_left(&axis, 1), &columns, index,
                    index == cursor && player->search == NO_DIRECTION);
    }
    series_free(&columns.busy_percent);
    series_free(&columns.severity);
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
    label_ends(&load, &axis, player->timeline.range);
    if (axis.width > 0) {
        draw_columns(load, axis, player);
    }
}
