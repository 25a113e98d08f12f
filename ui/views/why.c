#include "ui/views/why.h"

#include "model/evaluate.h"
#include "model/format.h"
#include "tables/probes/why.h"

static const double speck_percent = 0.05;

static bool is_idle(const Reading *spent)
{
    return row_number(spent->now, SPENT_KIND) == ON_IDLE;
}

bool why_shows_expense(const Reading *spent, const void *)
{
    return !is_idle(spent) && reading_number(spent, &spent_active_pct) >= speck_percent;
}

static double idle_percent(const Sample *sample)
{
    const Readings *expenses = sample_table(sample, &spent_table);
    double percent = 0;
    for (size_t index = 0; index < expenses->count; index++) {
        const Reading *spent = &expenses->items[index];
        percent += is_idle(spent) ? reading_number(spent, &spent_share_pct) : 0;
    }
    return percent;
}

void why_trim_columns(ShownFields *shown, const Sample *sample)
{
    shown_remove(shown, &chain_title);
    shown_remove(shown, &chain_frame);
    shown_remove_unknown(shown, sample);
    if (idle_percent(sample) < speck_percent) {
        shown_remove(shown, &spent_active_pct);
    }
}

void why_append_idle(Buffer *out, const Sample *sample)
{
    const double percent = idle_percent(sample);
    if (percent >= speck_percent) {
        buffer_printf(out, "Idle, waiting for work: %s of the time of all threads",
                      format_quantity(UNIT_PERCENT, percent).text);
    }
}

void why_append_whereabouts(Buffer *out, const Reading *link)
{
    const char *frame = reading_text(link, &chain_frame);
    const char *title = reading_text(link, &chain_title);
    if (frame != NULL) {
        buffer_printf(out, "in %s", frame);
        if (reading_knows(link, &chain_place)) {
            buffer_printf(out, " (%s)", reading_text(link, &chain_place));
        }
        buffer_append_string(out, title != NULL ? "  |  " : "");
    }
    buffer_append_string(out, title != NULL ? title : "");
}
