#include "ui/views/leaks.h"

#include "model/format.h"
#include "tables/probes/leak.h"
#include "ui/views/paragraph.h"

#include <math.h>

static void append_growth(Buffer *out, const Sample *sample)
{
    const double growth = sample_number(sample, &heap_growth_bytes_per_s);
    const bool has_leaks = sample_table(sample, &leak_table)->count > 0;
    if (growth > 0) {
        buffer_printf(out, "Its memory grows by %s. ",
                      format_quantity(UNIT_BYTES_PER_SECOND, growth).text);
    } else if (!isnan(growth) && !has_leaks) {
        buffer_append_string(out, "Its memory does not grow steadily. ");
    }
    if (!isnan(growth) && !has_leaks) {
        buffer_append_string(out, "No stack was found to leak. ");
    }
}

void leaks_append_summary(Buffer *out, const Sample *sample)
{
    append_growth(out, sample);
    buffer_append_string(out, "usetop saw ");
    append_counted(out, sample_number(sample, &heap_allocations), "allocation");
    const double watched = sample_number(sample, &heap_watched_pct);
    if (watched > 0) {
        buffer_printf(
            out, ", and watched the allocator for %s of the time, at a cost of about %s of a CPU",
            format_quantity(UNIT_PERCENT, watched).text,
            format_quantity(UNIT_PERCENT, sample_number(sample, &heap_cost_pct)).text);
    }
    buffer_append_byte(out, '.');
}
