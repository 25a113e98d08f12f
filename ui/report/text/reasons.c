#include "ui/report/text/reasons.h"

#include "tables/collector.h"
#include "ui/report/text/text.h"
#include "ui/views/collector_status.h"

#include <stdlib.h>

static bool explains(const Reading *status, Gaps gaps)
{
    const char *name = reading_text(status, &collector_name);
    if (name == NULL || !reading_knows(status, &collector_reason)) {
        return false;
    }
    if (reading_knows(status, &collector_slowed_to_seconds)) {
        return true;
    }
    if (strcmp(name, "delays") == 0) {
        return gaps.has_delays;
    }
    return status_is_about(status, gaps.tables);
}

void text_append_reasons(Buffer *out, const Sample *sample, Gaps gaps, KeyMap *told, size_t width)
{
    const Readings *collectors = sample_table(sample, &collector_table);
    bool is_first = true;
    for (size_t index = 0; index < collectors->count; index++) {
        const Reading *status = &collectors->items[index];
        // Not by the reason, which can hold a count that changes.
        const bool is_slowed = row_knows(status->now, COLLECTOR_SLOWED_TO);
        const Key key = {status->now->key.major,
                         row_number(status->now, COLLECTOR_STATE) << 1 | is_slowed};
        if (!explains(status, gaps) || key_map_get(told, key) != NULL) {
            continue;
        }
        key_map_put(told, key, told);
        char *text = status_in_words(status);
        buffer_append(out, "\n", is_first);
        text_append_labelled(out, is_first ? "Not seen" : "", text, width);
        free(text);
        is_first = false;
    }
}
