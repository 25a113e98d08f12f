#include "ui/views/memory_lines.h"

#include "model/evaluate.h"
#include "tables/memory.h"
#include "ui/options/options.h"

static void append_amount(Buffer *out, double bytes, char scale, const char *label)
{
    const int power = (int)(strchr(MEMORY_SCALES, scale) - MEMORY_SCALES) + 1;
    if (isnan(bytes)) {
        buffer_printf(out, " %8s %s", "-", label);
    } else {
        buffer_printf(out, " %8.*f %s", scale == 'K' ? 0 : 1, ldexp(bytes, -10 * power), label);
    }
}

void append_memory_line(Buffer *out, const Sample *sample, char scale, size_t line)
{
    const double cache_bytes = sample_number(sample, &memory_cache_bytes) +
                               known_or_zero(sample_number(sample, &memory_buffers_bytes));
    const struct {
        const char *title;
        const Field *total, *free, *used;
        double last_bytes;
        const char *last_label;
    } lines[MEMORY_LINE_COUNT] = {
        {"Mem ", &memory_total_bytes, &memory_free_bytes, &memory_used_bytes, cache_bytes,
         "buff/cache"},
        {"Swap", &memory_swap_total_bytes, &memory_swap_free_bytes, &memory_swap_used_bytes,
         sample_number(sample, &memory_available_bytes), "avail Mem"},
    };
    buffer_printf(out, "%ciB %s:", scale, lines[line].title);
    append_amount(out, sample_number(sample, lines[line].total), scale, "total,");
    append_amount(out, sample_number(sample, lines[line].free), scale, "free,");
    append_amount(out, sample_number(sample, lines[line].used), scale, "used,");
    append_amount(out, lines[line].last_bytes, scale, lines[line].last_label);
}
