#include "ui/views/latency.h"

#include "model/format.h"
#include "tables/probes/latency.h"
#include "ui/views/paragraph.h"

static void append_unmatched(Buffer *out, double count, const char *has, const char *lacks)
{
    if (count > 0) {
        buffer_append_string(out, "; ");
        append_counted(out, count, has);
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
    append_counted(out, count, nouns[kind]);
    for (size_t index = 0; count > 0 && index < LENGTH_OF(figures); index++) {
        buffer_printf(
            out, "%s %s", figures[index].label,
            format_quantity(UNIT_SECONDS, reading_number(total, figures[index].field)).text);
    }
    append_unmatched(out, reading_number(total, &latency_total_unmatched_starts), "start", "end");
    append_unmatched(out, reading_number(total, &latency_total_unmatched_ends), "end", "start");
}

void latency_drop_idle_fields(ShownFields *shown, const LatencySettings *settings)
{
    if (settings->kind == LATENCY_OF_DISKS) {
        shown_remove(shown, &latency_pid);
        shown_remove(shown, &latency_tid);
        shown_remove(shown, &slow_event_tid);
    } else if (settings->texts[0].address == 0) {
        shown_remove(shown, &slow_event_text);
    }
}
