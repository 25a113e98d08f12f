#include "tables/catalog.h"

#include "schema/table_list.h"

#include <strings.h>

#define DECLARATION(table) extern const TableType table##_table;
ALL_TABLES(DECLARATION)

#define ADDRESS(table) &table##_table,
const TableType *const all_tables[] = {ALL_TABLES(ADDRESS)};

const TableType *table_named(Span name)
{
    for (size_t index = 0; index < TABLE_COUNT; index++) {
        if (span_equals(name, all_tables[index]->name)) {
            return all_tables[index];
        }
    }
    return NULL;
}

const Field *field_named(const TableType *table, Span name)
{
    for (size_t index = 0; index < table->field_count; index++) {
        if (span_equals(name, table->fields[index]->name)) {
            return table->fields[index];
        }
    }
    return NULL;
}

static bool is_spelled(const char *name, Span word)
{
    return name != NULL && strlen(name) == word.length &&
           strncasecmp(name, word.bytes, word.length) == 0;
}

const Field *field_called(const TableType *table, Span word)
{
    const Field *found = field_named(table, word);
    for (size_t index = 0; found == NULL && index < table->field_count; index++) {
        const Field *field = table->fields[index];
        if (is_spelled(field->name, word) || is_spelled(field->title, word) ||
            is_spelled(field->alias, word)) {
            found = field;
        }
    }
    return found;
}

const char *field_source(const Field *field)
{
    if (field->source != NULL) {
        return field->source;
    }
    return field->over != NULL ? field_source(field->over) : field->table->source;
}

TableSet usual_tables(void)
{
    TableSet tables = 0;
    for (size_t index = 0; index < TABLE_COUNT; index++) {
        if (!all_tables[index]->expensive) {
            tables |= table_bit(all_tables[index]);
        }
    }
    return tables;
}

TableSet probe_tables(void)
{
    TableSet tables = 0;
    for (size_t index = 0; index < TABLE_COUNT; index++) {
        if (all_tables[index]->from_probe) {
            tables |= table_bit(all_tables[index]);
        }
    }
    return tables;
}
