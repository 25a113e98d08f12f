#include "collectors/probes/probe.h"

#include "tables/probes/note.h"

#include <stdarg.h>
#include <stdio.h>

bool probe_results_want(const ProbeResults *results, const TableType *type)
{
    return (results->wanted & table_bit(type)) != 0;
}

Table *probe_results_table(ProbeResults *results, const TableType *type)
{
    Table *table = table_new(type);
    snapshot_put(results->snapshot, table);
    return table;
}

void probe_results_note(ProbeResults *results, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    row_set_string(table_append(results->notes), NOTE_TEXT, text);
}
