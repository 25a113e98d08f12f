#include "ui/options/names.h"

#include "tables/task.h"
#include "ui/options/values.h"

#include <pwd.h>
#include <stdio.h>

static bool is_offered(const TableType *table)
{
    return !table->is_child && !table->from_probe;
}

const char *table_choice(size_t index)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        if (is_offered(all_tables[id]) && index-- == 0) {
            return all_tables[id]->name;
        }
    }
    return NULL;
}

const char *field_choice(size_t index)
{
    static char qualified[128];
    if (index < task_table.field_count) {
        return task_table.fields[index]->name;
    }
    index -= task_table.field_count;
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const TableType *table = all_tables[id];
        if (!is_offered(table) || field_belongs_to(&task_pid, table)) {
            continue;
        }
        if (index < table->field_count) {
            snprintf(qualified, sizeof qualified, "%s.%s", table->name, table->fields[index]->name);
            return qualified;
        }
        index -= table->field_count;
    }
    return NULL;
}

const TableType *parse_table(Span word, Error *error)
{
    size_t index = 0;
    return parse_choice(word, "table", table_choice, &index, error)
               ? table_named(span_of(table_choice(index)))
               : NULL;
}

static void offer_fields(Nearest *nearest, const TableType *table, bool qualifies)
{
    for (size_t index = 0; index < table->field_count; index++) {
        const Field *field = table->fields[index];
        char stem[64];
        const int unit_bytes = field->unit == UNIT_PERCENT ? (int)strlen("_pct") : 0;
        snprintf(stem, sizeof stem, "%.*s", (int)strlen(field->name) - unit_bytes, field->name);
        const char *const spellings[] = {field->name, stem, field->title, field->alias};
        for (size_t each = 0; each < LENGTH_OF(spellings) && spellings[each] != NULL; each++) {
            nearest_offer(nearest, spellings[each], "%s%s%s", qualifies ? table->name : "",
                          qualifies ? "." : "", field->name);
        }
    }
}

static const Field *parse_qualified_field(Span word, const TableType **table, Error *error)
{
    Span name = word;
    Span table_name;
    span_take_until(&name, '.', &table_name);
    *table = parse_table(table_name, error);
    if (*table == NULL) {
        return NULL;
    }
    const Field *field = field_called(*table, name);
    if (field == NULL) {
        Nearest nearest = nearest_to(name);
        offer_fields(&nearest, *table, true);
        fail_unknown(error, "field", word, &nearest);
    }
    return field;
}

const Field *parse_field(Span word, TableSet tables, const TableType **table, Error *error)
{
    if (memchr(word.bytes, '.', word.length) != NULL) {
        return parse_qualified_field(word, table, error);
    }
    *table = NULL;
    Nearest nearest = nearest_to(word);
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const Field *field = field_called(all_tables[id], word);
        if (field != NULL && (tables & table_bit(all_tables[id])) != 0) {
            return field;
        }
    }
    // The tables that were meant come first, so that they win a tie.
    for (int is_other = 0; is_other <= 1; is_other++) {
        for (size_t id = 0; id < TABLE_COUNT; id++) {
            const TableType *each = all_tables[id];
            if (is_offered(each) && ((tables & table_bit(each)) == 0) == is_other) {
                offer_fields(&nearest, each, is_other);
            }
        }
    }
    fail_unknown(error, "field", word, &nearest);
    return NULL;
}

bool fail_unknown_user(const char *name, Error *error)
{
    Nearest nearest = nearest_to(span_of(name));
    FILE *local_users = fopen("/etc/passwd", "re");
    if (local_users != NULL) {
        for (const struct passwd *entry; (entry = fgetpwent(local_users)) != NULL;) {
            nearest_offer(&nearest, entry->pw_name, "%s", entry->pw_name);
        }
        fclose(local_users);
    }
    return fail_unknown(error, "user", span_of(name), &nearest);
}
