#include "ui/views/collector_status.h"

#include "collectors/sampler/registry.h"

static bool fills_any(const Collector *collector, TableSet tables)
{
    for (size_t index = 0; index < MAX_COLLECTOR_TABLES; index++) {
        if (collector->tables[index] != NULL &&
            (tables & table_bit(collector->tables[index])) != 0) {
            return true;
        }
    }
    return false;
}

bool status_is_about(const Reading *status, TableSet tables)
{
    const char *name = reading_text(status, &collector_name);
    for (size_t index = 0; name != NULL && index < all_collectors_count; index++) {
        if (strcmp(name, all_collectors[index]->name) == 0) {
            return fills_any(all_collectors[index], tables);
        }
    }
    return false;
}

const Reading *troubled_status_of(const Sample *sample, const TableType *table)
{
    const Readings *statuses = sample_table(sample, &collector_table);
    for (size_t index = 0; index < statuses->count; index++) {
        const Reading *status = &statuses->items[index];
        if (reading_knows(status, &collector_reason) && status_is_about(status, table_bit(table))) {
            return status;
        }
    }
    return NULL;
}

char *status_in_words(const Reading *status)
{
    const char *reason = reading_text(status, &collector_reason);
    const char *advice = reading_text(status, &collector_advice);
    return advice != NULL ? format_string("%s (%s)", reason, advice) : copy_string(reason);
}
