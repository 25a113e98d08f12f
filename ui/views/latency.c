#include "ui/views/latency.h"

#include "model/format.h"
#include "tables/latency.h"

static void append_count(Buffer *out, double count, const char *noun)
{
    buffer_printf(out, "%s %s%s", format_quantity(UNIT_COUNT, count).text, noun,
                  count == 1 ? "" : "s");
}

static void append_unmatched(Buffer *out, double count, const char *has, const char *lacks)
{
    if (count > 0) {
        buffer_append_string(out, "; ");
        append_count(out, count, has);
        buffer_printf(out, " had no %s", lacks);
    }
}

void latency_append_summary(Buffer *out, const Reading *total, LatencyKind kind)
{
    static const char *const nouns[] = {
        [LATENCY_OF_MARKERS] = "event",
        [LATENCY_OF_FUNCTION] = "call",
        [LATENCY_OF_DISKS] = "request",
        [LATENCY_OF_RUN_QUEUE] = "wait",
    };
    static const struct {
        const char *label;
        const Field *field;
    } figures[] = {
        {": min", &latency_total_min_seconds},    {", mean", &latency_total_mean_seconds},
        {", median", &latency_total_p50_seconds}, {", p99", &latency_total_p99_seconds},
        {", max", &latency_total_max_seconds},
    };
    const double count = reading_number(total, &latency_total_count);
    append_count(out, count, nouns[kind]);
    for (size_t index = 0; count > 0 && index < LENGTH_OF(figures); index++) {
        buffer_printf(
            out, "%s %s", figures[index].label,
            format_quantity(UNIT_SECONDS, reading_number(total, figures[index].field)).text);
    }
    append_unmatched(out, reading_number(total, &latency_total_unmatched_starts), "start", "end");
    append_unmatched(out, reading_number(total, &latency_total_unmatched_ends), "end", "start");
}

static bool is_idle(const Field *field, const LatencySettings *settings)
{
    if (settings->kind == LATENCY_OF_DISKS) {
        return field == &latency_pid || field == &latency_tid || field == &slow_event_tid;
    }
    return field == &slow_event_text && settings->texts[0].address == 0;
}

void latency_drop_idle_fields(ShownFields *shown, const LatencySettings *settings)
{
    size_t kept = 0;
    for (size_t index = 0; index < shown->count; index++) {
        if (!is_idle(shown->items[index].field, settings)) {
            shown->items[kept++] = shown->items[index];
        }
    }
    shown->count = kept;
}
