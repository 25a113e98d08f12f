#include "ui/tui/frame/verdict.h"

#include "tables/collector.h"
#include "ui/tui/screens/follow.h"
#include "ui/tui/widgets/finding.h"
#include "ui/views/use_summary.h"

// What the kernel lacks or has switched off is left to the collectors' own list.
static bool sees_only_part(const Sample *sample)
{
    const Readings *collectors = sample_table(sample, &collector_table);
    for (size_t index = 0; index < collectors->count; index++) {
        const int64_t state = row_signed(collectors->items[index].now, COLLECTOR_STATE);
        if (state == COLLECTOR_PARTIAL || state == COLLECTOR_NOT_PERMITTED ||
            state == COLLECTOR_FAILED) {
            return true;
        }
    }
    return false;
}

void draw_verdict(Area area, const Scene *scene, bool hints_next_step)
{
    const Sample *sample = scene->sample;
    const Readings *findings = sample_table(sample, &finding_table);
    if (findings->count > 0) {
        Area rest = put_finding(&area, &findings->items[0]);
        if (hints_next_step) {
            put_next_step_hint(area.height > 0 ? &area : &rest, &findings->items[0], scene);
        }
    } else if (!sample_has_interval(sample)) {
        put_text(&area, STYLE_FAINT, "No verdict yet: rates need a second sample.");
    } else if (unreadable_resource(sample) != NULL) {
        put_format(&area, STYLE_WARNING, "? No verdict: %s use cannot be read. Key 0 says more.",
                   unreadable_resource(sample));
    } else {
        put_symbol(&area, STYLE_GOOD, symbols()->calm);
        put_text(&area, STYLE_PLAIN, " No bottleneck found.");
        put_text(&area, STYLE_FAINT,
                 sees_only_part(sample) ? " Not everything can be seen: key 0 says what." : "");
    }
}
