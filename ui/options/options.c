#include "ui/options/options.h"

#include "tables/inspection.h"

#include <stdlib.h>

Options options_default(void)
{
    return (Options){.sampler.interval_seconds = 1};
}

void options_free(Options *options)
{
    free(options->operands.items);
    free(options->sysroots.items);
    free(options->pids.items);
    free(options->tables.items);
    free(options->fields.items);
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        filter_free(options->filters[id]);
    }
}

MonitorSettings options_monitor_settings(const Options *options)
{
    MonitorSettings settings = {options->sampler, options->replay};
    settings.replay.merge_seconds = options->has_interval ? options->sampler.interval_seconds : 0;
    return settings;
}

// A recording holds whatever was in focus when it was made.
bool options_lack_focus(const Options *options, const TableType *table)
{
    return is_inspection_table(table) && options->replay.path == NULL &&
           (options->pids.count == 0 || options->pids.count > MAX_FOCUSED_TASKS);
}
